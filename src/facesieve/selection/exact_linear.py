"""The fold scores of `LinearRegression` and `Ridge`, from updates to the normal equations.

All F folds are solved at once. G is a fold's Gram matrix XᵀX + αI over its training rows, and T
is the length of the longest test fold. A subset has s columns, and C groups have w columns each.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from numbers import Real
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LinearRegression, Ridge

from facesieve.arrays import Bools, Floats, Ints
from facesieve.selection import fold_metrics
from facesieve.selection.refit import RefitCriterion
from facesieve.selection.searches import Subset, without

# The normal equations lose a digit for each power of ten in the columns' summed variance inflation
# factors. Up to this sum, about ten digits are left.
_MAX_INFLATION = 1e6
_MAX_VALUES = 2**22  # test values held at once


class _Fit(NamedTuple):
    """Every fold's model over one subset."""

    columns: Ints  # (s,)
    gram_rows: Floats  # those columns' rows of G, (F, s, all columns)
    inverse: Floats  # (F, s, s)
    coefficients: Floats  # (F, s)
    test: Floats  # (F, s, T)
    predictions: Floats  # (F, 1, T)


class ExactLinear:
    """A `FoldCriterion` for least squares. A subset that is nearly collinear is refitted."""

    batch = 2**14

    @staticmethod
    def covers(refit: RefitCriterion) -> bool:
        """Whether the estimator's settings are ones that this class reproduces."""
        model = refit.estimator
        if type(model) is Ridge:
            direct = model.solver in ("auto", "cholesky", "svd")
            one_penalty = isinstance(model.alpha, Real) and float(model.alpha) >= 0
            return direct and one_penalty and not model.positive
        return type(model) is LinearRegression and not model.positive

    def __init__(self, refit: RefitCriterion, X: Floats, metric: fold_metrics.Metric) -> None:
        model, splits = refit.estimator, refit.splits
        self._refit, self._metric = refit, metric
        self._widths = np.array([len(columns) for columns in refit.groups])
        self._grouped_columns = np.concatenate(refit.groups)
        self._starts = np.cumsum(self._widths) - self._widths

        # LinearRegression drops the directions whose singular values lie below this share.
        cutoff = max(getattr(model, "tol", 0), max(X.shape) * float(np.finfo(X.dtype).eps))
        self._cutoff = cutoff if type(model) is LinearRegression else 0.0

        self._training = np.zeros((len(splits), len(X)))
        self._test_sizes = [len(test) for _, test in splits]
        test_rows = np.zeros((len(splits), max(self._test_sizes)), dtype=np.intp)
        for fold, (train, test) in enumerate(splits):
            self._training[fold, train] = 1
            test_rows[fold, : len(test)] = test

        # A row of `averaging` takes a fold's training mean, or gives 0 without an intercept.
        self._sizes = self._training.sum(axis=1, keepdims=True)
        averaging = self._training / self._sizes * model.fit_intercept
        table = X.astype(np.float64)
        table -= table.mean(axis=0) * model.fit_intercept
        self._values = np.ascontiguousarray(table.T)  # (all columns, N)
        self._means = averaging @ table
        self._intercepts = (averaging @ refit.y)[:, None]
        self._moments = (self._training * (refit.y - self._intercepts)) @ table
        self._test = np.ascontiguousarray(table[test_rows].mT) - self._means[..., None]

        # A penalty as small as rounding keeps a singular G invertible, until it is found out.
        alpha = getattr(model, "alpha", 0.0)
        self._squares = np.einsum("ij,ij->j", table, table) + alpha
        self._squares[self._squares == 0] = 1
        self._penalties = alpha + np.finfo(np.float64).eps * self._squares
        self._own_grams: dict[int, Floats] = {}
        self._gram_rows: dict[int, Floats] = {}

    def added(self, subset: Subset, candidates: Ints) -> Floats:
        scores = np.full((len(candidates), len(self._training)), np.nan)
        with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):  # what fails is refitted
            fit = self._fit(subset)
            for places in self._batches(candidates):
                scores[places] = self._score_added(fit, candidates[places])
        return self._refit.fill_in(scores, lambda place: (*subset, int(candidates[place])))

    def removed(self, subset: Subset) -> Floats:
        scores = np.full((len(subset), len(self._training)), np.nan)
        with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):  # what fails is refitted
            fit = self._fit(subset)
            if self._is_sound(fit.columns[None], _diagonals(fit.inverse)[:, None]).all():
                members = np.array(subset)
                for places in self._batches(members):
                    scores[places] = self._score_removed(fit, members[places])
        return self._refit.fill_in(scores, lambda place: without(subset, subset[place]))

    def scores(self, subsets: Sequence[Subset]) -> Floats:
        return np.concatenate(
            [self.added(subset[:-1], np.array(subset[-1:])) for subset in subsets]
        )

    def fold_scores(self, subset: Subset) -> Floats:
        return np.asarray(self.scores([subset])[0])

    def _batches(self, groups: Ints) -> Iterator[Ints]:
        """Places in `groups`, a batch of one width at a time."""
        widths = self._widths[groups]
        for width in set(widths.tolist()):
            alike = np.flatnonzero(widths == width)
            size = max(1, _MAX_VALUES // (width * self._training.size))
            for start in range(0, len(alike), size):
                yield alike[start : start + size]

    def _columns_of(self, groups: Ints) -> Ints:
        """The columns (C, w) of some groups of one width."""
        positions = self._starts[groups, None] + np.arange(self._widths[groups[0]])
        return np.asarray(self._grouped_columns[positions])

    def _fit(self, subset: Subset) -> _Fit:
        columns = self._refit.columns(subset)
        gram_rows = np.empty((len(self._training), len(columns), len(self._values)))
        for place, column in enumerate(columns.tolist()):
            gram_rows[:, place] = self._gram_row(column)
        inverse = np.linalg.inv(gram_rows[:, :, columns])
        coefficients = (inverse @ self._moments[:, columns, None])[..., 0]
        test = self._test[:, columns]
        predictions = self._intercepts[:, None] + coefficients[:, None] @ test
        return _Fit(columns, gram_rows, inverse, coefficients, test, predictions)

    def _gram_row(self, column: int) -> Floats:
        """One column's row of each fold's G. Only chosen columns' rows are ever formed."""
        if column not in self._gram_rows:
            centred = self._training * (self._values[column] - self._means[:, column, None])
            row = centred @ self._values.T
            row[:, column] += self._penalties[column]
            self._gram_rows[column] = row
        return self._gram_rows[column]

    def _own_gram(self, groups: Ints) -> Floats:
        """G within each of some groups of one width, (F, C, w, w)."""
        width = int(self._widths[groups[0]])
        alike = np.flatnonzero(self._widths == width)
        if width not in self._own_grams:
            self._own_grams[width] = self._grams_within(self._columns_of(alike))
        return self._own_grams[width][:, np.searchsorted(alike, groups)]

    def _grams_within(self, columns: Ints) -> Floats:
        values, means = self._values[columns], self._means[:, columns]
        width = columns.shape[1]
        products = np.empty((*means.shape, width))
        for place in range(width):
            summed = (values * values[:, place, None]).reshape(columns.size, -1) @ self._training.T
            products[:, :, place] = summed.T.reshape(means.shape)
        products -= self._sizes[..., None, None] * means[..., None] * means[..., None, :]
        products += self._penalties[columns, None] * np.eye(width)
        return products

    def _score_added(self, fit: _Fit, groups: Ints) -> Floats:
        """Regress each group on the subset, and then the target on what is left of the group."""
        columns = self._columns_of(groups)
        n_folds, (n_groups, width) = len(self._training), columns.shape
        by_group = (n_folds, n_groups, width, -1)
        cross = fit.gram_rows[:, :, columns.ravel()].mT  # (F, C·w, s)
        loadings = cross @ fit.inverse
        test_left = self._test.take(columns.ravel(), axis=1)
        test_left -= loadings @ fit.test
        explained = (cross @ fit.coefficients[..., None]).reshape(by_group[:3])
        moments_left = self._moments[:, columns] - explained

        by_subset = (n_folds, n_groups, width, len(fit.columns))
        cross, loadings = cross.reshape(by_subset), loadings.reshape(by_subset)
        gram_left = self._own_gram(groups) - np.einsum("fcvs,fcws->fcvw", loadings, cross)
        inverse_left = 1 / gram_left if width == 1 else np.linalg.inv(gram_left)
        coefficients = np.einsum("fcvw,fcw->fcv", inverse_left, moments_left)
        predictions = np.einsum("fcw,fcwt->fct", coefficients, test_left.reshape(by_group))
        predictions += fit.predictions
        scores = self._score(predictions)

        # The diagonal of the enlarged G's inverse tells how nearly collinear its columns are.
        growth = np.einsum("fcvs,fcvw,fcws->fcs", loadings, inverse_left, loadings)
        diagonals = np.dstack([_diagonals(fit.inverse)[:, None] + growth, _diagonals(inverse_left)])
        enlarged = np.hstack([np.tile(fit.columns, (n_groups, 1)), columns])
        scores[~self._is_sound(enlarged, diagonals)] = np.nan
        return scores

    def _score_removed(self, fit: _Fit, groups: Ints) -> Floats:
        """Move the coefficients just so far that each group's own become zero."""
        places = np.searchsorted(fit.columns, self._columns_of(groups))
        own_inverses = fit.inverse[:, places[:, :, None], places[:, None, :]]
        steps = np.linalg.solve(own_inverses, fit.coefficients[:, places, None])[..., 0]
        influences = (fit.inverse @ fit.test)[:, places]
        return self._score(fit.predictions - np.einsum("fcw,fcwt->fct", steps, influences))

    def _is_sound(self, columns: Ints, diagonals: Floats) -> Bools:
        """Whether each set of columns (C, n) can be trusted, from its inverse's diagonals."""
        squares, diagonals = self._squares[columns], np.abs(diagonals)
        inflation = np.einsum("fcn,cn->fc", diagonals, squares)
        condition_bound = diagonals.sum(axis=2) * squares.sum(axis=1)
        sound = (inflation < _MAX_INFLATION) & (condition_bound * self._cutoff**2 < 1)
        return np.asarray(sound.all(axis=0))

    def _score(self, predictions: Floats) -> Floats:
        """The fold scores (C, F) of predictions (F, C, T)."""
        by_fold = zip(predictions, self._test_sizes, strict=True)
        return self._metric(np.hstack([padded[:, :size] for padded, size in by_fold]))


def _diagonals(matrices: Floats) -> Floats:
    return matrices.diagonal(axis1=-2, axis2=-1)
