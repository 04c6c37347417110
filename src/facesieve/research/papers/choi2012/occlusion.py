"""Section 3.3's occlusion test for sets other than AR: real faces, with the covers painted on.

Lengths are in eye distances, from the midpoint of the eyes. The shapes are ours.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from facesieve.arrays import Bools, Bytes, Floats
from facesieve.faces.align import Frame
from facesieve.research.papers.choi2012.protocols import Round
from facesieve.research.papers.data import Sample

# Of a person's 26 photos in AR, 6 show sunglasses and 6 a scarf.
_TRAINING_SHARES = {"bare": 14 / 26, "sunglasses": 6 / 26, "scarf": 6 / 26}
_SLIP = 0.04  # the spread of a cover's place from photo to photo
_LENS_HALF_WIDTH, _LENS_HALF_HEIGHT = 0.45, 0.3
_SCARF_TOP = 0.85  # just under the nose


def wearing_sunglasses(crop: Bytes, frame: Frame, rng: Generator) -> Bytes:
    down, across = _face_coordinates(frame, rng)
    from_pupil = np.abs(across) - 0.5
    lenses = np.hypot(down / _LENS_HALF_HEIGHT, from_pupil / _LENS_HALF_WIDTH) < 1
    return _paint(crop, lenses, reflectance=rng.uniform(0.05, 0.25))


def wearing_scarf(crop: Bytes, frame: Frame, rng: Generator) -> Bytes:
    down, _ = _face_coordinates(frame, rng)
    folds = cv2.GaussianBlur(rng.normal(size=crop.shape), (0, 0), sigmaX=8, sigmaY=2)
    cloth = rng.uniform(0.3, 1.0) * np.exp(0.2 * folds / folds.std())
    return _paint(crop, down > _SCARF_TOP, reflectance=cloth)


COVERS: dict[str, Callable[[Bytes, Frame, Generator], Bytes]] = {
    "sunglasses": wearing_sunglasses,
    "scarf": wearing_scarf,
}


def occluded_rounds(rounds: Sequence[Round], frame: Frame, rng: Generator) -> list[Round]:
    """The rounds with a test for each cover, in which every probe wears it.

    Training photos are covered as often as AR's are. The enrolled photos stay bare.
    """

    @cache
    def wearing(sample: Sample, cover: str) -> Sample:
        if cover == "bare":
            return sample
        return replace(sample, crop=COVERS[cover](sample.crop, frame, rng))

    occluded = []
    for drawn in rounds:
        worn = rng.choice(
            list(_TRAINING_SHARES), len(drawn.train), p=list(_TRAINING_SHARES.values())
        )
        train = list(map(wearing, drawn.train, worn.tolist()))
        (probes,) = drawn.probes.values()
        tests = {cover: [wearing(probe, cover) for probe in probes] for cover in COVERS}
        occluded.append(Round(train, drawn.gallery, tests))
    return occluded


def _face_coordinates(frame: Frame, rng: Generator) -> tuple[Floats, Floats]:
    """How far down and across each pixel lies, give or take a slip."""
    left_eye, right_eye = frame.eyes
    middle_x, middle_y = (left_eye + right_eye) / 2
    eye_distance = right_eye[0] - left_eye[0]
    rows, cols = np.indices(frame.shape)
    down = (rows - middle_y) / eye_distance + rng.normal(0, _SLIP)
    across = (cols - middle_x) / eye_distance + rng.normal(0, _SLIP)
    return down, across


def _paint(crop: Bytes, region: Bools, reflectance: Floats | float) -> Bytes:
    """The crop with a cover in the photo's own light. The skin's reflectance counts as 1."""
    half_width = crop.shape[1] // 2
    light = cv2.blur(crop, (half_width, half_width))
    cover = np.clip(light * reflectance, 0, 255).astype(np.uint8)
    return np.where(region, cover, crop)
