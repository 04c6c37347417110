"""Choi's two baselines that learn nothing: the eyes, nose and mouth, and a smaller image."""

import math
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from facesieve.arrays import Bools, Floats
from facesieve.selection.base import Selector, Shape, budget, map_shape

# (top, bottom, half width), in eye distances from the midpoint of the eyes.
_BOXES = {"eyes": (-0.42, 0.22, 0.85), "nose": (0.22, 0.85, 0.38), "mouth": (0.85, 1.42, 0.55)}


class LocalImageSelector(Selector):
    """Keep fixed boxes over the eyes, nose and mouth.

    Parameters
    ----------
    image_shape : (int, int), optional
        The height and width of the crops. Without it there is no face, and every column is kept.
    eye_row : float, default=0.35
        How far down the eyes lie, as a share of the height.
    eye_gap : float, default=0.46
        How far apart they lie, as a share of the width.

    Attributes
    ----------
    mask_ : ndarray
        The kept pixels, in `image_shape`.

    Examples
    --------
    >>> import numpy as np
    >>> from facesieve import LocalImageSelector
    >>> mask = LocalImageSelector((120, 100)).fit(np.zeros((1, 12000))).mask_
    >>> mask[[5, 42], 27]  # the forehead, and an eye
    array([False,  True])
    """

    _supervised = False

    def __init__(
        self, image_shape: Shape | None = None, eye_row: float = 0.35, eye_gap: float = 0.46
    ) -> None:
        self.image_shape = image_shape
        self.eye_row = eye_row
        self.eye_gap = eye_gap

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Lay the boxes over crops X (n_samples, n_features), and return self. y is ignored."""
        n_columns = validate_data(self, X).shape[1]
        shape = map_shape(self.image_shape, n_columns)
        self.mask_ = np.ones(shape, dtype=bool) if self.image_shape is None else self._boxes(*shape)
        self.support_ = self.mask_.ravel()
        return self

    def _boxes(self, height: int, width: int) -> Bools:
        rows, cols = np.indices((height, width)) + 0.5
        eye_distance = self.eye_gap * width
        down = (rows - self.eye_row * height) / eye_distance
        across = np.abs(cols - width / 2) / eye_distance
        mask = np.zeros((height, width), dtype=bool)
        for top, bottom, half_width in _BOXES.values():
            mask |= (top <= down) & (down < bottom) & (across < half_width)
        return mask


class UniformSampler(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Shrink each crop bilinearly.

    Parameters
    ----------
    n_pixels : int or float, default=0.5
        About how many pixels to leave, as a count or a fraction.
    image_shape : (int, int), optional
        The height and width of the crops. Without it, each row shrinks as a line.

    Attributes
    ----------
    output_shape_ : tuple of int
        The shape of a shrunken crop.

    Examples
    --------
    >>> import numpy as np
    >>> from facesieve import UniformSampler
    >>> UniformSampler(0.25, (120, 100)).fit(np.zeros((1, 12000))).output_shape_
    (60, 50)
    """

    def __init__(self, n_pixels: float = 0.5, image_shape: Shape | None = None) -> None:
        self.n_pixels = n_pixels
        self.image_shape = image_shape

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Work out the smaller shape for crops X (n_samples, n_features), and return self."""
        n_columns = validate_data(self, X).shape[1]
        shape = map_shape(self.image_shape, n_columns)
        kept_share = budget(self.n_pixels, n_columns, "n_pixels") / n_columns
        side_factor = kept_share ** (1 / len(shape))
        self.output_shape_ = tuple(max(1, round(side * side_factor)) for side in shape)
        self._n_features_out = math.prod(self.output_shape_)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """The shrunken crops, one a row."""
        check_is_fitted(self)
        table = validate_data(self, X, dtype=np.float64, reset=False)
        shape = map_shape(self.image_shape, table.shape[1])
        zoom = np.divide(self.output_shape_, shape)
        crops = table.reshape(-1, *shape)
        shrunk = [
            ndimage.zoom(crop, zoom, order=1, mode="nearest", grid_mode=True) for crop in crops
        ]
        return np.reshape(shrunk, (len(table), -1))
