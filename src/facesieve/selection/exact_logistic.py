"""The fold scores of `LogisticRegression`, with each move solved from the current subset's optimum.

The loss's Hessian there is worked out once for all moves, and preconditions each one's L-BFGS, so
a few iterations are enough. A model has M = classes − 1 coefficients for each column, which give
the odds against the first class. Column 0 is the intercept's.
"""

from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from facesieve.arrays import Floats, Ints
from facesieve.features.threads import in_threads
from facesieve.selection.fold_metrics import Metric
from facesieve.selection.logistic_loops import Training, minimise_each
from facesieve.selection.odds import probabilities, score_odds
from facesieve.selection.refit import RefitCriterion
from facesieve.selection.shortcut import Updating, training_weights

_SOLVERS = ("lbfgs", "newton-cg", "newton-cholesky")
_MAX_CURVATURES = 2**26  # of all folds, which then take half a gigabyte


class _Optimum(NamedTuple):
    """One fold's model over n columns, and the shape of the loss around it."""

    columns: Ints  # (n,)
    coefficients: Floats  # (n, M)
    curvatures: Floats  # of each training row's loss in its odds, (M·M, N)
    hessian: Floats  # (n, M, n, M)


class _Fold:
    """Solves the models of one fold."""

    def __init__(self, values: Floats, rows: Ints, training: Training, tolerance: float) -> None:
        self._values, self._rows = values, rows
        self._training, self._tolerance = training, tolerance
        self._n_odds = len(training.penalty)

    def fit(self, columns: Ints) -> _Optimum:
        origin = self._around(columns, np.zeros((len(columns), self._n_odds)))
        (solved,) = self._solve(columns[None], origin.coefficients[None], origin.hessian[None])
        return self._around(columns, solved)

    def with_each(self, optimum: _Optimum, columns: Ints) -> tuple[Ints, Floats]:
        """The columns (C, n + w) and coefficients (C, n + w, M) with each group added."""
        (n_moves, width), n_kept, n_odds = columns.shape, len(optimum.columns), self._n_odds
        subsets = np.hstack([np.tile(optimum.columns, (n_moves, 1)), columns])
        own_rows = self._hessian_rows(subsets, range(n_kept, n_kept + width), optimum.curvatures)

        hessians = np.empty((n_moves, n_kept + width, n_odds, n_kept + width, n_odds))
        hessians[:, :n_kept, :, :n_kept] = optimum.hessian
        hessians[:, n_kept:] = own_rows
        hessians[:, :, :, n_kept:] = own_rows.transpose(0, 3, 4, 1, 2)
        starts = np.zeros((n_moves, n_kept + width, n_odds))
        starts[:, :n_kept] = optimum.coefficients
        return subsets, self._solve(subsets, starts, hessians)

    def without_each(self, optimum: _Optimum, places: Ints) -> tuple[Ints, Floats]:
        """The columns (C, n − w) and coefficients (C, n − w, M) with each group removed."""
        stays = np.array([np.delete(np.arange(len(optimum.columns)), each) for each in places])
        hessians = optimum.hessian[stays[:, :, None], :, stays[:, None]].swapaxes(2, 3)
        subsets = optimum.columns[stays]
        return subsets, self._solve(subsets, optimum.coefficients[stays], hessians)

    def _around(self, columns: Ints, coefficients: Floats) -> _Optimum:
        design, n_odds = self._design(columns), self._n_odds
        chances = probabilities(coefficients.T @ design)[1:]
        covariances = chances[:, None] * (np.eye(n_odds)[..., None] - chances)
        curvatures = covariances.reshape(n_odds**2, -1) * self._training.weights
        (hessian,) = self._hessian_rows(columns[None], range(len(columns)), curvatures)
        return _Optimum(columns, coefficients, curvatures, hessian)

    def _hessian_rows(self, subsets: Ints, places: range, curvatures: Floats) -> Floats:
        """Each subset's Hessian, in the rows of its columns at `places`: (C, places, M, n, M)."""
        designs, n_odds = self._design(subsets), self._n_odds
        rows = np.empty((len(subsets), len(places), n_odds, subsets.shape[1], n_odds))
        for number, place in enumerate(places):
            products = (designs * designs[:, place, None]).reshape(subsets.size, -1)
            blocks = (products @ curvatures.T).reshape(*subsets.shape, n_odds, n_odds)
            if place:  # the intercept is not penalised
                blocks[:, place] += self._training.penalty
            rows[:, number] = blocks.swapaxes(1, 2)
        return rows

    def _design(self, columns: Ints) -> Floats:
        return self._values[columns].take(self._rows, axis=-1)

    def _solve(self, subsets: Ints, starts: Floats, hessians: Floats) -> Floats:
        size = starts[0].size
        factors = np.linalg.cholesky(hessians.reshape(-1, size, size))
        return minimise_each(
            self._values, self._rows, self._training, subsets, starts, factors, self._tolerance
        )


