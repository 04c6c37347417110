"""From vectors and a gallery to scores and a threshold: the one rule that keeps strangers unknown.

A face is compared with a person by the cosine to the mean of that person's templates. Strangers
photographed alike share more than chance gives, so the cosine is marked down:

    score = tanh(artanh(visibility · cosine − doubts) / widening)

The *visibility* is the share of the probe that looks like a face at all. A doubt grows with each
sign of sharing: face and person lie the same way along the *condition directions*, in which blur,
covers and odd light move every face; they are far more alike below the nose than above it, as
behind one patterned mask; or the person's own photos are very alike, since a sitting that makes
those alike does the same for strangers. Such a sitting also *widens* strangers' cosines.
A face is named if its score beats what a stranger reaches, at the false-match rate, against a
gallery of this size.
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from numbers import Real
from typing import NamedTuple

import cv2
import numpy as np

from facesieve.arrays import Floats, Ints
from facesieve.errors import FacesieveError
from facesieve.features.gabor import unit
from facesieve.model.codec import Codec
from facesieve.model.gallery import Gallery

# Set on the development photos of docs/results.md, and on spoilt copies of them.
TAIL_START, TAIL_SLOPE = 0.68, 0.31  # one stranger in n passes start + slope · ln(n) spreads
CONDITION_SLACK = 0.2  # in spreads: the agreement along the conditions that chance gives
CONDITION_DOUBT = 0.08  # for each spread of agreement beyond that
IMBALANCE_SLACK = 3.0  # in spreads: how much more alike a lower face may be than the upper
EVERYDAY_LIKENESS = 0.22  # the cosine of a photo to a few other everyday photos of its person
STUDIO_LIKENESS = 0.65  # the same in one sitting. Photos still more alike add no doubt.
STUDIO_WIDENING = 1.5  # for each unit of likeness beyond the everyday
LEVEL_EYES_DOUBT = 0.015  # for a crop that does not follow the pose, as the training ones did
ASSUMED_LIKENESS = 0.505  # the cosine between two photos of a person who has only one
ASSUMED_PAIRS = 0.3  # how many measured pairs of photos that assumption counts for

_ALMOST_ONE = 0.9999
_ALL_AT_ONCE = 2048  # templates; a larger gallery is first searched by signs alone
_SHORTLIST = 32  # templates


class Doubts(NamedTuple):
    least: float  # for what all crops share with each other and not with the training ones
    studio: float  # for each unit of a person's likeness to themself, beyond the everyday


@dataclass(frozen=True, eq=False)
class Calibration:
    """What a model knows of strangers.

    Attributes
    ----------
    spread : float
        The standard deviation of the cosine between two strangers.
    conditions : (r, length) array
        The condition directions, which are orthogonal.
    balance : (length,) array
        Weights that turn two vectors' product into the cosine of their lower faces less that of
        their upper ones.
    doubts : Doubts
        How much doubt this kind of model needs.
    people : int
        How many people the spread was measured on.
    false_match_rate : float
        The share of strangers who may get a name.
    """

    spread: float
    conditions: Floats
    balance: Floats
    doubts: Doubts
    people: int
    false_match_rate: float = 0.01

    def __post_init__(self) -> None:
        check_rate(self.false_match_rate)

    @classmethod
    def naming_nobody(cls, length: int) -> "Calibration":
        """For a model that only ranks."""
        return cls(math.inf, np.zeros((0, length)), np.zeros(length), Doubts(0, 0), people=0)

    def threshold(self, n_people: int = 1, rate: float | None = None) -> float:
        """The score that a stranger beats, against any of so many people, at the given rate."""
        rarity = max(n_people, 1) / (rate or self.false_match_rate)
        return math.tanh(self.spread * (TAIL_START + TAIL_SLOPE * math.log(rarity)))

    def score(
        self, cosines: Floats, agreement: Floats, imbalance: Floats, likeness: Floats | float
    ) -> Floats:
        """The rule itself. `cosines` are already multiplied by the visibility.

        `agreement` is the part of each that lies along the condition directions.
        `imbalance` is that of the lower faces less that of the upper ones.
        `likeness` is the cosine that another photo of the person is expected to reach.
        """
        from_condition = CONDITION_DOUBT * np.maximum(agreement / self.spread - CONDITION_SLACK, 0)
        from_mask = np.maximum(imbalance - IMBALANCE_SLACK * self.spread, 0)
        beyond_everyday = np.clip(likeness, EVERYDAY_LIKENESS, STUDIO_LIKENESS) - EVERYDAY_LIKENESS
        from_studio = self.doubts.studio * beyond_everyday
        doubt = self.doubts.least + from_condition + from_mask + from_studio
        widening = 1 + STUDIO_WIDENING * beyond_everyday
        marked_down = np.clip(cosines - doubt, -_ALMOST_ONE, _ALMOST_ONE)
        return np.asarray(np.tanh(np.arctanh(marked_down) / widening))

    def pair_scores(self, some: Floats, others: Floats) -> Floats:
        """Scores (n, m) between single faces, given as sightings (n, length) and (m, length)."""
        agreement = (some @ self.conditions.T) @ (others @ self.conditions.T).T
        imbalance = (some * self.balance) @ others.T
        return self.score(some @ others.T, agreement, imbalance, ASSUMED_LIKENESS)


class Profile(NamedTuple):
    """One person, or several along a first axis, as the rule sees them."""

    centre: Floats  # the unit mean of the templates
    condition: Floats  # its coordinates along the condition directions
    likeness: Floats  # the cosine that another of their photos is expected to reach
    credit: Floats  # the mean of their photos' credits


class Scorer:
    """A gallery made ready for scoring. Faces are given as vectors (n, length)."""

    def __init__(self, calibration: Calibration, codec: Codec, gallery: Gallery) -> None:
        self._calibration = calibration
        self._codec = codec
        self._gallery = gallery
        # Not a method: a cache of one would keep this scorer in memory after its model has gone.
        self.profile = lru_cache(_ALL_AT_ONCE)(partial(_profile, calibration, codec, gallery))
        self.threshold = calibration.threshold(len(gallery.people))

    def closest(self, vectors: Floats) -> Ints:
        """The person whom each face is most like."""
        if len(self._gallery) <= _ALL_AT_ONCE:
            return np.asarray(self.cosines(vectors).argmax(axis=1))
        return np.array([self._closest_of_many(vector) for vector in vectors], dtype=int)

    def cosines(self, vectors: Floats) -> Floats:
        """(n, people): each face's cosine to every person, times the face's length."""
        return np.asarray(vectors @ self._centres.T)

    def scores(self, sightings: Floats, people: Ints) -> Floats:
        """(n,): the score of each face against one person each."""
        profiles = [self.profile(int(person)) for person in people]
        centres, conditions, likeness, credits = map(np.array, zip(*profiles, strict=True))
        probes = against_templates(sightings)
        agreement = np.vecdot(probes @ self._calibration.conditions.T, conditions)
        imbalance = np.vecdot(probes * self._calibration.balance, centres)
        cosines = np.vecdot(probes, centres) + credits
        return self._calibration.score(cosines, agreement, imbalance, likeness)

    def _closest_of_many(self, vector: Floats) -> int:
        signs = self._codec.signs(self._codec.pack(vector[None]))
        _, nearest = cv2.batchDistance(
            signs, self._signs, cv2.CV_32S, normType=cv2.NORM_HAMMING, K=_SHORTLIST
        )
        people = np.unique(self._gallery.owners[np.ravel(nearest)]).tolist()
        return int(max(people, key=lambda person: self.profile(person).centre @ vector))

    @cached_property
    def _centres(self) -> Floats:
        return np.array([self.profile(i).centre for i in range(len(self._gallery.people))])

    @cached_property
    def _signs(self) -> Floats:
        return np.asarray(self._codec.signs(self._gallery.templates))


def against_templates(sightings: Floats) -> Floats:
    """The sightings, shortened again for the template, which keeps no length of its own."""
    return np.asarray(sightings * np.sqrt(np.vecdot(sightings, sightings))[:, None])


def _profile(calibration: Calibration, codec: Codec, gallery: Gallery, person: int) -> Profile:
    rows = gallery.rows(person)
    templates = gallery.templates[rows]
    total = codec.unpack(templates).sum(axis=0)
    centre = unit(total)
    likeness = expected_likeness(len(templates), float(total @ total))
    credit = np.array(gallery.credits[rows].sum() / len(templates))
    return Profile(centre, calibration.conditions @ centre, np.array(likeness), credit)


def expected_likeness(count: int, squared_length: float) -> float:
    """The cosine that another photo should have to the mean of a person's unit templates.

    `squared_length` is that of their sum, from which the mean cosine between them follows.
    """
    between_photos = mean_cosine(count, max(squared_length - count, 0) / 2)
    return between_photos * math.sqrt(count / (1 + (count - 1) * between_photos))


def mean_cosine(count: int, sum_over_pairs: float) -> float:
    """The mean cosine between so many photos of a person, or the assumed one while they are few."""
    n_pairs = count * (count - 1) / 2
    return (sum_over_pairs + ASSUMED_PAIRS * ASSUMED_LIKENESS) / (n_pairs + ASSUMED_PAIRS)


def check_rate(false_match_rate: float) -> None:
    if not isinstance(false_match_rate, Real) or not 0 < false_match_rate < 1:
        raise FacesieveError(
            f"A false-match rate of {false_match_rate!r} is no number between 0 and 1: "
            "for 1%, give 0.01."
        )
