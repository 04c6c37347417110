"""The eye and landmark files that come with the research data sets, keyed by the photo's stem."""

import json
import re
from pathlib import Path
from statistics import fmean

from facesieve.errors import FacesieveError
from facesieve.features.graph import FIDUCIALS
from facesieve.photos.photo import Points
from facesieve.photos.tables import coordinate, read_table

_MUCT_FILE = "muct76-opencv.csv"
_FERET_SUFFIXES = (".txt", ".gnd", ".coords", ".eyes", ".3368")
_NUMBER = r"\s+(-?\d+(?:\.\d+)?)"
_CSU_LINE = re.compile(rf"^[ \t]*(\d{{5}}\w+)(?:\.\w+)?{_NUMBER * 4}", re.MULTILINE)
_TRUTH_LINE = re.compile(
    r"^(left_eye|right_eye)_coord(?:inate)?s[ \t]*=[ \t]*(\d+)[ \t]+(\d+)", re.MULTILINE
)


def muct_landmarks(folder: Path) -> dict[str, Points]:
    """The fiducial points that MUCT's 76 landmarks give. The file may lie beside the folder."""
    paths = [*folder.rglob(_MUCT_FILE), *folder.absolute().parent.glob(_MUCT_FILE)]
    if not paths:
        return {}
    table, found = read_table(paths[0], ("name", "x00", "y00")), {}
    for row in table.rows:
        cells = dict(zip(table.header, row.cells, strict=False))
        try:
            found[cells["name"]] = _muct_points(cells)
        except KeyError as error:
            raise FacesieveError(f"{paths[0]}, line {row.line}: it has no {error}.") from None
        except FacesieveError as error:
            raise FacesieveError(f"{paths[0]}, line {row.line}: {error}.") from None
    return found


def feret_eyes(folder: Path) -> dict[str, Points]:
    """Eyes from FERET's truth files, one a photo, and from CSU's files, with a line a photo."""
    found: dict[str, Points] = {}
    for path in sorted(folder.rglob("[!.]*")):
        if path.suffix.lower() not in _FERET_SUFFIXES or not path.is_file():
            continue
        content = path.read_bytes()
        text = "\n".join(content.decode(json.detect_encoding(content), "replace").splitlines())
        eyes = {eye: (float(x), float(y)) for eye, x, y in _TRUTH_LINE.findall(text)}
        if len(eyes) == 2:
            found[path.stem] = eyes
        for stem, *numbers in _CSU_LINE.findall(text):
            x0, y0, x1, y1 = map(float, numbers)
            found[stem] = {"left_eye": (x0, y0), "right_eye": (x1, y1)}
    return found


def _muct_points(cells: dict[str, str]) -> Points:
    points = {}
    for name, fiducial in FIDUCIALS.items():
        xs = [coordinate(cells[f"x{mark:02}"]) for mark in fiducial.muct]
        ys = [coordinate(cells[f"y{mark:02}"]) for mark in fiducial.muct]
        if (0, 0) not in zip(xs, ys, strict=True):  # as MUCT writes a hidden landmark
            points[name] = fmean(xs), fmean(ys)
    return points
