"""From a detection to a `Face` with its crop, which is not yet embedded."""

import math

import numpy as np

from facesieve.arrays import Bytes, Floats
from facesieve.errors import NoFaceError
from facesieve.faces.align import resize, similarity, transform
from facesieve.faces.detect import Detection
from facesieve.faces.face import LANDMARK_ROWS, Crop, Face
from facesieve.faces.framing import Framing, corners
from facesieve.faces.quality import Flaw, is_blank, roughness
from facesieve.photos.decode import to_grey

_ONLY_NOISE = 0.8  # roughness


def cropped_face(image: Bytes, detection: Detection, framing: Framing) -> Face:
    """The face that was found in an image, which `Framing.source` gave."""
    crop = Crop(framing.picture(image, detection), framing.nodes(detection))
    if framing.graph:
        to_picture = similarity(detection.eyes, framing.frame.eyes)
        crop = _with_graph(crop, transform(detection.points, to_picture), framing)
    return Face(
        box=detection.box,
        landmarks=detection.points[LANDMARK_ROWS],
        flaw=_flaw(crop, framing) or (Flaw.DOUBTFUL if detection.is_doubtful else None),
        n_landmarks=framing.n_landmarks(detection),
        crop=crop,
    )


def whole_face(image: Bytes, detection: Detection | None, framing: Framing) -> Face:
    """An image that is a ready-made crop. Only a framing with a graph needs the detection."""
    pixels = framing.in_channels(resize(image, framing.frame.shape))
    if is_blank(to_grey(pixels)):
        raise NoFaceError("blank")
    is_enlarged = len(image) * image.shape[1] < math.prod(framing.frame.shape)
    if is_enlarged and roughness(to_grey(image)) > _ONLY_NOISE:  # which enlarging would hide
        raise NoFaceError("only noise")
    height, width = image.shape[:2]
    crop = Crop(pixels, corners(image.shape))
    if detection:
        scale = np.divide(framing.frame.shape, (height, width))[::-1]
        crop = _with_graph(crop, (detection.points + 0.5) * scale - 0.5, framing)
    return Face(box=(0, 0, width, height), flaw=_flaw(crop, framing), crop=crop)


def _with_graph(crop: Crop, points: Floats, framing: Framing) -> Crop:
    graph = framing.graph_of(points)
    return Crop(framing.with_windows(crop.pixels, graph), crop.nodes, graph)


def _flaw(crop: Crop, framing: Framing) -> Flaw | None:
    top, bottom = crop.nodes[[0, -1], crop.nodes.shape[1] // 2]
    return framing.flaw(crop.pixels, math.dist(top, bottom))
