"""Cutting a crop with the eyes level and at fixed points (Choi 2012, section 3)."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from facesieve.arrays import Bytes, Floats


@dataclass(frozen=True)
class Frame:
    """A crop's (height, width), and where its eyes lie, as shares of the height and the width."""

    shape: tuple[int, int]
    eye_row: float = 0.35
    eye_gap: float = 0.46

    @property
    def eyes(self) -> Floats:
        """(2, 2): the left and right eye as (x, y), with pixel centres at whole numbers."""
        height, width = self.shape
        columns = [(1 + side * self.eye_gap) / 2 * width for side in (-1, 1)]
        return np.array([[column - 0.5, self.eye_row * height - 0.5] for column in columns])


def similarity(source: Floats, target: Floats) -> Floats:
    """The (2, 3) rotation, scaling and shift that takes two (x, y) points onto two others."""
    (s0, s1), (t0, t1) = source @ (1, 1j), target @ (1, 1j)
    turn = (t1 - t0) / (s1 - s0)
    return _as_matrix(turn, t0 - turn * s0)


def fitted_similarity(source: Floats, target: Floats) -> Floats:
    """The same for any number of points, by least squares."""
    design = np.column_stack([source @ (1, 1j), np.ones(len(source))])
    return _as_matrix(*np.linalg.lstsq(design, target @ (1, 1j))[0])


def _as_matrix(turn: complex, shift: complex) -> Floats:
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def transform(points: Floats, matrix: Floats) -> Floats:
    moved: Floats = points @ matrix[:, :2].T + matrix[:, 2]
    return moved


def warp(
    image: Bytes, to_image: Floats, shape: tuple[int, int], border: int = cv2.BORDER_REPLICATE
) -> Bytes:
    """The window of `shape` that `to_image` lays on the image.

    Against aliasing, each pixel is the mean of s × s bilinear samples, s being the shrinkage
    rounded up.
    """
    shrinkage = math.hypot(*to_image[0, :2])
    samples = max(1, math.ceil(shrinkage - 0.25))
    first_sample = transform(np.full(2, (1 / samples - 1) / 2), to_image)
    fine_to_image = np.column_stack([to_image[:, :2] / samples, first_sample])
    fine_size = (shape[1] * samples, shape[0] * samples)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    fine = cv2.warpAffine(image, fine_to_image, fine_size, flags=flags, borderMode=border)
    return np.asarray(cv2.resize(fine, shape[::-1], interpolation=cv2.INTER_AREA))


def align(image: Bytes, eyes: Floats, frame: Frame) -> Bytes:
    """The crop that puts `eyes`, (2, 2) as (x, y) with the left one first, at the frame's."""
    return warp(image, similarity(frame.eyes, eyes), frame.shape)


def resize(image: Bytes, shape: tuple[int, int]) -> Bytes:
    """The whole image at `shape`, averaged where it shrinks."""
    shrinks = image.shape[0] > shape[0]
    return np.asarray(
        cv2.resize(
            image, shape[::-1], interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
        )
    )
