"""The default recipe: Gabor jets at learned locations, in templates of 500 bytes."""

import math

from facesieve.arrays import Ints
from facesieve.embedders.samplers import Jets
from facesieve.features.augment import Augmentation
from facesieve.features.gabor import GaborBank
from facesieve.training.sieve import SieveRecipe

_BANK = GaborBank(n_frequencies=4, size=15, sigma=1.25 * math.pi)
_N_SIGNED = {"detect": 16, "none": 0}  # the two lowest frequencies, if the crop follows the pose


class JetsRecipe(SieveRecipe):
    """Its constants were set on the development photos of docs/results.md."""

    name = "jets"
    unit = "jets"
    default_budget = 100
    width = 20
    template_bytes = 512
    shrinkage = 2.0
    reach = 1.0
    nuisance_axes_per_location = 0.5
    augmentation = Augmentation(
        jitter=0.008, cut_off=0.1, cover=0.15, blur=0.3, side_light=0.5, shadow=0.15
    )
    spread = 0.054

    def new_sampler(self, locations: Ints) -> Jets:
        return Jets(locations, _BANK, _N_SIGNED[self.align], symmetric=True)
