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
    """Eq. 4: each pixel's rank by magnitude in each direction, averaged by eigenvalue.

    The smallest magnitude has rank 1, and tied ones share a rank.
    """
    ranks = stats.rankdata(np.abs(directions), axis=1)
    order: Floats = eigenvalues / eigenvalues.sum() @ ranks
    return order


def grouped_mask(scores: Floats, count: int, size: int | None) -> Bools:
    """Eqs. 5 and 6: mask the `count` best scores, and smooth the mask with a box of side `size`.

    The smoothed mask is cut at the level that keeps nearest to `count` pixels. Scores that are not
    an image (h, w), or a `size` of None, are not smoothed.
    """
    mask = top_mask(scores.ravel(), count).reshape(scores.shape)
    if size is None or mask.ndim != 2:
        return mask
    box = np.ones((size, size), dtype=int)
    votes = ndimage.convolve(mask.astype(int), box, mode="nearest")
    n_at_level = np.bincount(votes.ravel())
    n_at_least = np.cumsum(n_at_level[::-1])[::-1]
    level = np.abs(n_at_least - count).argmin()
    return np.asarray(votes >= level)


class DiscriminantPixelSelector(Selector):
    """Keep the pixels, or any columns, that weigh most in an extractor's directions.

    Parameters
    ----------
    n_pixels : int or float, default=0.5
        How many columns to keep, as a count or a fraction. Grouping keeps about that many.
    image_shape : (int, int), optional
        The height and width of the crops that the rows hold, if they are images.
    extractor : estimator, optional
        It must learn `components_`, and `eigenvalues_` or `explained_variance_`. The default is
        `DCV()`.
    grouping : int or None, default=5
        The side of the filter that smooths the mask, such as 3 or 5. A plain table skips this.

    Attributes
    ----------
    score_map_ : ndarray
        The scores of the paper's eq. 4, in `image_shape`.
    mask_ : ndarray
        The kept pixels, in `image_shape`.
    extractor_ : estimator
        The extractor, fitted on all pixels.

    Examples
    --------
    >>> import numpy as np
    >>> from facesieve import DiscriminantPixelSelector
    >>> y = np.arange(20) % 2
    >>> images = np.random.default_rng(0).normal(size=(20, 12, 10))
    >>> images[y == 1, :6] += 3  # the classes differ in the top half
    >>> selector = DiscriminantPixelSelector(0.5, image_shape=(12, 10))
    >>> selector.fit(images.reshape(20, -1), y).mask_.sum(axis=1)
    array([10, 10, 10, 10, 10, 10,  1,  0,  0,  0,  0,  0])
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
        """Score the columns of X (n_samples, n_features) by the class labels y, and return self."""
        table = validate_data(self, X)
        shape = map_shape(self.image_shape, table.shape[1])
        count = budget(self.n_pixels, table.shape[1], "n_pixels")
        size = self.grouping
        if size is not None and not (isinstance(size, Integral) and size > 0 and size % 2):
            raise FacesieveError(f"grouping={size!r} is not a filter's side: pass 3, 5 or None.")
        extractor: Any = DCV() if self.extractor is None else clone(self.extractor)
        extractor.fit(table, y)
        variances = getattr(extractor, "explained_variance_", None)
        eigenvalues = getattr(extractor, "eigenvalues_", variances)
        if eigenvalues is None or not hasattr(extractor, "components_"):
            raise FacesieveError(
                f"{type(extractor).__name__} learns no components_ with eigenvalues_ or "
                "explained_variance_: pass an extractor such as DCV, ERE, Fisherface or PCA."
            )
        self.extractor_ = extractor
        self.score_map_ = weighted_order(extractor.components_, eigenvalues).reshape(shape)
        self.mask_ = grouped_mask(self.score_map_, count, size)
        self.support_ = self.mask_.ravel()
        return self
