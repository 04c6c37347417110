"""Compiled loops in which a query's k nearest rows vote. `distance_loops` describes the arguments.

Candidates are handled a tile at a time, one to a SIMD lane. For one query, `nearest` (k, lanes)
holds each lane's k smallest distances in ascending order. `listed` (N, lanes) holds the distances
of the rows that may be among them in some lane, and `listed_rows` (N,) says which rows those are.
"""

import numpy as np
from numba import njit

from facesieve.arrays import Bools, Floats, Ints
from facesieve.selection.ballot import Ballot, weigh
from facesieve.selection.distance_loops import SAME, distances_without_each, group_values

_PASS = 16  # lanes that the compiler takes in one unrolled SIMD pass
_MAX_LANES = 64
_ROUGHNESS = 2.0**-20  # the most by which `rough_order` errs, for fewer than 2³² rows


def rough_order(distances: Floats) -> Ints:
    """Each query's rows, nearest first but for the distances' last bits.

    Those bits make room for the row's number, since a plain sort is much faster than `argsort`.
    Floats that are not negative sort as their bits do.
    """
    n_rows = distances.shape[1]
    row_bits = 2 ** n_rows.bit_length() - 1
    keys: Ints = distances.view(np.int64) & ~row_bits
    keys |= np.arange(n_rows)
    keys.sort()
    keys &= row_bits
    return keys


@njit(cache=True, nogil=True, error_model="numpy")
def vote_added(
    table: Floats,
    starts: Ints,
    candidates: Ints,
    rows: Ints,
    kinds: Ints,
    distances: Floats,
    order: Ints,
    ballot: Ballot,
    slacks: Floats,
) -> tuple[Floats, Bools]:
    """The votes (C, Q, n_entries) with each candidate added, and which hang on a tie (C, Q).

    `order` is the `rough_order` of the `distances` so far. Two distances tie if they differ by no
    more than the candidate's slack.
    """
    k, n_lanes = ballot.n_neighbours, _n_lanes(len(candidates))
    votes = np.empty((len(candidates), len(rows), ballot.n_entries))
    tied = np.empty((len(candidates), len(rows)), np.bool_)
    nearest = np.empty((k, n_lanes))
    listed = np.empty((kinds.shape[1], n_lanes))
    carried = np.empty(n_lanes)
    listed_rows = np.empty(kinds.shape[1], np.intp)
    for first in range(0, len(candidates), n_lanes):
        part = slice(first, first + n_lanes)
        in_lanes = _in_lanes(first, n_lanes, len(candidates))
        tile, slack = _tile(table, starts, candidates[in_lanes]), slacks[in_lanes]
        for query, row in enumerate(rows):
            nearest[:] = np.inf
            length, n_settled = np.uint64(0), 0
            for place in range(order.shape[1]):
                other = np.uint64(order[query, place])
                if kinds[query, other] != SAME:
                    continue
                so_far = distances[query, other]
                # A group can only add distance, so no later row will enter a rank out of reach.
                least = so_far * (1 - _ROUGHNESS)
                while n_settled < k and _out_of_reach(least, nearest, n_settled, slack):
                    n_settled += 1
                if n_settled == k:
                    break
                for lane in range(n_lanes):
                    listed[length, lane] = so_far + (tile[0, row, lane] - tile[0, other, lane]) ** 2
                for column in range(1, len(tile)):
                    for lane in range(n_lanes):
                        gap = tile[column, row, lane] - tile[column, other, lane]
                        listed[length, lane] += gap**2
                if _admit(listed, length, nearest, n_settled, carried, slack):
                    listed_rows[length] = other
                    length += np.uint64(1)
            shortlist = listed_rows[:length]
            _count(shortlist, listed, nearest, slack, ballot, votes[part, query], tied[part, query])
    return votes, tied


