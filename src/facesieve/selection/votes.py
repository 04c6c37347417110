"""The votes of k nearest neighbours, and the built-in criterion for regression that uses them."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from facesieve.arrays import Bools, Floats, Ints
from facesieve.features.threads import in_threads
from facesieve.selection import vote_loops
from facesieve.selection.ballot import Ballot, vote_alone
from facesieve.selection.queries import Block, Distances, Queries, Splits
from facesieve.selection.searches import Subset

Votes = tuple[Floats, Bools]  # the votes (C, Q, n_entries), and which hang on a tie (C, Q)

_REGRESSION_NEIGHBOURS = 5  # as in scikit-learn's KNeighborsRegressor
_MAX_VOTES = 2**23  # vote entries held at once
_ROUNDING = 256 * np.finfo(np.float64).eps  # bounds a distance's error, over the squared lengths


class Voters:
    """The votes of each query's k nearest rows, over subsets of the groups of X's columns.

    Distances tie when they differ by no more than rounding could make them.
    """

    def __init__(self, X: Floats, groups: list[Ints], queries: Queries, ballot: Ballot) -> None:
        self._queries, self._ballot = queries, ballot
        self._distances = Distances(X, groups, queries)
        largest = np.square(np.abs(X).max(axis=0), dtype=np.float64)
        self._slacks = _ROUNDING * np.array([largest[columns].sum() for columns in groups])

    def batches(self, candidates: Ints) -> Iterator[Ints]:
        """The candidates in parts whose votes fit in memory."""
        size = max(1, _MAX_VOTES // (len(self._queries.rows) * self._ballot.n_entries))
        return (candidates[start : start + size] for start in range(0, len(candidates), size))

    def added(self, subset: Subset, candidates: Ints) -> Votes:
        table, starts = self._distances.table, self._distances.starts
        slacks = self._slacks[list(subset)].sum() + self._slacks[candidates]
        if not subset and (np.diff(starts)[candidates] == 1).all():
            columns = table.reshape(starts[-1], -1)[starts[candidates]]
            return self._alone(columns, slacks)

        def vote(block: Block) -> Votes:
            kinds = self._queries.kinds(block)
            distances = self._distances.over(block, subset)
            order = vote_loops.rough_order(distances)
            return vote_loops.vote_added(
                table, starts, candidates, block.rows, kinds, distances, order, self._ballot, slacks
            )

        return self._gather(vote)

    def removed(self, subset: Subset) -> Votes:
        table, starts = self._distances.table, self._distances.starts
        members = np.array(subset)
        slacks = (1 - np.eye(len(members))) @ self._slacks[members]  # each the sum of the others

        def vote(block: Block) -> Votes:
            kinds = self._queries.kinds(block)
            return vote_loops.vote_removed(
                table, starts, members, block.rows, kinds, self._ballot, slacks
            )

        return self._gather(vote)

    def _alone(self, columns: Floats, slacks: Floats) -> Votes:
        """A search's first step, in which no distance so far can cut a scan short."""
        orders = columns.argsort()

        def vote(block: Block) -> Votes:
            kinds = self._queries.kinds(block)
            return vote_alone(columns, orders, block.rows, kinds, self._ballot, slacks)

        return self._gather(vote)

    def _gather(self, vote: Callable[[Block], Votes]) -> Votes:
        votes, tied = zip(*in_threads(vote, self._queries.blocks), strict=True)
        return np.concatenate(votes, axis=1), np.concatenate(tied, axis=1)


class RegressionCriterion:
    """R² when each row's target is predicted as the mean of its nearest rows' targets.

    It is a `FoldCriterion` that pools the folds into one while it compares subsets. Errors are
    measured against the variance of all of y, so that a fold of one row has a score too.
    """

    batch = 2**14

    def __init__(self, X: Floats, y: Floats, groups: list[Ints], splits: Splits | None) -> None:
        no_classes = np.zeros(len(y), dtype=np.intp)
        self._queries = Queries(no_classes, splits)
        self._targets = (y - y.mean()) / y.std()
        n_neighbours = min(_REGRESSION_NEIGHBOURS, self._queries.fewest_neighbours)
        ballot = Ballot(n_neighbours, False, no_classes, self._targets, 1)
        self._voters = Voters(X - X[0], groups, self._queries, ballot)

    def added(self, subset: Subset, candidates: Ints) -> Floats:
        batches = self._voters.batches(candidates)
        return np.concatenate([self._pooled(self._voters.added(subset, part)) for part in batches])

    def removed(self, subset: Subset) -> Floats:
        return self._pooled(self._voters.removed(subset))

    def scores(self, subsets: Sequence[Subset]) -> Floats:
        return np.concatenate(
            [self.added(subset[:-1], np.array(subset[-1:])) for subset in subsets]
        )

    def fold_scores(self, subset: Subset) -> Floats:
        votes = self._voters.added(subset[:-1], np.array(subset[-1:]))
        return self._queries.by_fold(self._credits(votes)[0])

    def _credits(self, votes: Votes) -> Floats:
        predictions = votes[0][..., 0]
        return np.asarray(1 - (predictions - self._targets[self._queries.rows]) ** 2)

    def _pooled(self, votes: Votes) -> Floats:
        weighted = self._credits(votes) * self._queries.weights
        return np.asarray(weighted.sum(axis=1, keepdims=True))
