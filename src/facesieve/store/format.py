"""A model as bytes, and back. docs/model-file.md describes the format."""

from typing import Any

import numpy as np

from facesieve.errors import ModelFileError
from facesieve.features.weights import quantised, restored
from facesieve.model import Model
from facesieve.store import container, format2
from facesieve.store.container import DIGEST_SIZE, MAGIC, Contents
from facesieve.store.fields import fields_of, model_of
from facesieve.store.schema import SCHEMA, Table, require

__all__ = ["DIGEST_SIZE", "MAGIC", "VERSION", "from_bytes", "to_bytes"]

VERSION = 3


def to_bytes(model: Model) -> bytes:
    fields = fields_of(model)
    model_of(fields)  # what would not load is never saved
    values, arrays = {}, {}
    for name, value in fields.items():
        rule = SCHEMA[name]
        if not isinstance(rule, Table):
            values[name] = value
        elif rule.dtype == "weights":
            arrays[name], arrays[f"{name}.steps"] = quantised(value)
        else:
            arrays[name] = value
    return container.wrap(VERSION, values, arrays)


def from_bytes(content: bytes, name: str) -> Model:
    """The model in a file of any released format. `name` is what messages call the file."""
    try:
        contents = container.unwrap(content, name, VERSION)
        with np.errstate(all="ignore"):  # the schema refuses what overflows
            if contents.version == 1:
                from facesieve.store import format1

                return format1.converted(contents)
            require(contents.version > 1, f"there is no format {contents.version}")
            if contents.version == 2:
                return format2.converted(_fields(contents))
            return model_of(_fields(contents))
    except ModelFileError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, IndexError, OverflowError) as error:
        is_explained = isinstance(error, container.UnsoundError)
        cause = str(error) if is_explained else "its header lacks a field or has a wrong one"
        raise ModelFileError(
            f"{name} has contents that facesieve did not write ({cause}): "
            "restore it from a copy, or train again."
        ) from error


def _fields(contents: Contents) -> dict[str, Any]:
    index = contents.header["arrays"]
    require(len(index) <= 2 * len(SCHEMA), "it has too many arrays")
    arrays = {
        name: container.array_at(entry, contents.payload, name[:40])
        for name, entry in index.items()
    }
    for name in [name for name, array in arrays.items() if array.dtype == np.int8]:
        steps = arrays.pop(f"{name}.steps")
        require(steps.shape == arrays[name].shape[:1], f"{name[:40]}.steps does not fit")
        arrays[name] = restored(arrays[name], steps)
    return dict(contents.header["values"]) | arrays
