"""The embedder of jets, spots and pixels: sample some locations, and apply what was learned."""

from dataclasses import dataclass

import numpy as np

from facesieve.arrays import Bools, Bytes, Floats, Ints
from facesieve.embedders.occlusion import Occlusion
from facesieve.embedders.samplers import Sampler
from facesieve.faces.align import warp
from facesieve.features.gabor import unit

_BATCH = 256


@dataclass(frozen=True, eq=False)
class View:
    """A part of the crop, resampled to `shape`. `to_crop` (2, 3) takes its (x, y) to the crop's."""

    to_crop: Floats
    shape: tuple[int, int]

    def __call__(self, crops: Bytes) -> Bytes:
        return np.array([warp(crop, self.to_crop, self.shape) for crop in crops])


@dataclass(frozen=True, eq=False)
class LocalEmbedder:
    """A sampler, and the steps that follow it, in their order. Any step may be absent.

    Attributes
    ----------
    sampler : Sampler
        Gives features (k, d) at the k locations.
    mixing : (k, d, m) array
        Each location's own linear map.
    offset : (k, m) array
        Subtracted, so that strangers' vectors point in unrelated directions.
    gains : (k,) array
        The length that each location's values are scaled to.
    reach : float
        A location whose values were longer than this looks like no face, as under a cover. It
        fades, by the square of the ratio.
    nuisance : (r, k·m) array
        Damps the ways in which one person's photos differ: with A for it, x becomes x − AᵀAx.
    projection : (t, k·m) array
        A last linear map.
    view : View
        What the sampler reads in place of the crop.
    occlusion : Occlusion
        Mutes a zone of the face that lies behind a hat, sunglasses or a mask.
    """

    sampler: Sampler
    mixing: Floats | None = None
    offset: Floats | None = None
    gains: Floats | None = None
    reach: float | None = None
    nuisance: Floats | None = None
    projection: Floats | None = None
    view: View | None = None
    occlusion: Occlusion | None = None

    @property
    def locations(self) -> Ints:
        return self.sampler.locations

    def footprint(self, shape: tuple[int, int]) -> Bools:
        return self.sampler.footprint(shape)

    @property
    def width(self) -> int:
        """How many values each location gives."""
        return self.sampler.depth if self.mixing is None else self.mixing.shape[2]

    @property
    def length(self) -> int:
        """How many values a vector has."""
        if self.projection is not None:
            return len(self.projection)
        return len(self.sampler.locations) * self.width

    @property
    def n_parts(self) -> int:
        """How many equal parts of a vector keep a length of their own, and can be muted alone."""
        return 1 if self.gains is None or self.projection is not None else len(self.locations)

    def __call__(self, crops: Bytes) -> Floats:
        """Vectors (n, length) for crops (n, h, w)."""
        vectors = np.empty((len(crops), self.length), np.float32)
        for start in range(0, len(crops), _BATCH):
            batch = crops[start : start + _BATCH]
            features = self.sampler(self.view(batch) if self.view else batch)
            vectors[start : start + _BATCH] = self.join(self.describe(features))
        return vectors

    def describe(self, features: Floats) -> Floats:
        """The steps that each location takes alone: (n, k, d) to (n, k, m)."""
        values = features
        if self.mixing is not None:
            values = (values.transpose(1, 0, 2) @ self.mixing).transpose(1, 0, 2)
        if self.offset is not None:
            values = values - self.offset
        if self.gains is not None:
            values = unit(values) * self.gains[:, None] * self._fading(values)
        if self.occlusion is not None:
            values = values * self.occlusion.visibility(features)[..., None]
        return values

    def join(self, values: Floats) -> Floats:
        """The steps that all locations take together: (n, k, m) to (n, length)."""
        vectors = values.reshape(len(values), -1)
        if self.nuisance is not None:
            vectors = vectors - vectors @ self.nuisance.T @ self.nuisance
        if self.projection is not None:
            vectors = vectors @ self.projection.T
        return vectors

    def _fading(self, values: Floats) -> Floats | float:
        if self.reach is None:
            return 1.0
        squared_lengths = np.vecdot(values, values)[..., None]
        return np.asarray(self.reach**2 / np.maximum(squared_lengths, self.reach**2))
