"""The fold scores of `GaussianNB`, from each class's mean and variance in each column.

Log-likelihoods add up over columns. But every variance is smoothed by a share of the subset's
largest, so each move weighs the subset's squared gaps anew.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from sklearn.naive_bayes import GaussianNB

from facesieve.arrays import Floats, Ints
from facesieve.selection.fold_metrics import Metric, unpadded
from facesieve.selection.odds import probabilities, score_odds
from facesieve.selection.refit import RefitCriterion
from facesieve.selection.shortcut import Updating


class _Fit(NamedTuple):
    columns: Ints  # (s,)
    squared_gaps: Floats  # from each of K classes' means to the test rows, (F, K, s, T)


class ExactBayes(Updating[_Fit]):
    """A `FoldCriterion` for `GaussianNB`."""

    @staticmethod
    def covers(refit: RefitCriterion) -> bool:
        return type(refit.estimator) is GaussianNB and refit.estimator.var_smoothing >= 0

    def __init__(self, refit: RefitCriterion, X: Floats, metric: Metric) -> None:
        super().__init__(refit, X, metric)
        model, table = refit.estimator, X.astype(np.float64)
        classes, labels = np.unique(refit.y, return_inverse=True)
        counts = np.empty((len(refit.splits), len(classes)))
        self._means = np.empty((*counts.shape, X.shape[1]))
        self._variances = np.empty_like(self._means)
        self._smoothing = np.empty((len(counts), X.shape[1]))
        for fold, (train, _) in enumerate(refit.splits):
            self._smoothing[fold] = model.var_smoothing * table[train].var(axis=0)
            for label in range(len(classes)):
                rows = table[train[labels[train] == label]]
                counts[fold, label] = len(rows)
                self._means[fold, label] = rows.mean(axis=0)
                self._variances[fold, label] = rows.var(axis=0)
        self._priors = (
            counts if model.priors is None else np.broadcast_to(model.priors, counts.shape)
        )
        self._test = np.ascontiguousarray(table[self._test_rows].mT)  # (F, D, T)

    def _size_of_move(self, n_columns: int, width: int) -> int:
        return int(self._priors.size * max(n_columns, self._test_rows.shape[1] * width))

    def _fit(self, columns: Ints) -> _Fit:
        test, means = self._test.take(columns, axis=1), self._means.take(columns, axis=2)
        return _Fit(columns, np.square(test[:, None] - means[..., None]))

    def _score_added(self, fit: _Fit, columns: Ints) -> Floats:
        subsets = np.hstack([np.tile(fit.columns, (len(columns), 1)), columns])
        smoothing = self._smoothing[:, subsets].max(axis=2)
        variances = self._variances.take(subsets, axis=2) + smoothing[:, None, :, None]
        return self._score(fit, columns, 1 / variances, np.log(variances).sum(axis=3))

    def _score_removed(self, fit: _Fit, places: Ints) -> Floats:
        stays = np.ones((len(places), len(fit.columns)))
        np.put_along_axis(stays, places, 0, axis=1)
        smoothing = (self._smoothing[:, None, fit.columns] * stays).max(axis=2)
        variances = self._variances[:, :, None, fit.columns] + smoothing[:, None, :, None]
        no_columns = np.empty((len(places), 0), dtype=np.intp)
        return self._score(fit, no_columns, stays / variances, (stays * np.log(variances)).sum(3))

    def _score(self, fit: _Fit, added: Ints, precisions: Floats, log_volumes: Floats) -> Floats:
        """The scores from precisions (F, K, C, s + w), of the fit's columns and then the added."""
        kept, own = map(np.ascontiguousarray, np.split(precisions, [len(fit.columns)], axis=3))
        offsets = np.ascontiguousarray(log_volumes - 2 * np.log(self._priors)[..., None])
        odds = _odds(kept @ fit.squared_gaps, offsets, self._test, self._means, added, own)
        if self._metric.reads == "ranks":  # it ranks by probability, and those near 1 tie
            return self._metric.score(probabilities(unpadded(odds, self._test_sizes))[1])
        return score_odds(self._metric, odds, self._test_sizes)


@njit(cache=True, nogil=True)
def _odds(
    distances: Floats, offsets: Floats, test: Floats, means: Floats, added: Ints, precisions: Floats
) -> Floats:
    """The odds, once the squared distances (F, K, C, T) have grown by the added columns (C, w).

    A class's log-likelihood is −(distance + offset) / 2.
    """
    n_folds, n_classes, n_moves, n_rows = distances.shape
    odds = np.empty((n_folds, n_classes - 1, n_moves, n_rows))
    for fold, move, label in np.ndindex(n_folds, n_moves, n_classes):
        own, first = distances[fold, label, move], distances[fold, 0, move]
        for place, column in enumerate(added[move]):
            values, mean = test[fold, column], means[fold, label, column]
            precision = precisions[fold, label, move, place]
            for row in range(n_rows):
                own[row] += precision * (values[row] - mean) ** 2
        if label:
            result = odds[fold, label - 1, move]
            head_start = offsets[fold, 0, move] - offsets[fold, label, move]
            for row in range(n_rows):
                result[row] = (first[row] - own[row] + head_start) / 2
    return odds