@njit(cache=True, nogil=True, error_model="numpy")
def vote_removed(
    table: Floats,
    starts: Ints,
    groups: Ints,
    rows: Ints,
    kinds: Ints,
    ballot: Ballot,
    slacks: Floats,
) -> tuple[Floats, Bools]:
    """The votes with each of the groups left out, and which hang on a tie."""
    n_rows, n_lanes = kinds.shape[1], _n_lanes(len(groups))
    votes = np.empty((len(groups), len(rows), ballot.n_entries))
    tied = np.empty((len(groups), len(rows)), np.bool_)
    nearest = np.empty((ballot.n_neighbours, n_lanes))
    listed = np.empty((n_rows, n_lanes))
    carried = np.empty(n_lanes)
    listed_rows = np.empty(n_rows, np.intp)
    distances = np.empty((len(groups), n_rows))
    room = np.empty_like(distances)
    for query, row in enumerate(rows):
        distances_without_each(table, starts, groups, row, room, distances)
        for first in range(0, len(groups), n_lanes):
            part = slice(first, first + n_lanes)
            in_lanes = _in_lanes(first, n_lanes, len(groups))
            slack = slacks[in_lanes]
            nearest[:] = np.inf
            length = np.uint64(0)
            for other in range(n_rows):
                if kinds[query, other] != SAME:
                    continue
                for lane in range(n_lanes):
                    listed[length, lane] = distances[np.uint64(in_lanes[lane]), other]
                if _admit(listed, length, nearest, 0, carried, slack):
                    listed_rows[length] = other
                    length += np.uint64(1)
            shortlist = listed_rows[:length]
            _count(shortlist, listed, nearest, slack, ballot, votes[part, query], tied[part, query])
    return votes, tied


@njit(cache=True)
def _n_lanes(n_groups: int) -> int:
    """Enough lanes for the groups or a full tile, in whole SIMD passes."""
    n_passes = (n_groups + _PASS - 1) // _PASS
    return min(_MAX_LANES, n_passes * _PASS)


@njit(cache=True)
def _in_lanes(first: int, n_lanes: int, n_groups: int) -> Ints:
    """Which of the groups each lane of a tile holds. Spare lanes repeat the last."""
    return np.minimum(np.arange(first, first + n_lanes), n_groups - 1)


@njit(cache=True)
def _tile(table: Floats, starts: Ints, groups: Ints) -> Floats:
    """The groups' values as (column, row, lane), with zeros to pad the narrower groups."""
    widest = (starts[groups + 1] - starts[groups]).max()
    tile = np.zeros((widest, len(table) // starts[-1], len(groups)))
    for lane, group in enumerate(groups):
        values = group_values(table, starts, group)
        for row in range(values.shape[0]):
            for column in range(values.shape[1]):
                tile[column, row, lane] = values[row, column]
    return tile


@njit(cache=True, inline="always")
def _admit(
    listed: Floats,
    place: np.uint64,
    nearest: Floats,
    n_settled: int,
    carried: Floats,
    slack: Floats,
) -> bool:
    """Merge a listed row's distances into `nearest`. Tell whether it is near enough in any lane.

    The first `n_settled` ranks are final. `carried` is room for the distances pushed down the rest.
    """
    last, n_lanes = np.uint64(len(nearest) - 1), nearest.shape[1]
    n_near = 0
    for lane in range(n_lanes):
        n_near += listed[place, lane] <= nearest[last, lane] + slack[lane]
        carried[lane] = listed[place, lane]
    n_filled = min(len(nearest), int(np.int64(place)) + 1)
    for rank in range(n_settled, n_filled if n_near else 0):
        for lane in range(n_lanes):
            held, offered = nearest[np.uint64(rank), lane], carried[lane]
            nearest[np.uint64(rank), lane] = held if held < offered else offered
            carried[lane] = offered if held < offered else held
    return n_near > 0


@njit(cache=True, inline="always")
def _out_of_reach(distance: float, nearest: Floats, rank: int, slack: Floats) -> bool:
    """Whether a distance lies beyond this rank's in every lane."""
    n_near = 0
    for lane in range(len(slack)):
        n_near += distance <= nearest[np.uint64(rank), lane] + slack[lane]
    return n_near == 0


@njit(cache=True, error_model="numpy")
def _count(
    listed_rows: Ints,
    listed: Floats,
    nearest: Floats,
    slack: Floats,
    ballot: Ballot,
    votes: Floats,
    tied: Bools,
) -> None:
    """Fill in one query's `votes` (lanes, n_entries), and whether each is `tied`."""
    k, n_lanes = nearest.shape
    outer = nearest[-1] + slack
    n_near = np.zeros(n_lanes)
    sums = np.zeros((ballot.n_entries, n_lanes))
    for place, row in enumerate(listed_rows):
        entry, amount = np.uint64(ballot.entries[row]), ballot.amounts[row]
        for lane in range(n_lanes):
            is_near = 1.0 if listed[place, lane] <= outer[lane] else 0.0
            n_near[lane] += is_near
            sums[entry, lane] += is_near * amount

    for lane in range(len(votes)):
        tied[lane] = False
        for column in range(ballot.n_entries):
            votes[lane, column] = sums[column, lane] / k
        if n_near[lane] > k or ballot.by_distance:  # then rows do not count equally
            distances = listed[: len(listed_rows), lane]
            edge = nearest[-1, lane]
            tied[lane] = weigh(listed_rows, distances, edge, slack[lane], ballot, votes[lane])
