"""The envelope of every model file: a fixed prefix, a JSON header, raw arrays and a checksum."""

import hashlib
import json
import math
import struct
from typing import Any, NamedTuple

import numpy as np

from facesieve.arrays import Array
from facesieve.errors import ModelFileError

MAGIC = b"\x89SIEVE\r\n"
DIGEST_SIZE = 32

_PREFIX = struct.Struct("<8sIIQ")  # magic, version, header size, file size
_DTYPES = ("|u1", "|i1", "<i4", "<f2", "<f4")
_MAX_HEADER_ITEMS = 1_000_000  # a full gallery of format 1 has 400,000


class UnsoundError(ValueError):
    """The contents of a file with a good checksum make no sense. The message says why."""


class Contents(NamedTuple):
    version: int
    header: Any
    payload: memoryview


def wrap(version: int, values: dict[str, Any], arrays: dict[str, Array]) -> bytes:
    """The file that holds these plain values and arrays."""
    index, start = {}, 0
    for name, array in arrays.items():
        index[name] = {"dtype": array.dtype.str, "shape": array.shape, "start": start}
        start += array.nbytes
    header = json.dumps({"values": values, "arrays": index}, separators=(",", ":")).encode()
    size = _PREFIX.size + len(header) + start + DIGEST_SIZE
    prefix = _PREFIX.pack(MAGIC, version, len(header), size)
    body = b"".join([prefix, header, *(array.tobytes() for array in arrays.values())])
    return body + hashlib.sha256(body).digest()


def unwrap(content: bytes, name: str, newest: int) -> Contents:
    """The parts of a file that is ours, whole and of a known version. `name` is for messages."""
    remedy = "give a file written by `facesieve train`."
    if not content:
        raise ModelFileError(f"{name} is empty: {remedy}")
    if not MAGIC.startswith(content[: len(MAGIC)]):
        raise ModelFileError(f"{name} is not a facesieve model: {remedy}")
    prefix = content[: _PREFIX.size].ljust(_PREFIX.size, b"\xff")
    _, version, header_size, size = _PREFIX.unpack(prefix)
    body = memoryview(content)[:-DIGEST_SIZE]
    if hashlib.sha256(body).digest() != content[-DIGEST_SIZE:]:
        is_short = len(content) < size
        cause = f"truncated after {len(content):,} bytes, or damaged" if is_short else "damaged"
        raise ModelFileError(
            f"{name} is {cause} (its checksum fails): restore it from a copy, or train again."
        )
    if version > newest:
        raise ModelFileError(
            f"{name} has the newer format {version}, and this release reads {newest}: "
            "upgrade facesieve."
        )
    header_end = _PREFIX.size + header_size
    return Contents(version, _parsed(content[_PREFIX.size : header_end]), body[header_end:])


def array_at(entry: Any, payload: memoryview, name: str) -> Array:
    """The array that a header's entry describes. It shares the payload's memory if it is bytes."""
    dtype, shape, start = entry["dtype"], entry["shape"], entry["start"]
    if dtype not in _DTYPES:
        raise UnsoundError(f"{name} is of no known type")
    are_counts = all(type(size) is int and size >= 0 for size in (start, *shape))
    if not are_counts or len(shape) > 3:
        raise UnsoundError(f"{name} has no valid shape and start")
    count = math.prod(shape)
    if start + count * np.dtype(dtype).itemsize > len(payload) or max(shape, default=0) >= 2**31:
        raise UnsoundError(f"{name} has a shape larger than the file")
    array = np.frombuffer(payload, dtype, count, start).reshape(shape)
    return array if array.itemsize == 1 else array.copy()  # the copy is aligned


def _parsed(header: bytes) -> Any:
    if sum(header.count(mark) for mark in (b",", b"[", b"{")) > _MAX_HEADER_ITEMS:
        raise UnsoundError("its header has too many items")
    try:
        return json.loads(header)
    except RecursionError as error:
        raise UnsoundError("its header is nested too deeply") from error
    except ValueError as error:
        raise UnsoundError("its header is not JSON") from error
