"""The pipeline for video: from frames to observations of faces, and how good each one is."""

import math
from dataclasses import dataclass, replace

import numpy as np

from facesieve import pipeline
from facesieve.arrays import Bools, Bytes, Floats
from facesieve.errors import FacesieveError
from facesieve.faces.cropping import cropped_face
from facesieve.faces.detect import Detection
from facesieve.faces.face import Box, Face, crop_of
from facesieve.faces.follower import Follower
from facesieve.faces.quality import scan_rows, sharpness
from facesieve.model import Model
from facesieve.photos.decode import read_image, to_grey
from facesieve.photos.digest import digest_of
from facesieve.photos.sources import Image, one_photo
from facesieve.store.fields import fingerprint_of

_OBSERVE_EVERY = 0.095  # seconds, so that ten frames a second are all observed despite rounding

_MIN_FACING = math.cos(math.radians(45))
_MIN_IN_FRAME = 0.9  # of the crop; the tightly framed ORL photos have about 0.98 or more
_OVERLAPPING = 0.7  # a separation below which one face hides part of the other
_CLEAR = 15.0  # the mesh's logit; 95% of lfw-dev reach it, and half-hidden MUCT faces up to 13
_CHEEKS, _BROW_AND_CHIN = [234, 454], [10, 152]  # points of the mesh


@dataclass(frozen=True, eq=False)
class Observation:
    """A face in one frame. The frame is kept, so that another model can read it too.

    Attributes
    ----------
    face : Face
        Embedded, unless there is a `flaw`.
    flaw : str or None
        Why this is no evidence of who is there.
    is_clear : bool
        Whether the face is surely whole. A hand over half of it can leave it with no flaw.
    quality : float
        Higher for a larger, sharper, clearer and more frontal face, whomever it resembles.
    """

    time: float
    face: Face
    flaw: str | None
    is_clear: bool
    quality: float
    image: Bytes
    detection: Detection

    def read_with(self, model: Model) -> "Observation":
        """The observation as this model embeds it."""
        if self.face.fingerprint == fingerprint_of(model):
            return self
        (face,) = pipeline.embed([_cropped(self.image, self.detection, model)], model)
        return replace(self, face=face)


class Observer:
    """Observes each face of a video up to ten times a second.

    Parameters
    ----------
    region : (x, y, width, height), optional
        The only part of each frame to look at. Faces are placed relative to its corner.
    min_face : int
        Faces that are fewer pixels high are left out.
    """

    def __init__(self, region: Box | None = None, min_face: int = 0) -> None:
        if region is not None and (len(region) != 4 or min(region) < 0 or 0 in region[2:]):
            raise FacesieveError(
                f"The region {region} is no rectangle: give x, y, width and height in pixels."
            )
        self._region = region
        self._min_face = min_face
        self._follower = Follower(min_face)
        self._shape: tuple[int, ...] = ()
        self._next_time = -math.inf

    def observe(self, model: Model, time: float, frame: Image) -> list[Observation] | None:
        """Each face in a frame, or None if it is too soon after the last frame."""
        if time < self._next_time:
            return None
        self._next_time = time + _OBSERVE_EVERY
        pixels = self._watched(read_image(one_photo(frame).source))
        if pixels.shape != self._shape:
            self._shape, self._follower = pixels.shape, Follower(self._min_face)
        grey = to_grey(pixels).copy()  # the caller may fill its array anew
        seen = self._follower.faces(time, pixels, grey)
        are_overlapped = _are_overlapped([detection for detection, _ in seen])
        return [
            _observation(model, time, grey, detection, logit, bool(is_overlapped))
            for (detection, logit), is_overlapped in zip(seen, are_overlapped, strict=True)
        ]

    def _watched(self, pixels: Bytes) -> Bytes:
        if self._region is None:
            return pixels
        x, y, width, height = self._region
        if x >= pixels.shape[1] or y >= pixels.shape[0]:
            raise FacesieveError(
                f"The region starts at {x},{y}, outside the frame of "
                f"{pixels.shape[1]}×{pixels.shape[0]}: give it in the frame's pixels."
            )
        return pixels[y : y + height, x : x + width]


def check_finds_faces(model: Model) -> None:
    if model.framing.align == "none":
        raise FacesieveError(
            "This model reads ready-made crops, and cannot follow faces in a video: "
            "train one with --align detect."
        )


def separations(some: list[Detection], others: list[Detection]) -> Floats:
    """(n, m): the distances between faces' centres, as shares of their mean size."""
    centres = ([complex(*face.centre) for face in side] for side in (some, others))
    sizes = ([face.size for face in side] for side in (some, others))
    return np.asarray(2 * np.abs(np.subtract.outer(*centres)) / np.add.outer(*sizes))


def _are_overlapped(detections: list[Detection]) -> Bools:
    is_near = separations(detections, detections) < _OVERLAPPING
    return np.asarray(is_near.sum(axis=1) > 1)  # each is near itself


def _observation(
    model: Model, time: float, image: Bytes, detection: Detection, logit: float, is_overlapped: bool
) -> Observation:
    face, facing = _cropped(image, detection, model), _facing(detection)
    flaw = "the face overlaps another" if is_overlapped else _flaw(face, facing, image)
    height = model.framing.frame.shape[0]
    resolution = min(detection.size / (2 * height), 1)  # more pixels add nothing to the crop
    detail = sharpness(crop_of(face).pixels[scan_rows(height)])
    quality = resolution * min(logit / _CLEAR, 1) * detail * facing
    if not flaw:
        (face,) = pipeline.embed([face], model)
    return Observation(time, face, flaw, not flaw and logit >= _CLEAR, quality, image, detection)


def _cropped(image: Bytes, detection: Detection, model: Model) -> Face:
    face = cropped_face(image, detection, model.framing)
    return replace(face, digest=digest_of(crop_of(face).pixels.tobytes()))


def _flaw(face: Face, facing: float, image: Bytes) -> str | None:
    if facing < _MIN_FACING:
        return "the face is turned away; put the camera nearer to eye level"
    nodes = crop_of(face).nodes
    is_inside = (nodes >= -0.5) & (nodes <= image.shape[1::-1])
    if is_inside.all(axis=-1).mean() < _MIN_IN_FRAME:
        return "the face is partly out of view"
    return face.reason


def _facing(detection: Detection) -> float:
    """The cosine of the angle by which the face is turned from the camera."""
    assert detection.mesh is not None
    across, down = np.diff(detection.mesh[[_CHEEKS, _BROW_AND_CHIN]], axis=1)[:, 0]
    normal = np.cross(across, down)
    return float(abs(normal[2]) / np.linalg.norm(normal))
