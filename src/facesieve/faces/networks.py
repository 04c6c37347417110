"""Google's two BlazeFace detectors and Face Mesh, each run on one grey or RGB window."""

import struct
import threading
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from facesieve import assets
from facesieve.arrays import Bytes, Floats
from facesieve.runtime import Network

FULL_RANGE_STEP = 32  # the sides of its window are multiples of this
SHORT_RANGE_SIDE = 128
MESH_SIDE = 192

# The full-range network is convolutional throughout, so it can take windows smaller than its own
# 192 × 192. Its file gives a height and width for the input and for three enlargements: at these
# bytes, in these units.
_SHAPES_IN_FILE = {676536: 1, 48520: 16, 26916: 8, 15444: 4}

_fetching = threading.Lock()
_fetched = cache(assets.fetch)


class Boxes(NamedTuple):
    """A detector's raw answers, several for each face, in the window's pixels."""

    points: Floats  # (n, 5, 2): the box's centre, the two eyes, the nose's tip, the mouth's centre
    sides: Floats
    logits: Floats


def full_range(window: Bytes, min_logit: float) -> Boxes:
    """The faces of about 8 to 100 pixels in a window of any multiples of `FULL_RANGE_STEP`."""
    network, anchors = _full_range(*window.shape[:2])
    return _boxes(network, anchors, window, min_logit)


def short_range(window: Bytes, min_logit: float) -> Boxes:
    """The faces of about 20 pixels and more in a window of 128 × 128."""
    return _boxes(_network(assets.BLAZEFACE), _SHORT_RANGE_ANCHORS, window, min_logit)


def face_mesh(window: Bytes) -> tuple[Floats, float]:
    """The mesh of the upright face in a window of 192 × 192.

    Gives its 468 points as (x, y, depth), and the logit that a face is there.
    """
    points, logit = _network(assets.FACE_MESH)(_batch(window, black=0))
    return points.reshape(-1, 3), logit.item()


def _boxes(network: Network, anchors: Floats, window: Bytes, min_logit: float) -> Boxes:
    offsets, logits = network(_batch(window, black=-1))
    found = np.flatnonzero(logits > min_logit)
    pairs = offsets[0, found].reshape(-1, 8, 2)  # the centre, the size, four points, the ears
    points = anchors[found, None] + pairs[:, [0, 2, 3, 4, 5]]
    return Boxes(points, pairs[:, 1, 0], logits.ravel()[found])


def _anchors(height: int, width: int, cell: int, per_cell: int = 1) -> Floats:
    """The (x, y) centre of each cell of a window, row by row, `per_cell` times over."""
    cells = np.indices((height // cell, width // cell))[::-1].reshape(2, -1).T
    return np.repeat((cells + 0.5) * cell - 0.5, per_cell, axis=0)


_SHORT_RANGE_ANCHORS = np.concatenate([_anchors(128, 128, 8, 2), _anchors(128, 128, 16, 6)])


@cache
def _full_range(height: int, width: int) -> tuple[Network, Floats]:
    content = bytearray(_content(assets.FULL_RANGE))
    for offset, unit in _SHAPES_IN_FILE.items():
        struct.pack_into("<2i", content, offset, height // unit, width // unit)
    return Network(bytes(content)), _anchors(height, width, 4)


@cache
def _network(asset: assets.Member) -> Network:
    return Network(_content(asset))


def _content(asset: assets.Member) -> bytes:
    with _fetching:  # or each thread would download it
        return _fetched(asset)


def _batch(window: Bytes, black: int) -> Floats:
    """(1, height, width, 3), running from `black` to 1."""
    rgb = window if window.ndim == 3 else cv2.cvtColor(window, cv2.COLOR_GRAY2RGB)
    batch = rgb[None].astype(np.float32)
    batch *= (1 - black) / 255
    batch += black
    return batch
