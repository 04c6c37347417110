"""Lighting normalisations. Each reads the whole crop."""

import cv2
import numpy as np

from facesieve.arrays import Bytes


def equalize(crops: Bytes) -> Bytes:
    """Histogram equalisation of each crop in (n, h, w), as in Choi 2012, section 3."""
    return np.array([cv2.equalizeHist(crop) for crop in crops], dtype=np.uint8).reshape(crops.shape)
