"""Poor photos, drawn on whole MUCT photos before any face is found.

The covers follow each face's own outline, in shapes and patterns that training does not draw.
"""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
from face_sets import FaceSet, detections, held_out

from facesieve.photos.decode import read_image, to_grey

JAW = [234, 93, 132, 58, 172, 136, 150, 149, 176, 148, 152, 377, 400, 378, 379, 365, 397, 288, 361]
MASK = [*JAW, 323, 454, 347, 197, 118]


def blurred(image, face):
    return cv2.GaussianBlur(image, (0, 0), 0.05 * _eye_distance(face))


def shaken(image, face):
    streak = np.eye(round(0.15 * _eye_distance(face)))
    return cv2.filter2D(image, -1, streak / streak.sum())


def tiny(image, face):
    """The eyes end up 14 pixels apart."""
    scale = 14 / _eye_distance(face)
    small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.resize(small, image.shape[::-1])


def dark(image, face):
    noise = np.random.default_rng(int(image.sum())).normal(0, 1.5, image.shape)
    return np.clip(0.08 * image + noise, 0, 255).astype(np.uint8)


def overexposed(image, face):
    """The brighter half of the face is white."""
    inside = _covered(np.zeros_like(image), cv2.convexHull(np.float32(face.mesh[:, :2]))[:, 0], 1)
    return np.clip(image * (255 / np.median(image[inside > 0])), 0, 255).astype(np.uint8)


def masked(image, face):
    """A mask that is shaded as if it bulged."""
    across, down = _face_coordinates(image, face)
    return _covered(image, face.mesh[MASK], 215 - 45 * across**2 - 15 * down)


def in_a_checked_scarf(image, face):
    across, down = _face_coordinates(image, face)
    checks = (np.floor(4 * (across + down)) + np.floor(4 * (across - down))) % 2
    return _covered(image, face.mesh[MASK], 60 + 90 * checks)


def in_a_printed_mask(image, face):
    """A bold print whose marks are as large as a face's own, and lie alike on everyone."""
    across, down = _face_coordinates(image, face)
    marks = np.sin(17 * across + 2 * np.sin(11 * down)) * np.sin(15 * down) > 0.3
    return _covered(image, face.mesh[MASK], 200 - 140 * marks)


def in_sunglasses(image, face):
    """Drop-shaped lenses, which are darker at the top."""
    _, down = _face_coordinates(image, face)
    angles = np.linspace(0, 2 * np.pi, 40)
    for eye, side in zip(face.eyes, (-1, 1), strict=True):
        drop = np.where(np.sin(angles) > 0, 0.42, 0.22) * np.sin(angles)
        outline = np.column_stack([0.42 * np.cos(angles) + 0.2 * side * drop, drop])
        image = _covered(image, eye + _eye_distance(face) * outline, 25 + 60 * down)
    return image


KINDS = {
    "Blurred": blurred,
    "Motion-blurred": shaken,
    "Tiny": tiny,
    "Dark": dark,
    "Overexposed": overexposed,
    "Masked": masked,
    "In a checked scarf": in_a_checked_scarf,
    "In a printed mask": in_a_printed_mask,
    "In sunglasses": in_sunglasses,
}


@cache
def spoilt(data, kind=None, of=None):
    """The frontal photos of MUCT's held-out people, or `of` others, spoilt in one way or none."""
    muct, photos = of or held_out(data, "MUCT"), []
    for photo, face in zip(muct.photos, detections(muct), strict=True):
        if photo.conditions["camera"] == "a":
            image = to_grey(read_image(photo.source))
            photos.append(replace(photo, source=KINDS[kind](image, face) if kind else image))
    return FaceSet.of(f"{muct.key} {kind}", photos, True, True)


@cache
def filmed(data, of):
    """Three frames of a cheap video camera for each frontal photo `of` some of MUCT's people."""
    frontal, rng, photos = spoilt(data, of=of), np.random.default_rng(0), []
    for photo, face in zip(frontal.photos, detections(frontal), strict=True):
        photos += [replace(photo, source=_frame(photo.source, face, rng)) for _ in range(3)]
    return FaceSet.of(f"{frontal.key} filmed", photos, True, True)


def _frame(image, face, rng):
    """The head sways, the eyes end up about 20 pixels apart, and VP8 smooths the noise away."""
    sway = cv2.getRotationMatrix2D(face.eyes.mean(axis=0).tolist(), rng.normal(0, 3), 1)
    scale = rng.uniform(18, 22) / _eye_distance(face)
    turned = cv2.warpAffine(image, sway, image.shape[::-1])
    small = cv2.resize(turned, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    noisy = np.clip(rng.normal(small, 2), 0, 255).astype(np.uint8)
    _, packed = cv2.imencode(".webp", noisy, [cv2.IMWRITE_WEBP_QUALITY, 75])
    return cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE)


def _eye_distance(face):
    return float(np.linalg.norm(face.eyes[1] - face.eyes[0]))


def _face_coordinates(image, face):
    """Each pixel's (across, down) from between the eyes, in eye distances."""
    middle = face.eyes.mean(axis=0).reshape(2, 1, 1)
    return (np.indices(image.shape)[::-1] - middle) / _eye_distance(face)


def _covered(image, outline, tones):
    inside = cv2.fillPoly(np.zeros_like(image), [np.rint(outline[:, :2]).astype(np.int32)], 1)
    return np.where(inside, np.clip(tones, 0, 255), image).astype(np.uint8)
