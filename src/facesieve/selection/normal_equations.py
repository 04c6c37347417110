"""Linear predictions from updates to the normal equations G·B = moments, in all F folds at once.

G is a fold's weighted scatter of the training rows about their centres, plus αI. B has a column for
each of M targets, and is asked for its predictions at T points.
"""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from facesieve.arrays import Bools, Floats, Ints
from facesieve.selection.fold_metrics import Metric
from facesieve.selection.refit import RefitCriterion
from facesieve.selection.shortcut import Updating, training_weights

# The normal equations lose a digit for each power of ten in the columns' summed variance inflation
# factors. Up to this sum, about ten digits are left.
MAX_INFLATION = 1e6
_FIRST_LOOK = 16  # rows, which show most columns to vary


class Equations(NamedTuple):
    """What a model makes of a table of D columns. Rows are centred within K strata."""

    strata: Ints  # (N,)
    centres: Floats  # (F, K, D)
    moments: Floats  # (F, D, M)
    points: Floats  # (F, D, T)
    intercepts: Floats  # (F, M)
    alpha: float = 0.0
    cutoff: float = 0.0  # the model drops directions whose singular values lie below this share


class _Fit(NamedTuple):
    """Every fold's model over one subset."""

    columns: Ints  # (s,)
    gram_rows: Floats  # those columns' rows of G, (F, s, D)
    inverse: Floats  # (F, s, s)
    coefficients: Floats  # (F, s, M)
    points: Floats  # (F, s, T)
    predictions: Floats  # (F, M, 1, T)


