"""What the criteria share that give an estimator's fold scores without refitting it.

There are F folds, and T is the length of the longest test fold. A subset has s columns, and C
groups have w columns each.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Generic, TypeVar

import numpy as np
from sklearn.utils.class_weight import compute_sample_weight

from facesieve.arrays import Floats, Ints
from facesieve.selection.fold_metrics import Metric
from facesieve.selection.refit import RefitCriterion
from facesieve.selection.searches import Subset, without

Fit = TypeVar("Fit")

_MAX_VALUES = 2**18  # in one batch's largest array, which then stays in the processor's cache


class Shortcut(ABC):
    """A `FoldCriterion` with the scores of `refit`, whose table is X as plain numbers."""

    batch = 2**14

    def __init__(self, refit: RefitCriterion, X: Floats, metric: Metric) -> None:
        self._refit, self._metric = refit, metric

    @staticmethod
    @abstractmethod
    def covers(refit: RefitCriterion) -> bool:
        """Whether the estimator and its settings are ones that this class reproduces."""

    @abstractmethod
    def added(self, subset: Subset, candidates: Ints) -> Floats: ...

    @abstractmethod
    def removed(self, subset: Subset) -> Floats: ...

    def scores(self, subsets: Sequence[Subset]) -> Floats:
        return np.concatenate(
            [self.added(subset[:-1], np.array(subset[-1:])) for subset in subsets]
        )

    def fold_scores(self, subset: Subset) -> Floats:
        return np.asarray(self.scores([subset])[0])


class Updating(Shortcut, Generic[Fit]):
    """Fits the current subset, and updates that fit for a batch of moves at a time.

    A score that a subclass cannot vouch for is NaN, and is then found by refitting.
    """

    def __init__(self, refit: RefitCriterion, X: Floats, metric: Metric) -> None:
        super().__init__(refit, X, metric)
        self._widths = np.array([len(columns) for columns in refit.groups])
        self._grouped_columns = np.concatenate(refit.groups)
        self._starts = np.cumsum(self._widths) - self._widths

        self._test_sizes = np.array([len(test) for _, test in refit.splits])
        # (F, T). A short fold is padded with row 0, and the metric never sees the padding.
        self._test_rows = np.zeros((len(refit.splits), self._test_sizes.max()), dtype=np.intp)
        for rows, (_, test) in zip(self._test_rows, refit.splits, strict=True):
            rows[: len(test)] = test

    @abstractmethod
    def _fit(self, columns: Ints) -> Fit:
        """Every fold's model over these columns."""

    @abstractmethod
    def _score_added(self, fit: Fit, columns: Ints) -> Floats:
        """The scores (C, F) with each row of `columns` (C, w) added."""

    @abstractmethod
    def _score_removed(self, fit: Fit, places: Ints) -> Floats:
        """The scores (C, F) without the fit's columns at each row of `places` (C, w)."""

    @abstractmethod
    def _size_of_move(self, n_columns: int, width: int) -> int:
        """How many values one move takes up, from a subset of `n_columns`."""

    def added(self, subset: Subset, candidates: Ints) -> Floats:
        scores = self._score_moves(self._refit.columns(subset), candidates, self._score_added)
        return self._refit.fill_in(scores, lambda place: (*subset, int(candidates[place])))

    def removed(self, subset: Subset) -> Floats:
        kept = self._refit.columns(subset)

        def score(fit: Fit, columns: Ints) -> Floats:
            return self._score_removed(fit, np.searchsorted(kept, columns))

        scores = self._score_moves(kept, np.array(subset), score)
        return self._refit.fill_in(scores, lambda place: without(subset, subset[place]))

    def _score_moves(
        self, kept: Ints, groups: Ints, score: Callable[[Fit, Ints], Floats]
    ) -> Floats:
        scores = np.full((len(groups), len(self._test_sizes)), np.nan)
        with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):  # what fails is refitted
            fit = self._fit(kept)
            for places, columns in self._batches(groups, len(kept)):
                scores[places] = score(fit, columns)
        return scores

    def _batches(self, groups: Ints, n_kept: int) -> Iterator[tuple[Ints, Ints]]:
        """Places in `groups` and their columns (C, w), a batch of one width at a time."""
        widths = self._widths[groups]
        for width in set(widths.tolist()):
            alike = np.flatnonzero(widths == width)
            size = max(1, _MAX_VALUES // self._size_of_move(n_kept, width))
            for start in range(0, len(alike), size):
                places = alike[start : start + size]
                positions = self._starts[groups[places], None] + np.arange(width)
                yield places, self._grouped_columns[positions]


def training_weights(refit: RefitCriterion) -> Floats:
    """Each row's weight in each fold's fit, (F, N): its class's weight, or 0 if it is not there."""
    class_weight = getattr(refit.estimator, "class_weight", None)
    weights = np.zeros((len(refit.splits), len(refit.y)))
    for own, (train, _) in zip(weights, refit.splits, strict=True):
        own[train] = compute_sample_weight(class_weight, refit.y[train]) if class_weight else 1
    return weights
