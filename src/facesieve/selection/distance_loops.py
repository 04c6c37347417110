"""Compiled loops that add up squared distances, for a block of Q queries against all N rows.

`table` holds the groups one after another: group g is the (N, width) array from `starts[g] · N`
on. `kinds` (Q, N) says what each row is to each query. Distances are sums of squared differences
in float64. None is ever subtracted from another, so offsets and unequal scales cost no accuracy.
"""

import numpy as np
from numba import njit

from facesieve.arrays import Floats, Ints

# A row is of the query's class, of another class, or not among its training rows.
SAME, OTHER, BARRED = 0, 1, 2

# Each query's neighbours (Q, N), their distances (Q, N), and where each kind of them ends (Q, 2).
Queues = tuple[Ints, Floats, Ints]


@njit(cache=True)
def group_values(table: Floats, starts: Ints, group: int) -> Floats:
    """One group's columns, (N, width)."""
    n_rows = len(table) // starts[-1]
    return table[starts[group] * n_rows : starts[group + 1] * n_rows].reshape(n_rows, -1)


@njit(cache=True, fastmath={"reassoc", "contract"})
def squared_distance(values: Floats, first: int, second: int) -> float:
    """The squared distance between two rows of a group."""
    total = 0.0
    for column in range(values.shape[1]):
        total += (values[first, column] - values[second, column]) ** 2
    return total


@njit(cache=True)
def _distances_from(values: Floats, row: int, out: Floats) -> None:
    """Fill `out` (N,) with one group's squared distances from `row`."""
    if values.shape[1] == 1:  # a loop over the rows alone vectorises
        column = values.ravel()
        own = column[row]
        for other in range(len(out)):
            out[other] = (own - column[other]) ** 2
    else:
        for other in range(len(out)):
            out[other] = squared_distance(values, row, other)


@njit(cache=True, nogil=True)
def add_distances(table: Floats, starts: Ints, groups: Ints, rows: Ints, distances: Floats) -> None:
    """Add each group's squared distances to `distances` (Q, N)."""
    extra = np.empty(distances.shape[1])
    for group in groups:
        values = group_values(table, starts, group)
        for query, row in enumerate(rows):
            _distances_from(values, row, extra)
            for other in range(len(extra)):
                distances[query, other] += extra[other]


@njit(cache=True)
def distances_without_each(
    table: Floats, starts: Ints, groups: Ints, row: int, each: Floats, out: Floats
) -> None:
    """Fill `out` (len(groups), N) with the distances from `row` when each group is left out.

    They are the sum over the groups after that one, plus the sum over those before it. `each`, of
    the same shape, is room for the groups' own distances.
    """
    running = np.zeros(out.shape[1])
    for place in range(len(groups) - 1, -1, -1):
        own, result = each[place], out[place]
        _distances_from(group_values(table, starts, groups[place]), row, own)
        for other in range(len(running)):
            result[other] = running[other]
            running[other] += own[other]
    running[:] = 0
    for place in range(len(groups)):
        own, result = each[place], out[place]
        for other in range(len(running)):
            result[other] += running[other]
            running[other] += own[other]


@njit(cache=True, nogil=True)
def queue_up(order: Ints, distances: Floats, kinds: Ints) -> Queues:
    """Each query's neighbours, nearest first: those of its own class, and then the others."""
    neighbours = np.empty(order.shape, np.uint32)
    queued = np.empty_like(distances)
    ends = np.zeros((len(order), 2), np.int64)
    for query in range(len(order)):
        length = 0
        for kind in (SAME, OTHER):
            for row in order[query]:
                if kinds[query, row] == kind:
                    neighbours[query, length] = row
                    queued[query, length] = distances[query, row]
                    length += 1
            ends[query, kind] = length
    return neighbours, queued, ends
