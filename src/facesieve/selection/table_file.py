"""A table of measurements, from a CSV file or a workbook as people save it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facesieve.arrays import Array
from facesieve.errors import FacesieveError
from facesieve.photos.tables import Row, column_key, read_rows

_GAPS = {"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "?"}
_GAPS_IN_NUMBERS = _GAPS | {"na", "None", "-", "–", "—", "."}  # which could be categories too
_UNITS = re.compile(r"[$€£¥%]")
_SPACES = re.compile(r"(?<=\d)[\s'’](?=\d{3})")  # between thousands
_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(,\d\d)*(,\d{3})+(\.\d*)?")
_SWAP_MARKS = str.maketrans(",.", ".,")
_SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average"}


@dataclass(frozen=True)
class DataTable:
    """Named columns of floats, with NaN for a gap, or of text, with "" for one."""

    columns: dict[str, Array]

    def find(self, name: str) -> str:
        """A column's name as the file has it, whatever its case and spacing."""
        matches = [known for known in self.columns if column_key(known) == column_key(name)]
        if name not in self.columns and len(matches) != 1:
            raise FacesieveError(f"No column is named {name!r}: give one of {list(self.columns)}.")
        return name if name in self.columns else matches[0]


def read_data(
    path: Path, target: str, *, decimal: str | None = None, as_text: Collection[str] = ()
) -> DataTable:
    """The table whose header names the target. `decimal` is "." or ",", if the file cannot tell.

    A column that is not mostly numbers, or that `as_text` names, stays text.
    """
    header, *rows = _from_header(path, target)
    cells = _cells_by_name(header, rows, path)
    text_keys = set(map(column_key, as_text))
    readings = {
        name: _Readings(values)
        for name, values in cells.items()
        if column_key(name) not in text_keys
    }
    numeric = {name: each for name, each in readings.items() if each.are_mostly_numbers()}
    mark = decimal or _decimal_mark(list(numeric.values()), path)

    columns = {}
    for name, values in cells.items():
        if name not in numeric:
            columns[name] = np.array(["" if cell in _GAPS else cell for cell in values])
            continue
        numbers = numeric[name].by_mark[mark]
        for row, cell in zip(rows, values, strict=True):
            if numbers.get(cell, np.nan) is None:
                raise FacesieveError(
                    f"{path}, line {row.line}: {name!r} holds numbers, but {cell!r} is not "
                    f"one, like 1{mark}5: mend or empty it, or --ignore the column."
                )
        columns[name] = np.array([numbers.get(cell, np.nan) for cell in values], dtype=float)
    return DataTable(columns)


def _from_header(path: Path, target: str) -> list[Row]:
    """The header and the rows below it, under the delimiter or on the sheet that has the target."""
    readings = read_rows(path.read_bytes(), path, "give an Excel workbook, or save the table")
    tables = []
    for rows in readings:
        for place, row in enumerate(rows):
            if sum(map(bool, row.cells)) > 1 and column_key(target) in map(column_key, row.cells):
                tables.append([row, *(each for each in rows[place:] if each.cells != row.cells)])
                break
    if not any(readings):
        raise FacesieveError(f"{path} is empty: give a table with a header.")
    if not tables:
        first_rows = (row.cells for rows in readings for row in rows[:10])
        names = [name for name in max(first_rows, key=len, default=[]) if name]
        raise FacesieveError(
            f"{path} has no column named {target!r} beside others: its header seems to be {names}."
        )
    if len(tables) > 1:
        raise FacesieveError(f"{path} has several tables with {target!r}: keep one of them.")
    if line := next((row.line for row in tables[0] if row.open_quote), None):
        raise FacesieveError(
            f"{path}, line {line}: a quote opens and is not closed; close it or remove it."
        )
    return tables[0]


def _cells_by_name(header: Row, rows: list[Row], path: Path) -> dict[str, list[str]]:
    """Each column's cells. A column with no name, such as pandas' index, is left out."""
    names = header.cells
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            raise FacesieveError(f"{path} has {count} columns named {name!r}: rename them.")
    last_named = max(place for place, name in enumerate(names) if name)
    for row in rows:
        if any(row.cells[last_named + 1 :]):
            raise FacesieveError(
                f"{path}, line {row.line} has more cells than the header has names: name each "
                "column, and quote any cell that holds the separator."
            )
    labels = [row.cells[0].lower().rstrip(":") for row in rows]
    if labels and labels[-1] in _SUMMARIES and labels[-1] not in labels[:-1]:
        raise FacesieveError(f"{path}, line {rows[-1].line} sums up the others: remove it.")
    return {
        name: [_tidy(row.cells[place]) if place < len(row.cells) else "" for row in rows]
        for place, name in enumerate(names)
        if name
    }


class _Readings:
    """A column's different cells as numbers or None, with each of the two decimal marks."""

    def __init__(self, cells: Sequence[str]) -> None:
        self._cells = [cell for cell in cells if cell not in _GAPS_IN_NUMBERS]
        different = dict.fromkeys(self._cells)
        self.by_mark = {
            ".": {cell: _number(cell) for cell in different},
            ",": {cell: _number(cell.translate(_SWAP_MARKS)) for cell in different},
        }

    def are_mostly_numbers(self) -> bool:
        point, comma = self.by_mark.values()
        n_numbers = sum(point[cell] is not None or comma[cell] is not None for cell in self._cells)
        return 2 * n_numbers > len(self._cells)


def _decimal_mark(columns: list[_Readings], path: Path) -> str:
    """The mark under which more cells are numbers."""
    counts = {
        mark: sum(value is not None for each in columns for value in each.by_mark[mark].values())
        for mark in ".,"
    }
    if counts["."] != counts[","]:
        return max(counts, key=counts.__getitem__)
    doubtful = (cell for each in columns for cell in each.by_mark["."] if {*cell} & {".", ","})
    if cell := next(doubtful, None):
        raise FacesieveError(
            f"In {path}, the mark in {cell!r} could set off decimals or thousands: pass --decimal "
            "with ',' or '.'."
        )
    return "."


def _number(cell: str) -> float | None:
    """The cell's value with a point before its decimals, and perhaps commas between thousands."""
    if _PLAIN.fullmatch(cell):
        return float(cell)
    text = _SPACES.sub("", _UNITS.sub("", cell)).replace("−", "-").strip()
    if text.startswith("(") and text.endswith(")"):  # an accountant's minus
        text = f"-{text[1:-1].strip()}"
    if not (_PLAIN.fullmatch(text) or _GROUPED.fullmatch(text)):
        return None
    return float(text.replace(",", "")) / (100 if "%" in cell else 1)


def _tidy(cell: str) -> str:
    """One spelling for texts that look the same."""
    return " ".join(unicodedata.normalize("NFKC", cell).split())
