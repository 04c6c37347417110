"""The recipe for microcontrollers: a few small patches, in templates of 64 bytes."""

from facesieve.arrays import Ints
from facesieve.embedders.samplers import Spots
from facesieve.features.augment import Augmentation
from facesieve.training.sieve import SieveRecipe


class SpotsRecipe(SieveRecipe):
    """Its constants were set on the development photos of docs/results.md."""

    name = "spots"
    unit = "spots"
    default_budget = 32
    width = 8
    template_bytes = 64
    shrinkage = 0.05
    reach = 1.4
    nuisance_axes_per_location = 0.43
    augmentation = Augmentation(jitter=0.003, blur=0.2, mottle=0.8, side_light=0.4, shadow=0.1)
    spread = 0.09

    def new_sampler(self, locations: Ints) -> Spots:
        return Spots(locations, symmetric=True)
