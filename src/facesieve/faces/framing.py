"""How a model cuts its crop from a photo."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from facesieve.arrays import Bytes, Floats, Ints
from facesieve.errors import FacesieveError
from facesieve.faces.align import Frame, fitted_similarity, similarity, transform, warp
from facesieve.faces.detect import Detection
from facesieve.faces.face import LANDMARK_ROWS
from facesieve.faces.pose import MeanFace, read_through
from facesieve.faces.quality import Flaw, QualityLimits
from facesieve.features.graph import FIDUCIALS
from facesieve.photos.decode import to_grey

ALIGNMENTS = ("detect", "none")
WINDOW = 15  # the side of the window around each point of the face graph, as in Gökberk 2003


@dataclass(frozen=True, eq=False)
class Framing:
    """What a model's crops show.

    Attributes
    ----------
    frame : Frame
        The size of the face's picture, and where its eyes lie.
    align : {"detect", "none"}
        Whether faces are found, or each photo is resized whole.
    mean_face : MeanFace or None
        With one, the crop follows the face's pose. Without, it only has the eyes level.
    graph : bool
        Whether the window around each of the face's 30 fiducial points is copied to a fixed
        place below its picture. A model can then read the face graph as it reads any crop.
    proportion : float
        The usual width over height of the photos, if they are resized whole.
    limits : QualityLimits
        What a face must meet to be judged.
    anchors : (5, 2) array or None
        With them, the crop is turned and scaled to bring the five landmarks nearest to these.
    colour : bool
        Whether the crop is RGB, and not grey.
    """

    frame: Frame
    align: str = "detect"
    mean_face: MeanFace | None = None
    graph: bool = False
    proportion: float = 1.0
    limits: QualityLimits = field(default_factory=QualityLimits)
    anchors: Floats | None = None
    colour: bool = False

    def __post_init__(self) -> None:
        check_alignment(self.align)

    @property
    def shape(self) -> tuple[int, int]:
        """The crop's (height, width), with any windows of the face graph."""
        height, width = self.frame.shape
        if self.graph:
            height = int(self.window_centres[-1, 0]) + WINDOW // 2 + 1
        return height, width

    @property
    def array_shape(self) -> tuple[int, ...]:
        """`shape`, and then the channels if there are several."""
        return (*self.shape, 3) if self.colour else self.shape

    @property
    def window_centres(self) -> Ints:
        """(30, 2): the (row, col) to which each fiducial point is copied."""
        height, width = self.frame.shape
        rows, columns = np.divmod(np.arange(len(FIDUCIALS)), width // WINDOW)
        top_lefts = np.column_stack([height + rows * WINDOW, columns * WINDOW])
        return np.asarray(top_lefts + WINDOW // 2)

    def nodes(self, face: Detection) -> Floats:
        """(rows, columns, 2): where an even grid over the face's picture lies in the photo."""
        if self.mean_face is None:
            return transform(corners(self.frame.shape), self._to_photo(face))
        if face.mesh is None:
            return self.mean_face.nodes_from_landmarks(face.points)
        return self.mean_face.nodes_from_mesh(face.mesh[:, :2])

    def n_landmarks(self, face: Detection) -> int:
        """How many listed points give the crop's pose, or 0 if a mesh does or it needs none."""
        if self.mean_face is None or face.mesh is not None:
            return 0
        return int(np.isfinite(face.points).all(axis=1).sum())

    def source(self, image: Bytes) -> Bytes:
        """The photo as crops are cut from it."""
        return image if self.colour else to_grey(image)

    def in_channels(self, picture: Bytes) -> Bytes:
        """A picture that was cut from `source`, in the crop's channels."""
        return np.dstack([picture] * 3) if self.colour and picture.ndim == 2 else picture

    def picture(self, source: Bytes, face: Detection) -> Bytes:
        """The aligned picture of one face."""
        if self.mean_face is None:
            return self.in_channels(warp(source, self._to_photo(face), self.frame.shape))
        return read_through(source, self.nodes(face), self.frame.shape)

    def flaw(self, crop: Bytes, height_in_photo: float = math.inf) -> Flaw | None:
        """Why a crop cannot be judged, or None if it can."""
        picture = to_grey(crop[: self.frame.shape[0]])
        return self.limits.flaw(picture, height_in_photo)

    def graph_of(self, points: Floats) -> Ints:
        """The nearest (row, col) inside the picture to each of its points, given as (x, y)."""
        nearest = np.rint(points[:, ::-1])
        return np.asarray(np.clip(nearest, 0, np.subtract(self.frame.shape, 1)), dtype=np.intp)

    def with_windows(self, picture: Bytes, graph: Ints) -> Bytes:
        """The picture, and below it the window around each (row, col) of its graph."""
        half = WINDOW // 2
        padded = np.pad(picture, half, mode="edge")
        crop = np.zeros(self.shape, dtype=np.uint8)
        crop[: len(picture)] = picture
        for (row, col), (top, left) in zip(graph, self.window_centres - half, strict=True):
            window = padded[row : row + WINDOW, col : col + WINDOW]
            crop[top : top + WINDOW, left : left + WINDOW] = window
        return crop

    def _to_photo(self, face: Detection) -> Floats:
        """The (2, 3) map from a flat picture to the photo, by those landmarks that are known."""
        if self.anchors is None:
            return similarity(self.frame.eyes, face.eyes)
        landmarks = face.points[LANDMARK_ROWS]
        is_known = ~np.isnan(landmarks).any(axis=1)
        to_picture = fitted_similarity(landmarks[is_known], self.anchors[is_known])
        return np.asarray(cv2.invertAffineTransform(to_picture))


def check_alignment(align: str) -> None:
    if align not in ALIGNMENTS:
        raise FacesieveError(f"align={align!r} is not known: pass 'detect' or 'none'.")


def corners(shape: tuple[int, ...]) -> Floats:
    """(2, 2, 2): the (x, y) of an image's outer corners, with pixel centres at whole numbers."""
    height, width = shape[:2]
    edges = np.array([[[0, 0], [width, 0]], [[0, height], [width, height]]])
    return np.asarray(edges - 0.5)
