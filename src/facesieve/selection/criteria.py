"""Building a criterion: a nearest-neighbour one or any estimator, with or without a checkpoint file."""

import os
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pickle import PicklingError
from typing import Any

import joblib
import numpy as np
from sklearn.model_selection import LeaveOneOut, cross_val_score

from facesieve.arrays import Array, Floats, Ints
from facesieve.errors import FacesieveError
from facesieve.selection.neighbours import Splits
from facesieve.selection.searches import Criterion, Subset, without


@dataclass(frozen=True)
class EstimatorCriterion:
    """Any estimator's mean cross-validated score, refitted for every subset."""

    estimator: Any
    scoring: Any
    X: Floats
    y: Array
    groups: list[Ints]
    splits: Splits | None
    n_jobs: int | None

    @property
    def batch(self) -> int:
        return int(joblib.effective_n_jobs(self.n_jobs))

    def added(self, subset: Subset, candidates: Ints) -> Floats:
        return self.scores([(*subset, int(candidate)) for candidate in candidates])

    def removed(self, subset: Subset) -> Floats:
        return self.scores([without(subset, member) for member in subset])

    def scores(self, subsets: Sequence[Subset]) -> Floats:
        tables = (
            self.X[:, np.sort(np.concatenate([self.groups[g] for g in subset]))]
            for subset in subsets
        )
        cv = LeaveOneOut() if self.splits is None else self.splits
        score = joblib.delayed(cross_val_score)
        folds = joblib.Parallel(self.n_jobs)(
            score(self.estimator, table, self.y, cv=cv, scoring=self.scoring, error_score="raise")
            for table in tables
        )
        if np.isnan(folds).any():
            raise FacesieveError(
                "The scorer gave NaN, as R² does on a single test row: pass a cv such as 5."
            )
        return np.asarray(np.mean(folds, axis=1))


class Checkpoint:
    """A criterion that writes each answer to an SQLite file.

    Searches are deterministic, so one that is run again replays the answers up to where it stopped.
    Answers are filed under a hash of the problem, and so are never served for other data.
    """

    def __init__(self, criterion: Criterion, path: str | os.PathLike[str], problem: object) -> None:
        self._criterion, self._path, self.batch = criterion, path, criterion.batch
        try:
            self._problem = joblib.hash(problem)
        except PicklingError as error:
            raise FacesieveError(
                "A checkpoint cannot recognise a lambda again: define it with `def`."
            ) from error

    def added(self, subset: Subset, candidates: Ints) -> Floats:
        parts = np.split(candidates, range(self.batch, len(candidates), self.batch))
        return np.concatenate([self.recall(self._criterion.added, subset, part) for part in parts])

    def removed(self, subset: Subset) -> Floats:
        if isinstance(self._criterion, EstimatorCriterion):
            return self.scores([without(subset, member) for member in subset])
        return self.recall(self._criterion.removed, subset)

    def scores(self, subsets: Sequence[Subset]) -> Floats:
        parts = (
            subsets[start : start + self.batch] for start in range(0, len(subsets), self.batch)
        )
        return np.concatenate([self.recall(self._criterion.scores, part) for part in parts])

    def recall(self, function: Callable[..., Floats], *arguments: Any) -> Floats:
        """The stored result of this call, made and stored now if there is none."""
        key = joblib.hash(
            (self._problem, function.__name__, [np.asarray(a, np.int64) for a in arguments])
        )
        try:
            with closing(sqlite3.connect(self._path)) as file, file:
                file.execute(
                    "CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, scores BLOB)"
                )
                if row := file.execute(
                    "SELECT scores FROM answers WHERE key = ?", [key]
                ).fetchone():
                    return np.frombuffer(row[0])
                answer = function(*arguments)
                file.execute("INSERT OR IGNORE INTO answers VALUES (?, ?)", [key, answer.tobytes()])
                return answer
        except sqlite3.Error as error:
            raise FacesieveError(
                f"Cannot use {self._path} as a checkpoint ({error}): name a new file."
            ) from error
