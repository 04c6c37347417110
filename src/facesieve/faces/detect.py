"""Every face in an image: BlazeFace proposes, and Face Mesh confirms and measures."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from facesieve.arrays import Bytes, Floats
from facesieve.faces.align import similarity, transform, warp
from facesieve.faces.networks import MESH_SIDE, face_mesh
from facesieve.faces.scan import propose, tile_sides
from facesieve.features.graph import FIDUCIALS_FROM_MESH

NO_FACE = "no face found"

_WIDER, _MORE_PROMINENT = 1.2, 1.4  # than every other face, to dominate
_MARGINS = (1.5, 2.2)  # windows larger than the image: BlazeFace misses a face that fills one
_MESH_WINDOW = 1.5  # times the face's size, as Face Mesh was trained

# Mesh logits, set on ORL, MUCT and LFW. Faces seen the right way up score 12 to 35, and those
# seen upside down -7 to 10.
_HOPELESS = -10.0
_SURE = 15.0
_LIKELY = 5.0  # asked of a small face, since many tiles give many chances to see one in foliage

# The mesh has settled when a pass moves its points by less than this share of the face's size.
# The second pass over an upright MUCT or LFW face moves them by about 0.01.
_SETTLED = 0.03
_MAX_PASSES = 5
# Of the smaller outline. In LFW and MUCT, neighbours share up to 0.2, and double boxes over 0.25.
_MAX_OVERLAP = 0.22
_INSIDE = 0.4  # a proposal this near a face's centre, as a share of its size, is that face


@dataclass(frozen=True, eq=False)
class Detection:
    """Where one face lies in an image. All lengths are in pixels.

    Attributes
    ----------
    points : (30, 2) array
        The fiducial points as (x, y). The eyes come first, starting with the one that is on the
        left when the face is turned upright.
    centre : (2,) array
        The middle of the face.
    size : float
        The larger of the face's width and height.
    mesh : (468, 3) array or None
        Face Mesh's points as (x, y, depth), if it measured the face.
    """

    points: Floats
    centre: Floats
    size: float
    mesh: Floats | None = None

    @property
    def eyes(self) -> Floats:
        """(2, 2): the eyes as (x, y)."""
        return self.points[:2]

    @property
    def roll(self) -> float:
        """Degrees clockwise from upright, between -180 and 180."""
        across, down = self.eyes[1] - self.eyes[0]
        return math.degrees(math.atan2(down, across))

    @property
    def box(self) -> tuple[int, int, int, int]:
        """(x, y, width, height), which may reach past the image's edge."""
        x, y = self.centre - self.size / 2
        return round(x), round(y), round(self.size), round(self.size)


def find_faces(image: Bytes) -> list[Detection]:
    """Find the faces in an image, whichever way up they are.

    Parameters
    ----------
    image : (height, width) or (height, width, 3) array of uint8
        Grey or RGB pixels.

    Returns
    -------
    list of Detection
        One for each face, the most prominent (large and central) first.
    """
    sides = tile_sides(image)
    faces = _confirmed(image, propose(image, sides))
    for margin in _MARGINS:
        faces = faces or _confirmed(image, propose(image, [margin * sides[0]]))
    faces = faces or _confirmed(image, propose(image, sides[:1], quarter_turns=2))
    # BlazeFace sees only some of the faces in a turned photo, but one of them tells the turn.
    for turns in sorted(set(map(_quarter_turns, faces)) - {0}):
        rescanned = _confirmed(image, propose(image, sides, turns))
        turned = [face for face in rescanned if _quarter_turns(face) == turns]
        faces = turned + [face for face in faces if _is_new(face, turned)]
    return sorted(faces, key=lambda face: -_prominence(face, image))


def first_dominates(faces: list[Detection], image: Bytes) -> bool:
    """Whether the photo is clearly of its first face. Anything less could be a bystander."""
    first = faces[0]
    return all(
        first.size >= _WIDER * other.size
        and _prominence(first, image) >= _MORE_PROMINENT * _prominence(other, image)
        for other in faces[1:]
    )


def face_from_eyes(points: Floats) -> Detection:
    """A face of ordinary proportions around points whose first two are the eyes."""
    across = points[1] - points[0]
    down = np.array([-across[1], across[0]])
    centre = points[:2].mean(axis=0) + 0.45 * down
    return Detection(points, centre, 2.5 * math.hypot(*across))


