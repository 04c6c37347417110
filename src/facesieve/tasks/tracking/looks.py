"""One look at one face in one frame: whether it is evidence of who is there, and how good."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from facesieve.arrays import Bytes, Floats
from facesieve.crops import Box, Crop, Cropper
from facesieve.errors import FacesieveError
from facesieve.faces.detect import Detection
from facesieve.faces.follower import Follower, separation
from facesieve.faces.quality import scan_rows, sharpness
from facesieve.model import Model
from facesieve.photos.decode import read_image, to_grey
from facesieve.photos.sources import Image, one_photo

_LOOK_EVERY = 0.095  # seconds, so that ten frames a second are all looked at despite rounding

_MIN_FACING = math.cos(math.radians(45))
_MIN_IN_FRAME = 0.9  # of the crop; the tightly framed ORL photos have about 0.98 or more
_OVERLAPPING = 0.7  # a separation below which one face hides part of the other
_CLEAR = 15.0  # the mesh's logit; 95% of lfw-dev reach it, and half-hidden MUCT faces up to 13
_CHEEKS, _BROW_AND_CHIN = [234, 454], [10, 152]  # points of the mesh


@dataclass(frozen=True, eq=False)
class Look:
    """A face in a frame, as a model reads it. The frame is kept, so that another model can too."""

    model: Model
    time: float
    grey: Bytes
    face: Detection
    logit: float
    is_overlapped: bool

    @property
    def is_clear(self) -> bool:
        """Whether the face is surely whole. A hand over half of it can leave it with no flaw."""
        return not self.flaw and self.logit >= _CLEAR

    @cached_property
    def crop(self) -> Crop:
        return Cropper(self.model.framing).cut(self.grey, self.face)

    @cached_property
    def vector(self) -> Floats:
        return np.asarray(self.model.embed(self.crop.pixels[None])[0])

    @cached_property
    def flaw(self) -> str | None:
        """Why this look is no evidence, or None if it is."""
        if self.is_overlapped:
            return "the face overlaps another"
        if self._facing < _MIN_FACING:
            return "the face is turned away; put the camera nearer to eye level"
        if self._share_in_frame < _MIN_IN_FRAME:
            return "the face is partly out of view"
        flaw = self.model.framing.flaw(self.crop.pixels, self.crop.is_small)
        return flaw and flaw.value

    @cached_property
    def quality(self) -> float:
        """Higher for a larger, sharper, clearer and more frontal face, whomever it resembles."""
        height = self.model.framing.frame.shape[0]
        resolution = min(self.face.size / (2 * height), 1)  # more pixels add nothing to the crop
        clarity = min(self.logit / _CLEAR, 1)
        detail = sharpness(self.crop.pixels[scan_rows(height)])
        return resolution * clarity * detail * self._facing

    @cached_property
    def _facing(self) -> float:
        """The cosine of the angle by which the face is turned from the camera."""
        assert self.face.mesh is not None
        across, down = np.diff(self.face.mesh[[_CHEEKS, _BROW_AND_CHIN]], axis=1)[:, 0]
        normal = np.cross(across, down)
        return float(abs(normal[2]) / np.linalg.norm(normal))

    @property
    def _share_in_frame(self) -> float:
        nodes = self.crop.nodes
        is_inside = (nodes >= -0.5) & (nodes <= self.grey.shape[::-1])
        return float(is_inside.all(axis=-1).mean())


class Lookout:
    """Takes up to ten looks a second at each face of a video.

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
        self._next_look = -math.inf

    def looks(self, model: Model, time: float, frame: Image) -> list[Look] | None:
        """A look at each face in a frame, or None if it is too soon after the last frame."""
        if time < self._next_look:
            return None
        self._next_look = time + _LOOK_EVERY
        pixels = self._watched(read_image(one_photo(frame).source))
        if pixels.shape != self._shape:
            self._shape, self._follower = pixels.shape, Follower(self._min_face)
        grey = to_grey(pixels).copy()  # the caller may fill its array anew
        seen = self._follower.faces(time, pixels, grey)
        faces = [face for face, _ in seen]
        return [
            Look(model, time, grey, face, logit, _is_overlapped(face, faces))
            for face, logit in seen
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


def _is_overlapped(face: Detection, faces: list[Detection]) -> bool:
    return any(other is not face and separation(face, other) < _OVERLAPPING for other in faces)
