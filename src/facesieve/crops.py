"""From photos to the crops of their faces. Only the crops are kept, so memory follows them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from facesieve.arrays import Bytes, Floats, Ints
from facesieve.errors import NoFaceError, PhotoError
from facesieve.faces import detect
from facesieve.faces.align import align, resize, similarity, transform
from facesieve.faces.framing import Cut, Framing, corners
from facesieve.faces.quality import MIN_FACE_HEIGHT, is_blank, roughness
from facesieve.features.graph import FIDUCIALS
from facesieve.parallel import run_jobs
from facesieve.photos.decode import read_image, to_grey
from facesieve.photos.photo import Photo, Points

Box = tuple[int, int, int, int]

_ONLY_NOISE = 0.8  # roughness
MIN_EYE_DISTANCE = 4  # pixels; listed eyes that are nearer were not given in pixels


@dataclass(frozen=True, eq=False)
class Crop:
    """One face, as a model reads it.

    Attributes
    ----------
    pixels : (h, w) array of uint8
        The grey crop.
    box : tuple of int
        The face's (x, y, width, height) in the photo.
    nodes : (rows, columns, 2) array
        Where an even grid over the face's picture lies in the photo, as (x, y).
    graph : (30, 2) array or None
        The fiducial points as (row, col) in the picture, if the framing asks for them.
    n_landmarks : int
        How many listed points gave the crop's pose, or 0 if a mesh did or it needs none.
    """

    pixels: Bytes
    box: Box
    nodes: Floats
    graph: Ints | None = None
    n_landmarks: int = 0

    @property
    def is_small(self) -> bool:
        """Whether the photo gave too few pixels to judge by."""
        middle = self.nodes.shape[1] // 2
        return math.dist(self.nodes[0, middle], self.nodes[-1, middle]) < MIN_FACE_HEIGHT

    @property
    def cut(self) -> Cut:
        return Cut(self.is_small, self.n_landmarks)


@dataclass(frozen=True, eq=False)
class CroppedPhoto:
    """A photo's crops, the most prominent first, and why it shows no one clear face, if so."""

    photo: Photo
    crops: Sequence[Crop] = ()
    problem: PhotoError | None = None
    number: int = 0  # its place among the photos that were read with it

    @property
    def label(self) -> str:
        """What messages call the photo."""
        return self.photo.path or f"image {self.number}"


@dataclass(frozen=True)
class Cropper:
    """Reads photos and cuts the crops that a framing asks for."""

    framing: Framing

    def read(self, photo: Photo) -> CroppedPhoto:
        try:
            image = read_image(photo.source)
            if self.framing.align == "none":
                return CroppedPhoto(photo, [self._whole(image, photo.points)])
            faces = self._faces(image, photo.points)
        except PhotoError as error:
            without_traceback = type(error)(str(error))  # which would hold on to the image
            return CroppedPhoto(photo, problem=without_traceback)
        grey = to_grey(image)
        crops = [self.cut(grey, face) for face in faces]
        if detect.first_dominates(faces, image):
            return CroppedPhoto(photo, crops)
        crowd = f"{len(faces)} faces, and none clearly dominates; crop it to one person"
        return CroppedPhoto(photo, crops, PhotoError(crowd))

    def read_all(self, photos: Sequence[Photo]) -> list[CroppedPhoto]:
        read = run_jobs(self.read, photos, "Reading photos", prefer="threads")
        return [replace(cropped, number=number) for number, cropped in enumerate(read)]

    def cut(self, grey: Bytes, face: detect.Detection) -> Crop:
        """The crop of a face that is already found."""
        picture, nodes = self.framing.picture(grey, face), self.framing.nodes(face)
        crop = Crop(picture, face.box, nodes, n_landmarks=self.framing.n_landmarks(face))
        if not self.framing.graph:
            return crop
        to_picture = similarity(face.eyes, self.framing.frame.eyes)
        return self._with_graph(crop, transform(face.points, to_picture))

    def _with_graph(self, crop: Crop, points: Floats) -> Crop:
        graph = self.framing.graph_of(points)
        return replace(crop, pixels=self.framing.with_windows(crop.pixels, graph), graph=graph)

    def _faces(self, image: Bytes, points: Points) -> list[detect.Detection]:
        if "left_eye" in points:
            return [self._listed(image, points)]
        faces = detect.find_faces(image)
        if not faces:
            raise NoFaceError(detect.NO_FACE)
        return faces

    def _whole(self, image: Bytes, points: Points) -> Crop:
        grey = to_grey(image)
        pixels = resize(grey, self.framing.frame.shape)
        if is_blank(pixels):
            raise NoFaceError("blank")
        is_enlarged = grey.size < pixels.size  # which would smooth noise past the model's own test
        if is_enlarged and roughness(grey) > _ONLY_NOISE:
            raise NoFaceError("only noise")
        height, width = grey.shape
        crop = Crop(pixels, (0, 0, width, height), corners(grey.shape))
        if not self.framing.graph:
            return crop
        in_photo = self._faces(image, points)[0].points
        scale = np.divide(pixels.shape, grey.shape)[::-1]
        return self._with_graph(crop, (in_photo + 0.5) * scale - 0.5)

    def _listed(self, image: Bytes, points: Points) -> detect.Detection:
        """The face that listed landmarks describe. The mesh fills in any that a graph lacks."""
        known = _in_order(points)
        eyes = known[:2]
        is_outside = (eyes < 0).any() or (eyes > image.shape[1::-1]).any()
        if is_outside or math.dist(*eyes) < MIN_EYE_DISTANCE:
            raise NoFaceError(
                f"its listed eyes lie outside it or under {MIN_EYE_DISTANCE} pixels apart; "
                "give them in pixels"
            )
        if is_blank(align(to_grey(image), eyes, self.framing.frame)):
            raise NoFaceError("blank around its listed eyes")
        face = detect.face_from_eyes(known)
        if (np.linalg.norm(known - face.centre, axis=1) > face.size).any():
            raise NoFaceError("a listed landmark lies far from its listed eyes; mend or clear it")
        if self.framing.graph and np.isnan(known).any():
            measured, _ = detect.measure(image, face)
            return replace(face, points=np.where(np.isnan(known), measured.points, known))
        return face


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


def pixels_of(crops: Sequence[Crop]) -> Bytes:
    """The crops as one array (n, h, w)."""
    return np.array([crop.pixels for crop in crops])
