"""A model and its gallery as C99. The templates hold the code; this fills in the tables."""

import re
import textwrap
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from facesieve.arrays import Array
from facesieve.errors import FacesieveError
from facesieve.features import blank, lighting, spots
from facesieve.model import samplers
from facesieve.model.model import Model
from facesieve.model.storage import write_private
from facesieve.model.templates import LEVEL_WIDTHS
from facesieve.photos.sources import PathLike
from facesieve.recognizer import Recognizer

MARK = "/* Written by facesieve export. Exporting again replaces this file, unless this line is removed. */\n"
_FILES = ("facesieve.h", "facesieve.c", "example.c")
_MAX_NAME_BYTES = 4095  # the longest string that C99 compilers must accept


def export_c(recognizer: Recognizer, folder: PathLike) -> list[Path]:
    """Write a header, a source file and an example. The source holds the gallery, and so is private."""
    model, paths = recognizer.model, [Path(folder, name) for name in _FILES]
    if model.settings.needs_graph:
        raise FacesieveError(
            "This model's locations follow each photo's face graph, which C cannot find: "
            "train with --sampling lattice, or with another recipe."
        )
    for path in paths:
        if path.exists() and not path.read_bytes().startswith(MARK.encode()):
            raise FacesieveError(
                f"{path} is not an exported file and would be lost: give another folder."
            )
    templates = Environment(
        loader=PackageLoader("facesieve.export"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {"f": _float, "string": _string}
    values = _values(model) | {"table": _table, "weights": _weights}
    sources = [MARK + templates.get_template(f"{path.name}.jinja").render(values) for path in paths]
    Path(folder).mkdir(parents=True, exist_ok=True)
    for path, source in zip(paths, sources, strict=True):
        write_private(source.encode("ascii"), path)
    return paths


def _values(model: Model) -> dict[str, Any]:
    encoder, gallery, sampler = model.encoder, model.gallery, model.encoder.sampler
    (rows, cols), lag = sampler.runs(np.indices(model.frame.shape))
    values: dict[str, Any] = {
        "model": model,
        "encoder": encoder,
        "codec": encoder.codec,
        "kind": type(sampler).__name__.lower(),
        "level_width": LEVEL_WIDTHS.get(encoder.codec.bits),
        "runs": {
            "starts": np.column_stack([rows[:, 0], cols[:, 0]]),
            "length": rows.shape[1],
            "lag": lag,
        },
        "limits": blank,
        "lighting": lighting,
        "spots": spots,
        "owners": np.repeat(np.arange(len(gallery.people)), gallery.counts),
        "untaught": (~gallery.is_taught).astype(int),
        "lengths": np.linalg.norm(encoder.codec.levels(gallery.templates), axis=1),
        "rows": [_numbers(template, indent=8) for template in gallery.templates],
    }
    if isinstance(sampler, samplers.Jets):
        values["taps"] = sampler.bank.weights[: sampler.bank.size**2 // 2]
    if isinstance(sampler, samplers.Spots):  # rows of 8, for vector units
        values["waves"] = np.pad(spots.WAVES, ((0, 0), (0, 1)))
    return values


def _table(name: str, array: Array) -> str:
    kind = "float" if array.dtype.kind == "f" else "int16_t"
    return f"static const {kind} {name}[{array.size}] = {{\n{_numbers(array)}\n}};"


def _weights(name: str, array: Array) -> str:
    """A table, and the constant NAME_STEP to multiply it by. Half-precision weights take two bytes."""
    step = 1.0
    if array.dtype == np.float16:
        step = 2.0 ** (int(np.frexp(np.abs(array).max())[1]) - 14)
        array = np.rint(array.astype(float) / step).astype(int)
    return f"#define {name}_STEP {_float(step)}\n{_table(name, array)}"


def _numbers(array: Array, indent: int = 4) -> str:
    words = list(map(_float if array.dtype.kind == "f" else str, array.ravel().tolist()))
    each = 6 if array.dtype.kind == "f" else 18
    return textwrap.indent(
        ",\n".join(", ".join(words[i : i + each]) for i in range(0, len(words), each)), " " * indent
    )


def _float(value: float) -> str:
    return f"{np.float32(value):.8e}f"


def _string(name: str) -> str:
    """A literal in which everything but plain letters is an octal escape, so no name can end it."""
    raw = name.encode("utf-8", "surrogateescape")
    if len(raw) > _MAX_NAME_BYTES or b"\0" in raw:
        raise FacesieveError(
            f"The name {name[:40]!r} is too long for C, or holds a NUL: enrol it under another."
        )
    return '"' + re.sub(rb"[^\w .,-]", lambda match: b"\\%03o" % match[0][0], raw).decode() + '"'
