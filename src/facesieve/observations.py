"""The pipeline for video: from frames to observations of faces, and how good each one is."""

import math
from collections import deque
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from facesieve import pipeline
from facesieve.arrays import Bytes, Floats
from facesieve.errors import FacesieveError
from facesieve.faces.cropping import cropped_face
from facesieve.faces.detect import Detection
from facesieve.faces.face import Box, Face, crop_of
from facesieve.faces.follower import Follower, Sighting
from facesieve.faces.head import Head
from facesieve.faces.quality import Flaw, scan_rows, sharpness
from facesieve.model import Model
from facesieve.photos.decode import read_image, to_grey
from facesieve.photos.digest import digest_of
from facesieve.photos.sources import Image, one_photo
from facesieve.store.fields import fingerprint_of

_OBSERVE_EVERY = 0.095  # seconds, so that ten frames a second are all observed despite rounding
_STEADY = 5  # clear observations of one face, after which its track is steady
_REST = 0.35  # seconds between a steady track's embeddings, which take most of a deep model's time
_BLINK = 0.3  # seconds for which a blinking lamp may be off
_UNLIT = 0.7  # of a lit frame's brightness; a lamp that adds less is not worth waiting for

_MIN_FACING = math.cos(math.radians(45))
_MOST_OUTSIDE = 0.15  # of a face's points; ORL's tight frames cut off the chin and little else
_OVERLAPPING = 0.7  # a separation below which one face hides part of the other
_NEIGHBOURING = 2.5  # a separation beyond which another face lies outside a head's picture
_SURE = 15.0  # the mesh's logit, beyond which a face is no better; 95% of lfw-dev reach it
_WHOLE = 12.0  # below it lie real masks, and the drawn clips in which deep starts to miss members
_CHEEKS, _BROW_AND_CHIN = [234, 454], [10, 152]  # points of the mesh


@dataclass(frozen=True, eq=False)
class Observation:
    """A face in one frame.

    Attributes
    ----------
    track : int
        The same for as long as a face is followed from frame to frame.
    face : Face
        Embedded, unless there is a `flaw`.
    is_fresh : bool
        False if only the time and place are new, and the rest is the track's last observation's.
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
    track: int
    face: Face
    flaw: str | None
    weakness: str | None
    quality: float
    detection: Detection
    head: Head
    is_fresh: bool = True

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


class _Memory(NamedTuple):
    """A track's last fresh observation, and how many clear ones have shown that face in a row."""

    seen: Observation
    n_alike: int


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
        self._memories: dict[int, _Memory] = {}  # by track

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
        earlier, self._memories = self._memories, {}
        for sighting, to_others in zip(sightings, apart, strict=True):
            is_overlapped = bool(to_others.min() < _OVERLAPPING)
            memory = None if is_overlapped else earlier.get(sighting.track)
            if memory and (seen := _recalled(memory, model, time, sighting.face)):
                self._memories[sighting.track] = memory
            else:
                near = np.flatnonzero(to_others < _NEIGHBOURING)
                head = Head.cut_from(pixels, sighting.face.box, [detections[n].box for n in near])
                seen = _observation(model, time, source, sighting, head, is_overlapped)
                if not is_overlapped:
                    self._memories[sighting.track] = _Memory(seen, _n_alike(memory, seen, model))
            observations.append(seen)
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


def _recalled(memory: _Memory, model: Model, time: float, now: Detection) -> Observation | None:
    """The track's last observation, brought up to date, if the face need not be embedded again."""
    seen = memory.seen
    if seen.face.fingerprint != fingerprint_of(model):
        return None
    if now is seen.detection:  # the follower has found that nothing moved
        return replace(seen, time=time)
    if memory.n_alike >= _STEADY and time - seen.time < _REST:
        face = replace(seen.face, box=now.box)
        return replace(seen, time=time, face=face, detection=now, is_fresh=False)
    return None


def _n_alike(memory: _Memory | None, seen: Observation, model: Model) -> int:
    if not memory or seen.flaw or memory.seen.face.fingerprint != seen.face.fingerprint:
        return 0
    pair = (each.face.embedding[None] for each in (seen, memory.seen))
    return memory.n_alike + seen.is_clear if model.matcher.clear_pairs(*pair).any() else 0


def _observation(
    model: Model, time: float, source: Bytes, sighting: Sighting, head: Head, is_overlapped: bool
) -> Observation:
    detection, logit, track = sighting
    face, facing = _cropped(source, detection, model), _facing(detection)
    flaw = "the face overlaps another" if is_overlapped else _flaw(face, detection, source)
    height = model.framing.frame.shape[0]
    resolution = min(detection.size / (2 * height), 1)  # more pixels add nothing to the crop
    detail = sharpness(to_grey(crop_of(face).pixels[scan_rows(height)]))
    quality = resolution * min(logit / _SURE, 1) * detail * facing
    if not flaw:
        (face,) = pipeline.embed([face], model)
    return Observation(time, track, face, flaw, _weakness(facing, logit), quality, detection, head)


def _cropped(source: Bytes, detection: Detection, model: Model) -> Face:
    face = cropped_face(source, detection, model.framing)
    return replace(face, digest=digest_of(crop_of(face).pixels.tobytes()))


def _flaw(face: Face, detection: Detection, source: Bytes) -> str | None:
    points = detection.points[~np.isnan(detection.points[:, 0])]
    is_outside = (points < -0.5) | (points > source.shape[1::-1])
    if is_outside.any(axis=-1).mean() > _MOST_OUTSIDE:
        return "the face is partly out of view"
    return None if face.flaw is Flaw.DOUBTFUL else face.reason  # a name would end the doubt


def _weakness(facing: float, logit: float) -> str | None:
    if facing < _MIN_FACING:
        return "the face is turned away; put the camera nearer to eye level"
    return "the face is partly hidden or indistinct" if logit < _WHOLE else None


def _facing(detection: Detection) -> float:
    """The cosine of the angle by which the face is turned from the camera."""
    if detection.mesh is None:
        return _MIN_FACING  # nothing tells
    across, down = np.diff(detection.mesh[[_CHEEKS, _BROW_AND_CHIN]], axis=1)[:, 0]
    normal = np.cross(across, down)
    return float(abs(normal[2]) / np.linalg.norm(normal))
