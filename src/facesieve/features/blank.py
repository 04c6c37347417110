"""Telling pictures of nothing from faces, by their smoothness alone."""

import math

import cv2
import numpy as np

from facesieve.arrays import Bytes

MAX_ROUGHNESS = 0.45
MIN_VARIANCE = 0.25
_MIN_CURVATURE = 0.35  # of the contrast; faces have 0.6 and more


def roughness(pixels: Bytes, lag: int = 1) -> float:
    """How little pixels say of those `lag` further along a row: 1 in white noise, and inf if they are flat."""
    variance = cv2.meanStdDev(pixels)[1].item() ** 2
    if variance < MIN_VARIANCE or pixels.shape[1] <= lag:
        return np.inf
    return (
        cv2.norm(pixels[:, lag:], pixels[:, :-lag], cv2.NORM_L2SQR)
        / pixels[:, lag:].size
        / (2 * variance)
    )


def is_blank(crop: Bytes) -> bool:
    """Whether the crop is one tone, or as evenly shaded as a wall."""
    coarse = cv2.resize(crop.astype(np.float32), (14, 16), interpolation=cv2.INTER_AREA)
    curvature = math.hypot(*(cv2.norm(np.diff(coarse, 2, axis)) for axis in (0, 1))) / 14
    return bool(curvature <= _MIN_CURVATURE * cv2.meanStdDev(crop)[1].item() + 1e-3)
