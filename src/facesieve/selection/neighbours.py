"""The built-in criteria for classes: the margin and the accuracy of the nearest neighbour."""

from collections.abc import Callable, Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from facesieve.arrays import Floats, Ints
from facesieve.errors import FacesieveError
from facesieve.features.threads import in_threads
from facesieve.selection import margin_loops
from facesieve.selection.queries import BLOCK_SIZE, Block, Distances, Queries
from facesieve.selection.searches import Subset

_WHOLE = 2.0**52  # what the weights are scaled to: whole numbers up to it add exactly in float64
_MAX_GRAM = 8 * BLOCK_SIZE  # entries of the largest matrix of inner products that is made whole


def uses_margin(criterion: object) -> bool:
    """Whether a built-in criterion's name is "margin". The only other is "accuracy"."""
    if criterion not in ("margin", "accuracy"):
        raise FacesieveError(
            f"criterion={criterion!r} is not known: pass 'margin' or 'accuracy', or an estimator."
        )
    return criterion == "margin"


class NeighbourCriterion:
    """The 1-NN margin or accuracy of groups of X's columns. It adds up distances and fits nothing.

    It is a `FoldCriterion` that pools the folds into one while it compares subsets.
    """

    batch = 2**14

    def __init__(self, X: Floats, groups: list[Ints], queries: Queries, margin: bool) -> None:
        self._X, self._groups = X, groups
        self._queries, self._margin = queries, margin
        self._distances = Distances(X, groups, queries)
        self._weights = queries.weights * _WHOLE
        self._last_removal: tuple[Subset, Floats] = (), np.empty(0)  # and its queries' credits

    def added(self, subset: Subset, candidates: Ints) -> Floats:
        single_columns = len(self._groups) == self._X.shape[1]
        loop = (
            margin_loops.score_added_columns if single_columns else margin_loops.score_added_groups
        )
        table, starts = self._distances.table, self._distances.starts

        def score(block: Block) -> Floats:
            queues = self._distances.queues(block, subset)
            weights = self._weights[block.part]
            return loop(table, starts, candidates, block.rows, weights, queues, self._margin)

        totals = np.sum(in_threads(score, self._queries.blocks), axis=0)
        return np.asarray(totals[:, None] / _WHOLE)

    def removed(self, subset: Subset) -> Floats:
        table, starts = self._distances.table, self._distances.starts
        members = np.array(subset)

        def credit(block: Block) -> Floats:
            kinds = self._queries.kinds(block)
            return margin_loops.credit_removed(
                table, starts, members, block.rows, kinds, self._margin
            )

        credits = np.hstack(in_threads(credit, self._queries.blocks))
        self._last_removal = subset, credits
        totals = np.rint(credits * self._weights).sum(axis=1, keepdims=True)
        return np.asarray(totals / _WHOLE)

    def scores(self, subsets: Sequence[Subset]) -> Floats:
        def table_of(subset: Subset) -> Floats:
            columns = np.concatenate([self._groups[group] for group in subset])
            return self._X[:, columns].astype(np.float64)

        return score_tables(table_of, subsets, self._queries, self._margin)[:, None]

    def fold_scores(self, subset: Subset) -> Floats:
        larger, known = self._last_removal
        left_out = set(larger) - set(subset)
        if len(left_out) == 1 and len(larger) == len(subset) + 1:
            return self._queries.by_fold(known[larger.index(left_out.pop())].copy())

        def credit(block: Block) -> Floats:
            distances = self._distances.over(block, subset)
            return margin_loops.credits(distances, self._queries.kinds(block), self._margin)

        credits = np.concatenate(in_threads(credit, self._queries.blocks))
        return self._queries.by_fold(credits)


def score_tables(
    table_of: Callable[[Subset], Floats], subsets: Sequence[Subset], queries: Queries, margin: bool
) -> Floats:
    """The score of each of many unrelated subsets, given a way to get its (N, width) table."""
    weights = queries.weights * _WHOLE

    def score(subset: Subset) -> float:
        table = table_of(subset)
        table = table - table[0]  # takes off an offset and, unlike the mean, keeps numbers whole
        lengths = np.einsum("ij,ij->i", table, table)
        gram = table @ table.T if len(table) ** 2 <= _MAX_GRAM else None  # half the work
        total = 0.0
        for block in queries.blocks:
            products = table[block.rows] @ table.T if gram is None else gram[block.rows]
            total += margin_loops.score_products(
                products, lengths, block.rows, weights[block.part], queries.kinds(block), margin
            )
        return total / _WHOLE

    with threadpool_limits(1, "blas"):  # each sum is made by one thread, so always in one order
        return np.array(in_threads(score, subsets))
