"""Lighting normalisations that read the whole crop."""

import math
from functools import cache

import cv2
import numpy as np

from facesieve.arrays import Bytes, Floats

GAMMA = (np.arange(256) ** 0.2).astype(np.float32)
FINE, COARSE, NEIGHBOURHOOD = 0.7, 2.5, 3.0  # Gaussian σ, in pixels
FLOOR_SHARE, FLOOR = 0.1, 1e-4  # keep the noise of a flat region from being raised to full strength
KNEE = 3  # detail saturates at about √3 times its neighbourhood's


def equalize(crops: Bytes) -> Bytes:
    """Histogram equalisation of each crop in (n, h, w), as in Choi 2012, section 3."""
    return np.array([cv2.equalizeHist(crop) for crop in crops], dtype=np.uint8).reshape(crops.shape)


def local_contrast(crops: Bytes) -> Floats:
    """Each crop's detail in (−1, 1), equally strong in light and in shadow.

    The gamma curve and the difference of Gaussians are Tan and Triggs's. Their contrast step
    divides by one figure for the crop. This one divides by the neighbourhood's, so that a shadow's
    edge mutes nothing else.
    """
    out = np.empty(crops.shape, dtype=np.float32)
    for crop, result in zip(crops, out, strict=True):
        tone = GAMMA.take(crop)
        detail = _blur(tone, FINE) - _blur(tone, COARSE)
        strength = np.abs(detail)
        scale = _blur(strength, NEIGHBOURHOOD) + (FLOOR_SHARE * strength.mean() + FLOOR)
        np.divide(detail, np.sqrt(detail * detail + KNEE * scale * scale), out=result)
    return out


@cache
def gaussian_taps(sigma: float) -> Floats:
    return np.asarray(
        cv2.getGaussianKernel(2 * math.ceil(2.5 * sigma) + 1, sigma, cv2.CV_32F), np.float32
    ).ravel()


def _blur(image: Floats, sigma: float) -> Floats:
    taps = gaussian_taps(sigma)
    return np.asarray(cv2.sepFilter2D(image, -1, taps, taps, borderType=cv2.BORDER_REPLICATE))
