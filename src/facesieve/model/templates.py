"""How vectors are stored as templates, and how a probe is scored against them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from facesieve.arrays import Bytes, Floats
from facesieve.features.gabor import unit

# The width of a level, in root mean squares, that loses least on normally distributed values.
LEVEL_WIDTHS = {2: 0.996, 4: 0.335, 8: 0.031}


@dataclass(frozen=True)
class Codec:
    """Templates of `length` values, each of 2, 4, 8 or 32 bits.

    32-bit templates are floats, ranked by Euclidean distance as in both papers. The others keep only a
    direction, and are ranked by cosine. The probe itself is never quantised.
    """

    length: int
    bits: int

    @property
    def n_bytes(self) -> int:
        return -(-self.length * self.bits // 8)

    def pack(self, vectors: Floats) -> Bytes:
        """Templates (n, n_bytes). Byte j holds values j, j + n_bytes and so on, from its low bits up."""
        if self.bits == 32:
            return np.ascontiguousarray(vectors, dtype="<f4").view(np.uint8)
        levels = np.floor(unit(vectors) * (self.length**0.5 / LEVEL_WIDTHS[self.bits])) + 2 ** (
            self.bits - 1
        )
        codes = np.zeros((len(vectors), len(self._shifts) * self.n_bytes), dtype=np.uint8)
        codes[:, : self.length] = np.clip(levels, 0, 2**self.bits - 1)
        return np.asarray(
            np.bitwise_or.reduce(
                codes.reshape(len(codes), -1, self.n_bytes) << self._shifts, axis=1
            )
        )

    def levels(self, templates: Bytes) -> Floats:
        """The values (n, length) that the templates hold."""
        if self.bits == 32:
            return np.ascontiguousarray(templates).view("<f4")
        codes = templates[:, None] >> self._shifts & 2**self.bits - 1
        values = codes.reshape(-1, len(self._shifts) * self.n_bytes)[:, : self.length]
        return np.asarray(values - np.float32((2**self.bits - 1) / 2))

    def unpack(self, templates: Bytes) -> Floats:
        """Vectors (n, length) that `scores` can take."""
        return self.levels(templates) if self.bits == 32 else unit(self.levels(templates))

    def scores(self, probes: Floats, stored: Floats) -> Floats:
        """(probes, stored), at most 1, and higher when more alike.

        For floats it is 1 − |p − g|² / 2|p|², which keeps each probe's Euclidean ranking, does not depend
        on the vectors' scale, and is the cosine when their lengths are equal.
        """
        if self.bits < 32:
            return np.asarray(unit(probes) @ stored.T)
        ours, theirs = (np.einsum("ij,ij->i", vectors, vectors) for vectors in (probes, stored))
        return np.asarray(
            np.minimum(1, 0.5 + (probes @ stored.T - theirs / 2) / np.maximum(ours, 1e-12)[:, None])
        )

    @cached_property
    def _shifts(self) -> Bytes:
        return np.arange(0, 8, self.bits, dtype=np.uint8)[:, None]