class ExactLogistic(Updating[list[_Optimum]]):
    """A `FoldCriterion` for `LogisticRegression` with its L2 penalty. It finds the true optimum."""

    @staticmethod
    def covers(refit: RefitCriterion) -> bool:
        model, default = refit.estimator, LogisticRegression()
        if type(model) is not LogisticRegression:
            return False
        is_l2 = getattr(model, "penalty", "l2") in ("l2", "deprecated") and not model.l1_ratio
        is_multinomial = getattr(model, "multi_class", "auto") in ("auto", "deprecated")
        stops_early = model.max_iter < default.max_iter or model.tol > default.tol
        n_curvatures = (len(np.unique(refit.y)) - 1) ** 2 * len(refit.y) * len(refit.splits)
        return bool(
            is_l2
            and is_multinomial
            and not stops_early
            and 0 < model.C < np.inf
            and model.fit_intercept
            and model.solver in _SOLVERS
            and not model.dual
            and n_curvatures <= _MAX_CURVATURES
        )

    def __init__(self, refit: RefitCriterion, X: Floats, metric: Metric) -> None:
        super().__init__(refit, X, metric)
        model = refit.estimator
        classes, labels = np.unique(refit.y, return_inverse=True)
        self._n_odds = len(classes) - 1
        self._values = np.ones((1 + X.shape[1], len(X)))
        self._values[1:] = (X - X.mean(axis=0, dtype=np.float64)).T
        # With more classes than two, each has coefficients of its own, which sum to zero.
        penalty = np.eye(self._n_odds) - (len(classes) > 2) / len(classes)
        self._folds = []
        for weights, (train, _) in zip(training_weights(refit), refit.splits, strict=True):
            total = weights.sum()
            training = Training(labels[train], weights[train] / total, penalty / (model.C * total))
            self._folds.append(_Fold(self._values, train, training, model.tol))

    def _size_of_move(self, n_columns: int, width: int) -> int:
        n_in_design = 1 + n_columns + width
        return n_in_design * max(n_in_design * self._n_odds**2, self._values.shape[1])

    def _fit(self, columns: Ints) -> list[_Optimum]:
        return [fold.fit(np.concatenate([[0], 1 + columns])) for fold in self._folds]

    def _score_added(self, fit: list[_Optimum], columns: Ints) -> Floats:
        def solve(fold: int) -> tuple[Ints, Floats]:
            return self._folds[fold].with_each(fit[fold], 1 + columns)

        return self._score(in_threads(solve, range(len(fit))))

    def _score_removed(self, fit: list[_Optimum], places: Ints) -> Floats:
        def solve(fold: int) -> tuple[Ints, Floats]:
            return self._folds[fold].without_each(fit[fold], 1 + places)

        return self._score(in_threads(solve, range(len(fit))))

    def _score(self, models: list[tuple[Ints, Floats]]) -> Floats:
        odds = [
            coefficients.mT @ self._values[subsets[..., None], rows]
            for (subsets, coefficients), rows in zip(models, self._test_rows, strict=True)
        ]
        return score_odds(self._metric, np.stack(odds).swapaxes(1, 2), self._test_sizes)
