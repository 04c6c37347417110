"""The cohort: mean faces of children, near which strangers are most alike."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from facesieve.arrays import Bytes, Floats
from facesieve.features.gabor import unit
from facesieve.matching.codec import Codec


@dataclass(frozen=True, eq=False)
class Cohort:
    """The mean faces as one model sees them: `templates` (faces, bytes), packed by its `codec`."""

    templates: Bytes
    codec: Codec

    @classmethod
    def of(cls, vectors: Floats, codec: Codec) -> "Cohort":
        return cls(codec.pack(vectors), codec)

    def density(self, vectors: Floats) -> Floats:
        """How near each vector's direction lies to the nearest mean faces, as a cosine.

        It is the fourth root of the mean fourth power of the positive cosines.
        """
        squares = np.square(np.maximum(unit(vectors) @ self._centres.T, 0))
        return np.asarray((np.vecdot(squares, squares) / max(len(self.templates), 1)) ** 0.25)

    @cached_property
    def _centres(self) -> Floats:
        return self.codec.unpack(self.templates)
