"""Least squares, the ridge classifier and linear discriminant analysis, as normal equations."""

from functools import cache
from numbers import Real
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier

from facesieve.arrays import Floats
from facesieve.selection.fold_metrics import unpadded
from facesieve.selection.normal_equations import MAX_INFLATION, Equations, NormalEquations
from facesieve.selection.odds import score_odds
from facesieve.selection.refit import RefitCriterion


class ExactLeastSquares(NormalEquations):
    """A `FoldCriterion` for `LinearRegression` and `Ridge`, with one target or several."""

    @staticmethod
    def covers(refit: RefitCriterion) -> bool:
        model = refit.estimator
        if type(model) is Ridge:
            return _is_plain_ridge(model)
        return type(model) is LinearRegression and not model.positive

    def _targets(self) -> Floats:
        return self._refit.y.reshape(len(self._refit.y), -1).astype(np.float64)

    def _set_up(self, X: Floats) -> Equations:
        model, targets = self._refit.estimator, self._targets()
        # A row of `averaging` takes a fold's training mean, or gives 0 without an intercept.
        averaging = self._weights / self._weights.sum(axis=1, keepdims=True) * model.fit_intercept
        means, intercepts = averaging @ self._values.T, averaging @ targets
        residuals = self._weights[..., None] * (targets - intercepts[:, None])
        cutoff = max(getattr(model, "tol", 0), _rounding(X))
        return Equations(
            strata=np.zeros(len(X), dtype=np.intp),
            centres=means[:, None],
            moments=self._values @ residuals,
            points=self._test_points(means),
            intercepts=intercepts,
            alpha=getattr(model, "alpha", 0.0),
            cutoff=cutoff if type(model) is LinearRegression else 0.0,
        )

    def _score(self, predictions: Floats) -> Floats:
        return self._metric.score(unpadded(predictions, self._test_sizes))


class ExactRidgeClassifier(ExactLeastSquares):
    """A `FoldCriterion` for `RidgeClassifier`, which regresses each class's indicator."""

    @staticmethod
    def covers(refit: RefitCriterion) -> bool:
        model = refit.estimator
        has_probabilities = refit.scoring == "neg_log_loss"
        return type(model) is RidgeClassifier and _is_plain_ridge(model) and not has_probabilities

    def _targets(self) -> Floats:
        indicators = (self._refit.y[:, None] == np.unique(self._refit.y)).astype(np.float64)
        return np.asarray(indicators[:, 1:] - indicators[:, :1])

    def _score(self, predictions: Floats) -> Floats:
        return score_odds(self._metric, predictions, self._test_sizes)


class ExactDiscriminant(NormalEquations):
    """A `FoldCriterion` for `LinearDiscriminantAnalysis`.

    With Σ the covariance within classes, the odds of class k are (x − m)ᵀΣ⁻¹(μ_k − μ_0) plus its
    prior odds, where m lies midway between the two means. Each m is one more point to predict at.
    """

    @staticmethod
    def covers(refit: RefitCriterion) -> bool:
        model = refit.estimator
        if type(model) is not LinearDiscriminantAnalysis:
            return False
        options = (model.shrinkage, model.covariance_estimator, model.n_components)
        # The other solvers weigh each class's covariance by its prior.
        pools_by_rows = model.priors is None or model.solver == "svd"
        keeps_sound_subsets_whole = model.tol**2 * MAX_INFLATION <= 1
        is_plain = all(option is None for option in options)
        return bool(is_plain and pools_by_rows and keeps_sound_subsets_whole)

    def _set_up(self, X: Floats) -> Equations:
        model = self._refit.estimator
        classes, labels = np.unique(self._refit.y, return_inverse=True)
        members = self._weights[:, None] * (labels == np.arange(len(classes))[:, None])
        counts = members.sum(axis=2)
        means = members @ self._values.T / counts[..., None]
        priors = counts if model.priors is None else np.broadcast_to(model.priors, counts.shape)
        self._prior_odds = np.log(priors[:, 1:] / priors[:, :1])

        freedom = counts.sum(axis=1) - len(classes) * _is_unbiased(model.solver)
        differences = (means[:, 1:] - means[:, :1]).mT
        return Equations(
            strata=labels,
            centres=means,
            moments=freedom[:, None, None] * differences,
            points=np.dstack([self._test_points(means[:, 0]), differences / 2]),
            intercepts=np.zeros_like(self._prior_odds),
            cutoff=_rounding(X) ** 0.5 if model.solver == "lsqr" else 0.0,
        )

    def _score(self, predictions: Floats) -> Floats:
        at_midpoints = np.einsum("fmcm->fmc", predictions[..., -predictions.shape[1] :])
        predictions += (self._prior_odds[..., None] - at_midpoints)[..., None]
        return score_odds(self._metric, predictions, self._test_sizes)


def _is_plain_ridge(model: Any) -> bool:
    is_direct = model.solver in ("auto", "cholesky", "svd")
    has_one_penalty = isinstance(model.alpha, Real) and float(model.alpha) >= 0
    return is_direct and has_one_penalty and not model.positive


def _rounding(X: Floats) -> float:
    """The share of the largest singular value below which LAPACK takes one for zero."""
    return float(max(X.shape) * np.finfo(X.dtype).eps)


@cache
def _is_unbiased(solver: str) -> bool:
    """Whether the solver divides the scatter by rows less classes. Its releases differ in this."""
    model = LinearDiscriminantAnalysis(solver).fit([[0], [2], [4], [6]], [0, 0, 1, 1])
    return (
        round(float(model.coef_[0, 0])) == 2
    )  # the means' gap over the scatter is 1, times 2 or 4
