"""Telling whether a crop can be judged at all, from ten of its rows."""

import math
from dataclasses import dataclass
from enum import StrEnum

import cv2
import numpy as np

from facesieve.arrays import Bytes

N_LINES = 10
N_CELLS = 10  # of a line
EYE_LINE, MOUTH_LINES = 3, slice(6, 9)

MIN_VARIANCE = 0.25  # below which pixels differ only by rounding
MIN_CURVATURE = 0.35  # of the contrast; faces have 0.6 and more


class Flaw(StrEnum):
    """Why a face cannot be judged, in the words that users are given."""

    FEATURELESS = "it is blank or only noise"
    SMALL = "the face is too small to judge; move closer, or use a larger photo"
    BLURRED = "the face is too blurred to judge; use a sharper photo"
    COVERED = "too much of the face is covered to judge; uncover the eyes or the mouth"
    DOUBTFUL = "too little of a face is seen to be sure that it is one; use a clearer photo"


@dataclass(frozen=True)
class QualityLimits:
    """What a model asks of a face before it judges it.

    The defaults were set on the development photos, on augmented copies, and on random noise.
    """

    max_roughness: float = 0.45
    min_height: float = 24  # photo pixels from a crop's top to its bottom; the eyes are 10 apart
    min_sharpness: float = 0.22
    plain_levels: float = 1  # that a plain cell may span, beside this share of its brightest:
    plain_share: float = 0.06
    shadow: int = 40  # a plain cell over the mouth that is no brighter may be only unlit
    hidden_eye_cells: int = 5
    hidden_mouth_cells: int = 20

    def flaw(self, picture: Bytes, height_in_photo: float = math.inf) -> Flaw | None:
        """Why a face's grey picture (h, w) cannot be judged, or None if it can."""
        lines = picture[scan_rows(picture.shape[0])]
        if roughness(lines, roughness_lag(picture.shape[1])) > self.max_roughness:
            return Flaw.FEATURELESS
        if height_in_photo < self.min_height:
            return Flaw.SMALL
        if sharpness(lines) < self.min_sharpness:
            return Flaw.BLURRED
        return Flaw.COVERED if self._is_covered(lines) else None

    def _is_covered(self, lines: Bytes) -> bool:
        """Whether both the eyes and the mouth lie behind something plain."""
        cell = lines.shape[1] // N_CELLS
        cells = lines[:, : cell * N_CELLS].reshape(N_LINES, N_CELLS, cell)
        brightest = cells.max(axis=2)
        is_plain = brightest - cells.min(axis=2) <= self.plain_levels + self.plain_share * brightest
        if is_plain[EYE_LINE].sum() < self.hidden_eye_cells:
            return False
        is_plain_and_lit = is_plain & (brightest > self.shadow)
        return bool(is_plain_and_lit[MOUTH_LINES].sum() >= self.hidden_mouth_cells)


# By alignment. Ready-made crops are often enlarged from tiny ones.
LIMITS = {"detect": QualityLimits(), "none": QualityLimits(min_sharpness=0.185)}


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
