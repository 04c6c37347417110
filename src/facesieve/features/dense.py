"""Gabor jets at every pixel. Kept apart from `gabor`, since recognition must not import Numba."""

import itertools

import numpy as np
from numba import njit

from facesieve.arrays import Array, Floats
from facesieve.features.gabor import GaborBank, check_images
from facesieve.features.threads import in_threads, n_threads


def dense_jets(images: Array, bank: GaborBank | None = None) -> Floats:
    """Gabor magnitudes (n, h, w, len(bank)) of images (n, h, w), with the edges replicated.

    A kernel is a separable wave less a separable envelope, and each factor is even or odd. So a pixel
    costs about 3·size products a kernel, where the full window costs 2·size².
    """
    bank = bank or GaborBank()
    check_images(images)
    half = bank.size // 2
    down, across, dc = bank.factors
    reach = tuple(range(half + 1))
    once = np.where(reach, 1, 0.5)  # folding counts the centre twice
    taps = [np.stack([f.real, f.imag], axis=1)[..., half:] * once for f in (down, across)]
    factors = [
        part.astype(np.float32)
        for part in (*taps, np.abs(down[:: bank.n_orientations, half:]) * once, dc)
    ]
    jets = np.empty((*images.shape, len(bank)), dtype=np.float32)
    rows = np.linspace(0, images.shape[1], 1 + -(-n_threads() // len(images))).astype(int)

    def fill(job: tuple[int, tuple[int, int]]) -> None:
        i, (top, bottom) = job
        padded = np.pad((images[i] - images[i].mean()).astype(np.float32), half, mode="edge")
        _filter(padded[top:], jets[i, top:bottom], reach, *factors)

    in_threads(fill, list(itertools.product(range(len(images)), itertools.pairwise(rows))))
    return jets


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _filter(
    padded: Floats,
    out: Floats,
    reach: tuple[int, ...],
    down: Floats,
    across: Floats,
    envelopes: Floats,
    dc: Floats,
) -> None:
    """Taps run from the centre outwards, as (kernel, cos or sin, tap).

    Only the length of `reach` is used: being a constant, it lets the loops over taps unroll, and those over
    columns vectorise.
    """
    n, (height, width, n_kernels) = len(reach), out.shape
    half, wide, each = n - 1, padded.shape[1], n_kernels // len(envelopes)
    even, odd = np.empty((n, wide), np.float32), np.empty((n, wide), np.float32)
    u, v = np.empty(wide, np.float32), np.empty(wide, np.float32)
    level, line = np.empty(width, np.float32), np.empty((n_kernels, width), np.float32)
    for y in range(height):
        for t in range(n):
            for x in range(wide):
                below, above = padded[y + half + t, x], padded[y + half - t, x]
                even[t, x], odd[t, x] = below + above, below - above
        for k in range(n_kernels):
            if k % each == 0:
                _combine(even, envelopes[k // each], u, reach)
                for x in range(width):
                    total = np.float32(0)
                    for t in range(n):
                        total += envelopes[k // each, t] * (
                            u[np.uint64(x + half + t)] + u[np.uint64(x + half - t)]
                        )
                    level[x] = total
            _combine(even, down[k, 0], u, reach)
            _combine(odd, down[k, 1], v, reach)
            for x in range(width):
                real, imag = -dc[k] * level[x], np.float32(0)
                for t in range(n):
                    right, left = np.uint64(x + half + t), np.uint64(x + half - t)
                    real += across[k, 0, t] * (u[right] + u[left]) - across[k, 1, t] * (
                        v[right] - v[left]
                    )
                    imag += across[k, 0, t] * (v[right] + v[left]) + across[k, 1, t] * (
                        u[right] - u[left]
                    )
                line[k, x] = np.sqrt(real * real + imag * imag)
        for x in range(width):
            for k in range(n_kernels):
                out[y, x, k] = line[k, x]


@njit(cache=True, fastmath=True)
def _combine(rows: Floats, taps: Floats, out: Floats, reach: tuple[int, ...]) -> None:
    for x in range(len(out)):
        total = np.float32(0)
        for t in range(len(reach)):
            total += taps[t] * rows[t, x]
        out[x] = total
