"""The eye and landmark files that come with the research data sets, keyed by the photo's stem."""

import csv
import re
from pathlib import Path

import numpy as np

from facesieve.features.graph import FIDUCIALS
from facesieve.photos.photo import Points

_MUCT_FILE = "muct76-opencv.csv"
_FERET_SUFFIXES = (".txt", ".gnd", ".coords", ".eyes", ".3368")
_NUMBER = r"\s+(-?\d+(?:\.\d+)?)"
_CSU_LINE = re.compile(rf"^(\d{{5}}\w+)(?:\.\w+)?{_NUMBER * 4}", re.MULTILINE)
_TRUTH_LINE = re.compile(
    r"^(left_eye|right_eye)_coord(?:inate)?s[ \t]*=[ \t]*(\d+)[ \t]+(\d+)", re.MULTILINE
)


def muct_landmarks(folder: Path) -> dict[str, Points]:
    """The fiducial points that MUCT's 76 landmarks give. The file may lie beside the folder."""
    paths = [*folder.rglob(_MUCT_FILE), *folder.absolute().parent.glob(_MUCT_FILE)]
    if not paths:
        return {}
    _, *rows = csv.reader(paths[0].read_text("utf-8").splitlines())
    return {stem: _muct_points(values) for stem, _, *values in rows}


def feret_eyes(folder: Path) -> dict[str, Points]:
    """Eyes from FERET's truth files, one a photo, and from CSU's files, with a line a photo."""
    found: dict[str, Points] = {}
    for path in sorted(folder.rglob("[!.]*")):
        if path.suffix.lower() not in _FERET_SUFFIXES or not path.is_file():
            continue
        text = path.read_text("latin-1")
        eyes = {eye: (float(x), float(y)) for eye, x, y in _TRUTH_LINE.findall(text)}
        if len(eyes) == 2:
            found[path.stem] = eyes
        for stem, *numbers in _CSU_LINE.findall(text):
            x0, y0, x1, y1 = map(float, numbers)
            found[stem] = {"left_eye": (x0, y0), "right_eye": (x1, y1)}
    return found


def _muct_points(values: list[str]) -> Points:
    marks = np.array(values, dtype=float).reshape(-1, 2)
    marks[~marks.any(axis=1)] = np.nan  # MUCT writes a hidden landmark as 0,0
    means = {name: marks[list(point.muct)].mean(axis=0) for name, point in FIDUCIALS.items()}
    return {name: (x, y) for name, (x, y) in means.items() if not np.isnan(x)}
