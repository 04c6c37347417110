"""Who is matched against whom in cross-validation, and the squared distances between them.

A query is a test row of one fold. Its neighbours come from that fold's training rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv

from facesieve.arrays import Array, Floats, Ints
from facesieve.errors import FacesieveError
from facesieve.features.threads import n_threads
from facesieve.selection import distance_loops
from facesieve.selection.searches import Subset

Splits = Sequence[tuple[Ints, Ints]]

BLOCK_SIZE = 2**19  # distances in one block
_MAX_KEPT = 105_000_000  # distances kept from step to step, at 9 bytes each; others are recomputed
_FEW_QUERIES = 64  # too few to be worth sharing among threads


def make_splits(
    cv: Any, X: Any, y: Array, groups: Any = None, classifier: bool = True
) -> Splits | None:
    """Any scikit-learn `cv` as a list of (train, test) row numbers, or None for leave-one-out."""
    if cv is None:
        return None
    everyone = np.arange(len(y))
    splits = check_cv(cv, y, classifier=classifier).split(X, y, groups)
    return [(everyone[train], everyone[test]) for train, test in splits]


@dataclass
class Block:
    """Some of the queries and, if memory allows, their distances over the last subset."""

    part: slice
    rows: Ints
    keep: bool
    kinds: Ints | None = None
    distances: Floats | None = None
    subset: Subset = ()


class Queries:
    """Each test row against its fold's training rows or, without splits, against all other rows.

    A row whose class has no other row to match is no query, though others still have to beat it.
    Where classes play no part, all the labels are 0.

    Attributes
    ----------
    rows, folds : each query's row and fold.
    weights : each query's part in the score. They sum to 1. Folds count equally, and so do
        classes if `balanced`.
    """

    def __init__(self, labels: Ints, splits: Splits | None, balanced: bool = False) -> None:
        self.labels = labels
        self._leave_one_out = splits is None
        everyone = np.arange(len(labels))
        splits = [(everyone, everyone)] if splits is None else splits
        self._training = np.zeros((len(splits), len(labels)), dtype=bool)
        rows, weights = [], []
        for training, (train, test) in zip(self._training, splits, strict=True):
            training[train] = True
            class_sizes = np.bincount(labels[training], minlength=labels.max() + 1)
            matches = class_sizes[labels[test]] - training[test]
            scored = test[matches > 0]
            shares = _by_class(np.ones(len(scored)), labels[scored]) if balanced else None
            rows.append(scored)
            weights.append(np.ones(len(scored)) / len(test) if shares is None else shares)
        self.rows = np.concatenate(rows)
        if not len(self.rows):
            raise FacesieveError(
                "No sample has another of its class to be matched with: some class needs at least "
                "two samples, on both sides of a split if cv is given."
            )
        self.folds = np.repeat(np.arange(len(splits)), [len(scored) for scored in rows])
        self.weights = np.concatenate(weights)
        if balanced:  # again, since a fold may lack a class
            self.weights = _by_class(self.weights, labels[self.rows])
        self.weights /= self.weights.sum()
        self.fewest_neighbours = int((self._training.sum(axis=1) - self._leave_one_out).min())
        self.blocks = self._cut_into_blocks()

    def kinds(self, block: Block) -> Ints:
        """What each row is to each of the block's queries: SAME, OTHER or BARRED."""
        if block.kinds is not None:
            return block.kinds
        differs = self.labels[block.rows, None] != self.labels
        kinds: Ints = differs.astype(np.int8)  # SAME is 0 and OTHER is 1
        kinds[~self._training[self.folds[block.part]]] = distance_loops.BARRED
        kinds[np.arange(len(kinds)), block.rows] = distance_loops.BARRED
        block.kinds = kinds if block.keep else None
        return kinds

    def by_fold(self, credits: Floats) -> Floats:
        """Each fold's weighted mean of its queries' credits. In leave-one-out a query is a fold."""
        if self._leave_one_out:
            return credits
        totals = np.bincount(self.folds, self.weights * credits)
        weights = np.bincount(self.folds, self.weights)
        return np.asarray(totals[weights > 0] / weights[weights > 0])

    def _cut_into_blocks(self) -> list[Block]:
        n_queries, n_rows = len(self.rows), len(self.labels)
        for_memory = ceil(n_queries * n_rows / BLOCK_SIZE)
        for_threads = n_threads() if n_queries > _FEW_QUERIES else 1
        size = ceil(n_queries / max(for_memory, for_threads))
        parts = [slice(start, start + size) for start in range(0, n_queries, size)]
        return [Block(part, self.rows[part], part.stop * n_rows <= _MAX_KEPT) for part in parts]


def _by_class(weights: Floats, labels: Ints) -> Floats:
    """The weights rescaled to sum to 1, with an equal part for each class."""
    class_totals = np.bincount(labels, weights)
    return np.asarray(weights / class_totals[labels] / np.count_nonzero(class_totals))


class Distances:
    """The queries' squared distances over subsets of the groups of X's columns."""

    def __init__(self, X: Floats, groups: list[Ints], queries: Queries) -> None:
        self._queries = queries
        self.table = np.concatenate([X[:, columns].ravel() for columns in groups], dtype=np.float64)
        self.starts = np.cumsum([0, *map(len, groups)])

    def over(self, block: Block, subset: Subset) -> Floats:
        """The block's distances (Q, N), always summed in the subset's order."""
        distances, n_done = block.distances, len(block.subset)
        if distances is None or subset[:n_done] != block.subset:
            distances, n_done = np.zeros((len(block.rows), len(self._queries.labels))), 0
        missing = np.array(subset[n_done:], dtype=np.intp)
        distance_loops.add_distances(self.table, self.starts, missing, block.rows, distances)
        if block.keep:
            block.distances, block.subset = distances, subset
        return distances

    def queues(self, block: Block, subset: Subset) -> distance_loops.Queues:
        """The block's neighbours over the subset, nearest first."""
        distances = self.over(block, subset)
        return distance_loops.queue_up(distances.argsort(), distances, self._queries.kinds(block))
