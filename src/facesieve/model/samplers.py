"""Reading a crop at the chosen locations: crops (n, h, w) to features (n, locations, d)."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from facesieve.arrays import Array, Bools, Bytes, Floats, Ints
from facesieve.features import spots
from facesieve.features.blank import MAX_ROUGHNESS, roughness
from facesieve.features.gabor import GaborBank, jets_at, unit
from facesieve.features.lighting import equalize, local_contrast


@dataclass(frozen=True, eq=False)
class Sampler(ABC):
    """`locations` is (k, 2), (row, col) in the crop."""

    locations: Ints

    @abstractmethod
    def __call__(self, crops: Bytes, graphs: Ints | None = None) -> Floats: ...

    def footprint(self, shape: tuple[int, int]) -> Bools:
        """The pixels that the result depends on. Normalising the light takes them all."""
        return np.ones(shape, dtype=bool)

    def runs(self, crops: Array) -> tuple[Array, int]:
        """Horizontal runs of pixels inside the footprint, (n, r, length), and a short lag along them."""
        return crops[:, ::2], max(1, round(crops.shape[2] / 64))

    def featureless(self, crops: Bytes) -> Bools:
        """Which crops are blank or noise: flat, or with pixels that say little of their neighbours."""
        runs, lag = self.runs(crops)
        return np.array([roughness(pixels, lag) > MAX_ROUGHNESS for pixels in runs])


@dataclass(frozen=True, eq=False)
class Pixels(Sampler):
    """Single pixels of the equalised crop."""

    def __call__(self, crops: Bytes, graphs: Ints | None = None) -> Floats:
        return equalize(crops)[:, self.locations[:, 0], self.locations[:, 1], None].astype(
            np.float32
        )


@dataclass(frozen=True, eq=False)
class Jets(Sampler):
    """Gabor jets of unit length.

    If `robust`, the crop's local contrast is normalised first, and the magnitudes' square roots are taken.
    With `nodes`, the jets lie on those nodes of each photo's own face graph, and `locations` are their means.
    """

    bank: GaborBank
    robust: bool
    nodes: Ints | None = None

    def __call__(self, crops: Bytes, graphs: Ints | None = None) -> Floats:
        places = self.locations if self.nodes is None else np.asarray(graphs)[:, self.nodes]
        if self.robust:
            return unit(np.sqrt(jets_at(local_contrast(crops), places, self.bank)))
        return unit(jets_at(crops, places, self.bank))


@dataclass(frozen=True, eq=False)
class Spots(Sampler):
    """The edge moments of small patches. Nothing outside the patches counts."""

    def __call__(self, crops: Bytes, graphs: Ints | None = None) -> Floats:
        return spots.edge_moments(crops, self.locations)

    def footprint(self, shape: tuple[int, int]) -> Bools:
        return spots.footprint(shape, self.locations)

    def runs(self, crops: Array) -> tuple[Array, int]:
        return crops[
            :,
            self.locations[:, :1],
            self.locations[:, 1:] + np.arange(-spots.RADIUS, spots.RADIUS + 1),
        ], 1
