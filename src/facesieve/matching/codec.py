"""How a vector is stored as a template of a few bits a value."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from facesieve.arrays import Bytes, Floats
from facesieve.features.gabor import unit

# The width of a level, in root mean squares, that loses least on normally distributed values.
_LEVEL_WIDTHS = {2: 0.996, 4: 0.335, 8: 0.031}


@dataclass(frozen=True)
class Codec:
    """Templates of `length` values, each of 2, 4 or 8 bits. They keep only a direction.

    `level_width` is the step between two codes, in root mean squares of the vector.
    """

    length: int
    bits: int
    level_width: float

    @classmethod
    def of(cls, length: int, bits: int) -> "Codec":
        return cls(length, bits, _LEVEL_WIDTHS[bits])

    @classmethod
    def within(cls, length: int, n_bytes: int) -> "Codec":
        """As many bits a value as fit in `n_bytes`, and never fewer than 2."""
        fitting = [bits for bits in _LEVEL_WIDTHS if length * bits <= 8 * n_bytes]
        return cls.of(length, max(fitting, default=2))

    @property
    def n_bytes(self) -> int:
        return -(-self.length * self.bits // 8)

    def pack(self, vectors: Floats) -> Bytes:
        """Templates (n, n_bytes). From its low bits up, byte j holds values j, j + n_bytes, ..."""
        in_levels = unit(vectors) * (self.length**0.5 / self.level_width)
        levels = np.floor(in_levels) + 2 ** (self.bits - 1)
        codes = np.zeros((len(vectors), len(self._shifts) * self.n_bytes), dtype=np.uint8)
        codes[:, : self.length] = np.clip(levels, 0, 2**self.bits - 1)
        shifted = codes.reshape(len(codes), len(self._shifts), self.n_bytes) << self._shifts
        return np.asarray(np.bitwise_or.reduce(shifted, axis=1))

    def levels(self, templates: Bytes) -> Floats:
        """The values (n, length) that the templates hold, in levels about zero."""
        codes = (templates[:, None] >> self._shifts) & (2**self.bits - 1)
        in_order = codes.reshape(len(codes), len(self._shifts) * self.n_bytes)
        return np.asarray(in_order[:, : self.length] - np.float32((2**self.bits - 1) / 2))

    def unpack(self, templates: Bytes) -> Floats:
        """Unit vectors (n, length)."""
        return unit(self.levels(templates))

    def signs(self, templates: Bytes) -> Bytes:
        """Only the sign of each value, eight to a byte, for comparing by Hamming distance."""
        top_bits = np.uint8(np.sum(1 << (self._shifts + self.bits - 1)))
        width = -(-self.n_bytes // self.bits)
        signs = np.zeros((len(templates), width), dtype=np.uint8)
        for shift in range(self.bits):
            part = templates[:, shift * width : (shift + 1) * width] & top_bits
            part >>= shift
            signs[:, : part.shape[1]] |= part
        return signs

    @cached_property
    def _shifts(self) -> Bytes:
        return np.arange(0, 8, self.bits, dtype=np.uint8)[:, None]
