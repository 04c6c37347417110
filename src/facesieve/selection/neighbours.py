"""Nearest-neighbour criteria that add up squared distances instead of refitting a classifier."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv
from threadpoolctl import threadpool_limits

from facesieve.arrays import Array, Floats, Ints
from facesieve.errors import FacesieveError
from facesieve.features.threads import in_threads, n_threads
from facesieve.selection import kernels
from facesieve.selection.searches import Subset
from facesieve.subspace.base import class_labels

Splits = Sequence[tuple[Ints, Ints]]

_WHOLE = 2.0**52  # what the weights sum to: whole numbers up to it add exactly in float64
_BLOCK = 2**19  # distances in one block
_MAX_KEPT = (
    105_000_000  # distances kept from step to step, 9 bytes each; further blocks are recomputed
)


def make_splits(
    cv: Any, X: Array, y: Array, groups: Any = None, classifier: bool = True
) -> Splits | None:
    """Any scikit-learn `cv` as a list of (train, test) rows, or None for leave-one-out."""
    if cv is None and groups is not None:
        raise FacesieveError(
            "Leave-one-out would ignore fit's groups: also pass a cv such as GroupKFold()."
        )
    return None if cv is None else list(check_cv(cv, y, classifier=classifier).split(X, y, groups))


@dataclass
class _Block:
    """Some queries, and for as many blocks as memory allows, their distances over the last subset."""

    rows: Ints
    splits: Ints
    weights: Floats
    keep: bool
    kinds: Ints | None = None
    distances: Floats | None = None
    subset: Subset = ()


class Queries:
    """Who is matched against whom: each test row against its split's training rows, or against all others.

    A row whose class has no other row to match is no query, though others still have to beat it.
    """

    def __init__(self, y: Array, splits: Splits | None, criterion: str) -> None:
        if criterion not in ("margin", "accuracy"):
            raise FacesieveError(
                f"criterion={criterion!r} is not known: pass 'margin' or 'accuracy'."
            )
        self.labels = labels = class_labels(y)
        self.margin = criterion == "margin"
        everyone = np.arange(len(labels))
        splits = [(everyone, everyone)] if splits is None else splits
        self._training = np.zeros((len(splits), len(labels)), dtype=bool)
        found = []
        for split, (train, test) in enumerate(splits):
            self._training[split, train] = True
            counts, test = np.bincount(labels[train], minlength=labels.max() + 1), everyone[test]
            rows = test[counts[labels[test]] > self._training[split, test]]
            found.append(
                (rows, np.full(len(rows), split), np.full(len(rows), 1 / max(len(test), 1)))
            )
        rows, which, weights = map(np.concatenate, zip(*found, strict=True))
        if not len(rows):
            raise FacesieveError(
                "No sample has another of its class to be matched with: some class needs at least two "
                "samples, on both sides of a split if cv is given."
            )
        weights *= _WHOLE / weights.sum()
        entries = len(rows) * len(labels)
        n_blocks = max(-(-entries // _BLOCK), n_threads() if len(rows) > 64 else 1)
        self.blocks = [
            _Block(rows[part], which[part], weights[part], keep=part[-1] * len(labels) < _MAX_KEPT)
            for part in np.array_split(np.arange(len(rows)), min(n_blocks, len(rows)))
        ]

    def kinds(self, block: _Block) -> Ints:
        if block.kinds is not None:
            return block.kinds
        kinds: Ints = (self.labels[block.rows, None] != self.labels).astype(
            np.int8
        )  # SAME or OTHER
        kinds[~self._training[block.splits]] = kernels.BARRED
        kinds[np.arange(len(kinds)), block.rows] = kernels.BARRED
        block.kinds = kinds if block.keep else None
        return kinds

    def score_all(self, table_of: Callable[[Subset], Floats], subsets: Sequence[Subset]) -> Floats:
        """The score of each of many unrelated subsets, given a way to get its (N, width) table."""
        with threadpool_limits(
            1, "blas"
        ):  # each sum is made by one thread, so always in the same order
            return np.array(in_threads(lambda subset: self._score(table_of(subset)), subsets))

    def _score(self, X: Floats) -> float:
        X = X - X[0]  # takes off an offset and, unlike the mean, leaves whole numbers whole
        lengths = np.einsum("ij,ij->i", X, X)
        gram = X @ X.T if len(X) ** 2 <= 8 * _BLOCK else None  # symmetric, so half the work
        total = 0.0
        for block in self.blocks:
            products = X[block.rows] @ X.T if gram is None else gram[block.rows]
            total += kernels.score_products(
                products, lengths, block.rows, block.weights, self.kinds(block), self.margin
            )
        return total / _WHOLE


class NeighbourCriterion:
    """The 1-NN accuracy or margin of groups of X's columns."""

    batch = 2**14

    def __init__(self, X: Floats, groups: list[Ints], queries: Queries) -> None:
        self._X, self._groups, self._queries = X, groups, queries
        table = np.concatenate([X[:, columns].ravel() for columns in groups], dtype=np.float64)
        self._table = table, np.cumsum([0, *map(len, groups)])

    def added(self, subset: Subset, candidates: Ints) -> Floats:
        single = len(self._groups) == self._X.shape[1]
        kernel = kernels.score_added_columns if single else kernels.score_added_groups

        def score(block: _Block) -> Floats:
            distances = self._distances(block, subset)
            queues = kernels.queue_up(distances.argsort(), distances, self._queries.kinds(block))
            return kernel(
                *self._table, candidates, block.rows, block.weights, queues, self._queries.margin
            )

        return self._total(score)

    def removed(self, subset: Subset) -> Floats:
        groups, kinds, margin = np.array(subset), self._queries.kinds, self._queries.margin
        return self._total(
            lambda b: kernels.score_removed(
                *self._table, groups, b.rows, b.weights, kinds(b), margin
            )
        )

    def scores(self, subsets: Sequence[Subset]) -> Floats:
        def table_of(subset: Subset) -> Floats:
            return self._X[:, np.concatenate([self._groups[group] for group in subset])].astype(
                np.float64
            )

        return self._queries.score_all(table_of, subsets)

    def _total(self, score: Callable[[_Block], Floats]) -> Floats:
        return np.asarray(sum(in_threads(score, self._queries.blocks)) / _WHOLE)

    def _distances(self, block: _Block, subset: Subset) -> Floats:
        """The block's squared distances over the subset, always summed in the subset's order."""
        distances, done = block.distances, len(block.subset)
        if distances is None or subset[:done] != block.subset:
            distances, done = np.zeros((len(block.rows), len(self._X))), 0
        kernels.add_distances(
            *self._table, np.array(subset[done:], dtype=np.intp), block.rows, distances
        )
        if block.keep:
            block.distances, block.subset = distances, subset
        return distances
