"""The pipeline for video: from frames to observations of faces, and how good each one is."""

import math
from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from facesieve import pipeline
from facesieve.arrays import Bytes, Floats
from facesieve.errors import FacesieveError
from facesieve.faces.cropping import cropped_face
from facesieve.faces.detect import Detection
from facesieve.faces.face import Box, Face, crop_of
from facesieve.faces.follower import Follower, Sighting
from facesieve.faces.head import Head
from facesieve.faces.quality import scan_rows, sharpness
from facesieve.model import Model
from facesieve.photos.decode import read_image, to_grey
from facesieve.photos.digest import digest_of
from facesieve.photos.sources import Image, one_photo
from facesieve.store.fields import fingerprint_of

_OBSERVE_EVERY = 0.095  # seconds, so that ten frames a second are all observed despite rounding
_BLINK = 0.3  # seconds for which a blinking lamp may be off
_UNLIT = 0.7  # of a lit frame's brightness; a lamp that adds less is not worth waiting for

_MIN_FACING = math.cos(math.radians(45))
_MOST_OUTSIDE = 0.15  # of a face's points; ORL's tight frames cut off the chin and little else
_OVERLAPPING = 0.7  # a separation below which one face hides part of the other
_NEIGHBOURING = 2.5  # a separation beyond which another face lies outside a head's picture
_WHOLE = 15.0  # the mesh's logit; 95% of lfw-dev reach it, and half-hidden MUCT faces up to 13
_CHEEKS, _BROW_AND_CHIN = [234, 454], [10, 152]  # points of the mesh


@dataclass(frozen=True, eq=False)
class Observation:
    """A face in one frame.

    Attributes
    ----------
    face : Face
        Embedded, unless there is a `flaw`.
    flaw : str or None
        Why this is no evidence of who is there.
    weakness : str or None
        Why a member might go unnamed in such a view, although it may name one.
    quality : float
        Higher for a larger, sharper, clearer and more frontal face, whomever it resembles.
    head : Head
        The pixels around the face, for a snapshot, or for another model to read.
    """

    time: float
    face: Face
    flaw: str | None
    weakness: str | None
    quality: float
    detection: Detection
    head: Head

    @property
    def is_clear(self) -> bool:
        return not self.flaw and not self.weakness

    def read_with(self, model: Model) -> "Observation":
        """The observation as this model embeds it."""
        if self.flaw or self.face.fingerprint == fingerprint_of(model):
            return self
        source = model.framing.source(self.head.in_place())
        (face,) = pipeline.embed([_cropped(source, self.detection, model)], model)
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
        self._brightness = deque[tuple[float, float]]()  # of the latest frames, after their times
        self._latest: dict[Detection, Observation] = {}

    def observe(self, model: Model, time: float, frame: Image) -> list[Observation] | None:
        """Each face in a frame, or None if the frame is passed over."""
        pixels = self._watched(read_image(one_photo(frame).source))
        if self._is_between_blinks(time, pixels) or time < self._next_time:
            return None
        self._next_time = time + _OBSERVE_EVERY
        if pixels.shape != self._shape:
            self._shape, self._follower = pixels.shape, Follower(self._min_face)
        grey = to_grey(pixels)
        sightings = self._follower.faces(time, pixels, grey)
        detections = [sighting.face for sighting in sightings]
        apart = separations(detections, detections)
        np.fill_diagonal(apart, np.inf)

        observations, source = [], pixels if model.framing.colour else grey
        for sighting, to_others in zip(sightings, apart, strict=True):
            if still := self._latest.get(sighting.face):  # the follower gave the same detection
                observations.append(replace(still, time=time).read_with(model))
                continue
            neighbours = [detections[n].box for n in np.flatnonzero(to_others < _NEIGHBOURING)]
            head = Head.cut_from(pixels, sighting.face.box, neighbours)
            is_overlapped = bool(to_others.min() < _OVERLAPPING)
            observations.append(_observation(model, time, source, sighting, head, is_overlapped))
        self._latest = dict(zip(detections, observations, strict=True))
        return observations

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

    def _is_between_blinks(self, time: float, pixels: Bytes) -> bool:
        """Whether a frame is far darker than one just before, as under a blinking infrared lamp."""
        brightness = float(pixels[::16, ::16].mean())
        self._brightness.append((time, brightness))
        while self._brightness[0][0] < time - _BLINK:
            self._brightness.popleft()
        return brightness < _UNLIT * max(earlier for _, earlier in self._brightness)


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


def _observation(
    model: Model, time: float, source: Bytes, sighting: Sighting, head: Head, is_overlapped: bool
) -> Observation:
    detection, logit = sighting
    face, facing = _cropped(source, detection, model), _facing(detection)
    flaw = "the face overlaps another" if is_overlapped else _flaw(face, detection, source)
    height = model.framing.frame.shape[0]
    resolution = min(detection.size / (2 * height), 1)  # more pixels add nothing to the crop
    detail = sharpness(to_grey(crop_of(face).pixels[scan_rows(height)]))
    quality = resolution * min(logit / _WHOLE, 1) * detail * facing
    if not flaw:
        (face,) = pipeline.embed([face], model)
    return Observation(time, face, flaw, _weakness(facing, logit), quality, detection, head)


def _cropped(source: Bytes, detection: Detection, model: Model) -> Face:
    face = cropped_face(source, detection, model.framing)
    return replace(face, digest=digest_of(crop_of(face).pixels.tobytes()))


def _flaw(face: Face, detection: Detection, source: Bytes) -> str | None:
    is_outside = (detection.points < -0.5) | (detection.points > source.shape[1::-1])
    if is_outside.any(axis=-1).mean() > _MOST_OUTSIDE:
        return "the face is partly out of view"
    return face.reason


def _weakness(facing: float, logit: float) -> str | None:
    if facing < _MIN_FACING:
        return "the face is turned away; put the camera nearer to eye level"
    return "the face is partly hidden or indistinct" if logit < _WHOLE else None


def _facing(detection: Detection) -> float:
    """The cosine of the angle by which the face is turned from the camera."""
    assert detection.mesh is not None
    across, down = np.diff(detection.mesh[[_CHEEKS, _BROW_AND_CHIN]], axis=1)[:, 0]
    normal = np.cross(across, down)
    return float(abs(normal[2]) / np.linalg.norm(normal))
