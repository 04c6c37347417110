"""Score normalisation: from the cosine between a face and a person to a score.

Strangers who were photographed alike share more than chance gives, so the cosine is marked down:

    score = tanh(artanh(cosine − offsets) / (1 + widening · likeness))

The first offset is the face's mean cosine to the *cohort*: the other enrolled people, and one
assumed stranger. The more alike a person's own photos are, the more is assumed, since a sitting
that makes those alike does the same for strangers, and spreads their cosines too. Two more offsets
arise if face and person lie the same way along the *condition directions*, in which blur and odd
light move every face, or are far more alike below the nose than above it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facesieve.arrays import Floats

Dot = Callable[[Floats, Floats], Floats]

_ALMOST_ONE = 0.9999
_BAR_SLOPE = 2.9  # spreads for each unit of likeness; set by grouping the development photos


class Signs(NamedTuple):
    """What two faces, or a face and a person, have in common. Each is an array over such pairs."""

    cosine: Floats
    agreement: Floats  # the part of the cosine that lies along the condition directions
    imbalance: Floats  # the cosine of the lower faces, less that of the upper ones
    overlap: Floats  # how much wider chance scatters these: √2 if both show one half of a face


@dataclass(frozen=True, eq=False)
class Normaliser:
    """The rule, with all its numbers. The defaults were set on the development photos.

    Attributes
    ----------
    spread : float
        The standard deviation of the cosine between two strangers.
    conditions : (r, length) array
        The condition directions, which are orthogonal.
    balance : (k,) array
        A weight for each location, which turns two vectors' product into their imbalance.
    """

    spread: float
    conditions: Floats
    balance: Floats
    least_offset: float = 0  # for what all crops share with each other, and not with training's
    studio_offset: float = 0  # the assumed stranger's further cosine, for each unit of likeness
    condition_slack: float = 0.3  # in spreads: the agreement along the conditions that chance gives
    condition_gain: float = 0.08  # the offset for each spread of agreement beyond that
    imbalance_slack: float = 3.5  # in spreads: how much more alike a lower face may be
    everyday_likeness: float = 0.2  # of a photo to a few everyday ones; less lowers no offset
    studio_likeness: float = 0.6  # of photos from one sitting; more adds no offset
    studio_widening: float = 2.0  # of strangers' cosines, for each unit of likeness
    landmark_widening: float = 0.5  # over their number, since few leave a head's turn in the crop
    assumed_likeness: float = 0.5  # the cosine between two photos of a person who has only one
    assumed_pairs: float = 0.3  # how many measured pairs of photos that assumption counts for

    def signs(self, faces: Floats, others: Floats, dot: Dot = np.vecdot) -> Signs:
        """Of each face (n, length) with the other in its row, or as `dot` pairs them."""
        shares, their_shares = self._shares(faces), self._shares(others)
        in_both = dot(shares, their_shares) + 1e-12
        lopsidedness = dot(shares * self.balance, their_shares) / in_both  # from occlusion alone
        balance = np.repeat(self.balance, faces.shape[-1] // len(self.balance))
        cosine = dot(faces, others)
        return Signs(
            cosine=cosine,
            agreement=dot(faces @ self.conditions.T, others @ self.conditions.T),
            imbalance=dot(faces * balance, others) - lopsidedness * cosine,
            overlap=np.sqrt(np.maximum(len(self.balance) * in_both, 1)),
        )

    def score(
        self,
        signs: Signs,
        likeness: Floats | float | None = None,
        own_offset: Floats | float = 0,
        to_others: Floats | float = 0,
        n_people: int = 1,
    ) -> Floats:
        """The rule itself, by default for one photo of the only enrolled person.

        `likeness` is the cosine that another photo of the person is expected to reach.
        `own_offset` is the mean of the offsets that the person's templates carry.
        `to_others` is the sum of the face's cosines to the rest of the `n_people`.
        """
        cosine, agreement, imbalance = (sign / signs.overlap for sign in signs[:3])
        likeness = self.assumed_likeness if likeness is None else likeness
        likeness = np.clip(likeness, self.everyday_likeness, self.studio_likeness)
        to_assumed = self.least_offset + self.studio_offset * likeness
        to_cohort = (to_assumed + to_others / signs.overlap) / n_people
        from_cohort = np.maximum(to_cohort, self.least_offset)
        from_condition = self.condition_offset(agreement)
        from_mask = np.maximum(imbalance - self.imbalance_slack * self.spread, 0)
        marked_down = cosine - own_offset - from_cohort - from_condition - from_mask
        fisher_z = np.arctanh(np.clip(marked_down, -_ALMOST_ONE, _ALMOST_ONE))
        return np.asarray(np.tanh(fisher_z / (1 + self.studio_widening * likeness)))

    def pair_scores(self, some: Floats, others: Floats) -> Floats:
        """Scores (n, m) between single faces, given as vectors (n, length) and (m, length)."""
        return self.score(self.signs(some, others, np.inner))

    def condition_offset(self, agreement: Floats) -> Floats:
        return self.condition_gain * np.maximum(agreement / self.spread - self.condition_slack, 0)

    def widening(self, n_landmarks: int) -> float:
        """How much wider strangers' scores scatter where so many points alone set a crop."""
        return 1 + self.landmark_widening / n_landmarks if n_landmarks else 1

    def bar_shift(self, count: int, squared_length: float) -> float:
        """What to add to a threshold for the mean pair score with so many photos of a person.

        A pair score assumes one sitting, which photos that are less alike disprove.
        """
        likeness = self.mean_cosine(count, squared_length)
        bounded = min(max(likeness, self.everyday_likeness), self.studio_likeness)
        return _BAR_SLOPE * self.spread * (bounded - self.assumed_likeness)

    def expected_likeness(self, count: int, squared_length: float) -> float:
        """The cosine that another photo should have to the mean of a person's unit templates."""
        between_photos = self.mean_cosine(count, squared_length)
        return between_photos * math.sqrt(count / (1 + (count - 1) * between_photos))

    def mean_cosine(self, count: int, squared_length: float) -> float:
        """The mean cosine between so many photos of a person, or the assumed one while few.

        `squared_length` is that of the sum of their unit vectors.
        """
        sum_over_pairs = max(squared_length - count, 0) / 2
        n_pairs = count * (count - 1) / 2
        assumed = self.assumed_pairs * self.assumed_likeness
        return (sum_over_pairs + assumed) / (n_pairs + self.assumed_pairs)

    def _shares(self, vectors: Floats) -> Floats:
        """(..., k): the share of each vector's energy at each location."""
        by_location = vectors.reshape(*vectors.shape[:-1], len(self.balance), -1)
        energies = np.vecdot(by_location, by_location)
        return np.asarray(energies / (energies.sum(axis=-1, keepdims=True) + 1e-12))
