"""Every face in an image: BlazeFace proposes at several scales, and Face Mesh confirms and measures."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from facesieve.arrays import Bytes, Floats
from facesieve.faces.align import similarity, transform, warp
from facesieve.faces.networks import BLAZE_SIDE, MESH_SIDE, blazeface, face_mesh
from facesieve.features.graph import FIDUCIALS

NO_FACE = "no face found"

_FINEST_TILE = 400  # pixels; BlazeFace sees eyes 25 px apart in a tile of this side
_MAX_TILES_ACROSS = 10  # so that on very large photos the smallest face grows with the photo
_TILE_STEP = 2.6  # the most that a tile's side shrinks from one scale to the next
_OVERLAP = 0.22  # a face too small for the scale above lies whole in some tile
_WIDER, _MORE_PROMINENT = 1.2, 1.4  # than every other face, to dominate
_BLAZE_LOGIT = -0.5
_WORTH_A_SECOND_PASS = -10.0  # mesh logits
_SURE_IF_SMALL = 5.0  # a scan of many tiles has many chances to see a face in foliage
_FROM_MESH = np.array(
    [np.bincount(p.mesh, minlength=468) / len(p.mesh) for p in FIDUCIALS.values()]
)


@dataclass(frozen=True, eq=False)
class Face:
    """`points` are the 30 fiducials as (x, y), the eyes first. `size` is the face's span in pixels.

    `mesh` is (468, 3), as (x, y, depth) in pixels, if Face Mesh measured the face.
    """

    points: Floats
    centre: Floats
    size: float
    mesh: Floats | None = None

    @property
    def eyes(self) -> Floats:
        return self.points[:2]

    @property
    def box(self) -> tuple[int, int, int, int]:
        """(x, y, width, height), which may reach past the image's edge."""
        x, y = self.centre - self.size / 2
        return round(x), round(y), round(self.size), round(self.size)


def find_faces(image: Bytes) -> list[Face]:
    """The faces in a grey or RGB image, the most prominent (large and central) first."""
    faces = _confirm(image, _scan(image))
    for margin in (1.5, 2.2):  # BlazeFace misses a face that fills its window
        faces = faces or _confirm(image, list(_scan_at(image, margin * max(image.shape[:2]))))
    return sorted(faces, key=lambda face: -_prominence(face, image))


def first_dominates(faces: list[Face], image: Bytes) -> bool:
    """Whether the photo is clearly of its first face. Anything less could be a bystander."""
    first = faces[0]
    return all(
        first.size >= _WIDER * other.size
        and _prominence(first, image) >= _MORE_PROMINENT * _prominence(other, image)
        for other in faces[1:]
    )


def face_from_eyes(points: Floats) -> Face:
    """A face of ordinary proportions around points whose first two are the eyes."""
    across = points[1] - points[0]
    centre = points[:2].mean(axis=0) + 0.45 * np.array([-across[1], across[0]])
    return Face(points, centre, 2.5 * math.hypot(*across))


def measure(image: Bytes, guess: Face) -> tuple[Face, float]:
    """One pass of the mesh over an upright window of 1.5 times the face, and its logit that a face is there."""
    across = 1.5 * guess.size * (guess.eyes[1] - guess.eyes[0]) / math.dist(*guess.eyes)
    middle = (MESH_SIDE - 1) / 2
    window = np.array([[middle, middle], [middle + MESH_SIDE, middle]])
    to_image = similarity(window, np.array([guess.centre, guess.centre + across]))
    mesh, logit = face_mesh(
        _rgb(warp(image, to_image, (MESH_SIDE, MESH_SIDE), cv2.BORDER_CONSTANT))
    )
    flat = mesh[:, :2] - 0.5  # the network counts from the window's corner, not a pixel's centre
    low, high = flat.min(axis=0), flat.max(axis=0)
    scale = 1.5 * guess.size / MESH_SIDE
    size = float((high - low).max()) * scale
    centre = transform((low + high) / 2, to_image)
    in_image = np.column_stack([transform(flat, to_image), mesh[:, 2] * scale])
    return Face(_FROM_MESH @ in_image[:, :2], centre, size, in_image), logit