class NormalEquations(Updating[_Fit]):
    """A model that solves normal equations. A subset that is nearly collinear is refitted."""

    def __init__(self, refit: RefitCriterion, X: Floats, metric: Metric) -> None:
        super().__init__(refit, X, metric)
        has_intercept = getattr(refit.estimator, "fit_intercept", True)
        self._weights = training_weights(refit)
        self._values = np.array(X.T, dtype=np.float64, order="C")  # (D, N)
        self._values -= self._values.mean(axis=1, keepdims=True) * has_intercept
        self._equations = equations = self._set_up(X)
        self._totals = self._weights @ np.eye(equations.centres.shape[1])[equations.strata]

        squares = np.einsum("dn,dn->d", self._values, self._values) * self._weights.max()
        self._squares = np.where(squares > 0, squares, 1) + equations.alpha
        # A penalty as small as rounding keeps a singular G invertible, until it is found out.
        least = equations.alpha + np.finfo(np.float64).eps * self._squares
        # A column that is constant in a fold's training rows gets no weight there.
        is_constant = np.array([_constant_columns(X, train) for train, _ in refit.splits])
        is_constant &= has_intercept
        equations.moments[is_constant] = 0
        self._penalties = np.where(is_constant, self._squares, least)  # (F, D)
        self._gram_rows: dict[int, Floats] = {}
        self._own_grams: dict[int, tuple[Ints, Floats]] = {}

    @abstractmethod
    def _set_up(self, X: Floats) -> Equations:
        """The equations for `_values` and `_weights`."""

    @abstractmethod
    def _score(self, predictions: Floats) -> Floats:
        """The fold scores (C, F) of predictions (F, M, C, T)."""

    def _test_points(self, origins: Floats) -> Floats:
        """The test rows (F, D, T), measured from each fold's origin (F, D)."""
        points = np.stack([self._values.take(rows, axis=1) for rows in self._test_rows])
        points -= origins[..., None]
        return points

    def _size_of_move(self, n_columns: int, width: int) -> int:
        n_targets = self._equations.moments.shape[2]
        return self._test_rows.size * max(width, n_targets)

    def _fit(self, columns: Ints) -> _Fit:
        equations = self._equations
        gram_rows = np.empty((len(self._weights), len(columns), len(self._values)))
        for place, column in enumerate(columns.tolist()):
            gram_rows[:, place] = self._gram_row(column)
        inverse = np.linalg.inv(gram_rows[:, :, columns])
        coefficients = inverse @ equations.moments[:, columns]
        points = equations.points[:, columns]
        predictions = equations.intercepts[..., None] + coefficients.mT @ points
        return _Fit(columns, gram_rows, inverse, coefficients, points, predictions[:, :, None])

    def _gram_row(self, column: int) -> Floats:
        """One column's row of each fold's G. Only chosen columns' rows are ever formed."""
        if column not in self._gram_rows:
            centres = self._equations.centres[:, self._equations.strata, column]
            row = (self._weights * (self._values[column] - centres)) @ self._values.T
            row[:, column] += self._penalties[:, column]
            self._gram_rows[column] = row
        return self._gram_rows[column]

    def _own_gram(self, columns: Ints) -> Floats:
        """G within each of some groups of one width, (F, C, w, w)."""
        width = columns.shape[1]
        if width not in self._own_grams:
            alike = np.array([group for group in self._refit.groups if len(group) == width])
            place_of: Ints = np.zeros(len(self._values), dtype=np.intp)
            place_of[alike[:, 0]] = np.arange(len(alike))
            self._own_grams[width] = place_of, self._grams_within(alike)
        place_of, grams = self._own_grams[width]
        return grams[:, place_of[columns[:, 0]]]

    def _grams_within(self, columns: Ints) -> Floats:
        values, centres = self._values[columns], self._equations.centres[:, :, columns]
        width = columns.shape[1]
        products = np.empty((len(self._weights), *columns.shape, width))
        for place in range(width):
            summed = (values * values[:, place, None]).reshape(columns.size, -1) @ self._weights.T
            products[:, :, place] = summed.T.reshape(-1, *columns.shape)
        products -= np.einsum("fk,fkcv,fkcw->fcvw", self._totals, centres, centres)
        products += self._penalties[:, columns, None] * np.eye(width)
        return products

    def _score_added(self, fit: _Fit, columns: Ints) -> Floats:
        """Regress each group on the subset, and then the targets on what is left of the group."""
        equations, flat = self._equations, columns.ravel()
        by_group = (len(self._weights), *columns.shape)
        cross = fit.gram_rows[:, :, flat].mT  # (F, C·w, s)
        loadings = cross @ fit.inverse
        points_left: Floats = equations.points.take(flat, axis=1)
        points_left -= loadings @ fit.points
        moments_left = equations.moments[:, flat] - cross @ fit.coefficients

        by_subset = (*by_group, len(fit.columns))
        cross, loadings = cross.reshape(by_subset), loadings.reshape(by_subset)
        gram_left = self._own_gram(columns) - np.einsum("fcvs,fcws->fcvw", loadings, cross)
        inverse_left = 1 / gram_left if columns.shape[1] == 1 else np.linalg.inv(gram_left)
        steps = np.einsum("fcvw,fcwm->fcvm", inverse_left, moments_left.reshape(*by_group, -1))
        scores = self._score_moved(fit, steps, points_left.reshape(*by_group, -1))

        # The diagonal of the enlarged G's inverse tells how nearly collinear its columns are.
        growth = np.einsum("fcvs,fcvw,fcws->fcs", loadings, inverse_left, loadings)
        diagonals = np.dstack([_diagonals(fit.inverse)[:, None] + growth, _diagonals(inverse_left)])
        enlarged = np.hstack([np.tile(fit.columns, (len(columns), 1)), columns])
        return np.where(self._is_sound(enlarged, diagonals), scores, np.nan)

    def _score_removed(self, fit: _Fit, places: Ints) -> Floats:
        """Move the coefficients just so far that each group's own become zero."""
        own_inverses = fit.inverse[:, places[:, :, None], places[:, None, :]]
        steps = -np.linalg.solve(own_inverses, fit.coefficients[:, places])
        influences = fit.inverse[:, places.ravel()] @ fit.points
        scores = self._score_moved(fit, steps, influences.reshape(*steps.shape[:3], -1))
        is_sound = self._is_sound(fit.columns[None], _diagonals(fit.inverse)[:, None])
        return np.where(is_sound, scores, np.nan)

    def _score_moved(self, fit: _Fit, steps: Floats, influences: Floats) -> Floats:
        """The scores after steps (F, C, w, M), a unit of which moves points by (F, C, w, T)."""
        predictions = np.einsum("fcwm,fcwt->fmct", steps, influences, order="C")
        predictions += fit.predictions
        return self._score(predictions)

    def _is_sound(self, columns: Ints, diagonals: Floats) -> Bools:
        """Where (C, F) each set of columns (C, n) can be trusted, from its inverse's diagonals."""
        squares, diagonals = self._squares[columns], np.abs(diagonals)
        inflation = np.einsum("fcn,cn->fc", diagonals, squares)
        condition_bound = diagonals.sum(axis=2) * squares.sum(axis=1)
        keeps_all = condition_bound * self._equations.cutoff**2 < 1
        return np.asarray((inflation < MAX_INFLATION) & keeps_all).T


def _constant_columns(X: Floats, rows: Ints) -> Bools:
    is_constant: Bools = (X[rows[:_FIRST_LOOK]] == X[rows[0]]).all(axis=0)
    suspects = np.flatnonzero(is_constant)
    is_constant[suspects] = (X[np.ix_(rows, suspects)] == X[rows[0], suspects]).all(axis=0)
    return is_constant


def _diagonals(matrices: Floats) -> Floats:
    return matrices.diagonal(axis1=-2, axis2=-1)
