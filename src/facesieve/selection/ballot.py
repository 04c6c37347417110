"""Compiled rules by which a query's k nearest rows vote, and the vote over a single column.

A vote is the mean of those rows' targets: of their values in regression, and of their class
indicators in classification. Rows that tie for the last places share them equally.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from facesieve.arrays import Bools, Floats, Ints
from facesieve.selection.distance_loops import SAME


class Ballot(NamedTuple):
    """Who votes, and for what. Row i adds `amounts[i]` to the vote's entry `entries[i]`."""

    n_neighbours: int
    by_distance: bool  # whether a row counts by the inverse of its distance
    entries: Ints
    amounts: Floats
    n_entries: int


@njit(cache=True, error_model="numpy")
def weigh(
    rows: Ints, distances: Floats, edge: float, slack: float, ballot: Ballot, vote: Floats
) -> bool:
    """Fill in one vote, given the k-th distance `edge`. Tell whether it hangs on a tie."""
    inner, outer = edge - slack, edge + slack
    n_inside, n_near, n_touching = 0, 0, 0
    for distance in distances:
        n_inside += distance < inner
        n_near += distance <= outer
        n_touching += distance <= slack
    edge_share = (ballot.n_neighbours - n_inside) / (n_near - n_inside)

    vote[:] = 0
    total = 0.0
    for place, distance in enumerate(distances):
        if distance <= outer:
            weight = 1.0 if distance < inner else edge_share
            if ballot.by_distance:
                weight /= np.sqrt(distance)
            vote[ballot.entries[rows[place]]] += weight * ballot.amounts[rows[place]]
            total += weight
    vote /= total
    return n_near > ballot.n_neighbours or (ballot.by_distance and n_touching > 0)


@njit(cache=True, nogil=True, error_model="numpy")
def vote_alone(
    columns: Floats, orders: Ints, rows: Ints, kinds: Ints, ballot: Ballot, slacks: Floats
) -> tuple[Floats, Bools]:
    """The votes (C, Q, n_entries) over each of `columns` (C, N) alone, and which hang on a tie.

    `orders` sorts the columns. A query's neighbours then lie next to it, on one side or the other.
    """
    k, n_rows = ballot.n_neighbours, columns.shape[1]
    votes = np.zeros((len(columns), len(rows), ballot.n_entries))
    tied = np.zeros((len(columns), len(rows)), np.bool_)
    listed_rows, listed = np.empty(n_rows, np.intp), np.empty(n_rows)
    entries, amounts = ballot.entries, ballot.amounts
    for column, order in enumerate(orders):
        slack = slacks[column]
        places = np.empty(n_rows, np.intp)
        places[order] = np.arange(1, n_rows + 1)
        line = np.full(n_rows + 2, np.inf)  # with an end infinitely far away on each side
        line[1:-1] = columns[column][order]
        for query, row in enumerate(rows):
            own = line[places[row]]
            left, right = places[row] - 1, places[row] + 1
            limit, length = np.finfo(np.float64).max, 0
            while True:
                left_gap, right_gap = (own - line[left]) ** 2, (own - line[right]) ** 2
                distance, go_left = min(left_gap, right_gap), left_gap < right_gap
                if distance > limit:
                    break
                other = order[(left if go_left else right) - 1]
                left -= go_left
                right += not go_left
                listed_rows[length], listed[length] = other, distance
                length += kinds[query, other] == SAME
                if length == k:
                    limit = listed[k - 1] + slack

            if length > k or ballot.by_distance:  # then rows do not count equally
                near, distances, vote = listed_rows[:length], listed[:length], votes[column, query]
                tied[column, query] = weigh(near, distances, listed[k - 1], slack, ballot, vote)
                continue
            for place in range(k):
                votes[column, query, entries[listed_rows[place]]] += amounts[listed_rows[place]]
            for entry in range(ballot.n_entries):
                votes[column, query, entry] /= k
    return votes, tied
