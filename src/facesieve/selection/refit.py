"""The criterion that serves any estimator: cross-validation, refitted for every subset."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np
from sklearn.model_selection import cross_val_score

from facesieve.arrays import Array, Floats, Ints
from facesieve.errors import FacesieveError
from facesieve.selection.inputs import take_columns
from facesieve.selection.queries import Splits
from facesieve.selection.searches import Subset, without


@dataclass(frozen=True)
class RefitCriterion:
    """A `FoldCriterion` that hands the estimator X's columns as the caller gave them."""

    estimator: Any
    scoring: Any
    X: Any
    y: Array
    groups: list[Ints]
    splits: Splits
    fit_params: dict[str, Any]
    n_jobs: int | None

    @property
    def batch(self) -> int:
        return int(joblib.effective_n_jobs(self.n_jobs))

    def added(self, subset: Subset, candidates: Ints) -> Floats:
        return self.scores([(*subset, candidate) for candidate in candidates.tolist()])

    def removed(self, subset: Subset) -> Floats:
        return self.scores([without(subset, member) for member in subset])

    def scores(self, subsets: Sequence[Subset]) -> Floats:
        options = {"cv": self.splits, "scoring": self.scoring, "params": self.fit_params}
        tables = (take_columns(self.X, self.columns(subset)) for subset in subsets)
        score = joblib.delayed(cross_val_score)
        jobs = (
            score(self.estimator, table, self.y, error_score="raise", **options) for table in tables
        )
        scores = np.array(joblib.Parallel(self.n_jobs)(jobs), dtype=np.float64)
        if np.isnan(scores).any():
            raise FacesieveError(
                "The scorer gave NaN, as R² does on a single test row and AUC on a single class: "
                "pass a cv with larger folds."
            )
        return scores

    def fold_scores(self, subset: Subset) -> Floats:
        return np.asarray(self.scores([subset])[0])

    def columns(self, subset: Subset) -> Ints:
        """The subset's columns, in the table's order."""
        parts = [self.groups[group] for group in subset]
        return np.sort(np.concatenate(parts)) if parts else np.empty(0, dtype=np.intp)

    def fill_in(self, scores: Floats, subset_at: Callable[[int], Subset]) -> Floats:
        """Complete a faster method's scores (C, F), by refitting where it left a NaN."""
        unknown = np.flatnonzero(np.isnan(scores).any(axis=1)).tolist()
        if unknown:
            scores[unknown] = self.scores([subset_at(place) for place in unknown])
        return scores
