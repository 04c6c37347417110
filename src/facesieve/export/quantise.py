"""A layer in the integers that core/network.c computes with.

Every activation has one fixed format, so nothing is calibrated and no photos are needed.
"""

from dataclasses import dataclass

import numpy as np

from facesieve.arrays import Array, Floats, Ints
from facesieve.export.layers import Layer

# 16 bits then reach ±128. On lfw-dev's faces, no hidden activation of either network passes ±32.
ACTIVATION_ONE = 2**8
GROUP = 8  # FS_GROUP
_FRACTION_ONE = 2**12  # FS_FRACTION_BITS
_MULTIPLIER_ONE = 2**32


@dataclass(frozen=True, eq=False)
class Quantised:
    """The tables of an `fs_layer`. A row of `scaling` is a multiplier, a bias and a slope."""

    weights: Ints
    scaling: Ints
    depthwise: Ints | None


def quantise(layer: Layer) -> Quantised:
    """Round a layer's weights to 8 bits, with a step for each output channel."""
    weights = layer.weights.reshape(layer.channels, -1)
    depthwise = None
    if layer.depthwise is not None:
        filters, weights = _balanced(layer.depthwise.reshape(9, -1), weights)
        depthwise = _rounded(filters.T * _FRACTION_ONE, np.int16)

    steps = np.abs(weights).max(axis=1) / 127
    levels = _rounded(_divided(weights, steps[:, None]), np.int8)
    grouped = levels.reshape(-1, GROUP, levels.shape[1]).transpose(0, 2, 1)
    multipliers = _rounded(steps * _MULTIPLIER_ONE, np.int32)
    biases = _rounded(layer.biases * ACTIVATION_ONE + 0.5, np.int16)  # C rounds its product down
    slopes = _rounded(layer.slopes * _FRACTION_ONE, np.int16)
    return Quantised(grouped, np.column_stack([multipliers, biases, slopes]), depthwise)


def _balanced(filters: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Give each channel's filter and its column of weights the same size, keeping their product.

    A few large columns would otherwise leave the rest with few levels. This is the cross-layer
    equalisation of Nagel et al. 2019, with a filter's size taken as the most that it can amplify.
    """
    gains = np.abs(filters).sum(axis=0)
    ranges = np.abs(weights).max(axis=0)
    shared = np.sqrt(gains * ranges)
    return filters * _divided(shared, gains), weights * _divided(shared, ranges)


def _divided(values: Floats, by: Floats) -> Floats:
    """Channels that only fill a group are all zero, and stay so."""
    return values / np.where(by == 0, 1, by)


def _rounded(values: Floats, dtype: type[np.integer]) -> Array:
    whole = np.rint(values).astype(np.int64)
    narrow = whole.astype(dtype)
    assert np.array_equal(narrow, whole), f"{np.abs(whole).max()} does not fit {narrow.dtype}"
    return narrow
