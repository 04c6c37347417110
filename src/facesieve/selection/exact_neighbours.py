"""The fold scores of scikit-learn's k-nearest-neighbour estimators, without refitting them."""

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.neighbors import KDTree, KNeighborsClassifier, KNeighborsRegressor
from sklearn.utils import check_array

from facesieve.arrays import Array, Bools, Floats, Ints
from facesieve.selection.ballot import Ballot
from facesieve.selection.fold_metrics import Metric
from facesieve.selection.odds import CLOSE_VOTE
from facesieve.selection.queries import Queries
from facesieve.selection.refit import RefitCriterion
from facesieve.selection.searches import Subset, without
from facesieve.selection.shortcut import Shortcut
from facesieve.selection.votes import Voters

_MAX_TREE_COLUMNS = 15  # where scikit-learn's algorithm="auto" turns to brute force


class ExactNeighbours(Shortcut):
    """A `FoldCriterion` for `KNeighborsClassifier` and `KNeighborsRegressor`.

    Which of two equally near rows scikit-learn takes depends on the layout of its tree. So for a
    query whose vote hangs on a tie, scikit-learn's own search is run.
    """

    @staticmethod
    def covers(refit: RefitCriterion) -> bool:
        model = refit.estimator
        if type(model) not in (KNeighborsClassifier, KNeighborsRegressor) or refit.y.ndim > 1:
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

    def __init__(self, refit: RefitCriterion, X: Floats, metric: Metric) -> None:
        super().__init__(refit, X, metric)
        self._X, self._model = X, refit.estimator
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
        self._ballot = ballot
        self._voters = Voters(X, refit.groups, self._queries, ballot)

    def added(self, subset: Subset, candidates: Ints) -> Floats:
        scores = []
        for part in self._voters.batches(candidates):
            subsets = [(*subset, candidate) for candidate in part.tolist()]
            scores.append(self._score(subsets, *self._voters.added(subset, part)))
        return np.concatenate(scores)

    def removed(self, subset: Subset) -> Floats:
        subsets = [without(subset, member) for member in subset]
        return self._score(subsets, *self._voters.removed(subset))

    def _score(self, subsets: list[Subset], votes: Floats, tied: Bools) -> Floats:
        for index in np.flatnonzero(tied.any(axis=1)):
            self._break_ties(subsets[index], votes[index], tied[index])
        scores = self._metric.score(self._read(votes))
        if self._metric.reads == "classes" and self._by_distance:
            ordered = np.sort(votes, axis=2)
            leads = ordered[..., -1] - ordered[..., -2]
            scores[(leads < CLOSE_VOTE).any(axis=1)] = np.nan
        return self._refit.fill_in(scores, subsets.__getitem__)

    def _read(self, votes: Floats) -> Array:
        """What the metric reads of votes (C, Q, n_entries)."""
        if self._metric.reads == "classes":
            return np.asarray(votes.argmax(axis=2))
        return votes[..., 1] if self._metric.reads == "ranks" else votes.transpose(2, 0, 1)

    def _break_ties(self, subset: Subset, votes: Floats, tied: Bools) -> None:
        """Recount the tied queries' votes (Q, n_entries), from the estimator's own neighbours."""
        columns = self._refit.columns(subset)
        for fold in np.unique(self._queries.folds[tied]):
            in_fold = self._queries.folds == fold
            train, _ = self._refit.splits[fold]
            distances, nearest = self._search(columns, fold, tied[in_fold])
            weights = _inverse(distances) if self._by_distance else np.ones_like(distances)
            voters = train[nearest]
            asked = np.flatnonzero(tied & in_fold)
            cells = asked[:, None], self._ballot.entries[voters]
            votes[asked] = 0
            np.add.at(votes, cells, weights * self._ballot.amounts[voters])
            votes[asked] /= weights.sum(axis=1, keepdims=True)

    def _search(self, columns: Ints, fold: int, asked: Bools) -> tuple[Floats, Ints]:
        """The distances and places in `train` of the asked test rows' neighbours."""
        model, (train, test) = self._model, self._refit.splits[fold]
        suits_tree = len(columns) <= _MAX_TREE_COLUMNS and model.n_neighbors < len(train) // 2
        if model.algorithm == "kd_tree" or (model.algorithm == "auto" and suits_tree):
            is_scaled = self._refit.fold_tables is not None
            table = self._refit.table(fold, columns) if is_scaled else self._X[:, columns]
            tree = KDTree(table[train], model.leaf_size)  # spares the estimator's input checks
            distances, nearest = tree.query(table[test[asked]], model.n_neighbors)
            return distances, nearest
        # Brute force breaks ties by the table's type and by rounding, so it gets the whole fold.
        table = check_array(self._refit.table(fold, columns))
        fitted = clone(model).fit(table[train], self._refit.y[train])
        distances, nearest = fitted.kneighbors(table[test])
        return distances[asked], nearest[asked]


def _inverse(distances: Floats) -> Floats:
    """Weights by distance, as scikit-learn gives them: rows at no distance take all the weight."""
    touching = distances == 0
    inverses = 1 / np.where(touching, 1, distances)
    return np.where(touching.any(axis=1, keepdims=True), touching, inverses)
