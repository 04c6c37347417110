"""The criterion that serves any estimator: cross-validation, refitted for every subset."""

import time
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol, Self

import joblib
import numpy as np
from sklearn import config_context, get_config
from sklearn.base import ClassifierMixin, RegressorMixin, clone
from sklearn.metrics import check_scoring
from sklearn.pipeline import Pipeline

from facesieve.arrays import Array, Bools, Floats, Ints
from facesieve.errors import FacesieveError
from facesieve.selection.inputs import take_columns, take_rows
from facesieve.selection.named_columns import narrower
from facesieve.selection.queries import Splits
from facesieve.selection.searches import Subset, without

_UNBOUNDED_SCORERS = ("mutual_info_score", "positive_likelihood_ratio")
_ROUNDING = 1e-9  # mean scores this close may turn out to tie

_Part = tuple[Any, Array, dict[str, Any]]  # some rows' X, y and metadata


class FoldTable(Protocol):
    """X as one fold's model sees it."""

    whole: Floats

    def columns(self, columns: Ints) -> Floats: ...


@dataclass(frozen=True)
class RefitCriterion:
    """A `FoldCriterion` that hands the estimator X's columns as the caller gave them.

    `fold_tables`, if given, take the place of X, each in its own fold. With `only_best`, the caller
    promises to use only the best of the moves that it asks about, and the others may score −∞.
    """

    estimator: Any
    scoring: Any
    X: Any
    y: Array
    groups: list[Ints]
    splits: Splits
    fit_params: dict[str, Any] = field(default_factory=dict)
    score_params: dict[str, Any] = field(default_factory=dict)
    n_jobs: int | None = None
    only_best: bool = False
    fold_tables: Sequence[FoldTable] | None = None

    @property
    def batch(self) -> int:
        return int(joblib.effective_n_jobs(self.n_jobs))

    def added(self, subset: Subset, candidates: Ints) -> Floats:
        return self._moves([(*subset, candidate) for candidate in candidates.tolist()])

    def removed(self, subset: Subset) -> Floats:
        return self._moves([without(subset, member) for member in subset])

    def scores(self, subsets: Sequence[Subset]) -> Floats:
        return self.fill_in(np.full((len(subsets), len(self.splits)), np.nan), subsets.__getitem__)

    def fold_scores(self, subset: Subset) -> Floats:
        return np.asarray(self.scores([subset])[0])

    def columns(self, subset: Subset) -> Ints:
        """The subset's columns, in the table's order."""
        parts = [self.groups[group] for group in subset]
        return np.sort(np.concatenate(parts)) if parts else np.empty(0, dtype=np.intp)

    def of_fold(self, fold: int) -> Self:
        """The criterion of one fold alone, which must have a table of its own."""
        assert self.fold_tables is not None
        table, split = self.fold_tables[fold], self.splits[fold]
        return replace(self, X=table.whole, splits=[split], fold_tables=[table])

    def table(self, fold: int, columns: Ints) -> Any:
        """What the estimator gets of these columns in a fold, for all the rows."""
        if self.fold_tables is None:
            return take_columns(self.X, columns)
        return self.fold_tables[fold].columns(columns)

    def seconds_per_fit(self, subset: Subset) -> float:
        """How long it takes to fit and score the subset in one fold."""
        first_fold = np.arange(len(self.splits))[None] == 0
        ((function, arguments, _),) = self._jobs(first_fold, lambda _: subset)
        start = time.perf_counter()
        function(*arguments)
        return time.perf_counter() - start

    def fill_in(self, scores: Floats, subset_at: Callable[[int], Subset]) -> Floats:
        """Complete a faster method's scores (C, F), by refitting where it left a NaN."""
        self._refit(scores, np.isnan(scores), subset_at)
        return scores

    def _moves(self, subsets: list[Subset]) -> Floats:
        if self.only_best and (ceiling := _ceiling(self.estimator, self.scoring)) is not None:
            return self._race(subsets, ceiling)
        return self.scores(subsets)

    def _race(self, subsets: list[Subset], ceiling: float) -> Floats:
        """Score fold by fold, and give up on a subset that perfect folds could no longer save."""
        scores = np.full((len(subsets), len(self.splits)), np.nan)
        running = np.ones(len(subsets), dtype=bool)
        for fold in range(len(self.splits)):
            wanted = np.zeros(scores.shape, dtype=bool)
            wanted[running, fold] = True
            self._refit(scores, wanted & np.isnan(scores), subsets.__getitem__)

            so_far = np.where(running, scores[:, : fold + 1].sum(axis=1), -np.inf)
            wanted[so_far.argmax()] = True  # the leader's mean sets the bar for the others
            self._refit(scores, wanted & np.isnan(scores), subsets.__getitem__)

            bar = np.nanmax(scores.mean(axis=1))
            hopes = np.where(np.isnan(scores), ceiling, scores).mean(axis=1)
            running = hopes >= bar - _ROUNDING * abs(bar)
        return np.where(np.isnan(scores), -np.inf, scores)

    def _refit(self, scores: Floats, wanted: Bools, subset_at: Callable[[int], Subset]) -> None:
        """Fill in the wanted cells of `scores` (C, F)."""
        if not wanted.any():
            return
        scores[wanted] = joblib.Parallel(self.n_jobs)(self._jobs(wanted, subset_at))
        if np.isnan(scores[wanted]).any():
            raise FacesieveError(
                "The scorer gave NaN, as R² does on a single test row and AUC on a single class: "
                "pass a cv with larger folds."
            )

    def _jobs(self, wanted: Bools, subset_at: Callable[[int], Subset]) -> Iterator[Any]:
        config = get_config()
        for place, fold in np.argwhere(wanted).tolist():
            columns = self.columns(subset_at(place))
            table = self.table(fold, columns)
            train_rows, test_rows = self.splits[fold]
            train = self._part(table, train_rows, self.fit_params)
            test = self._part(table, test_rows, self.score_params)
            model = self._model_for(columns)
            yield joblib.delayed(_fit_and_score)(model, self._scorer, train, test, config)
            config = config | {"skip_parameter_validation": True}  # once is enough

    def _part(self, table: Any, rows: Ints, metadata: dict[str, Any]) -> _Part:
        own = {
            name: np.asarray(value)[rows] if _is_by_row(value, len(self.y)) else value
            for name, value in metadata.items()
        }
        return take_rows(table, rows), self.y[rows], own

    @cached_property
    def _model_for(self) -> Callable[[Ints], Any]:
        """Makes an unfitted estimator for some columns. Copying a clone is quicker than cloning."""
        unfitted = clone(self.estimator)
        narrow = narrower(unfitted, self.X)
        return lambda columns: narrow(deepcopy(unfitted), columns)

    @cached_property
    def _scorer(self) -> Any:
        return check_scoring(self.estimator, self.scoring)


def _fit_and_score(
    model: Any, scorer: Any, train: _Part, test: _Part, config: dict[str, Any]
) -> float:
    with config_context(**config):
        X, y, metadata = train
        model.fit(X, y, **metadata)
        X, y, metadata = test
        return float(scorer(model, X, y, **metadata))


def _is_by_row(value: Any, n_rows: int) -> bool:
    is_array = isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0
    return is_array and len(value) == n_rows


def _ceiling(estimator: Any, scoring: Any) -> float | None:
    """A score that no fold can exceed, if one is known."""
    if isinstance(scoring, str) and scoring not in _UNBOUNDED_SCORERS:
        return 0.0 if scoring.startswith("neg_") else 1.0
    last_step = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    own_score = getattr(type(last_step), "score", None)
    is_accuracy_or_r2 = own_score in (ClassifierMixin.score, RegressorMixin.score)
    return 1.0 if scoring is None and is_accuracy_or_r2 else None
