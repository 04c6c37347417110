"""Learned weights in one byte each, which is how the file and the C export hold them."""

import numpy as np

from facesieve.arrays import Array, Floats


def quantised(weights: Floats) -> tuple[Array, Floats]:
    """Whole numbers of int8 in the shape of `weights`, and a step for each row (first axis).

    A step is a power of two, so that weights which have been through this pass it unchanged.
    """
    other_axes = tuple(range(1, weights.ndim))
    largest = np.abs(weights).max(axis=other_axes, initial=1e-12).astype(float)
    steps = np.exp2(np.ceil(np.log2(largest / 127))).astype(np.float32)
    whole = np.rint(weights / np.expand_dims(steps, other_axes))
    return whole.astype(np.int8), steps


def restored(whole: Array, steps: Floats) -> Floats:
    """The float32 weights that `quantised` stands for."""
    return np.asarray(whole * np.expand_dims(steps, tuple(range(1, whole.ndim))), np.float32)


def compact(weights: Floats) -> Floats:
    """The nearest weights that one byte each holds exactly."""
    return restored(*quantised(weights))
