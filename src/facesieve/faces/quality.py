"""Telling whether a crop can be judged at all, from ten of its rows.

The limits were set on the development photos, on spoilt copies of them, and on random noise.
"""

import math
from enum import StrEnum

import cv2
import numpy as np

from facesieve.arrays import Bytes

N_LINES = 10
MIN_FACE_HEIGHT = 24  # photo pixels from the top of a crop to its bottom; the eyes are 10 apart
MIN_VARIANCE = 0.25
MAX_ROUGHNESS = 0.45
MIN_SHARPNESS = {"detect": 0.22, "none": 0.185}  # ready-made crops are often enlarged from tiny

# A line has ten cells. A plain one spans few grey levels, beside a share of its brightest.
N_CELLS = 10
PLAIN_LEVELS, PLAIN_SHARE = 1, 0.06
EYE_LINE, MOUTH_LINES = 3, slice(6, 9)
HIDDEN_EYE_CELLS, HIDDEN_MOUTH_CELLS = 5, 20
SHADOW = 40  # a plain cell over the mouth that is no brighter may be only unlit

MIN_CURVATURE = 0.35  # of the contrast; faces have 0.6 and more


class Flaw(StrEnum):
    """Why a face cannot be judged, in the words that users are given."""

    FEATURELESS = "it is blank or only noise"
    SMALL = "the face is too small to judge; move closer, or use a larger photo"
    BLURRED = "the face is too blurred to judge; use a sharper photo"
    COVERED = "too much of the face is covered to judge; uncover the eyes or the mouth"


def flaw_of(picture: Bytes, align: str, is_small: bool = False) -> Flaw | None:
    """Why a face's picture (h, w) cannot be judged. `is_small` says that it was much enlarged."""
    lines = picture[scan_rows(picture.shape[0])]
    if roughness(lines, roughness_lag(picture.shape[1])) > MAX_ROUGHNESS:
        return Flaw.FEATURELESS
    if is_small:
        return Flaw.SMALL
    if sharpness(lines) < MIN_SHARPNESS[align]:
        return Flaw.BLURRED
    return Flaw.COVERED if is_covered(lines) else None


def scan_rows(height: int) -> slice:
    """The `N_LINES` evenly spaced rows of a picture from which its quality is judged."""
    step = height // N_LINES
    return slice(step // 2, step * N_LINES, step)


def roughness_lag(width: int) -> int:
    return max(1, round(width / 64))


def sharpness_lag(width: int) -> int:
    return round(width / 35)


def roughness(pixels: Bytes, lag: int = 1) -> float:
    """How little pixels say of those `lag` further along a row: 1 in noise, and inf if flat."""
    variance = cv2.meanStdDev(pixels)[1].item() ** 2
    if variance < MIN_VARIANCE or pixels.shape[1] <= lag:
        return np.inf
    squares = cv2.norm(pixels[:, lag:], pixels[:, :-lag], cv2.NORM_L2SQR)
    return squares / pixels[:, lag:].size / (2 * variance)


def sharpness(lines: Bytes) -> float:
    """The strength of fine detail along the rows, over that of detail three times as coarse.

    Exposure and contrast cancel, so dim light and dark skin do not lower it.
    """
    lag = sharpness_lag(lines.shape[1])
    return _curvature(lines, lag) / max(_curvature(lines, 3 * lag), 1e-6)


def is_covered(lines: Bytes) -> bool:
    """Whether both the eyes and the mouth lie behind something plain."""
    cell = lines.shape[1] // N_CELLS
    cells = lines[:, : cell * N_CELLS].reshape(N_LINES, N_CELLS, cell)
    brightest = cells.max(axis=2)
    is_plain = brightest - cells.min(axis=2) <= PLAIN_LEVELS + PLAIN_SHARE * brightest
    if is_plain[EYE_LINE].sum() < HIDDEN_EYE_CELLS:
        return False
    return bool((is_plain & (brightest > SHADOW))[MOUTH_LINES].sum() >= HIDDEN_MOUTH_CELLS)


def is_blank(crop: Bytes) -> bool:
    """Whether the crop is one tone, or as evenly shaded as a wall."""
    coarse = cv2.resize(crop.astype(np.float32), (14, 16), interpolation=cv2.INTER_AREA)
    curvature = math.hypot(*(cv2.norm(np.diff(coarse, 2, axis)) for axis in (0, 1))) / 14
    return bool(curvature <= MIN_CURVATURE * cv2.meanStdDev(crop)[1].item() + 1e-3)


def _curvature(lines: Bytes, lag: int) -> float:
    """The root mean square of the second differences along the rows."""
    pixels = lines.astype(np.float32)
    slopes = pixels[:, lag:] - pixels[:, :-lag]
    bends = slopes[:, lag:] - slopes[:, :-lag]
    return cv2.norm(bends) / math.sqrt(bends.size)
