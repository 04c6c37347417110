"""Compiled loops of the margin and the 1-NN accuracy. `distance_loops` describes the arguments.

A query's credit is its score from 0 to 1. Weighted credits are rounded to whole numbers, so their
sums are exact in any order and on any number of threads.
"""

import numpy as np
from numba import njit

from facesieve.arrays import Floats, Ints
from facesieve.selection.distance_loops import (
    OTHER,
    SAME,
    Queues,
    distances_without_each,
    group_values,
    squared_distance,
)

_TILE = 128  # single columns are scored this many at a time, one to a SIMD lane


@njit(cache=True, inline="always")
def _credit(same: float, other: float, n_same: float, n_other: float, margin: bool) -> float:
    """One query's credit, from its nearest same-class and other-class squared distances.

    On a tie it is the chance that one of the tied neighbours, drawn at random, is right.
    """
    if same == other:
        return n_same / (n_same + n_other)
    if not margin or other == 0:
        return 1.0 if same < other else 0.0
    return 1 / (1 + (same / other) ** 2)


@njit(cache=True, nogil=True)
def score_added_groups(
    table: Floats,
    starts: Ints,
    candidates: Ints,
    rows: Ints,
    weights: Floats,
    queues: Queues,
    margin: bool,
) -> Floats:
    """The block's total credit with each candidate group added.

    A group can only add distance, so a scan stops at the first neighbour that is already too far.
    """
    neighbours, queued, ends = queues
    totals = np.zeros(len(candidates))
    for candidate, group in enumerate(candidates):
        values = group_values(table, starts, group)
        for query, row in enumerate(rows):
            same, n_same = np.inf, 0.0
            for place in range(ends[query, SAME]):
                so_far = queued[query, place]
                if so_far > same:
                    break
                distance = so_far + squared_distance(values, row, neighbours[query, place])
                n_same = 1.0 if distance < same else n_same + (distance == same)
                same = min(same, distance)

            other, n_other = np.inf, 0.0
            for place in range(ends[query, SAME], ends[query, OTHER]):
                so_far = queued[query, place]
                verdict_known = so_far > same or other < same
                if so_far > other or (verdict_known and not margin):
                    break
                distance = so_far + squared_distance(values, row, neighbours[query, place])
                n_other += distance == same
                other = min(other, distance)

            credit = _credit(same, other, n_same, n_other, margin)
            totals[candidate] += np.rint(weights[query] * credit)
    return totals


@njit(cache=True, nogil=True, error_model="numpy")
def score_added_columns(
    table: Floats,
    starts: Ints,
    candidates: Ints,
    rows: Ints,
    weights: Floats,
    queues: Queues,
    margin: bool,
) -> Floats:
    """`score_added_groups` where every group is one column, a tile of them at a time."""
    neighbours, queued, ends = queues
    n_rows = neighbours.shape[1]
    totals = np.zeros(len(candidates))
    for first in range(0, len(candidates), _TILE):
        width = min(_TILE, len(candidates) - first)
        tile = np.empty((n_rows, width))
        for lane in range(width):
            offset = starts[candidates[first + lane]] * n_rows
            for row in range(n_rows):
                tile[row, lane] = table[offset + row]

        same, n_same = np.empty(width), np.empty(width)
        other, n_other = np.empty(width), np.empty(width)
        for query, row in enumerate(rows):
            middle, end = ends[query, SAME], ends[query, OTHER]
            queue, so_far = neighbours[query], queued[query]
            _scan_same(tile, row, queue[:middle], so_far[:middle], same, n_same)
            _scan_other(
                tile, row, queue[middle:end], so_far[middle:end], same, margin, other, n_other
            )
            for lane in range(width):
                credit = _credit(same[lane], other[lane], n_same[lane], n_other[lane], margin)
                totals[first + lane] += np.rint(weights[query] * credit)
    return totals


@njit(cache=True)
def _scan_same(
    tile: Floats, row: int, queue: Ints, so_far: Floats, same: Floats, n_same: Floats
) -> None:
    """For each lane, find the nearest same-class distance and how many rows lie at it."""
    own = tile[row]
    for lane in range(len(own)):
        same[lane], n_same[lane] = np.inf, 0.0
    for place in range(len(queue)):
        start, neighbour = so_far[place], queue[place]
        undecided = 0
        for lane in range(len(own)):
            distance = start + (own[lane] - tile[neighbour, lane]) ** 2
            nearer = distance < same[lane]
            n_same[lane] = 1.0 if nearer else n_same[lane] + _one(distance == same[lane])
            same[lane] = distance if nearer else same[lane]
            undecided += start <= same[lane]
        if not undecided:
            break


