"""Selectors that score each column alone and keep the best. The formulas are in `scores`."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import validate_data

from facesieve.arrays import Array, Floats
from facesieve.selection import scores
from facesieve.selection.base import Selector, Shape, budget, map_shape, top_mask
from facesieve.subspace.base import class_labels


class ScoreSelector(Selector, ABC):
    """Keep `n_pixels` columns, a count or a fraction. Constant columns rank last.

    Fitting sets `scores_`, and the same as `score_map_` in `image_shape`.
    """

    _smaller_is_better = False

    def __init__(self, n_pixels: float = 0.5, image_shape: Shape | None = None) -> None:
        self.n_pixels = n_pixels
        self.image_shape = image_shape

    @abstractmethod
    def _score(self, X: Floats, y: Array) -> Floats: ...

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        checked = validate_data(
            self, X, y if self._supervised else None, dtype=np.float64, ensure_min_samples=2
        )
        table, targets = checked if self._supervised else (checked, np.empty(0))
        shape = map_shape(self.image_shape, table.shape[1])
        count = budget(self.n_pixels, table.shape[1], "n_pixels")
        self.scores_ = self._score(table, targets)
        self.scores_[np.ptp(table, axis=0) == 0] = np.inf if self._smaller_is_better else -np.inf
        self.score_map_ = self.scores_.reshape(shape)
        self.support_ = top_mask(-self.scores_ if self._smaller_is_better else self.scores_, count)
        return self


class FisherScoreSelector(ScoreSelector):
    """Rank columns by between- over within-class scatter."""

    def _score(self, X: Floats, y: Array) -> Floats:
        return scores.fisher_score(X, class_labels(y))


class FSDDSelector(ScoreSelector):
    """Rank columns by the distance discriminant; `beta` weighs the within-class variance."""

    def __init__(
        self, n_pixels: float = 0.5, image_shape: Shape | None = None, beta: float = 2.0
    ) -> None:
        super().__init__(n_pixels, image_shape)
        self.beta = beta

    def _score(self, X: Floats, y: Array) -> Floats:
        return scores.fsdd_score(X, class_labels(y), self.beta)


class LaplacianScoreSelector(ScoreSelector):
    """Rank columns by smoothness over a heat-kernel neighbour graph. It needs no labels; smaller is better."""

    _supervised = False
    _smaller_is_better = True

    def __init__(
        self, n_pixels: float = 0.5, image_shape: Shape | None = None, n_neighbors: int = 5
    ) -> None:
        super().__init__(n_pixels, image_shape)
        self.n_neighbors = n_neighbors

    def _score(self, X: Floats, y: Array) -> Floats:
        return scores.laplacian_score(X, scores.neighbour_graph(X, self.n_neighbors, heat=True))


class SemiFisherSelector(ScoreSelector):
    """Rank columns by the Semi-Fisher score. The label −1 marks an unlabelled row."""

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
        labels = np.full(len(y), -1)
        labels[y != -1] = class_labels(y[y != -1])
        graph = scores.neighbour_graph(X, self.n_neighbors, heat=False)
        return scores.semi_fisher_score(X, labels, graph, self.delta, self.lam)


class CommonVectorSelector(ScoreSelector):
    """Rank columns by the spread of the classes' common vectors: our reconstruction of Choi's "SCS"."""

    def _score(self, X: Floats, y: Array) -> Floats:
        return scores.common_vector_score(X, class_labels(y))


class FisherSubspaceSelector(ScoreSelector):
    """Rank columns by the class means' spread in the Fisherface subspace: our reconstruction of Choi's "SFS"."""

    def _score(self, X: Floats, y: Array) -> Floats:
        return scores.fisher_subspace_score(X, class_labels(y))
