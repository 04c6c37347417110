"""Google's BlazeFace and Face Mesh, each run on one square window of an image through `cv2.dnn`."""

import threading
from functools import cache

import cv2
import numpy as np

from facesieve import assets
from facesieve.arrays import Bytes, Floats

BLAZE_SIDE = 128
MESH_SIDE = 192

_ANCHORS = np.concatenate(
    [
        np.repeat(
            (np.indices((cells, cells))[::-1].reshape(2, -1).T + 0.5) * BLAZE_SIDE / cells,
            each,
            axis=0,
        )
        for cells, each in ((16, 2), (8, 6))
    ]
)
_weights = cache(assets.fetch)
_fetching = threading.Lock()
_local = threading.local()  # a Net cannot be shared between threads


def blazeface(window: Bytes, min_logit: float) -> tuple[Floats, Floats]:
    """Raw detections in an RGB window of 128 × 128, and their logits.

    A row holds the box's centre, its side, and the two eyes: (x, y, side, x, y, x, y) in pixels.
    """
    blob = cv2.dnn.blobFromImage(window, 1 / 127.5, mean=(127.5, 127.5, 127.5))
    rows, logits = _run(assets.BLAZEFACE, blob, ["regressors", "classificators"])
    found = logits > min_logit
    rows, anchors = rows.reshape(-1, 16)[found], _ANCHORS[found]
    return np.hstack(
        [rows[:, :2] + anchors, rows[:, 2:3], rows[:, 4:8] + np.tile(anchors, 2)]
    ), logits[found]


def face_mesh(window: Bytes) -> tuple[Floats, float]:
    """The 468 points (x, y, depth) of the upright face in an RGB window of 192 × 192, and the logit that it is one."""
    points, logit = _run(
        assets.FACE_MESH, cv2.dnn.blobFromImage(window, 1 / 255), ["conv2d_21", "conv2d_31"]
    )
    return points.reshape(-1, 3), float(logit[0])


def _run(asset: assets.Member, blob: cv2.typing.MatLike, outputs: list[str]) -> list[Floats]:
    nets = vars(_local)
    if asset.name not in nets:
        with _fetching:
            nets[asset.name] = cv2.dnn.readNetFromTFLite(np.frombuffer(_weights(asset), np.uint8))
    nets[asset.name].setInput(blob)
    return [np.array(output, np.float32).ravel() for output in nets[asset.name].forward(outputs)]
