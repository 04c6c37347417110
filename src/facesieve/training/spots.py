"""The recipe for microcontrollers: small patches, one learned number each."""

import numpy as np

from facesieve.arrays import Floats, Ints
from facesieve.faces.align import Frame
from facesieve.features.augment import Mishaps
from facesieve.features.scatter import class_means
from facesieve.features.spots import RADIUS
from facesieve.model.encoder import Encoder
from facesieve.model.model import Settings
from facesieve.model.samplers import Spots
from facesieve.model.templates import Codec
from facesieve.selection.ridge import RidgeSelector
from facesieve.training.metric import augmented, local_discriminants, local_scatters, nuisance_axes
from facesieve.training.recipe import Faces, Recipe

_MISHAPS = Mishaps(jitter=0.005, side_light=0.55, shadow=0.45, blur=0.4)


class LearnedSpots(Recipe):
    frame = Frame((80, 70), eye_row=0.38, eye_gap=0.48)
    candidates = (
        np.mgrid[RADIUS : frame.shape[0] - RADIUS : 2, RADIUS : frame.shape[1] - RADIUS : 2].reshape(2, -1).T
    )
    unit = "spots"
    default_budget = 64
    min_people = 6

    def __init__(self, faces: Faces, settings: Settings) -> None:
        super().__init__(faces, settings)
        crops, self._labels = augmented(faces, _MISHAPS, 2, settings.seed)
        moments = Spots(self.candidates)(crops)
        self._mixing = local_discriminants(*local_scatters(moments, self._labels), 0.3, 1)
        self._numbers = np.einsum("nkd,kd->nk", moments, self._mixing[..., 0].astype(np.float32))

    def choose(self, budget: int) -> Ints:
        return RidgeSelector(budget, alpha=3.0).fit(self._numbers, self._labels).selected_

    def merit(self) -> Floats:
        """The share of each spot's variance that lies between people."""
        means = class_means(self._numbers, self._labels)[self._labels]
        return np.asarray(means.var(axis=0) / (self._numbers.var(axis=0) + 1e-12))

    def encoder(self, choice: Ints) -> Encoder:
        numbers = self._numbers[:, choice]
        nuisance = nuisance_axes(numbers, self._labels, shrinkage=0.3, rank=64)
        sampler, offset = Spots(self.candidates[choice]), numbers.mean(axis=0)[:, None]
        return Encoder(sampler, Codec(len(choice), 8), self._mixing[choice], offset, nuisance=nuisance)
