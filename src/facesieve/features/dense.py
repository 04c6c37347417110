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
    taps = [np.stack([f.real, f.imag], axis=1)[..., half:].astype(np.float32) for f in (down, across)]
    envelopes = np.abs(down[:: bank.n_orientations, half:]).astype(np.float32)
    jets = np.empty((*images.shape, len(bank)), dtype=np.float32)
    rows = np.linspace(0, images.shape[1], 1 + -(-n_threads() // len(images))).astype(int)

    def fill(job: tuple[int, tuple[int, int]]) -> None:
        i, (top, bottom) = job
        padded = np.pad((images[i] - images[i].mean()).astype(np.float32), half, mode="edge")
        _filter(padded[top:], taps[0], taps[1], envelopes, dc.astype(np.float32), jets[i, top:bottom])

    in_threads(fill, list(itertools.product(range(len(images)), itertools.pairwise(rows))))
    return jets


@njit(cache=True, nogil=True, fastmath=True)
def _filter(padded: Floats, down: Floats, across: Floats, envelopes: Floats, dc: Floats, out: Floats) -> None:
    height, width, n_kernels = out.shape
    half = envelopes.shape[1] - 1
    each = n_kernels // len(envelopes)
    for y in range(height):
        even, odd = np.empty((2, half + 1, padded.shape[1]), np.float32)
        for t in range(half + 1):
            for x in range(padded.shape[1]):
                even[t, x] = padded[y + half + t, x] + (padded[y + half - t, x] if t else 0)
                odd[t, x] = padded[y + half + t, x] - padded[y + half - t, x]
        u, v = np.empty((2, padded.shape[1]), np.float32)
        real, imag, level = np.empty((3, width), np.float32)
        for k in range(n_kernels):
            if k % each == 0:
                _combine(even, envelopes[k // each], u)
                _sweep(u, u, envelopes[k // each], np.zeros(half + 1, np.float32), level, imag)
            _combine(even, down[k, 0], u)
            _combine(odd, down[k, 1], v)
            _sweep(u, v, across[k, 0], across[k, 1], real, imag)
            for x in range(width):
                real[x] = np.sqrt((real[x] - dc[k] * level[x]) ** 2 + imag[x] ** 2)
            for x in range(width):
                out[y, x, k] = real[x]


@njit(cache=True, fastmath=True)
def _combine(rows: Floats, taps: Floats, out: Floats) -> None:
    out[:] = 0
    for t in range(len(taps)):
        tap, row = taps[t], rows[t]
        for x in range(len(out)):
            out[x] += tap * row[x]


@njit(cache=True, fastmath=True)
def _sweep(u: Floats, v: Floats, cos: Floats, sin: Floats, real: Floats, imag: Floats) -> None:
    """real + i·imag = (u + i·v) correlated with the taps cos + i·sin, which are given from the centre on."""
    half = len(cos) - 1
    u0, v0 = u[half:], v[half:]
    for x in range(len(real)):
        real[x], imag[x] = cos[0] * u0[x], cos[0] * v0[x]
    for t in range(1, half + 1):
        c, s, u1, u2, v1, v2 = cos[t], sin[t], u[half + t :], u[half - t :], v[half + t :], v[half - t :]
        for x in range(len(real)):
            real[x] += c * (u1[x] + u2[x]) - s * (v1[x] - v2[x])
            imag[x] += c * (v1[x] + v2[x]) + s * (u1[x] - u2[x])
