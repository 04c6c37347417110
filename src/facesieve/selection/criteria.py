"""Choosing the criterion for a table: a built-in one, an estimator's exact path, or refitting."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils.multiclass import type_of_target

from facesieve.arrays import Array, Floats, Ints
from facesieve.errors import FacesieveError
from facesieve.selection import fold_metrics, inputs
from facesieve.selection.candidates import FoldCriterion
from facesieve.selection.exact_bayes import ExactBayes
from facesieve.selection.exact_linear import (
    ExactDiscriminant,
    ExactLeastSquares,
    ExactRidgeClassifier,
)
from facesieve.selection.exact_logistic import ExactLogistic
from facesieve.selection.exact_neighbours import ExactNeighbours
from facesieve.selection.neighbours import NeighbourCriterion, uses_margin
from facesieve.selection.queries import Queries, Splits
from facesieve.selection.refit import RefitCriterion
from facesieve.selection.scaling import FoldByFold, past_scalers
from facesieve.selection.shortcut import Shortcut
from facesieve.selection.votes import RegressionCriterion
from facesieve.subspace.base import class_labels

_DEFAULT_FOLDS = 5
_SHORTCUTS: tuple[type[Shortcut], ...] = (
    ExactNeighbours,
    ExactLeastSquares,
    ExactRidgeClassifier,
    ExactDiscriminant,
    ExactBayes,
    ExactLogistic,
)


def built_in_criterion(
    name: str,
    X: Floats,
    y: Array,
    groups: list[Ints],
    splits: Splits | None,
    *,
    regression: bool,
    class_weight: str | None,
) -> FoldCriterion:
    """The nearest-neighbour criterion of this name. Both names mean R² in regression."""
    margin = uses_margin(name)
    if class_weight not in ("balanced", None):
        raise FacesieveError(
            f"class_weight={class_weight!r} is not known: pass 'balanced' or None."
        )
    if regression:
        return RegressionCriterion(X, inputs.regression_target(y), groups, splits)
    queries = Queries(class_labels(y), splits, balanced=class_weight == "balanced")
    return NeighbourCriterion(X, groups, queries, margin)


def default_folds(estimator: Any, y: Array) -> int:
    """Five, or fewer if some fold would otherwise lack a class."""
    if not is_classifier(estimator) or y.ndim > 1:
        return _DEFAULT_FOLDS
    smallest_class = np.unique(y, return_counts=True)[1].min()
    return int(np.clip(smallest_class, 2, _DEFAULT_FOLDS))


def fastest_criterion(refit: RefitCriterion) -> FoldCriterion:
    """A criterion with the same scores as `refit` that refits as little as can be."""
    if refit.fit_params or refit.score_params or not isinstance(refit.scoring, str | None):
        return refit
    refit = past_scalers(refit)
    shortcut = next((each for each in _SHORTCUTS if each.covers(refit)), None)
    if shortcut is None or not _are_plain(refit.splits, len(refit.y)) or not _suits(refit):
        return refit
    if refit.fold_tables is None:
        return _take(shortcut, refit) or refit
    folds = [_take(shortcut, refit.of_fold(fold)) for fold in range(len(refit.splits))]
    return FoldByFold([fold for fold in folds if fold]) if all(folds) else refit


def _take(shortcut: type[Shortcut], refit: RefitCriterion) -> Shortcut | None:
    """The shortcut, if the table is plain numbers and the scorer has a fast form."""
    table = inputs.plain_numbers(refit.X)
    if is_classifier(refit.estimator):
        metric = fold_metrics.classification_metric(refit.scoring, refit.y, refit.splits)
    else:
        metric = fold_metrics.regression_metric(refit.scoring, refit.y, refit.splits)
    if table is None or metric is None:
        return None
    clips_sooner = metric.reads == "probabilities" and table.dtype == np.float32
    return None if clips_sooner else shortcut(refit, table, metric)


def _suits(refit: RefitCriterion) -> bool:
    """Whether the target is of the kind that the estimator predicts."""
    y = refit.y
    if is_classifier(refit.estimator):
        return y.ndim == 1 and type_of_target(np.unique(y).repeat(2)) in ("binary", "multiclass")
    return bool(y.dtype.kind in "iuf" and np.isfinite(y).all())


def _are_plain(splits: Splits, n_rows: int) -> bool:
    """Whether every fold has training and test rows, and uses no row twice."""
    for train, test in splits:
        uses = np.bincount(np.concatenate([train, test]), minlength=n_rows)
        if not len(train) or not len(test) or uses.max() > 1:
            return False
    return True
