"""From photos to aligned crops. Photos are read one at a time, so memory follows the crops."""

import hashlib
import logging
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from facesieve.arrays import Bytes, Floats, Ints
from facesieve.errors import FacesieveError, NoFaceError, PhotoError
from facesieve.faces import detect
from facesieve.faces.align import Frame, align, resize, similarity, transform
from facesieve.features.blank import is_blank, roughness
from facesieve.features.graph import FIDUCIALS
from facesieve.parallel import run_jobs
from facesieve.photos.decode import read_image, to_grey
from facesieve.photos.photo import Photo, Points

ALIGNMENTS = ("detect", "none")
_ONLY_NOISE = 0.8  # roughness
_MAX_STRETCH = 1.25  # between the proportions of two crops that are resized to one frame

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Cut:
    """One face's crop, its face graph (30, 2) as (row, col) in the crop, and its (x, y, w, h) in the photo."""

    crop: Bytes
    graph: Ints | None
    box: tuple[int, int, int, int]


@dataclass(frozen=True, eq=False)
class Reading:
    """A photo's faces, the most prominent first, and what keeps it from being enrolled, if anything."""

    photo: Photo
    cuts: Sequence[Cut] = ()
    problem: PhotoError | None = None


@dataclass(frozen=True)
class Cropper:
    """How a model gets its crops. `graph` asks for each face's fiducial points too."""

    frame: Frame
    align: str = "detect"
    graph: bool = False

    def __post_init__(self) -> None:
        if self.align not in ALIGNMENTS:
            raise FacesieveError(f"align={self.align!r} is not known: pass 'detect' or 'none'.")

    def read(self, photo: Photo) -> Reading:
        try:
            image = read_image(photo.source)
            if self.align == "none":
                return Reading(photo, [self._whole(image, photo.points)])
            faces = self._faces(image, photo.points)
        except PhotoError as error:
            return Reading(
                photo, problem=type(error)(str(error))
            )  # without the traceback, which holds the image
        grey = to_grey(image)
        crowd = f"{len(faces)} faces, and none clearly dominates; crop it to one person"
        problem = None if detect.first_dominates(faces, image) else PhotoError(crowd)
        return Reading(photo, [self._aligned(grey, face) for face in faces], problem)

    def read_all(self, photos: Sequence[Photo]) -> list[Reading]:
        return list(run_jobs(self.read, photos, "Reading photos", prefer="threads"))

    def _faces(self, image: Bytes, points: Points) -> list[detect.Detection]:
        if (
            faces := [self._given(image, points)]
            if "left_eye" in points
            else detect.find_faces(image)
        ):
            return faces
        raise NoFaceError(detect.NO_FACE)

    def _whole(self, image: Bytes, points: Points) -> Cut:
        grey, size = to_grey(image), image.shape[1::-1]
        crop = resize(grey, self.frame.shape)
        if is_blank(crop):
            raise NoFaceError("blank")
        if (
            grey.size < crop.size and roughness(grey) > _ONLY_NOISE
        ):  # enlarging would smooth it past the matcher's test
            raise NoFaceError("only noise")
        graph = None
        if self.graph:
            graph = self._nodes(
                (self._faces(image, points)[0].points + 0.5) * self.frame.shape[::-1] / size - 0.5
            )
        return Cut(crop, graph, (0, 0, size[0], size[1]))

    def _given(self, image: Bytes, points: Points) -> detect.Detection:
        """The face that supplied landmarks describe. The mesh fills in any that a face graph lacks."""
        known = np.array([points.get(name, (np.nan, np.nan)) for name in FIDUCIALS])
        known[:2] = eyes = known[np.argsort(known[:2, 0])]
        if math.dist(*eyes) < 4 or (eyes < 0).any() or (eyes > image.shape[1::-1]).any():
            raise NoFaceError(
                "its listed eyes lie outside it or under 4 pixels apart; give them in pixels"
            )
        if is_blank(align(to_grey(image), eyes, self.frame)):
            raise NoFaceError("blank around its listed eyes")
        face = detect.face_from_eyes(known)
        if self.graph and np.isnan(known).any():
            return replace(
                face, points=np.where(np.isnan(known), detect.measure(image, face)[0].points, known)
            )
        return face

    def _aligned(self, grey: Bytes, face: detect.Detection) -> Cut:
        graph = (
            self._nodes(transform(face.points, similarity(face.eyes, self.frame.eyes)))
            if self.graph
            else None
        )
        return Cut(align(grey, face.eyes, self.frame), graph, face.box)

    def _nodes(self, points: Floats) -> Ints:
        return np.asarray(
            np.clip(np.rint(points[:, ::-1]), 0, np.subtract(self.frame.shape, 1)), dtype=np.intp
        )


def stack(cuts: Sequence[Cut]) -> tuple[Bytes, Ints | None]:
    """The crops (n, h, w), and their graphs (n, 30, 2) if they have them."""
    return np.array([cut.crop for cut in cuts]), None if cuts[0].graph is None else np.array(
        [c.graph for c in cuts]
    )


def usable(readings: Sequence[Reading]) -> list[Reading]:
    """The readings that show one named person. Every other is logged with its cause, and counted."""
    kept = []
    for number, reading in enumerate(readings):
        if problem := reading.problem or (
            None
            if reading.photo.person
            else "it is in no person's subfolder; move it, or enrol it with --name"
        ):
            log.warning("Skipped %s: %s.", reading.photo.path or f"image {number}", problem)
        else:
            kept.append(reading)
    first: dict[bytes, Photo] = {}
    for reading in kept:
        other = first.setdefault(
            hashlib.sha256(reading.cuts[0].crop.tobytes()).digest(), reading.photo
        )
        if other.person != reading.photo.person:
            log.warning(
                "%s and %s have the same photo, %s.",
                other.person,
                reading.photo.person,
                other.path or "an image",
            )
    left = Counter(reading.photo.person for reading in kept)
    for person in dict.fromkeys(
        r.photo.person for r in readings if r.photo.person and not left[r.photo.person]
    ):
        log.warning("%s is left with no usable photo.", person)
    hint = crop_hint([str(reading.problem) for reading in readings])
    if not kept:
        raise FacesieveError(f"None of the {len(readings)} photo(s) can be used. {hint}".strip())
    if len(kept) < len(readings):
        log.warning(
            "%s", f"Skipped {len(readings) - len(kept)} of {len(readings)} photos. {hint}".strip()
        )
    return kept


def crop_hint(reasons: Sequence[str | None]) -> str:
    """Advice, given why each photo of a batch was or was not used."""
    hint = "Most show no face: if they are already cropped to the face, train with --align none."
    return hint if reasons.count(detect.NO_FACE) > len(reasons) / 2 else ""


def common_proportion(readings: Sequence[Reading], expected: float | None = None) -> float:
    """The boxes' usual width over height. Crops that stray too far from it cannot share a frame."""
    boxes = [(reading.photo, *reading.cuts[0].box[2:]) for reading in readings if reading.cuts]
    usual = expected or float(np.median([width / height for _, width, height in boxes]))
    for photo, width, height in boxes:
        if not 1 / _MAX_STRETCH <= width / height / usual <= _MAX_STRETCH:
            raise FacesieveError(
                f"{photo.path or 'An image'} is {width}×{height}, but the other crops are {usual:.2f} times as "
                "wide as high: crop all faces alike, or train with --align detect."
            )
    return usual
