"""Subset searches, which know a criterion only by its scores.

Each yields the subsets it passes through. Scores are compared to 12 decimals. Among equal candidates the
lowest is added and the highest removed, and among equal subsets the first one found stands.
"""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from facesieve.arrays import Floats, Ints

Subset = tuple[int, ...]  # in the order picked

_OVERSHOOT = 2  # how far floating search runs past the wanted size


class Criterion(Protocol):
    """Scores subsets of the candidates 0 to n − 1. Higher is better."""

    @property
    def batch(self) -> int:
        """How many subsets to score between two writes to a checkpoint."""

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
    """Plus-L-minus-R, from the full set if `plus` < `minus`. (1, 0) is forward selection and (0, 1) backward."""
    forward = plus > minus
    ahead, back = (plus, minus) if forward else (minus, plus)
    turn = (
        min(n_candidates, n_select + back) if forward else max(1, n_select - back)
    )  # the last turning point
    step = _start(criterion, 0 if forward else n_candidates)
    yield from [step] if step.subset else []
    moves = itertools.cycle([forward] * ahead + [not forward] * back)
    while len(step.subset) != turn:
        yield (step := _move(criterion, step.subset, n_candidates, next(moves)))
    while len(step.subset) != n_select:
        yield (step := _move(criterion, step.subset, n_candidates, not forward))


def floating_search(
    criterion: Criterion, n_candidates: int, n_select: int, forward: bool = True
) -> Iterator[Step]:
    """SFFS or SBFS: after each move, move back for as long as that beats the record of the size reached."""
    last = min(n_candidates, n_select + _OVERSHOOT) if forward else max(1, n_select - _OVERSHOOT)
    step = _start(criterion, 0 if forward else n_candidates)
    yield from [step] if step.subset else []
    records: dict[int, Step] = {}
    while len(step.subset) != last:
        yield (step := _record(records, _move(criterion, step.subset, n_candidates, forward)))
        while record := records.get(len(step.subset) + (-1 if forward else 1)):
            back = _move(criterion, step.subset, n_candidates, not forward)
            if back.score <= record.score:
                break
            yield (step := _record(records, back))


def tabu_search(
    criterion: Criterion, n_candidates: int, n_select: int, n_iter: int, tenure: int
) -> Iterator[Step]:
    """From the forward selection, take the best swap even when it is worse.

    A candidate swapped in the last `tenure` moves stays where it is, unless moving it sets a record.
    """
    path = list(plus_minus_search(criterion, n_candidates, n_select, 1, 0))
    yield from path
    subset, record = path[-1]
    room = min(n_select, n_candidates - n_select)
    recent: deque[tuple[int, int]] = deque(
        maxlen=max(0, min(tenure, max(1, room - 1)))
    )  # some swap stays free
    for _ in range(n_iter if room else 0):
        leaving, entering = sorted(subset, reverse=True), _outside(subset, n_candidates)
        scores = settled(
            np.array([criterion.added(without(subset, member), entering) for member in leaving])
        )
        listed = np.isin(leaving, recent)[:, None] | np.isin(entering, recent)
        scores[listed & (scores <= record)] = -np.inf
        if scores.max() == -np.inf:
            return
        out, into = np.unravel_index(scores.argmax(), scores.shape)
        recent.append((leaving[out], int(entering[into])))
        subset, record = (
            (*without(subset, leaving[out]), int(entering[into])),
            max(record, scores.max()),
        )
        yield Step(subset, float(scores.max()))


def without(subset: Subset, member: int) -> Subset:
    return tuple(other for other in subset if other != member)


def settled(scores: Floats) -> Floats:
    """Scores with the rounding noise of their sums taken off, so that equal ones compare equal."""
    return np.round(scores, 12)


def _record(records: dict[int, Step], step: Step) -> Step:
    """The best step of this size, which may now be this one."""
    size = len(step.subset)
    if size not in records or step.score > records[size].score:
        records[size] = step
    return records[size]


def _start(criterion: Criterion, size: int) -> Step:
    return (
        _grow(criterion, tuple(range(size - 1)), np.array([size - 1]))
        if size
        else Step((), -np.inf)
    )


def _move(criterion: Criterion, subset: Subset, n_candidates: int, forward: bool) -> Step:
    if forward:
        return _grow(criterion, subset, _outside(subset, n_candidates))
    score, member = max(zip(settled(criterion.removed(subset)).tolist(), subset, strict=True))
    return Step(without(subset, member), score)


def _grow(criterion: Criterion, subset: Subset, candidates: Ints) -> Step:
    scores = settled(criterion.added(subset, candidates))
    return Step((*subset, int(candidates[scores.argmax()])), float(scores.max()))


def _outside(subset: Subset, n_candidates: int) -> Ints:
    return np.delete(np.arange(n_candidates), np.array(subset, dtype=int))
