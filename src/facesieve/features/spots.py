"""Describing a small patch by the directions of its edges, from its own pixels alone."""

import numpy as np

from facesieve.arrays import Bools, Bytes, Floats, Ints

RADIUS = 4  # a patch is 9 × 9 without its corners
SIDE = 2 * RADIUS - 1  # of its gradients
LOG = np.log1p(np.arange(256)).astype(np.float32)

WAVES = np.cos(np.pi * np.outer(range(3), np.arange(SIDE) + 0.5) / SIDE)
WAVES /= np.linalg.norm(WAVES, axis=1, keepdims=True)
# The six smoothest cosine patterns over the gradients, (6, SIDE, SIDE).
PATTERNS = np.array(
    [np.outer(WAVES[i], WAVES[j]) for i in range(3) for j in range(3 - i)], dtype=np.float32
)
N_MOMENTS = 5 * len(PATTERNS)
# What mirroring a patch does to each moment: its channel's sign, times its pattern's.
MIRROR_SIGNS = np.outer(
    np.array([-1, 1, 1, -1, 1], np.float32), np.sign(PATTERNS[:, 0, 0] * PATTERNS[:, 0, -1])
).ravel()


def edge_moments(crops: Bytes, locations: Ints, softness: float) -> Floats:
    """(n, k, 30) for patches centred on locations (k, 2), each at least RADIUS from the edge.

    Gradients of log brightness are scaled to about unit size, which removes the light's strength.
    Those well below `softness` are taken for noise.
    Five channels (x, y, x² − y², 2xy, x² + y²) are each weighed by the six patterns. The last
    three channels stay the same when the light moves to the other side of an edge.
    """
    offsets = np.indices((SIDE, SIDE)).reshape(2, 1, -1) - RADIUS
    rows, cols = locations.T[..., None] + offsets
    windows = rows * (crops.shape[2] - 2) + cols
    moments = np.empty((len(crops), len(locations), 5, len(PATTERNS)), dtype=np.float32)
    for crop, out in zip(crops, moments, strict=True):
        tone = LOG.take(crop)
        x, y = tone[1:-1, 2:] - tone[1:-1, :-2], tone[2:, 1:-1] - tone[:-2, 1:-1]
        size = np.abs(x) + np.abs(y) + softness
        x, y = x / size, y / size
        channels = np.stack([x, y, x * x - y * y, 2 * x * y, x * x + y * y]).reshape(5, -1)
        out[:] = (channels.take(windows, axis=1) @ PATTERNS.reshape(len(PATTERNS), -1).T).transpose(
            1, 0, 2
        )
    return moments.reshape(len(crops), len(locations), N_MOMENTS)


def footprint(shape: tuple[int, int], locations: Ints) -> Bools:
    """The pixels of a crop that the patches depend on."""
    read = np.zeros(shape, dtype=bool)
    for row, col in locations:
        read[row - RADIUS : row + RADIUS + 1, col - RADIUS + 1 : col + RADIUS] = True
        read[row - RADIUS + 1 : row + RADIUS, col - RADIUS : col + RADIUS + 1] = True
    return read
