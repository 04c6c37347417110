"""The eye and landmark files that come with the research data sets, keyed by the photo's stem."""

import csv
import re
from pathlib import Path

import numpy as np

from facesieve.features.graph import FIDUCIALS
from facesieve.photos.photo import Points

_NUMBER = r"\s+(-?\d+(?:\.\d+)?)"
_CSU_LINE = re.compile(rf"^(\d{{5}}\w+)(?:\.\w+)?{_NUMBER * 4}", re.MULTILINE)
_TRUTH_LINE = re.compile(r"^(left_eye|right_eye)_coordinates=(\d+) +(\d+)", re.MULTILINE)


def muct_landmarks(folder: Path) -> dict[str, Points]:
    """The fiducial points that MUCT's 76 landmarks give. MUCT writes a hidden landmark as 0,0."""
    found: dict[str, Points] = {}
    for path in [
        *folder.rglob("muct76-opencv.csv"),
        *folder.absolute().parent.glob("muct76-opencv.csv"),
    ][:1]:
        for stem, _, *values in list(csv.reader(path.read_text("utf-8").splitlines()))[1:]:
            marks = np.array(values, dtype=float).reshape(-1, 2)
            marks[~marks.any(axis=1)] = np.nan
            means = {
                name: marks[list(point.muct)].mean(axis=0) for name, point in FIDUCIALS.items()
            }
            found[stem] = {name: (x, y) for name, (x, y) in means.items() if not np.isnan(x)}
    return found


def feret_eyes(folder: Path) -> dict[str, Points]:
    """Eyes from colour FERET's truth files, and from CSU coordinate files for grey FERET."""
    found: dict[str, Points] = {}
    for path in sorted(folder.rglob("[!.]*")):
        if path.suffix not in (".txt", ".coords", ".eyes", ".3368") or not path.is_file():
            continue
        text = path.read_text("latin-1")
        if len(truth := _TRUTH_LINE.findall(text)) == 2:
            found[path.stem] = {eye: (float(x), float(y)) for eye, x, y in truth}
        for stem, *numbers in _CSU_LINE.findall(text):
            x0, y0, x1, y1 = map(float, numbers)
            found[stem] = {"left_eye": (x0, y0), "right_eye": (x1, y1)}
    return found
