"""The default recipe: learned Gabor locations, a learned metric and templates of 500 bytes."""

import math

import numpy as np

from facesieve.arrays import Floats, Ints
from facesieve.faces.align import Frame
from facesieve.features.augment import Mishaps
from facesieve.features.gabor import GaborBank, unit
from facesieve.features.graph import lattice
from facesieve.features.scatter import class_means
from facesieve.model.encoder import Encoder
from facesieve.model.model import Settings
from facesieve.model.samplers import Jets
from facesieve.model.templates import Codec
from facesieve.selection.ridge import RidgeSelector
from facesieve.training.metric import (
    augmented,
    local_discriminants,
    local_scatters,
    nuisance_axes,
    with_drift,
)
from facesieve.training.recipe import Faces, Recipe

BANK = GaborBank(size=17, sigma=1.25 * math.pi)
KEPT = 20  # of each jet's 40 dimensions

_MISHAPS = Mishaps(jitter=0.01, side_light=0.4, blur=0.4, occlusion=0.2)
_SELECTED_ON = 8  # of the kept dimensions


class LearnedJets(Recipe):
    frame = Frame((80, 70), eye_row=0.38, eye_gap=0.44)
    candidates = lattice(frame.shape, 18, 16, margin=2)
    unit = "jets"
    default_budget = 100
    min_people = 10

    def __init__(self, faces: Faces, settings: Settings) -> None:
        super().__init__(faces, settings)
        crops, self._labels = augmented(faces, _MISHAPS, 1, settings.seed)
        jets = Jets(self.candidates, BANK, robust=True)(crops)
        within, between = local_scatters(jets, self._labels)
        pooled = 0.7 * within + 0.3 * within.mean(axis=0)
        self._mixing = local_discriminants(pooled, between + 0.3 * within, 2.0, KEPT)
        mixed = (jets.transpose(1, 0, 2) @ self._mixing.astype(np.float32)).transpose(1, 0, 2)
        self._offset = mixed.mean(axis=0)
        self._features = unit(mixed - self._offset)

    def choose(self, budget: int) -> Ints:
        table = self._features[..., :_SELECTED_ON].reshape(len(self._features), -1)
        groups = np.repeat(np.arange(len(self.candidates)), _SELECTED_ON)
        return (
            RidgeSelector(budget, groups, alpha=30, standardize=False)
            .fit(table, self._labels)
            .selected_
        )

    def merit(self) -> Floats:
        """The mean cosine between two photos of one person. Between two people it is about zero."""
        counts = np.bincount(self._labels)
        sums = counts**2 @ np.square(class_means(self._features, self._labels)).sum(axis=2)
        return np.asarray((sums - counts.sum()) / (counts @ (counts - 1)))

    def encoder(self, choice: Ints) -> Encoder:
        gains = np.sqrt(np.maximum(self.merit()[choice], 0.01), dtype=np.float32)
        vectors = (self._features[:, choice] * gains[:, None]).reshape(len(self._features), -1)
        nuisance = nuisance_axes(vectors, self._labels, shrinkage=1.0, rank=128)
        sampler = Jets(self.candidates[choice], BANK, robust=True)
        encoder = Encoder(
            sampler,
            jet_codec(len(choice)),
            self._mixing[choice],
            self._offset[choice],
            gains,
            nuisance,
        )
        return with_drift(
            encoder, self.faces, usual=0.07 * (self.default_budget / len(choice)) ** 0.3
        )


def jet_codec(n_jets: int) -> Codec:
    """As many bits a value as fit in 512 bytes, and never fewer than 2."""
    return Codec(n_jets * KEPT, next((bits for bits in (8, 4) if n_jets * KEPT * bits <= 4096), 2))
