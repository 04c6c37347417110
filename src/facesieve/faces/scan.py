"""Where faces may be: one lenient pass of each detector, and then a close look at each find."""

import cmath
import itertools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from facesieve.arrays import Bytes, Floats
from facesieve.faces.align import resize, transform, warp
from facesieve.faces.networks import (
    FULL_RANGE_STEP,
    SHORT_RANGE_SIDE,
    Boxes,
    full_range,
    short_range,
)

SMALLEST_FACE = 20  # pixels
FACES_ACROSS = 80  # in a large photo, the smallest face is its longer side over this

# The constants below were set on lfw-dev and on the development halves that docs/photos.md names.
_LEAST_NOTICED = 7.5  # a face's pixels in the full-range detector's window, whichever way up it is
_TILE, _OVERLAP = 128, 16  # in a larger tile, a crowd of small faces is taken for a texture
_LEVEL_STEP = 3  # from one scale to the next, at which a face that a seam has cut is whole
FAINT, _UNSEEN = -1.2, -1.5  # the least logit of a close look, and what any lower one counts as
_FAINTEST = -2.5  # the least logit of the search, in which faces in a crowd score low
_HOPE = 1.0  # how much further views can raise a mean logit
_TURNED = 0.5  # taken from a turned face's logit: most photos are upright
_SAME_PLACE = 0.4  # of a box's side, within which raw boxes are of one face

Detector = Callable[[Bytes, float], Boxes]


class View(NamedTuple):
    """A way to look closely: a detector, and the sides of its window and of the face in it."""

    detector: Detector
    window: int
    face: int


_GLANCE = View(full_range, 64, 24)  # cheap enough to try each way up
_FURTHER_VIEWS = View(short_range, SHORT_RANGE_SIDE, 32), View(full_range, _TILE, 48)


class Proposal(NamedTuple):
    """What may be a face. All lengths are in the image's pixels."""

    points: Floats  # (5, 2), as in `Boxes`
    side: float
    logit: float

    @property
    def centre(self) -> Floats:
        return np.asarray(self.points[0])


def search_side(longer_side: int) -> int:
    """The length to which a photo's longer side is shrunk for the finest search."""
    return math.ceil(_LEAST_NOTICED * min(longer_side / SMALLEST_FACE, FACES_ACROSS))


