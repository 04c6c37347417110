"""Google's BlazeFace and Face Mesh, each run on one square window of an image by `cv2.dnn`."""

import threading
from functools import cache

import cv2
import numpy as np

from facesieve import assets
from facesieve.arrays import Bytes, Floats

BLAZE_SIDE = 128
MESH_SIDE = 192


def _anchors(n_cells: int, per_cell: int) -> Floats:
    """The (x, y) centre of each cell of a square grid, row by row, `per_cell` times over."""
    cells = np.indices((n_cells, n_cells))[::-1].reshape(2, -1).T
    centres = (cells + 0.5) * BLAZE_SIDE / n_cells
    return np.repeat(centres, per_cell, axis=0)


_ANCHORS = np.concatenate([_anchors(16, 2), _anchors(8, 6)])
_weights = cache(assets.fetch)
_fetching = threading.Lock()
_local = threading.local()  # a Net cannot be shared between threads


def blazeface(window: Bytes, min_logit: float) -> tuple[Floats, Floats]:
    """Raw detections in a grey or RGB window of 128 × 128, and their logits.

    A row holds the box's centre, its side, and the two eyes: (x, y, side, x, y, x, y) in pixels.
    """
    blob = cv2.dnn.blobFromImage(_rgb(window), 1 / 127.5, mean=(127.5, 127.5, 127.5))
    offsets, logits = _run(assets.BLAZEFACE, blob, ["regressors", "classificators"])
    found = logits > min_logit
    offsets, anchors = offsets.reshape(-1, 16)[found], _ANCHORS[found]
    centres = offsets[:, :2] + anchors
    sides = offsets[:, 2:3]
    eyes = offsets[:, 4:8] + np.tile(anchors, 2)
    return np.hstack([centres, sides, eyes]), logits[found]


def face_mesh(window: Bytes) -> tuple[Floats, float]:
    """The mesh of the upright face in a grey or RGB window of 192 × 192.

    Gives its 468 points as (x, y, depth), and the logit that a face is there.
    """
    blob = cv2.dnn.blobFromImage(_rgb(window), 1 / 255)
    points, logit = _run(assets.FACE_MESH, blob, ["conv2d_21", "conv2d_31"])
    return points.reshape(-1, 3), float(logit[0])


def _rgb(window: Bytes) -> Bytes:
    return np.ascontiguousarray(window) if window.ndim == 3 else np.dstack([window] * 3)


def _run(asset: assets.Member, blob: cv2.typing.MatLike, outputs: list[str]) -> list[Floats]:
    nets = vars(_local)
    if asset.name not in nets:
        with _fetching:
            weights = np.frombuffer(_weights(asset), np.uint8)
            nets[asset.name] = cv2.dnn.readNetFromTFLite(weights)
    net = nets[asset.name]
    net.setInput(blob)
    return [np.array(output, np.float32).ravel() for output in net.forward(outputs)]
