"""Faces of nobody, for measuring a model whose training photos are gone."""

from importlib.resources import as_file, files

import cv2
import numpy as np

from facesieve.arrays import Bytes
from facesieve.faces.align import Frame, align, resize
from facesieve.faces.framing import Framing
from facesieve.features.graph import uniform_subset

_FRAME = Frame((80, 70), eye_row=0.35, eye_gap=0.48)  # of the eigenfaces
_N_FACES = 48
_GRAIN = 0.02  # in place of the skin's detail, which eigenfaces lack


def made_up_faces() -> Bytes:
    """The prior's mean picture plus random amounts of its eigenfaces: (n, h, w)."""
    with as_file(files("facesieve") / "priors" / "eigenfaces.npy") as path:
        mean, *eigenfaces = np.load(path).astype(np.float32)
    rng = np.random.default_rng(0)
    amounts = rng.standard_normal((_N_FACES, len(eigenfaces)))
    faces = []
    for smooth in mean + np.tensordot(amounts, eigenfaces, axes=1):
        grain = _GRAIN * cv2.GaussianBlur(rng.standard_normal(_FRAME.shape), (0, 0), 0.7)
        faces.append(resize(smooth, _FRAME.shape) * (1 + grain))
    return np.clip(faces, 0, 255).astype(np.uint8)


def as_cropped(faces: Bytes, framing: Framing) -> Bytes:
    """Made-up faces, as a model's own framing would cut them."""
    crops = [align(face, _FRAME.eyes, framing.frame) for face in faces]
    if framing.graph:
        pixels = np.indices(framing.frame.shape)[:, ::10, ::10].reshape(2, -1).T
        graph = pixels[uniform_subset(pixels, len(framing.window_centres))]
        crops = [framing.with_windows(crop, graph) for crop in crops]
    return np.array(crops)
