"""Every face in an image: BlazeFace finds it, and Face Mesh measures it if it can."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from facesieve.arrays import Bytes, Floats
from facesieve.faces.align import similarity, transform, warp
from facesieve.faces.neighbours import Neighbours
from facesieve.faces.networks import MESH_SIDE, face_mesh
from facesieve.faces.scan import FAINT, Proposal, examine, propose
from facesieve.features.graph import FIDUCIALS, FIDUCIALS_FROM_MESH

VERSION = 4  # raised whenever a photo's detections change, so that stored ones are found again
NO_FACE = "no face found"

_WIDER, _MORE_PROMINENT = 1.2, 1.4  # than every other face, to dominate
_MESH_WINDOW = 1.5  # times the face's size, as Face Mesh was trained

# The detectors' logits, set on the development halves that docs/photos.md names.
_A_FACE, _SURELY_A_FACE = 0.25, 1.0
_LARGE, _A_LARGE_FACE = 1 / 3, -0.25  # few things span this share of a photo, so few can deceive
_ALIKE = 1.5  # a faint find is examined only within this ratio of the smallest face's size
_A_HEAD = 0.6  # in the search, of a large find in which no face is seen; set on covered ORL faces

# Mesh logits, set on ORL, MUCT and LFW. Clear faces score 12 to 35.
_HOPELESS, _MEASURED, _LIKELY, _SURE = -5.0, 0.0, 5.0, 15.0

# The mesh has settled when a pass moves its points by less than this share of the face's size.
# The second pass over an upright MUCT or LFW face moves them by about 0.01.
_SETTLED = 0.03
_MAX_PASSES = 5
# Of the smaller outline. In LFW and MUCT, neighbours share up to 0.2, and double boxes over 0.25.
_MAX_OVERLAP = 0.22
_INSIDE = 0.4  # a proposal this near a face's centre, as a share of its size, is that face

# Medians in lfw-dev: the mesh's size over a detector's box, and the mouth's width over the eyes'.
_SIZE_IN_BOXES, _MOUTH_IN_EYE_GAPS = 1.05, 0.84
_FROM_PROPOSAL = [
    list(FIDUCIALS).index(name)
    for name in ("left_eye", "right_eye", "nose_tip", "left_mouth_corner", "right_mouth_corner")
]
_ANGLES = np.linspace(0, 2 * np.pi, 12, endpoint=False)
_DISC = _INSIDE * np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])  # an unmeasured outline


@dataclass(frozen=True, eq=False)
class Detection:
    """Where one face lies in an image. All lengths are in pixels.

    Attributes
    ----------
    points : (30, 2) array
        The fiducial points as (x, y). The eyes come first, starting with the one that is on the
        left when the face is turned upright. Those that are not known are NaN: without a mesh,
        the detector gives only the eyes, the nose's tip and the mouth's corners.
    centre : (2,) array
        The middle of the face.
    size : float
        The larger of the face's width and height.
    mesh : (468, 3) array or None
        Face Mesh's points as (x, y, depth), if it measured the face.
    is_doubtful : bool
        Whether it may well be no face at all.
    """

    points: Floats
    centre: Floats
    size: float
    mesh: Floats | None = None
    is_doubtful: bool = False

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
    faces: Neighbours[Detection] = Neighbours(image.shape)
    smallest = math.inf  # of the faces that may stand in a crowd
    for proposal in propose(image):
        if proposal.logit < FAINT and not smallest / _ALIKE < proposal.side < smallest * _ALIKE:
            continue
        if any(_is_inside(proposal.centre, face) for face in faces.near(proposal.centre)):
            continue
        face = _confirmed(image, proposal)
        if face and _is_new(face, faces.near(face.centre, face.size)):
            faces.add(face, face.centre, face.size)
            if not _is_large(face.size, image):
                smallest = min(smallest, face.size)
    return sorted(faces.all, key=lambda face: -_prominence(face, image))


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


def refined(image: Bytes, rough: Detection) -> Detection:
    """The face as the mesh measures it, or as it was given if the mesh cannot."""
    face, logit = _settled(image, rough)
    if logit < _MEASURED or not _is_inside(face.centre, rough):
        return rough
    return replace(face, is_doubtful=rough.is_doubtful and logit < _LIKELY)


def completed(image: Bytes, face: Detection) -> Detection:
    """The face with the mesh's best guess for each of its points that is not known."""
    is_unknown = np.isnan(face.points)
    if not is_unknown.any():
        return face
    measured, _ = measure(image, face)
    return replace(face, points=np.where(is_unknown, measured.points, face.points))