@njit(cache=True)
def _scan_other(
    tile: Floats,
    row: int,
    queue: Ints,
    so_far: Floats,
    same: Floats,
    margin: bool,
    other: Floats,
    n_other: Floats,
) -> None:
    """For each lane, find the nearest other-class distance and how many rows tie with `same`.

    A pass takes four neighbours, to save loads and stores of the lanes' state.
    """
    own = tile[row]
    for lane in range(len(own)):
        other[lane], n_other[lane] = np.inf, 0.0
    for place in range(0, len(queue), 4):
        row0, start0 = _queued(queue, so_far, place)
        row1, start1 = _queued(queue, so_far, place + 1)
        row2, start2 = _queued(queue, so_far, place + 2)
        row3, start3 = _queued(queue, so_far, place + 3)
        undecided = 0
        for lane in range(len(own)):
            value, ours = own[lane], same[lane]
            d0 = start0 + (value - tile[row0, lane]) ** 2
            d1 = start1 + (value - tile[row1, lane]) ** 2
            d2 = start2 + (value - tile[row2, lane]) ** 2
            d3 = start3 + (value - tile[row3, lane]) ** 2
            nearest = min(other[lane], min(min(d0, d1), min(d2, d3)))
            ties = _one(d0 == ours) + _one(d1 == ours) + _one(d2 == ours) + _one(d3 == ours)
            other[lane] = nearest
            n_other[lane] += ties
            verdict_open = (start3 <= ours) & (ours <= nearest)
            undecided += (start3 <= nearest) & (margin | verdict_open)
        if not undecided:
            break


@njit(cache=True, inline="always")
def _queued(queue: Ints, so_far: Floats, place: int) -> tuple[int, float]:
    """The neighbour at `place` and its distance so far, which is infinite past the end."""
    last = len(queue) - 1
    return queue[min(place, last)], so_far[place] if place <= last else np.inf


@njit(cache=True, inline="always")
def _one(condition: bool) -> float:
    return 1.0 if condition else 0.0


@njit(cache=True, nogil=True)
def credit_removed(
    table: Floats, starts: Ints, groups: Ints, rows: Ints, kinds: Ints, margin: bool
) -> Floats:
    """Each query's credit with each of the groups left out, (len(groups), Q)."""
    result = np.empty((len(groups), len(rows)))
    distances = np.empty((len(groups), kinds.shape[1]))
    room = np.empty_like(distances)
    for query, row in enumerate(rows):
        distances_without_each(table, starts, groups, row, room, distances)
        for place in range(len(groups)):
            result[place, query] = _credit_of(distances[place], kinds[query], margin)
    return result


@njit(cache=True, nogil=True)
def score_products(
    products: Floats, lengths: Floats, rows: Ints, weights: Floats, kinds: Ints, margin: bool
) -> float:
    """The block's total credit, from its inner products (Q, N) and all rows' squared lengths."""
    total = 0.0
    distances = np.empty(len(lengths))
    for query, row in enumerate(rows):
        for other in range(len(lengths)):
            distance = lengths[row] + lengths[other] - 2 * products[query, other]
            distances[other] = max(0.0, distance)
        total += np.rint(weights[query] * _credit_of(distances, kinds[query], margin))
    return total


@njit(cache=True, nogil=True)
def credits(distances: Floats, kinds: Ints, margin: bool) -> Floats:
    """Each query's credit, from the block's distances (Q, N)."""
    result = np.empty(len(distances))
    for query in range(len(distances)):
        result[query] = _credit_of(distances[query], kinds[query], margin)
    return result


@njit(cache=True)
def _credit_of(distances: Floats, kinds: Ints, margin: bool) -> float:
    """One query's credit, from its distances to all rows."""
    same, n_same = np.inf, 0.0
    other, n_other = np.inf, 0.0
    for row, distance in enumerate(distances):
        if distance <= other and kinds[row] == OTHER:
            n_other = 1.0 if distance < other else n_other + 1
            other = distance
        elif kinds[row] == SAME and distance <= same:
            n_same = 1.0 if distance < same else n_same + 1
            same = distance
    return _credit(same, other, n_same, n_other, margin)
