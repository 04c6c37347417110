"""Subset searches, which know a criterion only by its scores.

Each yields the subsets it passes through. Scores are compared to 12 significant digits. Among equal
candidates the lowest is added and the highest removed. Among equal subsets the first found stands.
"""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from facesieve.arrays import Floats, Ints

Subset = tuple[int, ...]  # in the order picked

_DIGITS = 12
_OVERSHOOT = 2  # how far floating search runs past the wanted size


class Criterion(Protocol):
    """Scores subsets of the candidates 0 to n − 1. Higher is better."""

    def added(self, subset: Subset, candidates: Ints) -> Floats:
        """The score of the subset with each candidate added."""

    def removed(self, subset: Subset) -> Floats:
        """The score of the subset with each of its members left out."""

    def scores(self, subsets: Sequence[Subset]) -> Floats:
        """The score of each subset."""


class Step(NamedTuple):
    subset: Subset
    score: float


def best_by_size(steps: Iterable[Step]) -> dict[int, Step]:
    """The best step of each size."""
    records: dict[int, Step] = {}
    for step in steps:
        _record(records, step)
    return dict(sorted(records.items()))


def individual_search(criterion: Criterion, alone: Floats, n_select: int) -> Iterator[Step]:
    """Best individual features: candidates in order of their scores `alone`."""
    order = tuple(np.argsort(-settled(alone), kind="stable").tolist())
    for size in range(n_select):
        yield _grow(criterion, order[:size], np.array(order[size : size + 1]))


def plus_minus_search(
    criterion: Criterion, n_candidates: int, n_select: int, plus: int, minus: int
) -> Iterator[Step]:
    """Plus-L-minus-R, from the full set if `plus` < `minus`.

    (1, 0) is forward selection, and (0, 1) is backward selection.
    """
    forward = plus > minus
    ahead, back = (plus, minus) if forward else (minus, plus)
    last_turn = _beyond(n_select, back, n_candidates, forward)
    step = _start(criterion, n_candidates, forward)
    if step.subset:
        yield step
    directions = itertools.cycle([forward] * ahead + [not forward] * back)
    while len(step.subset) != last_turn:
        step = _move(criterion, step.subset, n_candidates, next(directions))
        yield step
    while len(step.subset) != n_select:
        step = _move(criterion, step.subset, n_candidates, not forward)
        yield step


def floating_search(
    criterion: Criterion, n_candidates: int, n_select: int, forward: bool = True
) -> Iterator[Step]:
    """SFFS or SBFS: after each move, move back while that beats the record of the size reached."""
    last_size = _beyond(n_select, _OVERSHOOT, n_candidates, forward)
    one_back = -1 if forward else 1
    step = _start(criterion, n_candidates, forward)
    if step.subset:
        yield step
    records: dict[int, Step] = {}
    while len(step.subset) != last_size:
        step = _record(records, _move(criterion, step.subset, n_candidates, forward))
        yield step
        while record := records.get(len(step.subset) + one_back):
            back = _move(criterion, step.subset, n_candidates, not forward)
            if back.score <= record.score:
                break
            step = _record(records, back)
            yield step


def tabu_search(
    criterion: Criterion, n_candidates: int, n_select: int, n_iter: int, tenure: int
) -> Iterator[Step]:
    """From the forward selection, take the best swap even when it is worse.

    A candidate swapped in the last `tenure` moves stays put, unless its move sets a record.
    """
    for step in plus_minus_search(criterion, n_candidates, n_select, 1, 0):
        yield step
    subset, record = step
    room = min(n_select, n_candidates - n_select)
    if not room:
        return
    longest_memory = max(1, room - 1)  # so that some swap stays free
    recent: deque[tuple[int, int]] = deque(maxlen=max(0, min(tenure, longest_memory)))
    for _ in range(n_iter):
        members = sorted(subset, reverse=True)
        outsiders = _outside(subset, n_candidates)
        swaps = [criterion.added(without(subset, member), outsiders) for member in members]
        scores = settled(np.array(swaps))
        is_tabu = np.isin(members, recent)[:, None] | np.isin(outsiders, recent)
        scores[is_tabu & (scores <= record)] = -np.inf
        best = float(scores.max())
        if best == -np.inf:
            return
        row, column = np.unravel_index(scores.argmax(), scores.shape)
        leaving, entering = members[row], int(outsiders[column])
        recent.append((leaving, entering))
        subset = (*without(subset, leaving), entering)
        record = max(record, best)
        yield Step(subset, best)


def without(subset: Subset, member: int) -> Subset:
    return tuple(other for other in subset if other != member)


def settled(scores: Floats) -> Floats:
    """Scores with the rounding noise of their sums taken off, so that equal ones compare equal.

    The digits are significant ones, since an error in small units is a small number.
    """
    usable = np.isfinite(scores) & (scores != 0)
    magnitudes = np.ceil(np.log10(np.abs(np.where(usable, scores, 1))))
    scales = 10.0 ** (_DIGITS - magnitudes)
    return np.asarray(np.round(scores * scales) / scales)


def _record(records: dict[int, Step], step: Step) -> Step:
    """The best step of this size, which may now be this one."""
    size = len(step.subset)
    if size not in records or step.score > records[size].score:
        records[size] = step
    return records[size]


def _beyond(size: int, distance: int, n_candidates: int, forward: bool) -> int:
    """The size that lies `distance` further along the search, as far as there is room."""
    return min(n_candidates, size + distance) if forward else max(1, size - distance)


def _start(criterion: Criterion, n_candidates: int, forward: bool) -> Step:
    """The empty set, or the full set with its score."""
    if forward:
        return Step((), -np.inf)
    last = n_candidates - 1
    return _grow(criterion, tuple(range(last)), np.array([last]))


def _move(criterion: Criterion, subset: Subset, n_candidates: int, forward: bool) -> Step:
    """The best addition, or the best removal."""
    if forward:
        return _grow(criterion, subset, _outside(subset, n_candidates))
    scores = settled(criterion.removed(subset)).tolist()
    score, member = max(zip(scores, subset, strict=True))
    return Step(without(subset, member), score)


def _grow(criterion: Criterion, subset: Subset, candidates: Ints) -> Step:
    scores = settled(criterion.added(subset, candidates))
    best = scores.argmax()
    return Step((*subset, int(candidates[best])), float(scores[best]))


def _outside(subset: Subset, n_candidates: int) -> Ints:
    return np.delete(np.arange(n_candidates), np.array(subset, dtype=int))
