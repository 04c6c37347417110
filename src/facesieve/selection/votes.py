"""Criteria in which k neighbours vote: the built-in one for regression, and scikit-learn's own."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from facesieve.arrays import Bools, Floats, Ints
from facesieve.features.threads import in_threads
from facesieve.selection import fold_metrics, vote_loops
from facesieve.selection.queries import Block, Distances, Queries, Splits
from facesieve.selection.refit import RefitCriterion
from facesieve.selection.searches import Subset, without
from facesieve.selection.vote_loops import Ballot

Votes = tuple[Floats, Bools]  # the votes (C, Q, n_entries), and which hang on a tie (C, Q)

_REGRESSION_NEIGHBOURS = 5  # as in scikit-learn's KNeighborsRegressor
_MAX_VOTES = 2**23  # vote entries held at once
_ROUNDING = 256 * np.finfo(np.float64).eps  # bounds a distance's error, over the squared lengths
_CLOSE_VOTE = 1e-6  # weighted votes this close might fall either way under other rounding


class Voters:
    """The votes of each query's k nearest rows, over subsets of the groups of X's columns.

    Distances tie when they differ by no more than `rounding` times the rows' squared lengths.
    """

    def __init__(
        self, X: Floats, groups: list[Ints], queries: Queries, ballot: Ballot, rounding: float
    ) -> None:
        self._queries, self._ballot = queries, ballot
        self._distances = Distances(X, groups, queries)
        largest = np.square(np.abs(X).max(axis=0), dtype=np.float64)
        self._slacks = rounding * np.array([largest[columns].sum() for columns in groups])

    def batches(self, candidates: Ints) -> Iterator[Ints]:
        """The candidates in parts whose votes fit in memory."""
        size = max(1, _MAX_VOTES // (len(self._queries.rows) * self._ballot.n_entries))
        return (candidates[start : start + size] for start in range(0, len(candidates), size))

    def added(self, subset: Subset, candidates: Ints) -> Votes:
        table, starts = self._distances.table, self._distances.starts
        slack = self._slacks[list(subset)].sum() + self._slacks[candidates].max()

        def vote(block: Block) -> Votes:
            kinds = self._queries.kinds(block)
            distances = self._distances.over(block, subset)
            order = distances.argsort()
            return vote_loops.vote_added(
                table, starts, candidates, block.rows, kinds, distances, order, self._ballot, slack
            )

        return self._gather(vote)

    def removed(self, subset: Subset) -> Votes:
        table, starts = self._distances.table, self._distances.starts
        members = np.array(subset)
        slack = self._slacks[members].sum()

        def vote(block: Block) -> Votes:
            kinds = self._queries.kinds(block)
            return vote_loops.vote_removed(
                table, starts, members, block.rows, kinds, self._ballot, slack
            )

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
        self._voters = Voters(X - X[0], groups, self._queries, ballot, _ROUNDING)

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


class ExactNeighbours:
    """The fold scores of a `KNeighborsClassifier` or `KNeighborsRegressor`, without refitting it.

    Which of two equally near rows scikit-learn takes depends on the layout of its tree. So for a
    query whose vote hangs on a tie, the estimator itself is asked.
    """

    batch = 2**14

    @staticmethod
    def covers(refit: RefitCriterion) -> bool:
        """Whether the estimator's settings are ones that this class reproduces."""
        model = refit.estimator
        if type(model) not in (KNeighborsClassifier, KNeighborsRegressor):
            return False
        euclidean = model.metric in ("euclidean", "l2") or (model.metric, model.p) == (
            "minkowski",
            2,
        )
        # Weighted votes differ in their last digits, and that would reorder a ranking's ties.
        weighted = model.weights == "distance" and refit.scoring != "roc_auc"
        fewest_rows = min(len(train) for train, _ in refit.splits)
        return bool(
            euclidean
            and not model.metric_params
            and (model.weights == "uniform" or weighted)
            and isinstance(model.n_neighbors, int | np.integer)
            and 1 <= model.n_neighbors <= fewest_rows
        )

    def __init__(self, refit: RefitCriterion, X: Floats, metric: fold_metrics.Metric) -> None:
        self._refit, self._X, self._metric = refit, X, metric
        self._model = clone(refit.estimator)
        self._by_distance = self._model.weights == "distance"
        no_classes = np.zeros(len(X), dtype=np.intp)
        self._queries = Queries(no_classes, refit.splits)
        if is_classifier(self._model):
            classes, entries = np.unique(refit.y, return_inverse=True)
            amounts, n_entries = np.ones(len(X)), len(classes)
        else:
            entries, amounts, n_entries = no_classes, refit.y.astype(np.float64), 1
        ballot = Ballot(
            int(self._model.n_neighbors), self._by_distance, entries, amounts, n_entries
        )
        self._voters = Voters(X, refit.groups, self._queries, ballot, _ROUNDING)

    def added(self, subset: Subset, candidates: Ints) -> Floats:
        scores = []
        for part in self._voters.batches(candidates):
            subsets = [(*subset, candidate) for candidate in part.tolist()]
            scores.append(self._score(subsets, *self._voters.added(subset, part)))
        return np.concatenate(scores)

    def removed(self, subset: Subset) -> Floats:
        subsets = [without(subset, member) for member in subset]
        return self._score(subsets, *self._voters.removed(subset))

    def scores(self, subsets: Sequence[Subset]) -> Floats:
        return np.concatenate(
            [self.added(subset[:-1], np.array(subset[-1:])) for subset in subsets]
        )

    def fold_scores(self, subset: Subset) -> Floats:
        return np.asarray(self.scores([subset])[0])

    def _score(self, subsets: list[Subset], votes: Floats, tied: Bools) -> Floats:
        classifies = is_classifier(self._model)
        if classifies and self._by_distance:
            ordered = np.sort(votes, axis=2)
            tied |= ordered[..., -1] - ordered[..., -2] < _CLOSE_VOTE
        for index in np.flatnonzero(tied.any(axis=1)):
            self._break_ties(subsets[index], votes[index], tied[index])
        scores = self._metric(votes if classifies else votes[..., 0])
        return self._refit.fill_in(scores, subsets.__getitem__)

    def _break_ties(self, subset: Subset, votes: Floats, tied: Bools) -> None:
        """Replace the tied queries' votes (Q, n_entries) with the estimator's own."""
        table = self._X[:, self._refit.columns(subset)]
        predict = self._model.predict_proba if is_classifier(self._model) else self._model.predict
        for fold in np.unique(self._queries.folds[tied]):
            train = self._refit.splits[fold][0]
            asked = np.flatnonzero(tied & (self._queries.folds == fold))
            self._model.fit(table[train], self._refit.y[train])
            votes[asked] = predict(table[self._queries.rows[asked]]).reshape(len(asked), -1)
