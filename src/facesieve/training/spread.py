"""How widely strangers' cosines scatter, which sets the threshold."""

import math

import numpy as np

from facesieve.arrays import Floats, Ints

# The variance of strangers' cosines grows by this over a vector's length. Set on lfw-dev.
_VARIANCE_A_VALUE = 1.2
_MAX_PHOTOS = 2000
_NORMAL_DECILES = 2.563  # standard deviations from the lowest decile to the highest


def measured_spread(vectors: Floats, labels: Ints) -> float:
    """The standard deviation of the cosines between different people's unit vectors.

    It is read from the deciles, so a few misfiled photos do not raise it.
    """
    sample = slice(None, None, -(-len(vectors) // _MAX_PHOTOS))
    vectors, labels = vectors[sample], labels[sample]
    cosines = (vectors @ vectors.T)[labels[:, None] != labels]
    low, high = np.quantile(cosines, [0.1, 0.9])
    return float(high - low) / _NORMAL_DECILES


def at_length(spread: float, length: float, new_length: int) -> float:
    """The spread after a vector is cut to its first `new_length` values."""
    return math.sqrt(spread**2 + _VARIANCE_A_VALUE * (1 / new_length - 1 / length))
