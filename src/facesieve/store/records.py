"""A dataclass as flat fields that share a prefix, and back."""

import dataclasses
from typing import Any, TypeVar

from facesieve.store.schema import Fields

T = TypeVar("T")


def flattened(prefix: str, record: Any, *but: str) -> dict[str, Any]:
    """The record's attributes, but for those named. A record inside it adds to the prefix."""
    fields: dict[str, Any] = {}
    for name in (each.name for each in dataclasses.fields(record) if each.name not in but):
        value, path = getattr(record, name), f"{prefix}.{name}"
        fields |= flattened(path, value) if dataclasses.is_dataclass(value) else {path: value}
    return fields


def built(kind: type[T], fields: Fields, prefix: str, **given: Any) -> T:
    """The record with these fields. None is left to a default, which a later release may change."""
    for each in dataclasses.fields(kind):  # type: ignore[arg-type]
        path = f"{prefix}.{each.name}"
        if each.name in given:
            continue
        if isinstance(each.type, type) and dataclasses.is_dataclass(each.type):
            given[each.name] = built(each.type, fields, path)
        else:
            given[each.name] = fields.get(path) if each.default is None else fields[path]
    return kind(**given)