def _prominence(face: Face, image: Bytes) -> float:
    """The side of the face's visible part, counted in full at the centre and by half in a corner."""
    extent = np.array(image.shape[1::-1])
    visible = np.ptp(
        np.clip([face.centre - face.size / 2, face.centre + face.size / 2], 0, extent), axis=0
    )
    return math.sqrt(visible.prod()) * (
        1 - math.dist(face.centre, extent / 2) / math.hypot(*extent)
    )


def _scan(image: Bytes) -> list[tuple[Floats, Floats]]:
    longest = max(image.shape[:2])
    finest = min(longest, max(_FINEST_TILE, longest / _MAX_TILES_ACROSS))
    sides = np.geomspace(longest, finest, 1 + math.ceil(math.log(longest / finest, _TILE_STEP)))
    return [found for side in sides for found in _scan_at(image, side)]


def _scan_at(image: Bytes, side: float) -> Iterator[tuple[Floats, Floats]]:
    """Raw detections and logits from overlapping tiles of `side` pixels, in the image's coordinates."""
    scale = side / BLAZE_SIDE
    height, width = (max(1, round(extent / scale)) for extent in image.shape[:2])
    pads = [max(0, BLAZE_SIDE - extent) for extent in (height, width)]
    small = np.pad(
        _rgb(_shrunk(image, height, width)), [*((p // 2, p - p // 2) for p in pads), (0, 0)]
    )
    tops, lefts = (
        np.linspace(0, spare, 1 + math.ceil(spare / (BLAZE_SIDE * (1 - _OVERLAP)))).astype(int)
        for spare in np.array(small.shape[:2]) - BLAZE_SIDE
    )
    for top in tops:
        for left in lefts:
            rows, logits = blazeface(
                small[top : top + BLAZE_SIDE, left : left + BLAZE_SIDE], _BLAZE_LOGIT
            )
            x, y = left - pads[1] // 2, top - pads[0] // 2
            yield (rows + np.array([x, y, 0, x, y, x, y])) * scale, logits


def _shrunk(image: Bytes, height: int, width: int) -> Bytes:
    """By halving, which OpenCV does many times faster than averaging over any other ratio."""
    while image.shape[0] >= 2 * height and image.shape[1] >= 2 * width:
        even = image[: image.shape[0] // 2 * 2, : image.shape[1] // 2 * 2]
        image = np.asarray(cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return np.asarray(cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR))


def _confirm(image: Bytes, detections: list[tuple[Floats, Floats]]) -> list[Face]:
    """Merge the detections of each face, surest first, and keep those that the mesh accepts twice."""
    rows, logits = (np.concatenate(parts) for parts in zip(*detections, strict=True))
    faces: list[Face] = []
    while len(rows):
        best = rows[logits.argmax()]
        near = np.hypot(*(rows[:, :2] - best[:2]).T) <= 0.35 * abs(best[2])
        same = near & (np.abs(rows[:, 2] - best[2]) <= 0.4 * abs(best[2]))
        row = np.average(rows[same], axis=0, weights=1 / (1 + np.exp(-logits[same])))
        rows, logits = rows[~same], logits[~same]
        if row[2] < 8 or _known(row[:2], faces):
            continue
        face, logit = measure(image, Face(row[3:].reshape(2, 2), row[:2], row[2]))
        if logit > _WORTH_A_SECOND_PASS:
            face, logit = measure(image, face)
        needed = _SURE_IF_SMALL if face.size < min(image.shape[:2]) / 3 else 0
        if logit > needed and not _known(face.centre, faces):
            faces.append(face)
    return faces


def _known(centre: Floats, faces: list[Face]) -> bool:
    return any(math.dist(centre, face.centre) < 0.4 * face.size for face in faces)


def _rgb(image: Bytes) -> Bytes:
    return image if image.ndim == 3 else np.dstack([image] * 3)
