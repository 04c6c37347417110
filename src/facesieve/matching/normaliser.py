"""Score normalisation: from the cosine between a face and a person to a score.

    score = (cosine − condition offset) / overlap − cohort offset − sitting offset − gallery offset

The *condition offset* arises if both lie the same way along the condition directions, in which
blur and odd light move every face. The *overlap* is above 1 if both show the same part of a face
alone. The *cohort offset* is high where strangers are alike, as children are.
The *sitting offset* rises with the likeness of the person's own photos, since a sitting that makes
those alike does the same for strangers. The *gallery offset* is the face's mean cosine to the other
enrolled people and one assumed stranger: what a face shares with everyone is no sign of one person.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facesieve.arrays import Floats
from facesieve.matching.cohort import Cohort

Dot = Callable[[Floats, Floats], Floats]

_LEAST_LINK_OFFSET = 0.8  # spreads; set by grouping the development photos


class Signs(NamedTuple):
    """What two faces, or a face and a person, have in common. Each is an array over such pairs."""

    cosine: Floats
    agreement: Floats  # the part of the cosine that lies along the condition directions
    overlap: Floats  # from 1, to 2 if both show the same half of a face or less
    density: Floats  # the mean of their densities in the cohort


@dataclass(frozen=True, eq=False)
class Normaliser:
    """The rule, with all its numbers.

    scripts/prior_rule.py fits each prior's weights. The defaults are where the fit starts.

    Attributes
    ----------
    spread : float
        The standard deviation of the cosine between two strangers.
    conditions : (r, length) array
        The condition directions, which are orthogonal.
    cohort : Cohort
    usual_density : float
        The density up to which there is no cohort offset.
    n_parts : int
        How many equal parts of a vector, one for each location, can be muted alone.
    """

    spread: float
    conditions: Floats
    cohort: Cohort
    usual_density: float = 0
    n_parts: int = 1
    cohort_weight: float = 2.4
    condition_weight: float = 4.0
    condition_slack: float = 0.45  # in spreads: the agreement that chance gives
    sitting_weight: float = 1.5  # in spreads, for each unit of likeness
    assumed_likeness: float = 0.5  # the cosine between two photos of a person who has only one
    # These were set by hand, on the development photos.
    assumed_pairs: float = 0.3  # how many measured pairs of photos that assumption counts for
    landmark_widening: float = 0.5  # over their number, since few leave a head's turn in the crop
    bar_slope: float = 4.5  # in spreads, for each unit of likeness between the next two
    everyday_likeness: float = 0.2
    studio_likeness: float = 0.6
    assumed_stranger: float = 0.08  # their cosine; set on real clips of people under one lamp
    gallery_weight: float = 1  # 0 for crops with no pose, whose spread allows for what they share

    def signs(self, faces: Floats, others: Floats, dot: Dot = np.vecdot) -> Signs:
        """Of each face (n, length) with the other in its row, or as `dot` pairs them."""
        ours, theirs = (self.cohort.density(side)[..., None] for side in (faces, others))
        return Signs(
            cosine=dot(faces, others),
            agreement=dot(faces @ self.conditions.T, others @ self.conditions.T),
            overlap=np.clip(self.n_parts * dot(self._shares(faces), self._shares(others)), 1, 2),
            density=(dot(ours, np.ones_like(theirs)) + dot(np.ones_like(ours), theirs)) / 2,
        )

    def score(
        self, signs: Signs, likeness: Floats | float | None = None, own_offset: Floats | float = 0
    ) -> Floats:
        """The rule itself. `likeness` is the mean cosine between the person's own photos.

        `own_offset` is the mean of the offsets that their templates carry.
        """
        likeness = self.assumed_likeness if likeness is None else likeness
        beyond_chance = np.maximum(signs.agreement - self.condition_slack * self.spread, 0)
        from_condition = self.condition_weight * beyond_chance
        from_cohort = self.cohort_weight * np.maximum(signs.density - self.usual_density, 0)
        from_sitting = self.sitting_weight * self.spread * (likeness - self.assumed_likeness)
        score = (signs.cosine - from_condition) / signs.overlap - from_cohort - from_sitting
        return np.asarray(np.clip(score - own_offset, -1, 1))

    def gallery_offset(self, to_others: Floats | float = 0, n_people: int = 1) -> Floats:
        """What to take off a `score`. `to_others` sums the face's cosines to the other people."""
        assumed = self.assumed_stranger / n_people  # who counts for less as real ones are known
        return np.asarray(self.gallery_weight * np.maximum(assumed + to_others, 0) / n_people)

    def pair_scores(self, some: Floats, others: Floats) -> Floats:
        """Scores (n, m) between single faces, given as vectors (n, length) and (m, length)."""
        return self.score(self.signs(some, others, np.inner))

    def link_scores(self, some: Floats, others: Floats) -> Floats:
        """Pair scores for grouping, in which small offsets would only be noise in the order."""
        return self._link_score(self.signs(some, others, np.inner))

    def chance_score(self, vectors: Floats) -> float:
        """The mean link score between these faces, if they had nothing in common."""
        signs = self.signs(vectors, vectors, np.inner)
        nothing = np.zeros_like(signs.cosine)
        return float(self._link_score(signs._replace(cosine=nothing, agreement=nothing)).mean())

    def widening(self, n_landmarks: int) -> float:
        """How much wider strangers' scores scatter where so many points alone set a crop."""
        return 1 + self.landmark_widening / n_landmarks if n_landmarks else 1

    def bar_shift(self, count: int, squared_length: float) -> float:
        """What to add to a threshold for the mean pair score with so many photos of a person.

        A pair score assumes one sitting, which photos that are less alike disprove.
        """
        likeness = float(self.mean_cosine(count, squared_length))
        bounded = min(max(likeness, self.everyday_likeness), self.studio_likeness)
        return self.bar_slope * self.spread * (bounded - self.assumed_likeness)

    def mean_cosine(self, count: int, squared_length: Floats | float) -> Floats:
        """The mean cosine between so many photos of a person, or the assumed one while few.

        `squared_length` is that of the sum of their unit vectors.
        """
        sum_over_pairs = np.maximum(squared_length - count, 0) / 2
        n_pairs = count * (count - 1) / 2
        assumed = self.assumed_pairs * self.assumed_likeness
        return np.asarray((sum_over_pairs + assumed) / (n_pairs + self.assumed_pairs))

    def _link_score(self, signs: Signs) -> Floats:
        """The score, with the offsets raised to a least total that most pairs then share."""
        highest = signs.cosine - _LEAST_LINK_OFFSET * self.spread
        return np.asarray(np.minimum(self.score(signs), highest))

    def _shares(self, vectors: Floats) -> Floats:
        """(..., parts): the share of each vector's energy in each part."""
        by_part = vectors.reshape(*vectors.shape[:-1], self.n_parts, -1)
        energies = np.vecdot(by_part, by_part)
        return np.asarray(energies / (energies.sum(axis=-1, keepdims=True) + 1e-12))
