"""Choi's two baselines that learn nothing: the eyes, nose and mouth, and a smaller image."""

import math
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from facesieve.arrays import Floats
from facesieve.selection.base import Selector, Shape, budget, map_shape

# (top, bottom, half width), in eye distances from the midpoint of the eyes.
_BOXES = {"eyes": (-0.42, 0.22, 0.85), "nose": (0.22, 0.85, 0.38), "mouth": (0.85, 1.42, 0.55)}


class LocalImageSelector(Selector):
    """Keep fixed boxes over the eyes, nose and mouth.

    The eyes lie at `eye_row` of the height, `eye_gap` of the width apart. Without `image_shape` there
    is no face, and every column is kept.
    """

    _supervised = False

    def __init__(
        self, image_shape: Shape | None = None, eye_row: float = 0.35, eye_gap: float = 0.46
    ) -> None:
        self.image_shape = image_shape
        self.eye_row = eye_row
        self.eye_gap = eye_gap

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        shape = map_shape(self.image_shape, validate_data(self, X).shape[1])
        self.mask_ = np.full(shape, len(shape) == 1)
        if len(shape) == 2:
            rows, cols = np.indices(shape) + 0.5
            down = (rows - self.eye_row * shape[0]) / (self.eye_gap * shape[1])
            across = np.abs(cols - shape[1] / 2) / (self.eye_gap * shape[1])
            for top, bottom, half_width in _BOXES.values():
                self.mask_ |= (top <= down) & (down < bottom) & (across < half_width)
        self.support_ = self.mask_.ravel()
        return self


class UniformSampler(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Shrink each crop bilinearly to about `n_pixels`. A row with no `image_shape` shrinks as a line."""

    def __init__(self, n_pixels: float = 0.5, image_shape: Shape | None = None) -> None:
        self.n_pixels = n_pixels
        self.image_shape = image_shape

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        n_columns = validate_data(self, X).shape[1]
        shape = map_shape(self.image_shape, n_columns)
        factor = (budget(self.n_pixels, n_columns, "n_pixels") / n_columns) ** (1 / len(shape))
        self.output_shape_ = tuple(max(1, round(side * factor)) for side in shape)
        self._n_features_out = math.prod(self.output_shape_)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        table = validate_data(self, X, dtype=np.float64, reset=False)
        shape = map_shape(self.image_shape, table.shape[1])
        zoom = np.divide(self.output_shape_, shape)
        return np.array(
            [
                ndimage.zoom(
                    row.reshape(shape), zoom, order=1, mode="nearest", grid_mode=True
                ).ravel()
                for row in table
            ]
        )
