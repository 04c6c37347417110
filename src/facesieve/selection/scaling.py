"""Seeing through a pipeline's first steps, where they treat each column alone.

Such a step gives a column the same values whichever others are there. So it is fitted once for each
fold, on all the columns, and the rest of the pipeline is scored on that fold's own table.
"""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

from facesieve.arrays import Floats, Ints
from facesieve.selection import inputs
from facesieve.selection.candidates import FoldCriterion
from facesieve.selection.refit import RefitCriterion
from facesieve.selection.searches import Subset

_SCALERS = (StandardScaler, MinMaxScaler, MaxAbsScaler, RobustScaler)
_MAX_VALUES = 2**26  # in all the folds' tables, which then take half a gigabyte


def past_scalers(refit: RefitCriterion) -> RefitCriterion:
    """A criterion with the same scores, whose estimator lacks the leading per-column steps."""
    pipeline = refit.estimator
    if type(pipeline) is not Pipeline:
        return refit
    *leading, model = (step for _, step in pipeline.steps if step not in (None, "passthrough"))
    if not all(map(_is_per_column, leading)):
        return refit
    if not leading:
        return replace(refit, estimator=model)
    n_values = np.prod(refit.X.shape) * len(refit.splits)
    if n_values > _MAX_VALUES or inputs.plain_numbers(refit.X, allow_nan=True) is None:
        return refit
    tables = [ScaledTable(leading, refit.X, train) for train, _ in refit.splits]
    if any(table.whole.shape != refit.X.shape for table in tables):  # an imputer dropped a column
        return refit
    return replace(refit, estimator=model, fold_tables=tables)


def _is_per_column(step: Any) -> bool:
    return type(step) in _SCALERS or (type(step) is SimpleImputer and not step.add_indicator)


class ScaledTable:
    """A `FoldTable`: all of X, after steps that were fitted to some training rows.

    Its values match the pipeline's to the last bit, which decides between equally near neighbours.
    That bit depends on the order in which NumPy sums a column, and so on the table's layout.
    """

    def __init__(self, steps: list[Any], X: Any, train: Ints) -> None:
        self._steps, self._X = steps, X
        self._training = inputs.take_rows(X, train)
        self.whole = self._scaled(self._training)

    def columns(self, columns: Ints) -> Floats:
        return (self.whole if len(columns) > 1 else self._each_alone)[:, columns]

    @cached_property
    def _each_alone(self) -> Floats:
        is_array = isinstance(self._X, np.ndarray)
        return self._scaled(np.asfortranarray(self._training)) if is_array else self.whole

    def _scaled(self, training: Any) -> Floats:
        *earlier, last = map(clone, self._steps)
        table, training = deepcopy((self._X, training))  # a step may work in place
        with config_context(transform_output="default"):
            for step in earlier:
                training, table = step.fit_transform(training), step.transform(table)
            return np.asarray(last.fit(training).transform(table))


class FoldByFold:
    """A `FoldCriterion` made of one for each fold."""

    def __init__(self, folds: Sequence[FoldCriterion]) -> None:
        self._folds = folds
        self.batch = folds[0].batch

    def added(self, subset: Subset, candidates: Ints) -> Floats:
        return np.hstack([fold.added(subset, candidates) for fold in self._folds])

    def removed(self, subset: Subset) -> Floats:
        return np.hstack([fold.removed(subset) for fold in self._folds])

    def scores(self, subsets: Sequence[Subset]) -> Floats:
        return np.hstack([fold.scores(subsets) for fold in self._folds])

    def fold_scores(self, subset: Subset) -> Floats:
        return np.asarray(self.scores([subset])[0])
