"""Drawing one lamp's light on crops that follow the pose, by the mean face's relief."""

import numpy as np
from scipy.interpolate import RBFInterpolator

from facesieve.features.gabor import unit


class Lamps:
    def __init__(self, framing):
        mesh, shape = framing.mean_face.mesh, framing.frame.shape
        pixels = np.indices(shape)[::-1].reshape(2, -1).T
        depth = RBFInterpolator(mesh[:, :2], mesh[:, 2], smoothing=1)(pixels).reshape(shape)
        slope_down, slope_across = np.gradient(np.minimum(depth, mesh[:, 2].max()))
        self._normals = unit(np.dstack([slope_across, slope_down, np.ones(shape)]))

    def alike(self, crops, rng):
        """The crops under one lamp, anywhere before the face, and some ambient light."""
        towards_lamp = unit(np.array([*rng.normal(0, 0.8, 2), rng.uniform(0.2, 1)]))
        light = np.maximum(self._normals @ towards_lamp, 0) + 10 ** rng.uniform(-1.3, -0.2)
        return np.rint(crops * light / light.max()).astype(np.uint8)
