"""The faces in a photo, from no more of its pixels than they need."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facesieve.arrays import Bytes, Floats
from facesieve.faces import detect
from facesieve.faces.detect import Detection
from facesieve.faces.face import Face, crop_of
from facesieve.faces.scan import FACES_ACROSS, SMALLEST_FACE
from facesieve.photos.decode import read_image, read_reduced
from facesieve.photos.photo import Source

_AMPLE = 128  # a face's size in pixels, beyond which neither the mesh nor a crop gains by more


class Located(NamedTuple):
    image: Bytes
    detections: list[Detection]  # in the image's pixels
    reduction: int = 1  # the photo's pixels to one of the image's


def locate(source: Source) -> Located:
    """A large JPEG is searched at a half or less, and decoded whole only if a face is small."""
    image, reduction = read_reduced(source, SMALLEST_FACE * FACES_ACROSS)
    detections = detect.find_faces(image)
    if reduction == 1 or all(face.size >= _AMPLE for face in detections):
        return Located(image, detections, reduction)
    image = read_image(source)
    return Located(image, [detect.refined(image, _enlarged(d, reduction)) for d in detections])


def in_photo(face: Face, reduction: int) -> Face:
    """A face that was cropped from a reduced image, with its places in the photo's own pixels."""
    x, y, width, height = (length * reduction for length in face.box)
    crop = replace(crop_of(face), nodes=_scaled(crop_of(face).nodes, reduction))
    landmarks = _scaled(face.landmarks, reduction)
    return replace(face, box=(x, y, width, height), landmarks=landmarks, crop=crop)


def _enlarged(face: Detection, factor: int) -> Detection:
    points, centre = _scaled(face.points, factor), _scaled(face.centre, factor)
    return replace(face, points=points, centre=centre, size=factor * face.size, mesh=None)


def _scaled(points: Floats, factor: int) -> Floats:
    """With pixel centres at whole numbers, before and after."""
    return np.asarray(points * factor + (factor - 1) / 2)
