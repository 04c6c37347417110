"""A file of the scores worked out so far, from which an interrupted search resumes."""

import os
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pickle import PicklingError
from typing import Any

import joblib
import numpy as np

from facesieve.arrays import Floats, Ints
from facesieve.errors import FacesieveError
from facesieve.selection.candidates import FoldCriterion
from facesieve.selection.searches import Subset, without


class Checkpoint:
    """A `FoldCriterion` that writes each of another's answers to an SQLite file.

    Searches are deterministic, so one that is run again replays the answers up to where it stopped.
    Answers are filed under a hash of the problem, and so are never served for other data.
    """

    def __init__(
        self, criterion: FoldCriterion, path: str | os.PathLike[str], problem: object
    ) -> None:
        self.criterion, self._path = criterion, path
        self.batch = criterion.batch
        try:
            self._problem = joblib.hash(problem)
        except PicklingError as error:
            raise FacesieveError(
                "A checkpoint cannot recognise a lambda again: define it with `def`."
            ) from error

    def added(self, subset: Subset, candidates: Ints) -> Floats:
        parts = self._batches(candidates)
        scores = np.concatenate([self.recall(self.criterion.added, subset, part) for part in parts])
        return scores.reshape(len(candidates), -1)

    def removed(self, subset: Subset) -> Floats:
        if len(subset) > self.batch:
            return self.scores([without(subset, member) for member in subset])
        return self.recall(self.criterion.removed, subset).reshape(len(subset), -1)

    def scores(self, subsets: Sequence[Subset]) -> Floats:
        parts = self._batches(subsets)
        scores = np.concatenate([self.recall(self.criterion.scores, part) for part in parts])
        return scores.reshape(len(subsets), -1)

    def fold_scores(self, subset: Subset) -> Floats:
        return self.recall(self.criterion.fold_scores, subset)

    def recall(self, function: Callable[..., Floats], *arguments: Any) -> Floats:
        """The stored result of this call, flattened. It is made and stored now if there is none."""
        numbers = [np.asarray(argument, np.int64) for argument in arguments]
        key = joblib.hash((self._problem, function.__name__, numbers))
        try:
            with closing(sqlite3.connect(self._path)) as file, file:
                file.execute(
                    "CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, scores BLOB)"
                )
                stored = file.execute("SELECT scores FROM answers WHERE key = ?", [key]).fetchone()
                if stored:
                    return np.frombuffer(stored[0])
                answer = function(*arguments).ravel()
                file.execute("INSERT OR IGNORE INTO answers VALUES (?, ?)", [key, answer.tobytes()])
                return answer
        except sqlite3.Error as error:
            raise FacesieveError(
                f"Cannot use {self._path} as a checkpoint ({error}): name a new file."
            ) from error

    def _batches(self, items: Any) -> list[Any]:
        return [items[start : start + self.batch] for start in range(0, len(items), self.batch)]
