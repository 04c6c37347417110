"""How widely strangers' cosines scatter, which sets the threshold."""

import numpy as np

from facesieve.arrays import Floats, Ints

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
