"""A framing as the `fs_framing` of core/model.h."""

from collections.abc import Callable

import numpy as np

from facesieve.arrays import Floats
from facesieve.embedders.local import View
from facesieve.export.literals import NULL, Definitions, literal, struct, whole_numbers
from facesieve.faces import listed, pose
from facesieve.faces.face import LANDMARK_ROWS, LANDMARKS
from facesieve.faces.framing import Framing
from facesieve.features.graph import FIDUCIALS


def define_framing(out: Definitions, framing: Framing, holds_crop: bool, has_finder: bool) -> str:
    """Define a framing's tables, and give its initialiser."""
    mesh = framing.mean_face.mesh if framing.mean_face and has_finder else None
    landmarks = [point for name in LANDMARKS for point in FIDUCIALS[name].mesh]
    anchors = None if framing.anchors is None else list(framing.anchors)
    by_moments = None if mesh is None else _by_moments(mesh.astype(float))
    return struct(
        grid=_define_grid(out, framing),
        by_eyes=out.array("fs_camera", "BY_EYES", _by_points(framing, 2)),
        by_landmarks=out.array("fs_camera", "BY_LANDMARKS", _by_points(framing, 5)),
        by_moments=out.array("fs_camera", "BY_MOMENTS", by_moments),
        mesh=out.array("float", "MEAN_MESH", mesh),
        anchors=out.array("fs_point", "ANCHORS", anchors),
        landmarks=out.array("uint16_t", "LANDMARKS_OF_MESH", landmarks if has_finder else None),
        n_eye_points=len(FIDUCIALS["left_eye"].mesh),
        bend_reach=framing.mean_face.bend_reach if framing.mean_face else 0.0,
        min_eye_distance=float(listed.MIN_EYE_DISTANCE),
        holds_crop=holds_crop,
    )


def define_view(out: Definitions, name: str, view: View) -> str:
    """Define a view, and give its address."""
    across, down, origin = view.to_crop.T
    camera = (across, down, (0, 0), origin)
    return out.struct("fs_view", name, grid=_flat_grid(view.shape), camera=camera)


def _flat_grid(shape: tuple[int, int]) -> str:
    """A grid whose only nodes are the picture's corners."""
    return literal([*shape, 2, 2, shape[::-1], NULL, 0])


def _define_grid(out: Definitions, framing: Framing) -> str:
    if framing.mean_face is None:
        return _flat_grid(framing.frame.shape)
    depth, step = whole_numbers(framing.mean_face.depth, largest=127)
    spacing = (pose.NODE_SPACING, pose.NODE_SPACING)
    table = out.array("int8_t", "NODE_DEPTHS", depth)
    return literal([*framing.frame.shape, *depth.shape, spacing, table, step])


def _by_points(framing: Framing, count: int) -> list[Floats]:
    """The camera that each coordinate of the first landmarks adds. A flat face uses only two."""
    if framing.anchors is not None:
        return []
    if framing.mean_face is None:
        points = np.column_stack([framing.frame.eyes, np.zeros(2)])
    else:
        points = framing.mean_face.fiducials[LANDMARK_ROWS[:count]]
    return _by_coordinate(lambda found: pose.fit_camera(points, found[: len(points)]), count)


def _by_moments(mesh: Floats) -> list[Floats]:
    """The same for the sums of a found mesh's points, weighed by the mean x, y, depth and 1."""
    weights = np.column_stack([mesh, np.ones(len(mesh))]).T
    to_points = np.linalg.pinv(weights)
    return _by_coordinate(lambda moments: pose.fit_camera(mesh, to_points @ moments), 4)


def _by_coordinate(fit: Callable[[Floats], Floats], n_points: int) -> list[Floats]:
    return [fit(one.reshape(n_points, 2)) for one in np.eye(2 * n_points)]
