"""Printing: results to standard output, the rest to standard error, and users' text as text."""

import json
import logging
import sys
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from facesieve.errors import FacesieveError
from facesieve.files import check_replaceable

_BIDI_CONTROLS = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


def printable(text: str) -> str:
    """The text with anything that would steer a terminal written as an escape."""
    if text.isprintable():
        return text
    return "".join(ascii(char)[1:-1] if _steers(char) else char for char in text)


def _steers(char: str) -> bool:
    is_control = unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp")
    return is_control or unicodedata.bidirectional(char) in _BIDI_CONTROLS


def say(line: str = "") -> None:
    print(printable(line), flush=True)


def warn(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)


def say_json(value: object) -> None:
    say(json.dumps(value, allow_nan=False))


def say_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """A Markdown table, which also reads well as it is."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in (header, ["-" * width for width in widths], *rows):
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        say(f"| {' | '.join(cells)} |")


def count(number: int, one: str, many: str = "") -> str:
    """A number with its noun, such as "1 person" or "1,200 photos"."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def check_output(path: Path, suffixes: Sequence[str]) -> None:
    """Refuse, before any work, a file that cannot be written or that looks like something else."""
    check_replaceable(path)
    if path.exists() and path.suffix.lower() not in suffixes:
        raise FacesieveError(
            f"{path} exists and would be lost: give a name that ends in {suffixes[0]}."
        )


class WarningHandler(logging.Handler):
    """Prints the library's warnings."""

    def emit(self, record: logging.LogRecord) -> None:
        warn(record.getMessage())