def propose(image: Bytes) -> list[Proposal]:
    """Large faces, smaller ones, and last the faint. Many are false, and many are seen twice."""
    side = search_side(max(image.shape[:2]))
    levels = [_resized(image, side)]
    while (side := side // _LEVEL_STEP) > _TILE:
        levels.append(_resized(levels[-1], side))
    whole = _resized(levels[-1] if max(levels[-1].shape) > _TILE else image, SHORT_RANGE_SIDE)
    proposals = _search(short_range, whole, SHORT_RANGE_SIDE, image)
    for level in reversed(levels):
        proposals += _search(full_range, level, FULL_RANGE_STEP, image)
    return sorted(proposals, key=lambda proposal: proposal.logit < FAINT)


def examine(image: Bytes, proposal: Proposal, least: float) -> Proposal | None:
    """A proposal seen closely and the right way up, if its mean logit in all views is `least`."""
    upright = _look(_GLANCE, image, proposal, 0)
    if (proposal.logit + upright.logit) / 2 < least - _HOPE:
        return None  # even a face on its side or upside down gives a faint answer
    glances = [upright, *(_look(_GLANCE, image, proposal, turns) for turns in (1, 2, 3))]
    likeliest = max(range(4), key=lambda turns: glances[turns].logit)
    best = None
    for turns in sorted({0, likeliest}):
        handicap = _TURNED if turns else 0
        seen = _all_views(image, glances[turns], turns, least + handicap)
        if seen.logit - handicap >= least:
            least = seen.logit - handicap
            best = seen._replace(logit=least)
    return best


def _all_views(image: Bytes, glance: Proposal, quarter_turns: int, least: float) -> Proposal:
    """The mean of the glance and the further views, or of those that leave hope of `least`."""
    views, mean = [glance], glance
    for view in _FURTHER_VIEWS:
        if mean.logit < least - _HOPE:
            break
        views.append(_look(view, image, glance, quarter_turns))
        mean = Proposal(*(np.mean(values, axis=0) for values in zip(*views, strict=True)))
    return mean


def _search(detector: Detector, small: Bytes, step: int, image: Bytes) -> list[Proposal]:
    """The finds in a small copy of the image, the surest first. Tiles are multiples of `step`."""
    stretch = np.divide(image.shape[1::-1], small.shape[1::-1])
    scale = max(image.shape[:2]) / max(small.shape[:2])
    padded: Bytes = np.asarray(cv2.copyMakeBorder(small, 0, step, 0, step, cv2.BORDER_CONSTANT))
    proposals = []
    for rows, columns in itertools.product(*(_tiles(extent, step) for extent in small.shape[:2])):
        corner = np.array([columns.start, rows.start])
        for points, side, logit in _merged(detector(padded[rows, columns], _FAINTEST)):
            proposals.append(Proposal((corner + points + 0.5) * stretch - 0.5, side * scale, logit))
    return sorted(proposals, key=lambda proposal: -proposal.logit)


def _tiles(extent: int, step: int) -> list[slice]:
    """The fewest and smallest overlapping tiles that cover one axis."""
    n_tiles = max(1, math.ceil((extent - _OVERLAP) / (_TILE - _OVERLAP)))
    side = step * math.ceil((extent + _OVERLAP * (n_tiles - 1)) / n_tiles / step)
    starts = np.linspace(0, max(0, extent - side), n_tiles).astype(int)
    return [slice(start, start + side) for start in starts]


def _look(view: View, image: Bytes, proposal: Proposal, quarter_turns: int) -> Proposal:
    """What is seen in a proposal's place, if the face lies so many turns clockwise."""
    scale = proposal.side / view.face
    step = cmath.rect(scale, quarter_turns * math.pi / 2)
    turn = np.array([[step.real, -step.imag], [step.imag, step.real]])
    middle = np.full(2, (view.window - 1) / 2)
    to_image = np.column_stack([turn, proposal.centre - turn @ middle])
    window = warp(image, to_image, (view.window, view.window), cv2.BORDER_CONSTANT)
    for points, side, logit in _merged(view.detector(window, FAINT)):
        if math.dist(points[0], middle) < _SAME_PLACE * max(side, view.face):
            return Proposal(transform(points, to_image), side * scale, logit)
    return proposal._replace(logit=_UNSEEN)


def _merged(boxes: Boxes) -> Iterator[Proposal]:
    """The weighted mean of each face's raw boxes, with their best logit, the surest first."""
    points, sides, logits = boxes
    centres = points[:, 0] @ (1, 1j)
    probabilities = 1 / (1 + np.exp(-logits))
    is_left = sides > 1
    for best in np.argsort(-logits):
        if is_left[best]:
            same = is_left & (np.abs(centres - centres[best]) <= _SAME_PLACE * sides[best])
            is_left &= ~same
            weights = probabilities[same] / probabilities[same].sum()
            mean_points = np.einsum("n,npa->pa", weights, points[same])
            yield Proposal(mean_points, float(weights @ sides[same]), float(logits[best]))


def _resized(image: Bytes, longer_side: int) -> Bytes:
    """Averaged, but first halved, which OpenCV does many times faster than any other ratio."""
    scale = longer_side / max(image.shape[:2])
    height, width = (max(1, round(extent * scale)) for extent in image.shape[:2])
    while image.shape[0] >= 2 * height and image.shape[1] >= 2 * width:
        image = np.asarray(cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2)))
    return resize(image, (height, width))
