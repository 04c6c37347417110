"""Choosing the criterion for a table: a built-in one, an estimator's exact path, or refitting."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils.multiclass import type_of_target

from facesieve.arrays import Array, Floats, Ints
from facesieve.errors import FacesieveError
from facesieve.selection import fold_metrics, inputs
from facesieve.selection.candidates import FoldCriterion
from facesieve.selection.exact_linear import ExactLinear
from facesieve.selection.exact_neighbours import ExactNeighbours
from facesieve.selection.neighbours import NeighbourCriterion, uses_margin
from facesieve.selection.queries import Queries, Splits
from facesieve.selection.refit import RefitCriterion
from facesieve.selection.votes import RegressionCriterion
from facesieve.subspace.base import class_labels

_DEFAULT_FOLDS = 5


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
    """A criterion with the same scores as `refit` that does without refitting, if there is one."""
    paths = [path for path in (ExactNeighbours, ExactLinear) if path.covers(refit)]
    if not paths or refit.fit_params or not _are_plain(refit.splits, len(refit.y)):
        return refit
    table, metric = inputs.plain_numbers(refit.X), _metric(refit)
    if table is None or metric is None:
        return refit
    return paths[0](refit, table, metric)


def _metric(refit: RefitCriterion) -> fold_metrics.Metric | None:
    """The scorer's fast form, if it has one and the target suits it."""
    scoring, y = refit.scoring, refit.y
    if y.ndim != 1 or not isinstance(scoring, str | None):
        return None
    if is_classifier(refit.estimator):
        has_classes = type_of_target(np.unique(y).repeat(2)) in ("binary", "multiclass")
        return fold_metrics.classification_metric(scoring, y, refit.splits) if has_classes else None
    has_numbers = y.dtype.kind in "iuf" and np.isfinite(y).all()
    return fold_metrics.regression_metric(scoring, y, refit.splits) if has_numbers else None


def _are_plain(splits: Splits, n_rows: int) -> bool:
    """Whether every fold has training and test rows, and uses no row twice."""
    for train, test in splits:
        uses = np.bincount(np.concatenate([train, test]), minlength=n_rows)
        if not len(train) or not len(test) or uses.max() > 1:
            return False
    return True
