"""Python's values as C's constants."""

import re
import textwrap
from collections.abc import Iterable

import numpy as np

from facesieve.arrays import Array
from facesieve.errors import FacesieveError

NULL = "NULL"
_MAX_STRING_BYTES = 4095  # the longest that C99 compilers must accept


class Definitions:
    """C that defines constants, in the order in which they were added."""

    def __init__(self) -> None:
        self.text = ""

    def array(self, kind: str, name: str, items: Iterable[object] | None) -> str:
        """Define an array and give its name, or `NULL` if there are no items."""
        if isinstance(items, np.ndarray) and items.dtype.kind in "iu":  # millions, in a network
            literals = list(map(str, items.ravel().tolist()))
        else:
            flat = items.ravel() if isinstance(items, np.ndarray) else items
            literals = [] if flat is None else list(map(literal, flat))
        if not literals:
            return NULL
        self.text += f"\nstatic {kind} const {name}[] = {{\n{_in_lines(literals)}\n}};\n"
        return name

    def constant(self, kind: str, name: str, initialiser: str) -> str:
        """Define a constant and give its address."""
        self.text += f"\nstatic const {kind} {name} = {initialiser};\n"
        return f"&{name}"

    def struct(self, kind: str, name: str, **fields: object) -> str:
        """Define a struct and give its address."""
        return self.constant(kind, name, struct(**fields))


def struct(**fields: object) -> str:
    """An initialiser, a field a line. The names are only comments, since C++11 takes none."""
    lines = [f"/* {name} */ {literal(value)}," for name, value in fields.items()]
    return "{\n" + textwrap.indent("\n".join(lines), "    ") + "\n}"


def literal(value: object) -> str:
    """A number, or nested sequences of them. A `str` is taken to be C already."""
    if isinstance(value, str):
        return value
    if isinstance(value, float | np.floating):
        return f"{np.float32(value)!s}f"
    if isinstance(value, int | np.integer):
        return str(int(value))
    assert isinstance(value, Iterable)
    return "{" + ", ".join(map(literal, value)) + "}"


def string(text: str) -> str:
    """A literal in which everything but plain letters is an octal escape, so no text can end it."""
    raw = text.encode("utf-8", "surrogateescape")
    if len(raw) > _MAX_STRING_BYTES or b"\0" in raw:
        raise FacesieveError(
            f"The name {text[:40]!r} is too long for C, or holds a NUL: rename that person."
        )
    escaped = re.sub(rb"[^\w .,;-]", lambda match: b"\\%03o" % match[0][0], raw)
    return f'"{escaped.decode()}"'


def whole_numbers(values: Array, largest: float = 32767) -> tuple[Array, float]:
    """Whole numbers that reach `largest`, and the step that scales them back."""
    step = max(float(np.abs(values).max()), 1e-12) / largest
    return np.rint(values / step).astype(np.int16), step


def _in_lines(literals: list[str]) -> str:
    per_line = max(96 // (max(map(len, literals)) + 2), 1)
    lines = (literals[start : start + per_line] for start in range(0, len(literals), per_line))
    return "\n".join(f"    {', '.join(line)}," for line in lines)
