"""Compiled loops in which a query's k nearest rows vote. `distance_loops` describes the arguments.

A vote is the mean of those rows' targets: of their values in regression, and of their class
indicators in classification. Rows that tie for the last places share them equally.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from facesieve.arrays import Bools, Floats, Ints
from facesieve.selection.distance_loops import (
    SAME,
    Queues,
    distances_without_each,
    group_values,
    squared_distance,
)


class Ballot(NamedTuple):
    """Who votes, and for what. Row i adds `amounts[i]` to the vote's entry `entries[i]`."""

    n_neighbours: int
    by_distance: bool  # whether a row counts by the inverse of its distance
    entries: Ints
    amounts: Floats
    n_entries: int


@njit(cache=True, nogil=True, error_model="numpy")
def vote_added(
    table: Floats,
    starts: Ints,
    candidates: Ints,
    rows: Ints,
    queues: Queues,
    ballot: Ballot,
    slacks: Floats,
) -> tuple[Floats, Bools]:
    """The votes (C, Q, n_entries) with each candidate added, and which hang on a tie (C, Q).

    Two distances tie when they differ by no more than the candidate's slack.
    """
    neighbours, queued, ends = queues
    votes = np.zeros((len(candidates), len(rows), ballot.n_entries))
    tied = np.empty((len(candidates), len(rows)), np.bool_)
    nearest = np.empty(ballot.n_neighbours)
    listed_rows = np.empty(neighbours.shape[1], np.uint32)
    listed = np.empty(neighbours.shape[1])
    for candidate, group in enumerate(candidates):
        values, slack = group_values(table, starts, group), slacks[candidate]
        single = values.shape[1] == 1
        for query, row in enumerate(rows):
            nearest[:] = np.inf
            limit, length = np.inf, 0
            for place in range(ends[query, SAME]):
                distance, other = queued[query, place], neighbours[query, place]
                if distance > limit:  # a group can only add distance
                    break
                if single:
                    distance += (values[row, 0] - values[other, 0]) ** 2
                else:
                    distance += squared_distance(values, row, other)
                if distance <= limit:
                    listed_rows[length], listed[length] = other, distance
                    length += 1
                    limit = _insert(nearest, distance) + slack
            tied[candidate, query] = _count(
                listed_rows, listed, length, nearest, slack, ballot, votes[candidate, query]
            )
    return votes, tied


@njit(cache=True, nogil=True, error_model="numpy")
def vote_removed(
    table: Floats,
    starts: Ints,
    groups: Ints,
    rows: Ints,
    kinds: Ints,
    ballot: Ballot,
    slack: float,
) -> tuple[Floats, Bools]:
    """The votes with each of the groups left out, and which hang on a tie."""
    n_rows = kinds.shape[1]
    votes = np.zeros((len(groups), len(rows), ballot.n_entries))
    tied = np.empty((len(groups), len(rows)), np.bool_)
    nearest = np.empty(ballot.n_neighbours)
    listed_rows, listed = np.empty(n_rows, np.uint32), np.empty(n_rows)
    distances = np.empty((len(groups), n_rows))
    room = np.empty_like(distances)
    for query, row in enumerate(rows):
        distances_without_each(table, starts, groups, row, room, distances)
        length = 0
        for place in range(len(groups)):
            # The previous group's neighbours are probably near again, and so bound the scan.
            limit = np.inf if place == 0 else _bound(distances[place], listed_rows, length, nearest)
            limit += slack
            nearest[:] = np.inf
            length = 0
            for other in range(n_rows):
                distance = distances[place, other]
                if distance <= limit and kinds[query, other] == SAME:
                    listed_rows[length], listed[length] = other, distance
                    length += 1
                    limit = min(limit, _insert(nearest, distance) + slack)
            tied[place, query] = _count(
                listed_rows, listed, length, nearest, slack, ballot, votes[place, query]
            )
    return votes, tied


@njit(cache=True, inline="always")
def _bound(distances: Floats, listed_rows: Ints, length: int, nearest: Floats) -> float:
    """The k-th smallest distance among the listed rows."""
    nearest[:] = np.inf
    for place in range(length):
        _insert(nearest, distances[listed_rows[place]])
    return float(nearest[-1])


@njit(cache=True, inline="always")
def _insert(nearest: Floats, distance: float) -> float:
    """Put a distance among the k smallest, which are ascending, and give the largest of them."""
    for place in range(len(nearest) - 1, 0, -1):
        nearest[place] = min(nearest[place], max(nearest[place - 1], distance))
    nearest[0] = min(nearest[0], distance)
    return float(nearest[-1])


@njit(cache=True, inline="always")
def _count(
    listed_rows: Ints,
    listed: Floats,
    length: int,
    nearest: Floats,
    slack: float,
    ballot: Ballot,
    vote: Floats,
) -> bool:
    """Fill `vote` from a list of rows that holds the k nearest. Tell whether it hangs on a tie."""
    inner, outer = nearest[-1] - slack, nearest[-1] + slack
    n_inside, n_near = 0, 0
    for place in range(length):
        n_inside += listed[place] < inner
        n_near += listed[place] <= outer
    edge_share = (len(nearest) - n_inside) / (n_near - n_inside)

    total = 0.0
    for place in range(length):
        row, distance = listed_rows[place], listed[place]
        weight = 1.0 if distance < inner else edge_share
        weight = weight if distance <= outer else 0.0
        if ballot.by_distance:
            weight /= np.sqrt(distance)
        vote[ballot.entries[row]] += weight * ballot.amounts[row]
        total += weight
    for entry in range(len(vote)):
        vote[entry] /= total
    return n_near > len(nearest) or (ballot.by_distance and nearest[0] <= slack)
