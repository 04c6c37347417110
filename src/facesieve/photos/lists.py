"""Lists of photos: CSV with `path` and `person` columns, and OpenCV's headerless `path;label`."""

import csv
import io
import json
import math
import re
import unicodedata
from pathlib import Path

from facesieve.errors import FacesieveError
from facesieve.features.graph import FIDUCIALS
from facesieve.photos.photo import ROLES, Photo, person_name

Rows = list[tuple[int, list[str]]]  # each with its line number

_COORDINATES = {f"{name}_{axis}" for name in FIDUCIALS for axis in "xy"}


def read_list(path: Path, needs_people: bool = True) -> list[Photo]:
    """The photos of a list, whose paths are absolute or relative to it. A repeated row counts once."""
    content, required = path.read_bytes(), ("path", "person") if needs_people else ("path",)
    try:
        header, rows = _table(content.decode(json.detect_encoding(content)), path, required)
    except (UnicodeDecodeError, csv.Error) as error:
        raise FacesieveError(
            f"{path} is not UTF-8 text: give a folder of photos, or save the list as 'CSV UTF-8'."
        ) from error
    photos = {}
    for line, cells in rows:
        try:
            if any(cells[len(header) :]):
                raise FacesieveError(
                    "it has more cells than the header; quote any text that holds a comma"
                )
            photo = _photo(
                dict(zip(header, cells, strict=False)), path.parent, required, "role" in header
            )
        except FacesieveError as error:
            raise FacesieveError(f"{path}, line {line}: {error}.") from None
        photos[photo.path, photo.person, photo.role, tuple(photo.points.values())] = photo
    if not photos:
        raise FacesieveError(f"{path} lists no photos: add a row for each below the header.")
    return list(photos.values())


def _table(text: str, path: Path, required: tuple[str, ...]) -> tuple[list[str], Rows]:
    """The column names and the rows below them. The delimiter is the one that reveals the header."""
    tables = [_rows(text, delimiter) for delimiter in ";,\t|"]
    for rows in tables:
        for start, (_, cells) in enumerate(rows):
            header = [re.sub(r"[\s-]+", "_", cell.lower()) for cell in cells]
            if set(required) <= set(header):
                _check_columns(header, path)
                return header, [row for row in rows[start:] if row[1] != cells]
    for rows in tables:
        if (
            rows
            and all(len(cells) == 2 for _, cells in rows)
            and re.search(r"[./\\]", rows[0][1][0])
        ):
            return ["path", "person"], rows
    raise FacesieveError(
        f"{path} needs a header with 'path' and 'person' columns, or only 'path;label' lines."
    )


def _rows(text: str, delimiter: str) -> Rows:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows = ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
    return [(line, cells) for line, cells in rows if any(cells)]


def _check_columns(header: list[str], path: Path) -> None:
    for column in header:
        if column in {"path", "person", "role"} | _COORDINATES and header.count(column) > 1:
            raise FacesieveError(f"{path} has two '{column}' columns: keep one.")
        if re.search(r"eye.*[xy]\d?$", column) and column not in _COORDINATES:
            raise FacesieveError(
                f"{path} has a column '{column}': name the eye columns left_eye_x, left_eye_y, "
                "right_eye_x and right_eye_y."
            )


def _photo(
    cells: dict[str, str], folder: Path, required: tuple[str, ...], has_roles: bool
) -> Photo:
    for column in required:
        if not cells.get(column):
            raise FacesieveError(f"its '{column}' is empty; fill it in or remove the row")
    role = cells.get("role", "").lower() if has_roles else None
    if role is not None and role not in ROLES:
        raise FacesieveError(
            f"the role {role!r} is unknown; use {', '.join(ROLES[:-1])} or {ROLES[-1]}"
        )
    pairs = {name: (cells.get(f"{name}_x", ""), cells.get(f"{name}_y", "")) for name in FIDUCIALS}
    points = {name: (_coordinate(x), _coordinate(y)) for name, (x, y) in pairs.items() if x or y}
    if ("left_eye" in points) != ("right_eye" in points):
        raise FacesieveError("it gives one eye; give both or neither")
    return Photo(_locate(cells["path"], folder), person_name(cells.get("person", "")), role, points)


def _locate(text: str, folder: Path) -> Path:
    """The file meant by a path typed on any system: with either slash, and either form of an accent."""
    portable = text.replace("\\", "/")
    spellings = (
        text,
        portable,
        unicodedata.normalize("NFC", portable),
        unicodedata.normalize("NFD", portable),
    )
    paths = [folder / spelling for spelling in spellings]
    return next((path for path in paths if path.exists()), paths[0])


def _coordinate(text: str) -> float:
    if re.fullmatch(r"[1-9]\d?,\d{3}", text):
        raise FacesieveError(
            f"the comma in {text!r} could mark thousands or decimals; use a point or none"
        )
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise FacesieveError(
            f"the coordinate {text!r} is not a number; give pixels, or leave both eyes empty"
        )
    return value
