"""Compiled loops of the nearest-neighbour criteria. Each takes a block of Q queries against all N samples.

`table` holds the groups one after another: group g is the (N, width) block from `starts[g] · N` on.
`kinds` (Q, N) says what each sample is to each query. Distances are sums of squared differences in float64,
and none is ever subtracted from another, so offsets and unequal scales cost no accuracy. Weighted credits
are rounded to whole numbers, so their sums are exact in any order and on any number of threads.
"""

import numpy as np
from numba import njit

from facesieve.arrays import Floats, Ints

SAME, OTHER, BARRED = 0, 1, 2
_TILE = 128  # single columns are scored this many at a time, one to a SIMD lane


@njit(cache=True, inline="always")
def _credit(same: float, other: float, n_same: float, n_other: float, margin: bool) -> float:
    """One query's score from its nearest same-class and other-class squared distances.

    On a tie it is the chance that one of the tied neighbours, drawn at random, is right.
    """
    if same == other:
        return n_same / (n_same + n_other)
    if not margin or other == 0:
        return 1.0 if same < other else 0.0
    return 1 / (1 + (same / other) ** 2)


@njit(cache=True, fastmath={"reassoc", "contract"})
def _gap(block: Floats, i: int, j: int) -> float:
    total = 0.0
    for k in range(block.shape[1]):
        total += (block[i, k] - block[j, k]) ** 2
    return total


@njit(cache=True)
def _block(table: Floats, starts: Ints, group: int) -> Floats:
    n = len(table) // starts[-1]
    return table[starts[group] * n : starts[group + 1] * n].reshape(n, -1)


@njit(cache=True, nogil=True)
def add_distances(table: Floats, starts: Ints, groups: Ints, rows: Ints, distances: Floats) -> None:
    """Add each group's squared distances to `distances` (Q, N)."""
    for group in groups:
        block = _block(table, starts, group)
        for q in range(len(rows)):
            for j in range(len(block)):
                distances[q, j] += _gap(block, rows[q], j)


@njit(cache=True, nogil=True)
def queue_up(order: Ints, distances: Floats, kinds: Ints) -> tuple[Ints, Floats, Ints]:
    """Each query's neighbours and their distances, nearest first: its own class, then the others.

    The third result is (Q, 2): where the own class ends, and where the others end.
    """
    queue, base = np.empty(order.shape, np.uint32), np.empty_like(distances)
    ends = np.zeros((len(order), 2), np.int64)
    for q in range(len(order)):
        n = 0
        for kind in (SAME, OTHER):
            for j in order[q]:
                if kinds[q, j] == kind:
                    queue[q, n], base[q, n] = j, distances[q, j]
                    n += 1
            ends[q, kind] = n
    return queue, base, ends


@njit(cache=True, nogil=True)
def score_added_groups(
    table: Floats,
    starts: Ints,
    groups: Ints,
    rows: Ints,
    weights: Floats,
    queues: tuple[Ints, Floats, Ints],
    margin: bool,
) -> Floats:
    """The block's score with each group added.

    A group can only add distance, so a scan stops at the first neighbour that is already too far.
    """
    queue, base, ends = queues
    totals = np.zeros(len(groups))
    for c, group in enumerate(groups):
        block = _block(table, starts, group)
        for q in range(len(rows)):
            same, other, n_same, n_other = np.inf, np.inf, 0.0, 0.0
            for p in range(ends[q, 0]):
                if base[q, p] > same:
                    break
                d = base[q, p] + _gap(block, rows[q], queue[q, p])
                n_same = 1.0 if d < same else n_same + (d == same)
                same = min(same, d)
            for p in range(ends[q, 0], ends[q, 1]):
                if base[q, p] > other or (not margin and (base[q, p] > same or other < same)):
                    break
                d = base[q, p] + _gap(block, rows[q], queue[q, p])
                n_other += d == same
                other = min(other, d)
            totals[c] += np.rint(weights[q] * _credit(same, other, n_same, n_other, margin))
    return totals


@njit(cache=True, nogil=True, error_model="numpy")
def score_added_columns(
    table: Floats,
    starts: Ints,
    groups: Ints,
    rows: Ints,
    weights: Floats,
    queues: tuple[Ints, Floats, Ints],
    margin: bool,
) -> Floats:
    """The same where every group is one column, a tile of them at a time."""
    queue, base, ends = queues
    n = queue.shape[1]
    totals = np.zeros(len(groups))
    for first in range(0, len(groups), _TILE):
        width = min(_TILE, len(groups) - first)
        tile, state = np.empty((n, width)), np.empty((4, width))
        for c in range(width):
            for j in range(n):
                tile[j, c] = table[starts[groups[first + c]] * n + j]
        for q in range(len(rows)):
            _scan_tile(tile, rows[q], queue[q], base[q], ends[q], margin, state)
            for c in range(width):
                credit = _credit(state[0, c], state[1, c], state[2, c], state[3, c], margin)
                totals[first + c] += np.rint(weights[q] * credit)
    return totals


