"""Made-up faces: smooth random patterns, one for each person, seen with noise and a change of exposure."""

import cv2
import numpy as np
from PIL import Image

from facesieve.features.graph import FIDUCIALS
from facesieve.photos.photo import Photo

SHAPE = (80, 70)
LANDMARKS_X = (
    18, 51, 11, 58, 25, 44, 6, 64, 14, 55, 28, 41, 0, 69, 11,
    58, 27, 42, 23, 46, 21, 49, 9, 61, 35, 35, 35, 35, 35, 35,
)  # fmt: skip
LANDMARKS_Y = (
    28, 27, 28, 27, 28, 28, 21, 21, 17, 17, 19, 19, 30, 30, 50,
    50, 41, 41, 47, 47, 63, 63, 75, 75, 20, 45, 52, 59, 71, 79,
)  # fmt: skip


def _pattern(rng, sigma):
    field = cv2.GaussianBlur(rng.normal(size=SHAPE), (0, 0), sigma)
    return field / field.std()


def face(person, shot):
    common, own, accident = (
        np.random.default_rng(seed) for seed in ([0], [1, person], [2, person, shot])
    )
    image = 30 * _pattern(common, 5) + 22 * _pattern(own, 2.5) + 6 * _pattern(accident, 2)
    return np.clip((128 + image) * accident.uniform(0.8, 1.1), 0, 255).astype(np.uint8)


def faces(people, shots):
    """Images and names for these people (or that many) and shots (or that many)."""
    people, shots = (range(n) if isinstance(n, int) else n for n in (people, shots))
    pairs = [(person, shot) for person in people for shot in shots]
    return np.array([face(*pair) for pair in pairs]), [f"p{person}" for person, _ in pairs]


def listed(images):
    """The images with all 30 landmarks listed, so that aligning them needs no detector."""
    points = dict(zip(FIDUCIALS, zip(LANDMARKS_X, LANDMARKS_Y, strict=True), strict=True))
    return [Photo(image, points=points) for image in images]


def save(image, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image).save(path, **options)
    return path


def write_folder(folder, people, shots):
    for number, (image, name) in enumerate(zip(*faces(people, shots), strict=True)):
        save(image, folder / name / f"{number}.png")
    return folder


def blobs(n_classes=6, each=5, n_columns=12, seed=0, spread=1.0):
    rng = np.random.default_rng(seed)
    y = np.repeat(np.arange(n_classes), each)
    return spread * rng.normal(size=(n_classes, n_columns))[y] + rng.normal(
        size=(len(y), n_columns)
    ), y
