"""Choi 2012 as published: half the equalised pixels, DCV refitted on them, nearest neighbour."""

import numpy as np

from facesieve.arrays import Floats, Ints
from facesieve.embedders.local import LocalEmbedder
from facesieve.embedders.samplers import Pixels
from facesieve.faces.align import Frame
from facesieve.faces.framing import Framing
from facesieve.selection.discriminant import grouped_mask, weighted_order
from facesieve.subspace import DCV
from facesieve.training.papers import PaperRecipe, PaperStudy
from facesieve.training.recipe import LabelledCrops

_GROUPING = 5  # the side of the low-pass filter of eq. 6


class Choi2012(PaperRecipe):
    frame = Frame((120, 100))
    unit = "pixels"
    default_budget = 6000

    @property
    def max_budget(self) -> int:
        return int(np.prod(self.frame.shape))

    def study(self, faces: LabelledCrops, framing: Framing) -> "PixelStudy":
        return PixelStudy(self, faces, framing)


class PixelStudy(PaperStudy):
    def __init__(self, recipe: Choi2012, faces: LabelledCrops, framing: Framing) -> None:
        super().__init__(recipe, faces, framing)
        self.candidates = np.indices(framing.shape).reshape(2, -1).T
        self._pixels = Pixels(self.candidates)(faces.crops)[..., 0]
        extractor = DCV().fit(self._pixels, faces.labels)
        self._order = weighted_order(extractor.components_, extractor.eigenvalues_)

    def choose(self, budget: int) -> Ints:
        order_map = self._order.reshape(self._framing.shape)
        return np.flatnonzero(grouped_mask(order_map, budget, _GROUPING))

    def merit(self) -> Floats:
        return self._order

    def ranker(self, choice: Ints) -> LocalEmbedder:
        subspace = DCV().fit(self._pixels[:, choice], self._faces.labels)
        return LocalEmbedder(
            Pixels(self.candidates[choice]),
            offset=subspace.mean_[:, None].astype(np.float32),
            projection=subspace.components_.astype(np.float32),
        )