@njit(cache=True)
def _scan_tile(
    tile: Floats, row: int, queue: Ints, base: Floats, ends: Ints, margin: bool, state: Floats
) -> None:
    same, other, n_same, n_other, own = state[0], state[1], state[2], state[3], tile[row]
    for c in range(len(own)):
        same[c], other[c], n_same[c], n_other[c] = np.inf, np.inf, 0.0, 0.0
    for p in range(ends[0]):
        start, j, undecided = base[p], queue[p], 0
        for c in range(len(own)):
            d = start + (own[c] - tile[j, c]) ** 2
            n_same[c] = 1.0 if d < same[c] else n_same[c] + (1.0 if d == same[c] else 0.0)
            same[c] = d if d < same[c] else same[c]
            undecided += start <= same[c]
        if not undecided:
            break
    for p in range(
        ends[0], ends[1], 4
    ):  # four neighbours a pass; any past the end are infinitely far
        p1, p2, p3 = min(p + 1, ends[1] - 1), min(p + 2, ends[1] - 1), min(p + 3, ends[1] - 1)
        j0, j1, j2, j3 = queue[p], queue[p1], queue[p2], queue[p3]
        s0, s1 = base[p], base[p1] if p1 > p else np.inf
        s2, s3 = base[p2] if p2 > p1 else np.inf, base[p3] if p3 > p2 else np.inf
        undecided = 0
        for c in range(len(own)):
            x, ours = own[c], same[c]
            d0, d1 = s0 + (x - tile[j0, c]) ** 2, s1 + (x - tile[j1, c]) ** 2
            d2, d3 = s2 + (x - tile[j2, c]) ** 2, s3 + (x - tile[j3, c]) ** 2
            best = min(min(other[c], min(d0, d1)), min(d2, d3))
            n_other[c] += _one(d0 == ours) + _one(d1 == ours) + _one(d2 == ours) + _one(d3 == ours)
            other[c] = best
            undecided += (s3 <= best) & (margin | ((s3 <= ours) & (ours <= best)))
        if not undecided:
            break


@njit(cache=True, inline="always")
def _one(condition: bool) -> float:
    return 1.0 if condition else 0.0


@njit(cache=True, nogil=True)
def score_removed(
    table: Floats,
    starts: Ints,
    groups: Ints,
    rows: Ints,
    weights: Floats,
    kinds: Ints,
    margin: bool,
) -> Floats:
    """The block's score with each group left out, from the sums before and after it."""
    k, n = len(groups), kinds.shape[1]
    totals, gaps, after = np.zeros(k), np.empty((k, n)), np.zeros((k + 1, n))
    for q in range(len(rows)):
        for c in range(k - 1, -1, -1):
            block = _block(table, starts, groups[c])
            for j in range(n):
                gaps[c, j] = _gap(block, rows[q], j)
                after[c, j] = after[c + 1, j] + gaps[c, j]
        before, rest = np.zeros(n), np.empty(n)
        for c in range(k):
            for j in range(n):
                rest[j] = before[j] + after[c + 1, j]
                before[j] += gaps[c, j]
            totals[c] += np.rint(weights[q] * _credit_row(rest, kinds[q], margin))
    return totals


@njit(cache=True, nogil=True)
def score_products(
    products: Floats, lengths: Floats, rows: Ints, weights: Floats, kinds: Ints, margin: bool
) -> float:
    """The block's score from its inner products (Q, N) and all samples' squared lengths."""
    total, distances = 0.0, np.empty(len(lengths))
    for q, row in enumerate(rows):
        for j in range(len(lengths)):
            distances[j] = max(0.0, lengths[row] + lengths[j] - 2 * products[q, j])
        total += np.rint(weights[q] * _credit_row(distances, kinds[q], margin))
    return total


@njit(cache=True)
def _credit_row(distances: Floats, kinds: Ints, margin: bool) -> float:
    same, other, n_same, n_other = np.inf, np.inf, 0.0, 0.0
    for j, d in enumerate(distances):
        if d <= other and kinds[j] == OTHER:
            other, n_other = d, 1.0 if d < other else n_other + 1
        elif kinds[j] == SAME and d <= same:
            same, n_same = d, 1.0 if d < same else n_same + 1
    return _credit(same, other, n_same, n_other, margin)
