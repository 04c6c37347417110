"""Score normalisation: from the cosine between a face and a person to a score.

    score = (cosine − shared part) / overlap − sitting offset

The *shared part* is what any stranger of this kind would score, and is estimated twice. One
estimate adds the *condition offset*, which arises if both lie the same way along the directions in
which blur and odd light move every face, to the *cohort offset*, which is high among children. The
other is the *gallery offset*, from the face's cosines to the other enrolled people. The larger
counts. The *overlap* is above 1 if both show the same part of a face alone.
The *sitting offset* rises with the likeness of the person's own photos, since a sitting that makes
those alike does the same for strangers.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facesieve.arrays import Floats, Ints
from facesieve.matching.cohort import Cohort

Dot = Callable[[Floats, Floats], Floats]


class Signs(NamedTuple):
    """What two faces, or a face and a person, have in common. Each is an array over such pairs."""

    cosine: Floats
    agreement: Floats  # the part of the cosine that lies along the condition directions
    overlap: Floats  # from 1, to 2 if both show the same half of a face or less
    density: Floats  # the mean of their densities in the cohort
    to_others: Floats | float = 0  # the face's cosines to the other people, over the number of all

    @classmethod
    def of_cosines(cls, cosines: Floats) -> "Signs":
        """Of pairs that share no condition, cover or cohort."""
        nothing = np.zeros_like(cosines)
        return cls(cosines, agreement=nothing, overlap=nothing + 1, density=nothing)


@dataclass(frozen=True, eq=False)
class Normaliser:
    """The rule, with all its numbers.

    scripts/prior_rule.py fits each prior's weights. The defaults are typical ones.

    Attributes
    ----------
    spread : float
        The standard deviation of the cosine between two strangers.
    conditions : (r, length) array
        The condition directions, which are orthogonal.
    cohort : Cohort
    n_parts : int
        How many equal parts of a vector, one for each location, can be muted alone.
    """

    spread: float
    conditions: Floats
    cohort: Cohort
    n_parts: int = 1
    usual_density: float = 0.9  # in spreads: up to it there is no cohort offset
    cohort_weight: float = 2.5
    condition_weight: float = 2.5
    condition_slack: float = 0.45  # in spreads: the agreement that chance gives
    gallery_weight: float = 1.5
    sitting_weight: float = 2.0  # in spreads, for each unit of likeness
    assumed_likeness: float = 0.45  # the cosine between two photos of a person who has only one
    landmark_widening: float = 0.5  # over their number, since few leave a head's turn in the crop
    # These were set by hand, on the development photos.
    assumed_pairs: float = 0.3  # how many measured pairs of photos the assumed likeness counts for
    bar_slope: float = 4.5  # in spreads, for each unit of likeness between the next two
    everyday_likeness: float = 0.2
    studio_likeness: float = 0.6
    link_likeness: float = 0.5  # of the sitting that a link score assumes
    least_link_offset: float = 0.8  # in spreads
    floor: float = 1 / 3  # in spreads, for each independent photo: 1% of LFW's members lie below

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
        beyond_usual = np.maximum(signs.density - self.usual_density * self.spread, 0)
        from_cohort = self.cohort_weight * beyond_usual
        shared = np.maximum(from_condition + from_cohort, self.gallery_weight * signs.to_others)
        from_sitting = self.sitting_weight * self.spread * (likeness - self.assumed_likeness)
        score = (signs.cosine - shared) / signs.overlap - from_sitting
        return np.asarray(np.clip(score - own_offset, -1, 1))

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
        likeness = float(self._likeness(count, squared_length, self.link_likeness))
        bounded = min(max(likeness, self.everyday_likeness), self.studio_likeness)
        return self.bar_slope * self.spread * (bounded - self.link_likeness)

    def floors(self, counts: Ints, likeness: Floats) -> Floats:
        """The cosine to each person that their own face seldom falls below, on any day.

        Photos of one sitting say little more of other days than one of them does.
        """
        n_independent = counts / (1 + (counts - 1) * likeness)
        return np.asarray(self.floor * self.spread * n_independent)

    def mean_cosine(self, count: int, squared_length: Floats | float) -> Floats:
        """The mean cosine between so many photos of a person, or the assumed one while few.

        `squared_length` is that of the sum of their unit vectors.
        """
        return self._likeness(count, squared_length, self.assumed_likeness)

    def _likeness(self, count: int, squared_length: Floats | float, assumed: float) -> Floats:
        sum_over_pairs = np.maximum(squared_length - count, 0) / 2
        n_pairs = count * (count - 1) / 2
        total = sum_over_pairs + self.assumed_pairs * assumed
        return np.asarray(total / (n_pairs + self.assumed_pairs))

    def _link_score(self, signs: Signs) -> Floats:
        """The score, with the offsets raised to a least total that most pairs then share."""
        highest = signs.cosine - self.least_link_offset * self.spread
        return np.asarray(np.minimum(self.score(signs), highest))

    def _shares(self, vectors: Floats) -> Floats:
        """(..., parts): the share of each vector's energy in each part."""
        by_part = vectors.reshape(*vectors.shape[:-1], self.n_parts, -1)
        energies = np.vecdot(by_part, by_part)
        return np.asarray(energies / (energies.sum(axis=-1, keepdims=True) + 1e-12))
