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
from facesieve.training.metric import (
    augmented,
    local_discriminants,
    local_scatters,
    nuisance_axes,
    with_drift,
)
from facesieve.training.recipe import Faces, Recipe

_MISHAPS = Mishaps(jitter=0.003, side_light=0.4, shadow=0.5, mottle=0.6, blur=0.3)
_FRAME = Frame((80, 70), eye_row=0.38, eye_gap=0.48)
_CENTRES = (
    np.mgrid[RADIUS : _FRAME.shape[0] - RADIUS : 2, RADIUS : _FRAME.shape[1] - RADIUS : 2]
    .reshape(2, -1)
    .T
)
_DIRECTIONS = 3  # each patch offers its best few discriminants, and may be picked for more than one


class LearnedSpots(Recipe):
    frame = _FRAME
    candidates = np.tile(_CENTRES, (_DIRECTIONS, 1))
    unit = "spots"
    default_budget = 64
    min_people = 6

    def __init__(self, faces: Faces, settings: Settings) -> None:
        super().__init__(faces, settings)
        crops, self._labels = augmented(faces, _MISHAPS, 2, settings.seed)
        moments = Spots(_CENTRES)(crops)
        mixing = local_discriminants(*local_scatters(moments, self._labels), 0.3, _DIRECTIONS)
        numbers = moments.transpose(1, 0, 2) @ mixing.astype(np.float32)
        self._mixing = mixing.transpose(2, 0, 1).reshape(len(self.candidates), -1, 1)
        self._numbers = numbers.transpose(1, 2, 0).reshape(len(crops), -1)

    def choose(self, budget: int) -> Ints:
        """Unstandardised, since a faint difference that is steady in the training light is lost in any other."""
        return (
            RidgeSelector(budget, alpha=2, standardize=False)
            .fit(self._numbers, self._labels)
            .selected_
        )

    def merit(self) -> Floats:
        """The share of each spot's variance that lies between people."""
        means = class_means(self._numbers, self._labels)[self._labels]
        return np.asarray(means.var(axis=0) / (self._numbers.var(axis=0) + 1e-12))

    def encoder(self, choice: Ints) -> Encoder:
        numbers = self._numbers[:, choice]
        nuisance = nuisance_axes(numbers, self._labels, shrinkage=0.7, rank=64)
        sampler, offset = Spots(self.candidates[choice]), numbers.mean(axis=0)[:, None]
        encoder = Encoder(
            sampler, Codec(len(choice), 8), self._mixing[choice], offset, nuisance=nuisance
        )
        return with_drift(
            encoder, self.faces, usual=0.22 * (self.default_budget / len(choice)) ** 0.3
        )
