"""Telling whether the forehead, the eyes or the mouth lie behind something."""

from dataclasses import dataclass, replace

import numpy as np

from facesieve.arrays import Floats, Ints

N_ZONES = 3  # the forehead, the eyes and the mouth

# Set on the development photos.
_BORDERS = (0.19, 0.47)  # between the zones, as shares of a crop's height
_NEAR_BORDER = 0.065


@dataclass(frozen=True, eq=False)
class Occlusion:
    """Each location's evidence of an occlusion, which is linear in its features.

    One location tells little, since a print can look like a lip. So the evidence is summed over a
    *zone* of the face, and the zone is muted as a whole.

    Attributes
    ----------
    zones : (k, 2) array
        Each location's zone, and the next one if it lies near their border, or else its own again.
        It gives evidence of the first, and is muted with either.
    weights : (k, d) array
    biases : (k,) array
        The evidence is weights · features − biases, and is below zero on a bare face.
    clear_evidence : float
        From which a zone counts as wholly hidden. Set on the development photos.
    least_visible : float
        What remains of a hidden zone, so that a face of which all seems hidden has a direction.
    """

    zones: Ints
    weights: Floats
    biases: Floats
    clear_evidence: float = 4.0
    least_visible: float = 0.05

    def __getitem__(self, chosen: Ints) -> "Occlusion":
        zones, weights, biases = self.zones[chosen], self.weights[chosen], self.biases[chosen]
        return replace(self, zones=zones, weights=weights, biases=biases)

    def extended(self, zones: Ints) -> "Occlusion":
        """With further locations, which are muted with these zones and give no evidence."""
        more = (0, len(zones))
        weights, biases = np.pad(self.weights, [more, (0, 0)]), np.pad(self.biases, more)
        return replace(
            self, zones=np.concatenate([self.zones, zones]), weights=weights, biases=biases
        )

    def visibility(self, features: Floats) -> Floats:
        """(n, k): how much of each location counts, from `least_visible` to 1."""
        evidence = np.vecdot(features, self.weights) - self.biases
        by_zone = evidence @ np.eye(N_ZONES, dtype=np.float32)[self.zones[:, 0]]
        bare = np.clip(1 - by_zone / self.clear_evidence, self.least_visible, 1)
        return np.asarray(bare[:, self.zones].min(axis=2))


def zones_of(locations: Ints, crop_height: int) -> Ints:
    """The `Occlusion.zones` of locations (k, 2) in an aligned crop."""
    heights = locations[:, 0] / crop_height
    above, own, below = (np.digitize(heights + way * _NEAR_BORDER, _BORDERS) for way in (-1, 0, 1))
    return np.column_stack([own, np.where(above == own, below, above)])
