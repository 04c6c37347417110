"""Gabor kernels, and the jets of magnitudes they give at places in an image (Gökberk 2003, section 2)."""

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

    Frequency ν has wave number `k_max / step**ν` in radians a pixel, and orientation u has angle
    `u·π / n_orientations`. A jet lists the orientations of the highest frequency first.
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
        """Each kernel's wave as a column and a row factor, complex (len(bank), size), and its DC share."""
        offsets = np.arange(self.size) - self.size // 2
        frequency, orientation = np.divmod(np.arange(len(self))[:, None], self.n_orientations)
        k, angle = self.k_max / self.step**frequency, np.pi * orientation / self.n_orientations
        envelope = k / self.sigma * np.exp(-((k * offsets / self.sigma) ** 2) / 2)
        down, across = (
            envelope * np.exp(1j * k * part * offsets) for part in (np.sin(angle), np.cos(angle))
        )
        return (
            down,
            across,
            (down.sum(axis=1) * across.sum(axis=1)).real / envelope.sum(axis=1) ** 2,
        )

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
    """Gabor magnitudes (n, k, len(bank)) of images (n, h, w), with the edges replicated.

    locations: (k, 2) for all images or (n, k, 2) for each, as (row, col) in the image.
    """
    bank, locations = bank or GaborBank(), np.asarray(locations)
    check_images(images)
    if (
        locations.dtype.kind not in "iu"
        or locations.min() < 0
        or (locations >= images.shape[1:]).any()
    ):
        raise FacesieveError(
            f"Locations must be whole (row, col) pairs inside {images.shape[1:]}: round or clip them."
        )
    half = bank.size // 2
    jets = np.empty((len(images), locations.shape[-2], len(bank)), dtype=np.float32)
    for image, places, out in zip(
        images, locations if locations.ndim == 3 else [locations] * len(images), jets, strict=True
    ):
        padded = cv2.copyMakeBorder(
            image.astype(np.float32), half, half, half, half, cv2.BORDER_REPLICATE
        )
        windows = np.ndarray(
            (*image.shape, bank.size, bank.size), np.float32, padded, strides=2 * padded.strides
        )
        patches = windows[places[:, 0], places[:, 1]]
        out[:] = magnitudes(patches.reshape(len(places), -1), bank)
    return jets


def magnitudes(patches: Floats, bank: GaborBank) -> Floats:
    """The jets (k, len(bank)) of flattened windows (k, size²). A flat window gives exactly zero."""
    parts = np.square((patches - patches[:, :1]) @ bank.weights)
    return np.asarray(np.sqrt(parts[:, : len(bank)] + parts[:, len(bank) :]))


def check_images(images: Array) -> None:
    if np.ndim(images) != 3:
        raise FacesieveError(
            f"Got the shape {np.shape(images)}, not (n, height, width): for one image pass image[None]."
        )


def unit(vectors: Floats) -> Floats:
    """Scale along the last axis to length 1. A zero vector stays zero."""
    lengths = np.sqrt(np.vecdot(vectors, vectors))[..., None]
    scaled: Floats = vectors / np.maximum(lengths, 1e-12)
    return scaled
