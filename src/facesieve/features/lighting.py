"""Lighting normalisations that read the whole crop."""

import math
from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np

from facesieve.arrays import Bytes, Floats


def equalize(crops: Bytes) -> Bytes:
    """Histogram equalisation of each crop in (n, h, w), as in Choi 2012, section 3."""
    return np.array([cv2.equalizeHist(crop) for crop in crops], dtype=np.uint8).reshape(crops.shape)


@dataclass(frozen=True)
class LocalContrast:
    """Gives each crop's detail in (−1, 1), equally strong in light and in shadow.

    The gamma curve and the difference of Gaussians are Tan and Triggs's. Their contrast step
    divides by one figure for the crop. This one divides by the neighbourhood's, so that a shadow's
    edge mutes nothing else.
    """

    gamma: float = 0.2
    fine: float = 0.7  # these three are a Gaussian's σ, in pixels
    coarse: float = 2.5
    neighbourhood: float = 3.0
    floor_share: float = 0.1  # these two keep a flat region's noise from reaching full strength
    floor: float = 1e-4
    knee: float = 3.0  # detail saturates at about √knee times its neighbourhood's

    @cached_property
    def tones(self) -> Floats:
        """The gamma curve at each grey level."""
        return np.asarray(np.arange(256) ** self.gamma, np.float32)

    @property
    def sigmas(self) -> tuple[float, float, float]:
        return self.fine, self.coarse, self.neighbourhood

    def __call__(self, crops: Bytes) -> Floats:
        out = np.empty(crops.shape, dtype=np.float32)
        for crop, result in zip(crops, out, strict=True):
            tone = self.tones.take(crop)
            detail = _blur(tone, self.fine) - _blur(tone, self.coarse)
            strength = np.abs(detail)
            floor = self.floor_share * strength.mean() + self.floor
            scale = _blur(strength, self.neighbourhood) + floor
            np.divide(detail, np.sqrt(detail * detail + self.knee * scale * scale), out=result)
        return out


@cache
def gaussian_taps(sigma: float) -> Floats:
    return np.asarray(
        cv2.getGaussianKernel(2 * math.ceil(2.5 * sigma) + 1, sigma, cv2.CV_32F), np.float32
    ).ravel()


def _blur(image: Floats, sigma: float) -> Floats:
    taps = gaussian_taps(sigma)
    return np.asarray(cv2.sepFilter2D(image, -1, taps, taps, borderType=cv2.BORDER_REPLICATE))
