"""Where faces may be: BlazeFace, run over an image in overlapping tiles of several sizes.

A proposal is a row (x, y, side, x, y, x, y, logit): the box's centre and side, the two eyes, and
how sure BlazeFace is. All lengths are in the image's pixels.
"""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from facesieve.arrays import Bytes, Floats, Ints
from facesieve.faces.networks import BLAZE_SIDE, blazeface

_FINEST_TILE = 400  # pixels; BlazeFace sees eyes 25 px apart in a tile of this side
_MAX_TILES_ACROSS = 10  # so that on very large photos the smallest face grows with the photo
_TILE_STEP = 2.6  # the most that a tile's side shrinks from one scale to the next
_OVERLAP = 0.22  # a face too small for the scale above lies whole in some tile
_MIN_LOGIT = -0.5  # lenient, since the mesh checks each proposal
_SAME_PLACE, _SAME_SIZE = 0.35, 0.4  # shares of a box's side, within which proposals are merged
_LEAST_SIDE = 8  # pixels


def tile_sides(image: Bytes) -> list[float]:
    """The tile sizes that together see every face, from the whole image down."""
    longest = max(image.shape[:2])
    finest = min(longest, max(_FINEST_TILE, longest / _MAX_TILES_ACROSS))
    n_steps = math.ceil(math.log(longest / finest, _TILE_STEP))
    return [float(side) for side in np.geomspace(longest, finest, 1 + n_steps)]


def propose(image: Bytes, sides: list[float], quarter_turns: int = 0) -> Iterator[Floats]:
    """One proposal for each likely face, the surest first.

    BlazeFace is shown each tile after `quarter_turns` anticlockwise.
    """
    rows = np.concatenate([rows for side in sides for rows in _scan(image, side, quarter_turns)])
    while len(rows):
        best = rows[rows[:, -1].argmax()]
        side = abs(best[2])
        near = np.linalg.norm(rows[:, :2] - best[:2], axis=1) <= _SAME_PLACE * side
        alike = np.abs(rows[:, 2] - best[2]) <= _SAME_SIZE * side
        same, rows = rows[near & alike], rows[~(near & alike)]
        probabilities = 1 / (1 + np.exp(-same[:, -1]))
        merged = np.average(same, axis=0, weights=probabilities)
        if merged[2] >= _LEAST_SIDE:
            yield merged


def _scan(image: Bytes, side: float, quarter_turns: int) -> Iterator[Floats]:
    """The raw proposals of each tile of `side` pixels."""
    scale = side / BLAZE_SIDE
    height, width = (max(1, round(extent / scale)) for extent in image.shape[:2])
    small = _shrunk(image, height, width)
    pad_y, pad_x = max(0, BLAZE_SIDE - height), max(0, BLAZE_SIDE - width)
    above, before = pad_y // 2, pad_x // 2
    padded = cv2.copyMakeBorder(
        small, above, pad_y - above, before, pad_x - before, cv2.BORDER_CONSTANT
    )
    for top in _tile_starts(padded.shape[0]):
        for left in _tile_starts(padded.shape[1]):
            tile = np.asarray(padded[top : top + BLAZE_SIDE, left : left + BLAZE_SIDE], np.uint8)
            rows, logits = _detect_turned(tile, quarter_turns)
            x, y = left - before, top - above
            in_image = (rows + np.array([x, y, 0, x, y, x, y])) * scale
            yield np.column_stack([in_image, logits])


def _detect_turned(tile: Bytes, quarter_turns: int) -> tuple[Floats, Floats]:
    """BlazeFace's answer for the turned tile, in the coordinates of the tile as it was."""
    rows, logits = blazeface(np.rot90(tile, quarter_turns), _MIN_LOGIT)
    xs, ys = [0, 3, 5], [1, 4, 6]
    for _ in range(quarter_turns):
        rows[:, xs], rows[:, ys] = BLAZE_SIDE - rows[:, ys], rows[:, xs]
    return rows, logits


def _tile_starts(extent: int) -> Ints:
    spare = extent - BLAZE_SIDE
    n_steps = math.ceil(spare / (BLAZE_SIDE * (1 - _OVERLAP)))
    return np.linspace(0, spare, 1 + n_steps).astype(int)


def _shrunk(image: Bytes, height: int, width: int) -> Bytes:
    """By halving, which OpenCV does many times faster than averaging over any other ratio."""
    while image.shape[0] >= 2 * height and image.shape[1] >= 2 * width:
        even = image[: image.shape[0] // 2 * 2, : image.shape[1] // 2 * 2]
        image = np.asarray(cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return np.asarray(cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR))
