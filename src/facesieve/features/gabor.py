"""Gabor kernels, and the jets that they give at places in an image (Gökberk 2003, section 2)."""

import math
from dataclasses import astuple, dataclass
from functools import cached_property

import cv2
import numpy as np

from facesieve.arrays import Array, Floats, Ints
from facesieve.errors import FacesieveError


@dataclass(frozen=True)
class GaborBank:
    """A bank of complex kernels, by default the paper's 5 × 8 of 15 × 15 pixels.

    A jet lists the orientations of the highest frequency first.

    Parameters
    ----------
    n_frequencies, n_orientations : int
        Orientation u has the angle `u·π / n_orientations`.
    size : int
        The side of the window, which is odd.
    k_max, step : float
        Frequency ν has the wave number `k_max / step**ν`, in radians a pixel.
    sigma : float
        The envelope's standard deviation, in radians of its wave.

    Examples
    --------
    >>> GaborBank(n_frequencies=3).kernels.shape
    (24, 15, 15)
    """

    n_frequencies: int = 5
    n_orientations: int = 8
    size: int = 15
    k_max: float = math.pi / 2
    step: float = math.sqrt(2)
    sigma: float = 2 * math.pi

    def __post_init__(self) -> None:
        if self.size % 2 == 0 or min(astuple(self)) <= 0:
            raise FacesieveError(f"{self} needs an odd size, and every setting above zero.")

    def __len__(self) -> int:
        return self.n_frequencies * self.n_orientations

    @cached_property
    def factors(self) -> tuple[Array, Array, Floats]:
        """Each kernel's column and row factor, complex (len(bank), size), and its DC share."""
        offsets = np.arange(self.size) - self.size // 2
        frequency, orientation = np.divmod(np.arange(len(self))[:, None], self.n_orientations)
        k = self.k_max / self.step**frequency
        angle = np.pi * orientation / self.n_orientations
        envelope = k / self.sigma * np.exp(-((k * offsets / self.sigma) ** 2) / 2)
        down = envelope * np.exp(1j * k * np.sin(angle) * offsets)
        across = envelope * np.exp(1j * k * np.cos(angle) * offsets)
        wave_sum = down.sum(axis=1) * across.sum(axis=1)
        return down, across, wave_sum.real / envelope.sum(axis=1) ** 2

    @cached_property
    def kernels(self) -> Array:
        """Complex (len(bank), size, size), with the DC removed after cropping to the window."""
        down, across, dc = self.factors
        waves = down[:, :, None] * across[:, None, :]
        return np.asarray(waves - dc[:, None, None] * np.abs(waves))

    @cached_property
    def weights(self) -> Floats:
        """The kernels as a real (size², 2·len(bank)) matrix: real parts, then imaginary parts."""
        flat = self.kernels.reshape(len(self), -1)
        return np.ascontiguousarray(np.concatenate([flat.real, flat.imag]).T, dtype=np.float32)


def jets_at(images: Array, locations: Ints, bank: GaborBank | None = None) -> Floats:
    """Gabor magnitudes at chosen places in images, with the edges replicated.

    Parameters
    ----------
    images : (n, height, width) array
        Grey images.
    locations : (k, 2) or (n, k, 2) array of int
        The (row, col) of each place, for all images or for each.
    bank : GaborBank, optional
        By default the paper's.

    Returns
    -------
    (n, k, len(bank)) array of float32
        One jet for each image and place.

    Examples
    --------
    >>> stripes = np.tile([0, 0, 255, 255], (1, 32, 8))
    >>> jets = jets_at(stripes, np.array([[16, 16]]))
    >>> jets.shape, int(jets.argmax())
    ((1, 1, 40), 0)
    """
    bank = bank or GaborBank()
    locations = np.asarray(locations)
    check_images(images)
    is_whole = locations.dtype.kind in "iu"
    if not is_whole or locations.min() < 0 or (locations >= images.shape[1:]).any():
        raise FacesieveError(
            f"Locations must be whole (row, col) pairs inside {images.shape[1:]}: "
            "round or clip them."
        )
    each = np.broadcast_to(locations, (len(images), *locations.shape[-2:]))
    jets = np.empty((*each.shape[:2], len(bank)), dtype=np.float32)
    for image, places, out in zip(images, each, jets, strict=True):
        out[:] = moduli(responses(image, places, bank))
    return jets


def responses(image: Array, locations: Ints, bank: GaborBank) -> Floats:
    """(k, 2·len(bank)): each kernel's real and then imaginary response at (row, col) locations.

    A flat window gives exactly zero.
    """
    half = bank.size // 2
    pixels = image.astype(np.float32, copy=False)
    padded = cv2.copyMakeBorder(pixels, half, half, half, half, cv2.BORDER_REPLICATE)
    shape = (*image.shape, bank.size, bank.size)
    windows = np.ndarray(shape, np.float32, padded, strides=2 * padded.strides)
    patches = windows[locations[:, 0], locations[:, 1]].reshape(len(locations), -1)
    return _filtered(patches, bank)


def magnitudes(patches: Floats, bank: GaborBank) -> Floats:
    """The jets (k, len(bank)) of flattened windows (k, size²)."""
    return moduli(_filtered(patches, bank))


def _filtered(patches: Floats, bank: GaborBank) -> Floats:
    return np.asarray((patches - patches[:, :1]) @ bank.weights)


def moduli(parts: Floats) -> Floats:
    """The magnitudes (k, kernels) of `responses`."""
    squares = np.square(parts)
    n_kernels = parts.shape[1] // 2
    return np.asarray(np.sqrt(squares[:, :n_kernels] + squares[:, n_kernels:]))


def check_images(images: Array) -> None:
    if np.ndim(images) != 3:
        raise FacesieveError(
            f"Got the shape {np.shape(images)}, not (n, height, width): "
            "for one image pass image[None]."
        )


def unit(vectors: Floats) -> Floats:
    """Scale along the last axis to length 1. A zero vector stays zero."""
    lengths = np.sqrt(np.vecdot(vectors, vectors))[..., None]
    scaled: Floats = vectors / np.maximum(lengths, 1e-12)
    return scaled
