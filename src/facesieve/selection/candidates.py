"""What stands between a search and a criterion: which groups are fixed, and which are on offer."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from facesieve.arrays import Bools, Floats, Ints
from facesieve.selection.searches import Subset


class FoldCriterion(Protocol):
    """Scores subsets of all the groups, with one row a subset and one column a fold.

    A criterion may pool its folds into one column, in all but `fold_scores`.
    """

    @property
    def batch(self) -> int:
        """How many subsets to score between two writes to a checkpoint."""

    def added(self, subset: Subset, candidates: Ints) -> Floats:
        """The scores of the subset with each candidate added."""

    def removed(self, subset: Subset) -> Floats:
        """The scores of the subset with each of its members left out."""

    def scores(self, subsets: Sequence[Subset]) -> Floats:
        """The scores of each subset."""

    def fold_scores(self, subset: Subset) -> Floats:
        """One subset's score in each fold."""


class Candidates:
    """The `Criterion` that a search sees: the free groups, numbered from 0.

    A group is free if it is neither fixed nor idle. The fixed ones are part of every subset scored.
    """

    def __init__(self, criterion: FoldCriterion, fixed: Subset, idle: Bools) -> None:
        self.criterion, self.fixed = criterion, fixed
        self.n_groups = len(idle)
        self.free = np.setdiff1d(np.flatnonzero(~idle), fixed)
        self._latest_best: dict[frozenset[int], Floats] = {}

    def __len__(self) -> int:
        return len(self.free)

    def groups(self, subset: Subset) -> Subset:
        """The groups that a search's subset stands for, the fixed ones first."""
        return (*self.fixed, *self.free[list(subset)].tolist())

    def added(self, subset: Subset, candidates: Ints) -> Floats:
        groups, entering = self.groups(subset), self.free[candidates]
        return self._means(self.criterion.added(groups, entering), groups, entering)

    def removed(self, subset: Subset) -> Floats:
        groups, n_fixed = self.groups(subset), len(self.fixed)
        scores = self.criterion.removed(groups)[n_fixed:]
        return self._means(scores, groups, np.array(groups[n_fixed:]))

    def scores(self, subsets: Sequence[Subset]) -> Floats:
        scores = self.criterion.scores([self.groups(subset) for subset in subsets])
        return np.asarray(scores.mean(axis=1))

    def fold_scores(self, groups: Subset) -> Floats:
        """The fold scores of some groups. Those of the move just made are already known."""
        known = self._latest_best.get(frozenset(groups))
        return self.criterion.fold_scores(groups) if known is None else known

    def _means(self, scores: Floats, groups: Subset, moved: Ints) -> Floats:
        means: Floats = scores.mean(axis=1)
        if scores.shape[1] > 1:
            highest = means.max()
            best = np.flatnonzero(means >= highest - 1e-11 * abs(highest))  # and all that may tie
            before = frozenset(groups)
            self._latest_best = {before ^ {int(moved[move])}: scores[move].copy() for move in best}
        return means
