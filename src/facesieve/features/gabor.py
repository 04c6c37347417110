"""Gabor kernels, and the jets of magnitudes they give at places in an image (Gökberk 2003, section 2)."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from facesieve.arrays import Array, Floats, Ints


@dataclass(frozen=True)
class GaborBank:
    """A bank of complex kernels, by default the paper's 5 × 8 of 15 × 15 pixels.

    Frequency ν has wave number `k_max / step**ν` in radians a pixel, and orientation u has angle
    `u·π / n_orientations`. A jet lists the orientations of the highest frequency first.
    """

    n_frequencies: int = 5
    n_orientations: int = 8
    size: int = 15
    k_max: float = math.pi / 2
    step: float = math.sqrt(2)
    sigma: float = 2 * math.pi

    def __len__(self) -> int:
        return self.n_frequencies * self.n_orientations

    @cached_property
    def kernels(self) -> Array:
        """Complex (len(bank), size, size), with the DC removed after cropping to the window."""
        y, x = np.indices((self.size, self.size)) - self.size // 2
        k = (self.k_max / self.step ** np.arange(self.n_frequencies)).reshape(-1, 1, 1, 1)
        angle = (np.pi * np.arange(self.n_orientations) / self.n_orientations).reshape(1, -1, 1, 1)
        envelope = (k / self.sigma) ** 2 * np.exp(-(k**2) * (x**2 + y**2) / (2 * self.sigma**2))
        wave = np.exp(1j * k * (x * np.cos(angle) + y * np.sin(angle)))
        dc = (envelope * wave).sum((2, 3), keepdims=True) / envelope.sum((2, 3), keepdims=True)
        return np.reshape(envelope * (wave - dc), (len(self), self.size, self.size))

    @cached_property
    def weights(self) -> Floats:
        """The kernels as a real (size², 2·len(bank)) matrix: real parts, then imaginary parts."""
        flat = self.kernels.reshape(len(self), -1)
        return np.ascontiguousarray(np.concatenate([flat.real, flat.imag]).T, dtype=np.float32)


def jets_at(images: Array, locations: Ints, bank: GaborBank) -> Floats:
    """Gabor magnitudes (n, k, len(bank)) of images (n, h, w), with the edges replicated.

    locations: (k, 2) for all images or (n, k, 2) for each, as (row, col) in the image.
    """
    half = bank.size // 2
    padded = np.pad(images, ((0, 0), (half, half), (half, half)), mode="edge")
    windows = sliding_window_view(padded, (bank.size, bank.size), axis=(1, 2))
    patches = windows[np.arange(len(images))[:, None], locations[..., 0], locations[..., 1]]
    parts = np.square(patches.reshape(-1, bank.size**2).astype(np.float32, copy=False) @ bank.weights)
    return np.sqrt(parts[:, : len(bank)] + parts[:, len(bank) :]).reshape(*patches.shape[:2], len(bank))


def unit(vectors: Floats) -> Floats:
    """Scale along the last axis to length 1. A zero vector stays zero."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    scaled: Floats = vectors / np.maximum(lengths, 1e-12)
    return scaled
