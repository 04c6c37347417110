"""A model as bytes: a fixed prefix, a JSON header, raw arrays and a checksum. See docs/model-file.md."""

import dataclasses
import hashlib
import json
import struct
from typing import Any

import numpy as np

from facesieve.errors import ModelFileError
from facesieve.faces.align import Frame
from facesieve.features.gabor import GaborBank
from facesieve.model.encoder import Drift, Encoder
from facesieve.model.gallery import Gallery
from facesieve.model.model import Calibration, Model, Settings, Tail
from facesieve.model.samplers import Jets, Pixels, Spots
from facesieve.model.templates import Codec

VERSION = 1
MAGIC = b"\x89SIEVE\r\n"
DIGEST_SIZE = 32

_PREFIX = struct.Struct("<8sIIQ")  # magic, version, header size, file size
_RECORDS = (
    Model,
    Settings,
    Frame,
    Encoder,
    Drift,
    Codec,
    Calibration,
    Tail,
    Gallery,
    Pixels,
    Jets,
    Spots,
    GaborBank,
)
_DTYPES = ("|u1", "<i4", "<f2", "<f4")


def to_bytes(model: Model) -> bytes:
    payload = bytearray()

    def describe(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, np.ndarray):
            array = value.astype(
                "<i4" if value.dtype.kind == "i" else value.dtype.newbyteorder("<")
            )
            start = len(payload)
            payload.extend(array.tobytes())
            return {"type": "array", "dtype": array.dtype.str, "shape": array.shape, "start": start}
        return {"type": type(value).__name__} | {
            f.name: getattr(value, f.name) for f in dataclasses.fields(value)
        }

    header = json.dumps(model, default=describe, separators=(",", ":")).encode()
    size = _PREFIX.size + len(header) + len(payload) + DIGEST_SIZE
    body = _PREFIX.pack(MAGIC, VERSION, len(header), size) + header + payload
    return body + hashlib.sha256(body).digest()


def from_bytes(content: bytes, name: str) -> Model:
    """`name` is what error messages call the file."""
    header_size = _check(content, name)
    payload = memoryview(content)[_PREFIX.size + header_size : -DIGEST_SIZE]
    records: dict[str, Any] = {record.__name__: record for record in _RECORDS}

    def build(fields: dict[str, Any]) -> Any:
        kind = fields.pop("type")
        if kind == "array" and fields["dtype"] in _DTYPES:
            count = int(np.prod(fields["shape"]))
            return (
                np.frombuffer(payload, fields["dtype"], count, fields["start"])
                .reshape(fields["shape"])
                .copy()
            )
        return records[kind](
            **{key: tuple(v) if isinstance(v, list) else v for key, v in fields.items()}
        )

    try:
        model = json.loads(content[_PREFIX.size : _PREFIX.size + header_size], object_hook=build)
    except (KeyError, TypeError, ValueError):
        model = None
    if not isinstance(model, Model):
        raise ModelFileError(
            f"{name} has a header that facesieve did not write: train the model again."
        )
    return model


def _check(content: bytes, name: str) -> int:
    """The header's size, if the file is ours, whole and of a version that this release knows."""
    if not content:
        raise ModelFileError(f"{name} is empty: give a file written by `facesieve train`.")
    if not MAGIC.startswith(content[: len(MAGIC)]):
        raise ModelFileError(
            f"{name} is not a facesieve model: give a file written by `facesieve train`."
        )
    _, version, header_size, size = _PREFIX.unpack(
        content[: _PREFIX.size].ljust(_PREFIX.size, b"\xff")
    )
    if hashlib.sha256(memoryview(content)[:-DIGEST_SIZE]).digest() != content[-DIGEST_SIZE:]:
        cause = (
            f"truncated after {len(content):,} bytes"
            if len(content) < size
            else "damaged (its checksum fails)"
        )
        raise ModelFileError(f"{name} is {cause}: restore it from a copy, or train again.")
    if version > VERSION:
        raise ModelFileError(
            f"{name} has the newer format {version}, and this release reads {VERSION}: upgrade facesieve."
        )
    return int(header_size)
