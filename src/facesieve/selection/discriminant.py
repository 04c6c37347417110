"""Pixel selection from discriminant directions (Choi, Choi, Jeong and Kwak 2012, section 2)."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage, stats
from sklearn.base import clone
from sklearn.utils.validation import validate_data

from facesieve.arrays import Bools, Floats
from facesieve.errors import FacesieveError
from facesieve.selection.base import Selector, Shape, budget, map_shape, top_mask
from facesieve.subspace import DCV


def direction_masks(directions: Floats, count: int) -> Bools:
    """Eq. 3: for each direction in (l, n), its `count` pixels of largest magnitude."""
    return top_mask(np.abs(directions), count)


def weighted_order(directions: Floats, eigenvalues: Floats) -> Floats:
    """Eq. 4: each pixel's rank of |w| (1 is the smallest; ties share one), averaged by eigenvalue."""
    order: Floats = eigenvalues / eigenvalues.sum() @ stats.rankdata(np.abs(directions), axis=1)
    return order


def grouped_mask(scores: Floats, count: int, size: int | None) -> Bools:
    """Eqs. 5 and 6: mask the `count` best scores, box-filter the mask, and cut at the level nearest that count.

    Scores that are not an image (h, w), or a `size` of None, are not filtered.
    """
    mask = top_mask(scores.ravel(), count).reshape(scores.shape)
    if size is None or mask.ndim != 2:
        return mask
    votes = ndimage.convolve(mask.astype(int), np.ones((size, size), dtype=int), mode="nearest")
    at_least = np.cumsum(np.bincount(votes.ravel())[::-1])[::-1]
    return np.asarray(votes >= np.abs(at_least - count).argmin())


class DiscriminantPixelSelector(Selector):
    """Keep the pixels, or any columns, that weigh most in an extractor's directions.

    Parameters
    ----------
    n_pixels : a count, or a fraction of the columns. Grouping keeps about that many, not exactly.
    image_shape : (height, width) of the crops that the rows hold, or None for a plain table.
    extractor : an estimator that learns `components_`, and `eigenvalues_` or `explained_variance_`.
        The default is `DCV()`.
    grouping : the side of the smoothing filter, 3 or 5, or None. A plain table is never smoothed.

    Attributes
    ----------
    score_map_, mask_ : eq. 4's scores and the final mask, in `image_shape`.
    extractor_ : the extractor, fitted on all pixels.
    """

    def __init__(
        self,
        n_pixels: float = 0.5,
        image_shape: Shape | None = None,
        extractor: Any = None,
        grouping: int | None = 5,
    ) -> None:
        self.n_pixels = n_pixels
        self.image_shape = image_shape
        self.extractor = extractor
        self.grouping = grouping

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        table = validate_data(self, X)
        shape = map_shape(self.image_shape, table.shape[1])
        count = budget(self.n_pixels, table.shape[1], "n_pixels")
        size = self.grouping
        if size is not None and not (isinstance(size, Integral) and size > 0 and size % 2):
            raise FacesieveError(f"grouping={size!r} is not a filter's side: pass 3, 5 or None.")
        fitted: Any = clone(DCV() if self.extractor is None else self.extractor).fit(table, y)
        eigenvalues = getattr(fitted, "eigenvalues_", getattr(fitted, "explained_variance_", None))
        if eigenvalues is None or not hasattr(fitted, "components_"):
            raise FacesieveError(
                f"{type(fitted).__name__} learns no components_ with eigenvalues_ or explained_variance_: "
                "pass an extractor such as DCV, ERE, Fisherface or PCA."
            )
        self.extractor_ = fitted
        self.score_map_ = weighted_order(fitted.components_, eigenvalues).reshape(shape)
        self.mask_ = grouped_mask(self.score_map_, count, size)
        self.support_ = self.mask_.ravel()
        return self
