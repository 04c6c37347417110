"""The rows of text in a CSV file or a workbook, from the header down."""

import csv
import io
import itertools
import json
import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from facesieve.errors import FacesieveError

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # a zip, and Excel's older container
_DELIMITERS = ";,\t|"
# Thousands, where a point or comma between them is shown to be that by the other one after it.
_GROUPED = re.compile(r"-?\d{1,3}(?P<mark>[\s'’]|,(?=.*\.)|\.(?=.*,))\d{3}([.,]\d+)?")
_PATH_MARK = re.compile(r"[./\\]")


@dataclass(frozen=True)
class Row:
    """The cells that start on one line. `open_quote` says that they swallowed later lines."""

    line: int
    cells: list[str]
    open_quote: bool = False


@dataclass(frozen=True)
class Table:
    """Column names, in lower case with underscores, and the rows that are not empty."""

    header: list[str]
    rows: list[Row]


def read_table(path: Path, required: Collection[str]) -> Table:
    """The table whose header has the required columns. Paths may also be OpenCV's `path;label`."""
    content = path.read_bytes()
    remedy = "give a folder of photos or an Excel workbook, or save the list"
    readings = read_rows(content, path, remedy)
    tables = [table for rows in readings if (table := _below_header(rows, required))]
    if content.startswith(_WORKBOOK_STARTS) and sum(bool(table.rows) for table in tables) > 1:
        raise FacesieveError(f"{path} lists photos on several sheets: put them on one.")
    if "path" in required:
        tables += filter(None, map(_headerless, readings))
    table = next((table for table in tables if table.rows), tables[0] if tables else None)

    suspects = table.rows if table else [row for rows in readings for row in rows]
    if line := next((row.line for row in suspects if row.open_quote), None):
        raise FacesieveError(
            f"{path}, line {line}: a quote opens and is not closed; close it or remove it."
        )
    if table is None and "path" in required:
        raise FacesieveError(
            f"{path} needs a header with 'path' and 'person' columns, or only 'path;label' lines."
        )
    if table is None:
        raise FacesieveError(f"{path} needs a header with {', '.join(map(repr, required))}.")
    return table


def read_rows(content: bytes, path: Path, remedy: str) -> list[list[Row]]:
    """The rows of each sheet, or under each delimiter. `remedy` is for a file that is not text."""
    is_workbook = content.startswith(_WORKBOOK_STARTS)
    return _sheets(content, path) if is_workbook else _delimited(content, path, remedy)


def column_key(name: str) -> str:
    """A column's name in lower case with underscores."""
    return re.sub(r"[\s-]+", "_", name.lower())


def coordinate(text: str) -> float:
    """A number of pixels, with a decimal point or comma, and any mark between its thousands."""
    if "," in text and re.fullmatch(r"[1-9]\d?,\d{3}", text):
        raise FacesieveError(
            f"the comma in {text!r} could mark thousands or decimals; use a point or none"
        )
    grouped = _GROUPED.fullmatch(text)
    digits = text.replace(grouped["mark"], "") if grouped else text
    try:
        value = float(digits.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise FacesieveError(f"the coordinate {text!r} is not a number; give it in pixels")
    return value


def _below_header(rows: list[Row], required: Collection[str]) -> Table | None:
    for place, row in enumerate(rows):
        header = [column_key(cell) for cell in row.cells]
        if set(required) <= set(header):
            below = [other for other in rows[place:] if other.cells != row.cells]
            return Table(header, [row] if row.open_quote else below)
    return None


def _headerless(rows: list[Row]) -> Table | None:
    """OpenCV's two columns, below any titles."""
    body = list(itertools.dropwhile(_is_title, rows))
    has_two_columns = all(len(row.cells) >= 2 and not any(row.cells[2:]) for row in body)
    if body and has_two_columns and _PATH_MARK.search(body[0].cells[0]):
        return Table(["path", "person"], body)
    return None


def _is_title(row: Row) -> bool:
    is_alone = not (row.open_quote or any(row.cells[1:]))
    return is_alone and not _PATH_MARK.search("".join(row.cells))


def _delimited(content: bytes, path: Path, remedy: str) -> list[list[Row]]:
    """The rows under each delimiter. The right one is that which reveals the header."""
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        raise FacesieveError(f"{path} is not UTF-8 text: {remedy} as 'CSV UTF-8'.") from error
    # With a last line end, a quote that is left open always takes one into its cell.
    lines = io.StringIO(text + "\n", newline="").readlines()
    return [list(_rows(lines, delimiter)) for delimiter in _DELIMITERS]


def _rows(lines: list[str], delimiter: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    start = 0
    try:
        for cells in reader:
            spans_lines = any("\n" in cell or "\r" in cell for cell in cells)
            open_quote = spans_lines and not _is_strict(lines[start : reader.line_num], delimiter)
            stripped = [cell.strip() for cell in cells]
            if any(stripped):
                yield Row(start + 1, stripped, open_quote)
            start = reader.line_num
    except csv.Error:  # a cell has outgrown the reader's limit
        yield Row(start + 1, [], open_quote='"' in lines[start])


def _is_strict(lines: list[str], delimiter: str) -> bool:
    """Whether every quote in the lines closes, and does so at the end of its cell."""
    try:
        list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


def _sheets(content: bytes, path: Path) -> list[list[Row]]:
    """The rows of each visible sheet."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        return [
            _sheet_rows(workbook.get_sheet_by_name(sheet.name, load_merged_cells=False))
            for sheet in workbook.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        ]
    except CalamineError as error:
        raise FacesieveError(
            f"{path} cannot be read as a workbook ({error}): save it again with no password."
        ) from error


def _sheet_rows(sheet: "CalamineSheet") -> list[Row]:
    values = sheet.to_python(skip_empty_area=False)
    rows = [Row(line, [_text(cell) for cell in cells]) for line, cells in enumerate(values, 1)]
    return [row for row in rows if any(row.cells)]


def _text(cell: object) -> str:
    """A workbook keeps whole numbers as floats."""
    is_whole = isinstance(cell, float) and cell.is_integer()
    return f"{cell:.0f}" if is_whole else str(cell).strip()
