"""Places to sample a crop: the 30 fiducial points of the face graph, and regular grids."""

import math
from typing import NamedTuple

import numpy as np

from facesieve.arrays import Ints


class Fiducial(NamedTuple):
    """A point as the mean of these Face Mesh points, or of these MUCT landmarks."""

    mesh: tuple[int, ...]
    muct: tuple[int, ...]


# Left and right are as seen in the image. The eyes come first.
FIDUCIALS = {
    "left_eye": Fiducial((33, 133, 144, 145, 153, 158, 159, 160), (31,)),
    "right_eye": Fiducial((263, 362, 373, 374, 380, 385, 386, 387), (36,)),
    "left_eye_outer": Fiducial((33,), (27,)),
    "right_eye_outer": Fiducial((263,), (32,)),
    "left_eye_inner": Fiducial((133,), (29,)),
    "right_eye_inner": Fiducial((362,), (34,)),
    "left_brow_outer": Fiducial((70, 46), (21,)),
    "right_brow_outer": Fiducial((300, 276), (15,)),
    "left_brow_middle": Fiducial((105, 52), (22, 23, 25, 26)),
    "right_brow_middle": Fiducial((334, 282), (16, 17, 19, 20)),
    "left_brow_inner": Fiducial((107, 55), (24,)),
    "right_brow_inner": Fiducial((336, 285), (18,)),
    "left_temple": Fiducial((127,), (0,)),
    "right_temple": Fiducial((356,), (14,)),
    "left_cheek": Fiducial((132, 129), (2, 39)),
    "right_cheek": Fiducial((361, 358), (12, 43)),
    "left_nose_side": Fiducial((198,), (38,)),
    "right_nose_side": Fiducial((420,), (44,)),
    "left_nose_wing": Fiducial((129,), (39,)),
    "right_nose_wing": Fiducial((358,), (43,)),
    "left_mouth_corner": Fiducial((61,), (48,)),
    "right_mouth_corner": Fiducial((291,), (54,)),
    "left_jaw": Fiducial((136,), (4,)),
    "right_jaw": Fiducial((365,), (10,)),
    "glabella": Fiducial((9, 8), (18, 24)),
    "nose_tip": Fiducial((4,), (67,)),
    "nose_base": Fiducial((2,), (41,)),
    "upper_lip": Fiducial((0,), (51,)),
    "lower_lip": Fiducial((17,), (57,)),
    "chin": Fiducial((152,), (7,)),
}

# (30, 468): times a mesh, it gives the fiducial points.
FIDUCIALS_FROM_MESH = np.array(
    [np.bincount(point.mesh, minlength=468) / len(point.mesh) for point in FIDUCIALS.values()]
)


def lattice(shape: tuple[int, int], rows: int = 7, cols: int = 7, margin: int = 0) -> Ints:
    """(rows·cols, 2) locations, (row, col): the centres of equal cells inside the margin."""
    centres = []
    for count, side in zip((rows, cols), shape, strict=True):
        cell = (side - 2 * margin) / count
        centres.append(margin + (np.arange(count) + 0.5) * cell)
    grid = np.stack(np.meshgrid(*centres, indexing="ij"), axis=-1)
    return grid.reshape(-1, 2).astype(np.intp)


def uniform_subset(locations: Ints, count: int) -> Ints:
    """Indices of `count` of the locations (k, 2): the nearest free one to each node of a grid."""
    top, left = locations.min(axis=0) - 0.5
    height, width = np.ptp(locations, axis=0) + 1
    n_rows = int(np.clip(round(math.sqrt(count * height / width)), 1, count))
    row_lengths = np.diff(np.rint(np.linspace(0, count, n_rows + 1)).astype(int))
    taken = np.zeros(len(locations), dtype=bool)
    for row, length in enumerate(row_lengths):
        for column in range(length):
            node = (top + (row + 0.5) * height / n_rows, left + (column + 0.5) * width / length)
            distances = np.square(locations - node).sum(axis=1)
            taken[np.where(taken, np.inf, distances).argmin()] = True
    return np.flatnonzero(taken)
