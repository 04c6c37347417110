"""Selectors that score each column alone and keep the best. The formulas are in `scores`."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import validate_data

from facesieve.arrays import Array, Floats
from facesieve.selection import scores
from facesieve.selection.base import Selector, Shape, budget, documented, map_shape, top_mask
from facesieve.subspace.base import class_labels

_UNLABELLED = -1

_score_docstring = documented(
    parameters="""
n_pixels : int or float, default=0.5
    How many columns to keep, as a count or a fraction. Constant columns rank last.
image_shape : (int, int), optional
    The height and width of the crops that the rows hold, if they are images.
""",
    attributes="""
scores_ : ndarray of shape (n_features,)
    Each column's score.
score_map_ : ndarray
    The same, in `image_shape`.
""",
    iris="""
>>> import facesieve
>>> from sklearn.datasets import load_iris
>>> X, y = load_iris(return_X_y=True)
""",
)


class ScoreSelector(Selector, ABC):
    """Keep the `n_pixels` columns with the best scores."""

    _smaller_is_better = False

    def __init__(self, n_pixels: float = 0.5, image_shape: Shape | None = None) -> None:
        self.n_pixels = n_pixels
        self.image_shape = image_shape

    @abstractmethod
    def _score(self, X: Floats, y: Array) -> Floats: ...

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Score the columns of X (n_samples, n_features) by the class labels y, and return self."""
        if self._supervised:
            table, targets = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2)
        else:
            table = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
            targets = np.empty(0)
        shape = map_shape(self.image_shape, table.shape[1])
        count = budget(self.n_pixels, table.shape[1], "n_pixels")
        sign = -1 if self._smaller_is_better else 1
        constant = np.ptp(table, axis=0) == 0
        self.scores_ = np.where(constant, -sign * np.inf, self._score(table, targets))
        self.score_map_ = self.scores_.reshape(shape)
        self.support_ = top_mask(sign * self.scores_, count)
        return self


@_score_docstring
class FisherScoreSelector(ScoreSelector):
    """Rank columns by between-class over within-class scatter.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {attributes}

    Examples
    --------
    {iris}
    >>> facesieve.FisherScoreSelector(2).fit(X, y).get_support(indices=True)
    array([2, 3])
    """

    def _score(self, X: Floats, y: Array) -> Floats:
        return scores.fisher_score(X, class_labels(y))


@_score_docstring
class FSDDSelector(ScoreSelector):
    """Rank columns by the distance discriminant of Liang, Yang and Winstanley (2008).

    Parameters
    ----------
    {parameters}
    beta : float, default=2.0
        The weight of the variance within classes, against that between them.

    Attributes
    ----------
    {attributes}

    Examples
    --------
    {iris}
    >>> facesieve.FSDDSelector(2).fit(X, y).get_support(indices=True)
    array([2, 3])
    """

    def __init__(
        self, n_pixels: float = 0.5, image_shape: Shape | None = None, beta: float = 2.0
    ) -> None:
        super().__init__(n_pixels, image_shape)
        self.beta = beta

    def _score(self, X: Floats, y: Array) -> Floats:
        return scores.fsdd_score(X, class_labels(y), self.beta)


@_score_docstring
class LaplacianScoreSelector(ScoreSelector):
    """Rank columns by how little they differ between neighbouring rows. It needs no labels.

    This is the Laplacian score of He, Cai and Niyogi (2005). Smaller is better.

    Parameters
    ----------
    {parameters}
    n_neighbors : int, default=5
        How many neighbours each row is joined to. Nearer ones weigh more.

    Attributes
    ----------
    {attributes}

    Examples
    --------
    {iris}
    >>> facesieve.LaplacianScoreSelector(2).fit(X).get_support(indices=True)
    array([2, 3])
    """

    _supervised = False
    _smaller_is_better = True

    def __init__(
        self, n_pixels: float = 0.5, image_shape: Shape | None = None, n_neighbors: int = 5
    ) -> None:
        super().__init__(n_pixels, image_shape)
        self.n_neighbors = n_neighbors

    def _score(self, X: Floats, y: Array) -> Floats:
        graph = scores.neighbour_graph(X, self.n_neighbors, heat=True)
        return scores.laplacian_score(X, graph)


@_score_docstring
class SemiFisherSelector(ScoreSelector):
    """Rank columns by the Semi-Fisher score of Yang et al. (2010), which can use unlabelled rows.

    The label −1 marks an unlabelled row.

    Parameters
    ----------
    {parameters}
    n_neighbors : int, default=20
        How many neighbours each row is joined to.
    delta : float, default=1.0
        The weight of a column's variance, which raises its score.
    lam : float, default=1.0
        The weight of its differences between neighbours, which lower its score.

    Attributes
    ----------
    {attributes}

    Examples
    --------
    {iris}
    >>> y[::2] = -1
    >>> facesieve.SemiFisherSelector(2).fit(X, y).get_support(indices=True)
    array([2, 3])
    """

    def __init__(
        self,
        n_pixels: float = 0.5,
        image_shape: Shape | None = None,
        n_neighbors: int = 20,
        delta: float = 1.0,
        lam: float = 1.0,
    ) -> None:
        super().__init__(n_pixels, image_shape)
        self.n_neighbors = n_neighbors
        self.delta = delta
        self.lam = lam

    def _score(self, X: Floats, y: Array) -> Floats:
        labelled = y != _UNLABELLED
        labels = np.full(len(y), _UNLABELLED)
        labels[labelled] = class_labels(y[labelled])
        graph = scores.neighbour_graph(X, self.n_neighbors, heat=False)
        return scores.semi_fisher_score(X, labels, graph, self.delta, self.lam)


@_score_docstring
class CommonVectorSelector(ScoreSelector):
    """Rank columns by the spread of the classes' common vectors.

    This is our reconstruction of Choi's "SCS". It needs more columns than any class has rows.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {attributes}

    Examples
    --------
    >>> import numpy as np
    >>> from facesieve import CommonVectorSelector
    >>> X, y = np.random.default_rng(0).normal(size=(12, 50)), np.arange(12) % 3
    >>> X[:, 7] += 5 * y
    >>> CommonVectorSelector(1).fit(X, y).get_support(indices=True)
    array([7])
    """

    def _score(self, X: Floats, y: Array) -> Floats:
        return scores.common_vector_score(X, class_labels(y))


@_score_docstring
class FisherSubspaceSelector(ScoreSelector):
    """Rank columns by the spread of the class means in the Fisherface subspace.

    This is our reconstruction of Choi's "SFS", which is not sequential forward selection.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {attributes}

    Examples
    --------
    {iris}
    >>> facesieve.FisherSubspaceSelector(2).fit(X, y).get_support(indices=True)
    array([2, 3])
    """

    def _score(self, X: Floats, y: Array) -> Floats:
        return scores.fisher_subspace_score(X, class_labels(y))
