"""Lists of photos: tables with `path` and `person` columns, and OpenCV's `path;label` lines."""

import os
import re
import unicodedata
from pathlib import Path

from facesieve.errors import FacesieveError
from facesieve.features.graph import FIDUCIALS
from facesieve.names import name_key
from facesieve.photos.photo import ROLES, Photo, Points, person_name
from facesieve.photos.tables import coordinate, read_table

_COORDINATES = {f"{name}_{axis}" for name in FIDUCIALS for axis in "xy"}
_COLUMNS = {"path", "person", "role"} | _COORDINATES
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null"}  # as R, Excel, NumPy and databases write it
_SWALLOWED_ROW = re.compile(r"[\r\n].*[;,\t|]|[;,\t|].*[\r\n]")


def read_list(path: Path, needs_people: bool = True) -> list[Photo]:
    """The photos of a CSV file or workbook. A repeated row counts once."""
    required = ("path", "person") if needs_people else ("path",)
    table = read_table(path, required)
    _check_columns(table.header, path)
    photos: dict[object, Photo] = {}
    for row in table.rows:
        try:
            photo = _photo(_by_column(row.cells, table.header, required), path.parent)
        except FacesieveError as error:
            raise FacesieveError(f"{path}, line {row.line}: {error}.") from None
        identity = photo.path, name_key(photo.person), photo.role, tuple(photo.points.values())
        photos.setdefault(identity, photo)
    if not photos:
        raise FacesieveError(f"{path} lists no photos: add a row for each below the header.")
    return list(photos.values())


def _check_columns(header: list[str], path: Path) -> None:
    for column in header:
        if column in _COLUMNS and header.count(column) > 1:
            raise FacesieveError(f"{path} has two '{column}' columns: keep one.")
        if re.search(r"eye.*[xy]\d?$", column) and column not in _COORDINATES:
            raise FacesieveError(
                f"{path} has a column '{column}': name the eye columns left_eye_x, left_eye_y, "
                "right_eye_x and right_eye_y."
            )


def _by_column(cells: list[str], header: list[str], required: tuple[str, ...]) -> dict[str, str]:
    """A row's cells under their columns' names. A short row ends in empty cells."""
    if any(cells[len(header) :]):
        raise FacesieveError("it has more cells than the header; quote any text that holds a comma")
    named = dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))
    for column in _COLUMNS.intersection(header):
        if _SWALLOWED_ROW.search(named[column]):  # closed, but by a stray quote further down
            raise FacesieveError(f"a quote opens in its '{column}' and is not closed on that line")
    for column in required:
        if not name_key(named[column]):
            raise FacesieveError(f"its '{column}' is empty; fill it in or remove the row")
    return named


def _photo(cells: dict[str, str], folder: Path) -> Photo:
    role = cells["role"].lower() if "role" in cells else None
    if role is not None and role not in ROLES:
        raise FacesieveError(
            f"the role {role!r} is unknown; use {', '.join(ROLES[:-1])} or {ROLES[-1]}"
        )
    person = person_name(cells.get("person", ""))
    return Photo(_locate(cells["path"], folder), person, role, _points(cells))


def _points(cells: dict[str, str]) -> Points:
    points = {}
    for name in FIDUCIALS:
        x, y = cells.get(f"{name}_x", ""), cells.get(f"{name}_y", "")
        if not {x.lower(), y.lower()} <= _MISSING:
            points[name] = coordinate(x), coordinate(y)
    if ("left_eye" in points) != ("right_eye" in points):
        raise FacesieveError("it gives one eye; give both or neither")
    return points


def _locate(text: str, folder: Path) -> Path:
    """The file meant by a path typed on any system, with either slash and either form of accent."""
    portable = text.replace("\\", "/")
    composed, decomposed = (unicodedata.normalize(form, portable) for form in ("NFC", "NFD"))
    paths = [folder / spelling for spelling in (text, portable, composed, decomposed)]
    return next(filter(os.path.exists, paths), paths[0])