def measure(image: Bytes, guess: Detection) -> tuple[Detection, float]:
    """One pass of the mesh around a guess: the face, and the logit that it is one."""
    span = _MESH_WINDOW * guess.size
    across = span * (guess.eyes[1] - guess.eyes[0]) / math.dist(*guess.eyes)
    middle = (MESH_SIDE - 1) / 2
    axis_in_window = np.array([[middle, middle], [middle + MESH_SIDE, middle]])
    axis_in_image = np.array([guess.centre, guess.centre + across])
    to_image = similarity(axis_in_window, axis_in_image)
    window = warp(image, to_image, (MESH_SIDE, MESH_SIDE), cv2.BORDER_CONSTANT)
    in_window, logit = face_mesh(window)

    flat = in_window[:, :2] - 0.5  # the network counts from a pixel's corner, not its centre
    low, high = flat.min(axis=0), flat.max(axis=0)
    scale = span / MESH_SIDE
    size = float((high - low).max()) * scale
    centre = transform((low + high) / 2, to_image)
    mesh = np.column_stack([transform(flat, to_image), in_window[:, 2] * scale])
    return Detection(FIDUCIALS_FROM_MESH @ mesh[:, :2], centre, size, mesh), logit


def _confirmed(image: Bytes, proposals: Iterable[Floats]) -> list[Detection]:
    """The proposals that the mesh takes for faces. Of two in one place, the first stays."""
    faces: list[Detection] = []
    for row in proposals:
        guess = Detection(row[3:7].reshape(2, 2), row[:2], row[2])
        if any(math.dist(guess.centre, face.centre) < _INSIDE * face.size for face in faces):
            continue
        turns = [2] if faces else [2, 1, 3]  # one face is enough to show a photo on its side
        face, logit = _right_way_up(image, guess, turns)
        is_small = face.size < min(image.shape[:2]) / 3
        is_face = logit > (_LIKELY if is_small else 0)
        if is_face and _is_new(face, faces):
            faces.append(face)
    return faces


def _right_way_up(image: Bytes, guess: Detection, turns: list[int]) -> tuple[Detection, float]:
    """The face and its logit. BlazeFace often takes a turned face for an upright one.

    So where the mesh is unsure it also tries these quarter turns, and takes one that is sure.
    """
    face, logit = _settled(image, guess, _HOPELESS)
    for turn in turns if _HOPELESS < logit < _SURE else ():
        turned, turned_logit = _settled(image, _turned(face, turn), _LIKELY)
        if turned_logit >= _SURE:
            return turned, turned_logit
    return face, logit


def _turned(face: Detection, quarter_turns: int) -> Detection:
    """A guess in the same place, turned about its centre."""
    clockwise = np.linalg.matrix_power([[0, 1], [-1, 0]], quarter_turns)
    return Detection(face.centre + (face.points - face.centre) @ clockwise, face.centre, face.size)


def _settled(image: Bytes, guess: Detection, floor: float) -> tuple[Detection, float]:
    """Repeat the mesh on its own result until it stays put, or its logit falls to `floor`."""
    face, logit = measure(image, guess)
    for _ in range(_MAX_PASSES - 1):
        if logit <= floor:
            break
        before = face
        face, logit = measure(image, before)
        movement = np.linalg.norm(face.points - before.points, axis=1).mean()
        if movement < _SETTLED * face.size:
            break
    return face, logit


def _quarter_turns(face: Detection) -> int:
    """How many anticlockwise quarter turns bring the face nearest to upright."""
    return round(face.roll / 90) % 4


def _is_new(face: Detection, faces: list[Detection]) -> bool:
    return all(_overlap(face, other) <= _MAX_OVERLAP for other in faces)


def _overlap(one: Detection, other: Detection) -> float:
    """The share of the smaller face's outline that lies inside the other's."""
    outlines = [cv2.convexHull(_outline_points(face)) for face in (one, other)]
    shared_area, _ = cv2.intersectConvexConvex(outlines[0], outlines[1])
    return shared_area / min(cv2.contourArea(outline) for outline in outlines)


def _outline_points(face: Detection) -> Floats:
    points = face.points if face.mesh is None else face.mesh[:, :2]
    return points.astype(np.float32)


def _prominence(face: Detection, image: Bytes) -> float:
    """The side of the face's visible part: in full at the centre, and halved in a corner."""
    extent = np.array(image.shape[1::-1])
    corners = np.clip([face.centre - face.size / 2, face.centre + face.size / 2], 0, extent)
    visible_side = math.sqrt(np.prod(corners[1] - corners[0]))
    off_centre = math.dist(face.centre, extent / 2) / math.hypot(*extent)
    return visible_side * (1 - off_centre)
