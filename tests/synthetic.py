"""Made-up faces: a smooth random pattern a person, seen with noise and a change of exposure."""

import cv2
import numpy as np
from PIL import Image

from facesieve import Face, pipeline
from facesieve.faces.face import Crop
from facesieve.features.graph import FIDUCIALS
from facesieve.photos.photo import Photo

SHAPE = (80, 70)
LANDMARKS_X = (
    14, 55, 5, 64, 23, 46, 0, 69, 9, 60, 26, 43, 0, 69, 5,
    64, 25, 44, 20, 49, 18, 53, 3, 68, 35, 35, 35, 35, 35, 35,
)  # fmt: skip
LANDMARKS_Y = (
    25, 24, 25, 24, 25, 25, 16, 16, 11, 11, 14, 14, 28, 28, 53,
    53, 41, 41, 49, 49, 69, 69, 79, 79, 15, 46, 55, 64, 79, 79,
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


def embedded(model, crops):
    """Faces of crops that are already in the model's framing."""
    cropped = [Face(flaw=model.framing.flaw(crop), crop=Crop(crop, None)) for crop in crops]
    return pipeline.embed(cropped, model)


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
