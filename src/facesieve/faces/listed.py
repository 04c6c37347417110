"""The face that a list's landmarks describe, in place of a detected one."""

import math

import numpy as np

from facesieve.arrays import Bytes, Floats
from facesieve.errors import NoFaceError
from facesieve.faces import detect
from facesieve.faces.align import align
from facesieve.faces.framing import Framing
from facesieve.faces.quality import is_blank
from facesieve.features.graph import FIDUCIALS
from facesieve.photos.decode import to_grey
from facesieve.photos.photo import Points

MIN_EYE_DISTANCE = 4  # pixels; listed eyes that are nearer were not given in pixels


def listed_face(image: Bytes, points: Points, framing: Framing) -> detect.Detection:
    """The face at these points, which hold the eyes. The mesh fills in any that a graph lacks."""
    known = _in_order(points)
    eyes = known[:2]
    is_outside = (eyes < 0).any() or (eyes > image.shape[1::-1]).any()
    if is_outside or math.dist(*eyes) < MIN_EYE_DISTANCE:
        raise NoFaceError(
            f"its listed eyes lie outside it or under {MIN_EYE_DISTANCE} pixels apart; "
            "give them in pixels"
        )
    if is_blank(align(to_grey(image), eyes, framing.frame)):
        raise NoFaceError("blank around its listed eyes")
    face = detect.face_from_eyes(known)
    if (np.linalg.norm(known - face.centre, axis=1) > face.size).any():
        raise NoFaceError("a listed landmark lies far from its listed eyes; mend or clear it")
    return detect.completed(image, face) if framing.graph else face


def _in_order(points: Points) -> Floats:
    """(30, 2), with each pair's left point first. NaN is unknown, which 0,0 also stands for."""
    known = np.array([points.get(name, (np.nan, np.nan)) for name in FIDUCIALS], dtype=float)
    others = known[2:]
    others[~others.any(axis=1)] = np.nan
    are_sides_swapped = known[0, 0] > known[1, 0]
    for left, name in enumerate(FIDUCIALS):
        if name.startswith("left_"):  # its right one comes next
            pair = known[left : left + 2]
            is_whole = not np.isnan(pair).any()
            if pair[0, 0] > pair[1, 0] if is_whole else are_sides_swapped:
                pair[:] = pair[::-1].copy()
    return known