def _confirmed(image: Bytes, proposal: Proposal) -> Detection | None:
    """The face that a proposal turns out to be, if any."""
    if proposal.logit >= _SURELY_A_FACE:  # most such finds need no close look
        face, mesh_logit = _settled(image, _from_proposal(proposal))
        if mesh_logit >= _SURE:
            return face
    is_large = _is_large(proposal.side, image)
    seen = examine(image, proposal, _A_LARGE_FACE if is_large else _A_FACE)
    if seen is None:
        # A face between a mask and a hat is known only by the head around it.
        is_head = is_large and proposal.logit >= _A_HEAD
        return replace(_from_proposal(proposal), is_doubtful=True) if is_head else None
    return refined(image, replace(_from_proposal(seen), is_doubtful=seen.logit < _SURELY_A_FACE))


def _from_proposal(proposal: Proposal) -> Detection:
    centre, left_eye, right_eye, nose, mouth = proposal.points
    to_corner = _MOUTH_IN_EYE_GAPS / 2 * (right_eye - left_eye)
    points = np.full((len(FIDUCIALS), 2), np.nan)
    points[_FROM_PROPOSAL] = left_eye, right_eye, nose, mouth - to_corner, mouth + to_corner
    return Detection(points, centre, _SIZE_IN_BOXES * proposal.side)


def _settled(image: Bytes, guess: Detection) -> tuple[Detection, float]:
    """Repeat the mesh on its own result until it stays put, or plainly sees no face."""
    face, logit = measure(image, guess)
    for _ in range(_MAX_PASSES - 1):
        if logit <= _HOPELESS:
            break
        before = face
        face, logit = measure(image, before)
        movement = np.linalg.norm(face.points - before.points, axis=1).mean()
        if movement < _SETTLED * face.size:
            break
    return face, logit


def _is_large(size: float, image: Bytes) -> bool:
    return bool(size > _LARGE * max(image.shape[:2]))


def _is_inside(point: Floats, face: Detection) -> bool:
    return math.dist(point, face.centre) < _INSIDE * face.size


def _is_new(face: Detection, faces: list[Detection]) -> bool:
    return all(_overlap(face, other) <= _MAX_OVERLAP for other in faces)


def _overlap(one: Detection, other: Detection) -> float:
    """The share of the smaller face's outline that lies inside the other's."""
    outlines = [cv2.convexHull(_outline_points(face)) for face in (one, other)]
    shared_area, _ = cv2.intersectConvexConvex(outlines[0], outlines[1])
    return shared_area / min(cv2.contourArea(outline) for outline in outlines)


def _outline_points(face: Detection) -> Floats:
    points = face.centre + face.size * _DISC if face.mesh is None else face.mesh[:, :2]
    return points.astype(np.float32)


def _prominence(face: Detection, image: Bytes) -> float:
    """The side of the face's visible part: in full at the centre, and halved in a corner."""
    extent = np.array(image.shape[1::-1])
    corners = np.clip([face.centre - face.size / 2, face.centre + face.size / 2], 0, extent)
    visible_side = math.sqrt(np.prod(corners[1] - corners[0]))
    off_centre = math.dist(face.centre, extent / 2) / math.hypot(*extent)
    return visible_side * (1 - off_centre)
