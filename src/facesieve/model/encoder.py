"""From crops to vectors: sample the chosen locations, then apply what training learned."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from facesieve.arrays import Bools, Bytes, Floats, Ints
from facesieve.features.gabor import unit
from facesieve.model.samplers import Sampler
from facesieve.model.templates import Codec

_BATCH = 256


@dataclass(frozen=True, eq=False)
class Drift:
    """Allows for photos unlike the training ones, such as another camera's or another framing's.

    Subtracting the training mean leaves all such photos one large residual, which makes strangers alike.
    It leans towards one of the unit `directions` (r, length), where spoilt training photos end up. Photos
    like the training ones keep their cosines to those mostly below `usual`.
    """

    directions: Floats
    usual: float

    SLOPE: ClassVar = 2.5
    LIMIT: ClassVar = 0.55
    UNTAUGHT: ClassVar = (
        0.04  # the least for a person enrolled later: a mild change of camera shows in no direction
    )
    CROWD: ClassVar = (
        1.3  # above 1, since the residual spreads strangers' scores as well as raising them
    )

    def shared(self, cosines: Floats, taught: Bools | bool) -> Floats:
        """From cosines (..., r), the part b that is put down to the residual. A score s counts as (s − b) / (1 − b)."""
        least = np.where(taught, 0, self.UNTAUGHT)
        return np.asarray(
            np.clip(self.SLOPE * (cosines.max(axis=-1) - self.usual), least, self.LIMIT)
        )

    def ceiling(self, shared: Floats) -> Floats:
        """The most that a score against each person counts in `crowd`. More is likeness, as of a relative."""
        return shared + 2 * self.usual

    def raised(self, shared: Floats, crowd: Floats) -> Floats:
        """b for a person enrolled later, given the face's mean score against the others who were.

        The face is none of theirs, so that mean is a direct measure of the residual.
        """
        return np.asarray(np.clip(self.UNTAUGHT + self.CROWD * crowd, shared, self.LIMIT))


@dataclass(frozen=True, eq=False)
class Encoder:
    """The steps after sampling, in their order. Any may be absent.

    mixing : (k, d, m), each location's own linear map.
    offset : (k, m), subtracted.
    gains : (k,), the length that each location's vector is scaled to.
    nuisance : (r, k·m). With A for it, the joined vector x becomes x − AᵀAx.
    projection : (t, k·m).
    """

    sampler: Sampler
    codec: Codec
    mixing: Floats | None = None
    offset: Floats | None = None
    gains: Floats | None = None
    nuisance: Floats | None = None
    projection: Floats | None = None
    drift: Drift | None = None

    @cached_property
    def weights(self) -> dict[str, Floats]:
        """The steps present, in float32. They are stored in as few bytes as training chose."""
        names = ("mixing", "offset", "gains", "nuisance", "projection")
        return {
            name: np.asarray(step, np.float32)
            for name in names
            if (step := getattr(self, name)) is not None
        }

    def __call__(self, crops: Bytes, graphs: Ints | None = None) -> Floats:
        """Vectors (n, codec.length) for crops (n, h, w)."""
        return np.concatenate(list(self.batches(crops, graphs)))

    def templates(self, crops: Bytes, graphs: Ints | None = None) -> Bytes:
        return np.concatenate([self.codec.pack(vectors) for vectors in self.batches(crops, graphs)])

    def batches(self, crops: Bytes, graphs: Ints | None) -> Iterator[Floats]:
        """The vectors a few at a time, so that memory does not follow the number of crops."""
        for start in range(0, len(crops), _BATCH):
            part = slice(start, start + _BATCH)
            yield self.finish(self.sampler(crops[part], None if graphs is None else graphs[part]))

    def finish(self, features: Floats) -> Floats:
        """Vectors for features (n, k, d) that are already sampled."""
        weights, x = self.weights, features
        if "mixing" in weights:
            x = (x.transpose(1, 0, 2) @ weights["mixing"]).transpose(1, 0, 2)
        if "offset" in weights:
            x = x - weights["offset"]
        if "gains" in weights:
            x = unit(x) * weights["gains"][:, None]
        x = x.reshape(len(x), -1)
        if "nuisance" in weights:
            x = x - x @ weights["nuisance"].T @ weights["nuisance"]
        return x @ weights["projection"].T if "projection" in weights else x
