"""Finding the directions in which a shared condition, such as blur or a mask, moves every face."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from facesieve.arrays import Bytes, Floats
from facesieve.features.augment import Augmentation
from facesieve.features.scatter import across, principal_axes
from facesieve.features.weights import compact

MAX_DIRECTIONS = 32
_MILD = 0.7  # of the median shift
_MISHAPS = Augmentation(
    jitter=0.004, cover=0.4, blur=0.3, sharpen=0.2, side_light=0.3, shadow=0.1, overexpose=0.15
)
ANY_CAMERA = {  # by alignment
    "detect": replace(_MISHAPS, cut_off=0.2),
    "none": replace(_MISHAPS, reframe=0.5),
}


def condition_shifts(
    encode: Callable[[Bytes], Floats],
    width: int,
    crops: Bytes,
    draw: Callable[[Bytes, np.random.Generator], Bytes],
    counts: tuple[int, int],
) -> Floats:
    """What each of some random conditions adds to the vectors of all faces: (conditions, length).

    `draw` puts one condition on some crops. `counts` are the number of conditions, and of crops
    for each. At each location, of `width` values, what remains of the face itself is left out. All
    but the mildest shifts are scaled to one length, so that covers do not drown out blur.
    """
    rng = np.random.default_rng(0)
    rows = rng.integers(len(crops), size=counts)
    used, places = np.unique(rows, return_inverse=True)
    clean = encode(crops[used]).reshape(len(used), -1, width)
    shifts = []
    for chosen, where in zip(rows, places.reshape(counts), strict=True):
        augmented = encode(draw(crops[chosen], rng))
        added = across(augmented.reshape(len(chosen), -1, width), clean[where])
        shifts.append(added.mean(axis=0).ravel())
    lengths = np.linalg.norm(shifts, axis=1, keepdims=True)
    return np.asarray(shifts / np.maximum(lengths, _MILD * np.median(lengths) + 1e-12))


def condition_directions(shifts: Floats) -> Floats:
    """The strongest directions of the shifts, orthonormal: (r, length)."""
    _, axes = principal_axes(shifts)
    return compact(axes[: n_directions(shifts.shape[1])])


def n_directions(length: int) -> int:
    """How many condition directions a vector of this length can spare."""
    return min(round(math.sqrt(length) * 0.75), length // 8, MAX_DIRECTIONS)
