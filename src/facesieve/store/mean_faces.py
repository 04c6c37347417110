"""The package's mean faces. Each is of twenty children, and any model can embed them."""

from functools import cache
from importlib.resources import files

import cv2
import numpy as np

from facesieve.arrays import Bytes
from facesieve.embedders.base import Embedder
from facesieve.faces.align import Frame, align
from facesieve.faces.framing import Framing
from facesieve.features.graph import uniform_subset
from facesieve.matching.codec import Codec
from facesieve.matching.cohort import Cohort

FRAME = Frame((80, 70), eye_row=0.35, eye_gap=0.48)
SHEET = "mean-faces.png"  # one below the other


@cache
def mean_faces() -> Bytes:
    """(n, h, w), in `FRAME`."""
    content = np.frombuffer((files("facesieve") / "priors" / SHEET).read_bytes(), np.uint8)
    return np.asarray(cv2.imdecode(content, cv2.IMREAD_GRAYSCALE)).reshape(-1, *FRAME.shape)


def cohort_of(embedder: Embedder, framing: Framing, codec: Codec) -> Cohort:
    return Cohort.of(embedder(as_cropped(mean_faces(), framing)), codec)


def as_cropped(faces: Bytes, framing: Framing) -> Bytes:
    """Faces in `FRAME`, as a model's own framing would cut them."""
    crops = [align(face, FRAME.eyes, framing.frame) for face in faces]
    if framing.graph:
        pixels = np.indices(framing.frame.shape)[:, ::10, ::10].reshape(2, -1).T
        graph = pixels[uniform_subset(pixels, len(framing.window_centres))]
        crops = [framing.with_windows(crop, graph) for crop in crops]
    return np.array(crops)
