"""Finding the few faces near a place, without going through all the faces in a picture."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import Generic, TypeVar

from facesieve.arrays import Floats

T = TypeVar("T")

_CELLS_ACROSS = 24  # a cell holds about ten of the smallest faces that are found


class Neighbours(Generic[T]):
    """Things that each cover a square of a picture, filed under the cells of a coarse grid."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._cell = max(shape[:2]) / _CELLS_ACROSS
        self._filed: defaultdict[tuple[int, ...], list[int]] = defaultdict(list)
        self.all: list[T] = []

    def add(self, thing: T, centre: Floats, side: float) -> None:
        for cell in self._cells(centre, side):
            self._filed[cell].append(len(self.all))
        self.all.append(thing)

    def near(self, centre: Floats, side: float = 0) -> list[T]:
        """Everything whose square meets this one, and perhaps a few more."""
        numbers = {n for cell in self._cells(centre, side) for n in self._filed.get(cell, ())}
        return [self.all[number] for number in sorted(numbers)]

    def _cells(self, centre: Floats, side: float) -> Iterator[tuple[int, ...]]:
        spans = (range(self._index(at - side / 2), self._index(at + side / 2) + 1) for at in centre)
        return itertools.product(*spans)

    def _index(self, position: float) -> int:
        return min(max(int(position / self._cell), 0), _CELLS_ACROSS)
