"""Choi 2012 as published: half the equalised pixels, DCV refitted on them, nearest neighbour by L2."""

import numpy as np

from facesieve.arrays import Floats, Ints
from facesieve.faces.align import Frame
from facesieve.model.encoder import Encoder
from facesieve.model.model import Settings
from facesieve.model.samplers import Pixels
from facesieve.model.templates import Codec
from facesieve.selection.discriminant import grouped_mask, weighted_order
from facesieve.subspace import DCV
from facesieve.training.recipe import Faces, Recipe


class Choi2012(Recipe):
    frame = Frame((120, 100))
    candidates = np.indices(frame.shape).reshape(2, -1).T
    unit = "pixels"
    default_budget = 6000
    min_people = 4

    def __init__(self, faces: Faces, settings: Settings) -> None:
        super().__init__(faces, settings)
        self._pixels = Pixels(self.candidates)(faces.crops)[..., 0]
        extractor = DCV().fit(self._pixels, faces.labels)
        self._order = weighted_order(extractor.components_, extractor.eigenvalues_)

    def choose(self, budget: int) -> Ints:
        return np.flatnonzero(grouped_mask(self._order.reshape(self.frame.shape), budget, 5))

    def merit(self) -> Floats:
        return self._order

    def encoder(self, choice: Ints) -> Encoder:
        subspace = DCV().fit(self._pixels[:, choice], self.faces.labels)
        return Encoder(
            Pixels(self.candidates[choice]),
            Codec(len(subspace.components_), 32),
            offset=subspace.mean_[:, None].astype(np.float32),
            projection=subspace.components_.astype(np.float32),
        )
