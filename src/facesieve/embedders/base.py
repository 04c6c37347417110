"""All that the rest of the package knows of an embedder."""

from collections.abc import Hashable
from typing import Protocol

from facesieve.arrays import Bools, Bytes, Floats, Ints


class Embedder(Hashable, Protocol):
    @property
    def length(self) -> int:
        """How many values a vector has."""

    @property
    def locations(self) -> Ints:
        """(k, 2): the (row, col) in the crop of each place that was selected."""

    def footprint(self, shape: tuple[int, int]) -> Bools:
        """The pixels of a crop that its vector depends on."""

    def __call__(self, crops: Bytes) -> Floats:
        """Vectors (n, length) for n crops. An embedding is a vector's direction."""
