"""Where each point of a mean 3-D face lies in a photo, given the photo's landmarks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np

from facesieve.arrays import Bytes, Floats, Ints
from facesieve.faces.align import Frame, similarity, transform
from facesieve.features.graph import FIDUCIALS_FROM_MESH

NODE_SPACING = 5  # crop pixels between the nodes at which the pose is worked out

# The ridge that draws a camera's x, y, depth and shift rows towards a plain rotation and scaling,
# where few landmarks leave it in doubt. Set on five landmarks with 3% noise.
_STIFFNESS = np.diag([144.0, 144.0, 36.0, 0.0])


@dataclass(frozen=True, eq=False)
class MeanFace:
    """An average face in the pixels of the crop.

    Attributes
    ----------
    mesh : (468, 3) array
        Face Mesh's points as (x, y, depth).
    depth : (rows, columns) array
        The depth at each node. Nodes lie `NODE_SPACING` apart, from the crop's outer corner.
    bend_reach : float
        How far a photo's mesh pulls the face around each of its points. Set on lfw-dev.
    """

    mesh: Floats
    depth: Floats
    bend_reach: float = 5.6

    @classmethod
    def of(cls, meshes: Sequence[Floats], frame: Frame) -> "MeanFace":
        """The average of some meshes (468, 3), seen from the front with its eyes at the frame's."""
        from scipy.interpolate import RBFInterpolator

        shape = _procrustes_mean(np.array(meshes, dtype=float))
        to_crop = similarity(FIDUCIALS_FROM_MESH[:2] @ shape[:, :2], frame.eyes)
        flat = transform(shape[:, :2], to_crop)
        depth = shape[:, 2] * math.hypot(*to_crop[0, :2])
        depth -= (FIDUCIALS_FROM_MESH[:2] @ depth).mean()
        grid = (frame.shape[0] // NODE_SPACING + 1, frame.shape[1] // NODE_SPACING + 1)
        surface = RBFInterpolator(flat, depth, smoothing=30)(_node_positions(grid))
        surface = np.minimum(surface, depth.max()).reshape(grid)  # flat beyond the outline
        return cls(np.column_stack([flat, depth]).astype(np.float32), surface.astype(np.float32))

    @cached_property
    def fiducials(self) -> Floats:
        """(30, 3): the named landmarks, in the order of `FIDUCIALS`."""
        return np.asarray(FIDUCIALS_FROM_MESH @ self.mesh)

    def nodes_from_mesh(self, found: Floats) -> Floats:
        """Each node's (x, y) in a photo, (rows, columns, 2), from the photo's mesh (468, 2).

        A camera places the whole face. The nodes then move by what it leaves unexplained at the
        mesh points around them, which follows a smile or a narrow jaw.
        """
        camera = fit_camera(self.mesh, found)
        unexplained = found - _homogeneous(self.mesh) @ camera
        nodes = self._nodes @ camera + self._bend @ unexplained
        return np.asarray(nodes.reshape(*self.depth.shape, 2))

    def nodes_from_landmarks(self, found: Floats) -> Floats:
        """The same from fiducial points (30, 2). Those that are not known are NaN."""
        known = ~np.isnan(found).any(axis=1)
        camera = fit_camera(self.fiducials[known], found[known])
        return np.asarray((self._nodes @ camera).reshape(*self.depth.shape, 2))

    @cached_property
    def _nodes(self) -> Floats:
        positions = _node_positions(self.depth.shape)
        return _homogeneous(np.column_stack([positions, self.depth.ravel()]))

    @cached_property
    def _bend(self) -> Floats:
        """(nodes, 468): Gaussian weights that sum to 1 for each node."""
        across = self._nodes[:, :1] - self.mesh[:, 0]
        down = self._nodes[:, 1:2] - self.mesh[:, 1]
        squared = across**2 + down**2
        beyond_nearest = squared - squared.min(axis=1, keepdims=True)
        weights = np.exp(-beyond_nearest / (2 * self.bend_reach**2))
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def fit_camera(points: Floats, found: Floats) -> Floats:
    """The affine camera (4, 2) that takes points (x, y, depth, 1) nearest to `found` (n, 2).

    It is linear in `found`. Two points give a rotation and scaling, and more also give the turn.
    """
    in_plane = np.column_stack([points[:, :2] @ (1, 1j), np.ones(len(points))])
    turn, shift = np.linalg.lstsq(in_plane, found @ (1, 1j))[0]
    frontal = np.array(
        [[turn.real, turn.imag], [-turn.imag, turn.real], [0, 0], [shift.real, shift.imag]]
    )
    design = _homogeneous(points)
    unexplained = found - design @ frontal
    correction = np.linalg.solve(design.T @ design + _STIFFNESS, design.T @ unexplained)
    return np.asarray(frontal + correction)


def read_through(image: Bytes, nodes: Floats, shape: tuple[int, int]) -> Bytes:
    """The crop of `shape` whose nodes lie at these places in a grey image.

    Against aliasing, each pixel is the mean of s × s bilinear samples, s being the shrinkage
    from top to bottom, rounded up.
    """
    middle = nodes.shape[1] // 2
    shrinkage = math.dist(nodes[0, middle], nodes[-1, middle]) / shape[0]
    samples = max(1, math.ceil(shrinkage - 0.25))
    down = _interpolation(nodes.shape[0], shape[0] * samples)
    across = _interpolation(nodes.shape[1], shape[1] * samples)
    x, y = (down @ nodes[..., axis].astype(np.float32) @ across.T for axis in (0, 1))
    fine = cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(cv2.resize(fine, shape[::-1], interpolation=cv2.INTER_AREA))


def in_photo(locations: Ints, nodes: Floats, shape: tuple[int, int]) -> Floats:
    """The (x, y) in a photo of crop locations (k, 2), given as whole (row, col)."""
    down = _interpolation(nodes.shape[0], shape[0])[locations[:, 0]]
    across = _interpolation(nodes.shape[1], shape[1])[locations[:, 1]]
    return np.asarray(np.einsum("kr,rca,kc->ka", down, nodes, across))


@cache
def _interpolation(n_nodes: int, n_pixels: int) -> Floats:
    """(n_pixels, n_nodes): linear weights, for nodes spread evenly from edge to edge."""
    centres = (np.arange(n_pixels) + 0.5) / n_pixels * (n_nodes - 1)
    distances = np.abs(centres[:, None] - np.arange(n_nodes))
    return np.asarray(np.maximum(1 - distances, 0), dtype=np.float32)


def _node_positions(grid: tuple[int, ...]) -> Floats:
    """(nodes, 2) as (x, y), row by row."""
    rows, columns = np.indices(grid).reshape(2, -1)
    return np.column_stack([columns, rows]) * NODE_SPACING - 0.5


def _homogeneous(points: Floats) -> Floats:
    return np.column_stack([points, np.ones(len(points))])


def _procrustes_mean(meshes: Floats) -> Floats:
    """The mean of meshes (n, 468, 3) of one size, each turned to match it, with the eyes level."""
    meshes = meshes - meshes.mean(axis=1, keepdims=True)
    meshes /= np.linalg.norm(meshes, axis=(1, 2), keepdims=True)
    mean = meshes.mean(axis=0)
    for _ in range(3):
        left, _, right = np.linalg.svd(meshes.transpose(0, 2, 1) @ mean)
        mean = (meshes @ (left @ right)).mean(axis=0)
    left_eye, right_eye = FIDUCIALS_FROM_MESH[:2] @ mean
    across = (right_eye - left_eye) / math.dist(left_eye, right_eye)
    down = np.cross([0, 0, 1], across)
    down /= np.linalg.norm(down)
    return np.asarray(mean @ np.column_stack([across, down, np.cross(across, down)]))
