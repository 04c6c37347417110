"""Reading a crop at the chosen locations: crops (n, h, w) to features (n, locations, depth)."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from facesieve.arrays import Bools, Bytes, Floats, Ints
from facesieve.features import spots
from facesieve.features.gabor import GaborBank, jets_at, moduli, responses, unit
from facesieve.features.lighting import LocalContrast, equalize

SILENCE = 1e-9  # added to each magnitude, so that a flat window has a direction too


def with_opposites(locations: Ints, width: int) -> Ints:
    """The locations, and then their mirror images in a crop so wide."""
    return np.concatenate([locations, locations * (1, -1) + (0, width - 1)])


@dataclass(frozen=True, eq=False)
class Sampler(ABC):
    """`locations` is (k, 2), as (row, col) in the crop."""

    locations: Ints

    def __call__(self, crops: Bytes) -> Floats:
        return self.read(crops, self.locations)

    @abstractmethod
    def read(self, crops: Bytes, places: Ints) -> Floats:
        """The features at any places (m, 2)."""

    @property
    @abstractmethod
    def depth(self) -> int:
        """How many features a location gives."""

    @property
    def margin(self) -> int:
        """How far from the crop's edge a location must lie."""
        return 0

    def footprint(self, shape: tuple[int, int]) -> Bools:
        """The pixels that the result depends on. Normalising the light takes them all."""
        return np.ones(shape, dtype=bool)


@dataclass(frozen=True, eq=False)
class TwoSided(Sampler):
    """A sampler that, if `symmetric`, gives a crop and its mirror image the same features.

    Each location is then read on both sides of the face, and the two readings are averaged.
    """

    symmetric: bool = field(default=False, kw_only=True)

    def __call__(self, crops: Bytes) -> Floats:
        features = self.read(crops, self.places(crops.shape[2]))
        if not self.symmetric:
            return features
        own, opposite = np.split(features, 2, axis=1)
        order, signs = self.mirroring
        return np.asarray((own + opposite.take(order, axis=2) * signs) / 2)

    def places(self, width: int) -> Ints:
        """All that are read in a crop so wide: the locations, and then any opposite ones."""
        return with_opposites(self.locations, width) if self.symmetric else self.locations

    @property
    @abstractmethod
    def mirroring(self) -> tuple[Ints, Floats]:
        """An order and signs: features[order] · signs are those of the mirrored patch."""


@dataclass(frozen=True, eq=False)
class Pixels(Sampler):
    """Single pixels of the equalised crop, as in Choi 2012."""

    def read(self, crops: Bytes, places: Ints) -> Floats:
        rows, columns = places.T
        return equalize(crops)[:, rows, columns, None].astype(np.float32)

    @property
    def depth(self) -> int:
        return 1


@dataclass(frozen=True, eq=False)
class PlainJets(Sampler):
    """The Gabor magnitudes of the crop as it is, at unit length, as in Gökberk 2003."""

    bank: GaborBank

    def read(self, crops: Bytes, places: Ints) -> Floats:
        return unit(jets_at(crops, places, self.bank))

    @property
    def depth(self) -> int:
        return len(self.bank)


@dataclass(frozen=True, eq=False)
class Jets(TwoSided):
    """Gabor responses of the crop's local contrast, each brought to the root of its magnitude.

    A jet holds every kernel's magnitude, and then the real and the imaginary parts of the last
    `n_signed` kernels, the coarsest. Those parts tell where an edge lies, which only a crop that
    follows the pose makes worth knowing. The magnitudes alone have unit length.
    """

    bank: GaborBank
    n_signed: int = 0
    phase_weight: float = 0.25  # of a signed response beside a magnitude; set on lfw-dev
    contrast: LocalContrast = field(default_factory=LocalContrast)

    def read(self, crops: Bytes, places: Ints) -> Floats:
        jets = np.empty((len(crops), len(places), self.depth), dtype=np.float32)
        n_kernels = len(self.bank)
        coarsest = slice(n_kernels - self.n_signed, n_kernels)
        for image, out in zip(self.contrast(crops), jets, strict=True):
            parts = responses(image, places, self.bank)
            sizes = moduli(parts) + SILENCE
            roots = np.sqrt(sizes)
            weights = self.phase_weight / roots[:, coarsest]
            real = parts[:, :n_kernels][:, coarsest] * weights
            imaginary = parts[:, n_kernels:][:, coarsest] * weights
            np.concatenate([roots, real, imaginary], axis=1, out=out)
            out /= np.sqrt(sizes.sum(axis=1, keepdims=True))
        return jets

    @property
    def depth(self) -> int:
        return len(self.bank) + 2 * self.n_signed

    @cached_property
    def mirroring(self) -> tuple[Ints, Floats]:
        """An orientation becomes its supplement. The level one stays, with its phase reversed."""
        n_kernels, n_orientations = len(self.bank), self.bank.n_orientations
        frequency, orientation = np.divmod(np.arange(n_kernels), n_orientations)
        kernels = frequency * n_orientations + -orientation % n_orientations
        coarsest = slice(n_kernels - self.n_signed, n_kernels)
        real = kernels[coarsest] + self.n_signed
        order = np.concatenate([kernels, real, real + self.n_signed])
        signs = np.ones(self.depth, np.float32)
        signs[n_kernels + self.n_signed :][orientation[coarsest] == 0] = -1
        return order, signs


@dataclass(frozen=True, eq=False)
class Spots(TwoSided):
    """The edge moments of small patches. Nothing outside the patches counts."""

    softness: float = 0.08

    def read(self, crops: Bytes, places: Ints) -> Floats:
        return spots.edge_moments(crops, places, self.softness)

    @property
    def mirroring(self) -> tuple[Ints, Floats]:
        return np.arange(spots.N_MOMENTS), spots.MIRROR_SIGNS

    @property
    def depth(self) -> int:
        return spots.N_MOMENTS

    @property
    def margin(self) -> int:
        return spots.RADIUS

    def footprint(self, shape: tuple[int, int]) -> Bools:
        return spots.footprint(shape, self.places(shape[1]))
