"""From vectors and a gallery to scores and a threshold: the one rule that keeps strangers unknown.

A face is compared with a person by the cosine to the mean of that person's templates. Strangers
photographed alike share more than chance gives, so the cosine is marked down:

    score = tanh(artanh(cosine − doubts) / (1 + 2 · likeness))

The first doubt is the face's mean cosine to the *crowd*: the other enrolled people, and one assumed
stranger. The more alike a person's own photos are, the more is assumed, since a sitting that makes
those alike does the same for strangers, and spreads their cosines too. Two more doubts arise if
face and person lie the same way along the *condition directions*, in which blur and odd light move
every face, or are far more alike below the nose than above it. A face is named if its score beats
what a stranger reaches, at the false-match rate, against a gallery of this size.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from numbers import Real
from typing import NamedTuple

import cv2
import numpy as np

from facesieve.arrays import Bools, Floats, Ints
from facesieve.errors import FacesieveError
from facesieve.features.gabor import unit
from facesieve.matching.codec import Codec
from facesieve.matching.gallery import Gallery

# Set on the development photos of docs/results.md, and on spoilt copies of them.
TAIL_START, TAIL_SLOPE = 0.18, 0.285  # one stranger in n scores start + slope · ln(n) spreads
CONDITION_SLACK = 0.3  # in spreads: the agreement along the conditions that chance gives
CONDITION_DOUBT = 0.08  # for each spread of agreement beyond that
IMBALANCE_SLACK = 3.5  # in spreads: how much more alike a lower face may be than the upper
EVERYDAY_LIKENESS = 0.2  # of a photo to a few everyday ones. Photos less alike lower no doubt.
STUDIO_LIKENESS = 0.6  # of photos from one sitting. Photos still more alike add no doubt.
STUDIO_WIDENING = 2.0  # of strangers' cosines, for each unit of likeness
LANDMARK_WIDENING = 0.5  # over their number, since few leave a turn of the head in the crop
ASSUMED_LIKENESS = 0.5  # the cosine between two photos of a person who has only one
ASSUMED_PAIRS = 0.3  # how many measured pairs of photos that assumption counts for

_ALMOST_ONE = 0.9999
_ALL_AT_ONCE = 2048  # templates; a larger gallery is first searched by signs alone
_SHORTLIST = 32  # templates
_CROWD_SAMPLE = 256  # people, who stand for all in such a gallery

Dot = Callable[[Floats, Floats], Floats]


class Doubts(NamedTuple):
    least: float  # for what all crops share with each other and not with the training ones
    studio: float  # the assumed stranger's further cosine, for each unit of a person's likeness


class Signs(NamedTuple):
    """What two faces, or a face and a person, have in common. Each is an array over such pairs."""

    cosine: Floats
    agreement: Floats  # the part of the cosine that lies along the condition directions
    imbalance: Floats  # the cosine of the lower faces, less that of the upper ones
    overlap: Floats  # how much wider chance scatters these: √2 if both show one half of a face


@dataclass(frozen=True, eq=False)
class Calibration:
    """What a model knows of strangers.

    Attributes
    ----------
    spread : float
        The standard deviation of the cosine between two strangers.
    conditions : (r, length) array
        The condition directions, which are orthogonal.
    balance : (k,) array
        A weight for each location, which turns two vectors' product into their imbalance.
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
        return cls(math.inf, np.zeros((0, length)), np.zeros(1), Doubts(0, 0), people=0)

    def threshold(self, n_people: int = 1, rate: float | None = None) -> float:
        """The score that a stranger beats, against any of so many people, at the given rate."""
        rarity = max(n_people, 1) / (rate or self.false_match_rate)
        return math.tanh(self.spread * (TAIL_START + TAIL_SLOPE * math.log(rarity)))

    def signs(self, faces: Floats, others: Floats, dot: Dot = np.vecdot) -> Signs:
        """Of each face (n, length) with the other in its row, or as `dot` pairs them."""
        shares, their_shares = self._shares(faces), self._shares(others)
        in_both = dot(shares, their_shares) + 1e-12
        lopsidedness = dot(shares * self.balance, their_shares) / in_both  # from covers alone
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
        likeness: Floats | float = ASSUMED_LIKENESS,
        credit: Floats | float = 0,
        to_others: Floats | float = 0,
        n_people: int = 1,
    ) -> Floats:
        """The rule itself, by default for one photo of the only enrolled person.

        `likeness` is the cosine that another photo of the person is expected to reach.
        `credit` is the doubt that the person is spared.
        `to_others` is the sum of the face's cosines to the rest of the `n_people`.
        """
        cosine, agreement, imbalance = (sign / signs.overlap for sign in signs[:3])
        likeness = np.clip(likeness, EVERYDAY_LIKENESS, STUDIO_LIKENESS)
        least, studio = self.doubts
        to_assumed = least + studio * likeness
        from_crowd = np.maximum((to_assumed + to_others / signs.overlap) / n_people, least)
        from_condition = self.condition_doubt(agreement)
        from_mask = np.maximum(imbalance - IMBALANCE_SLACK * self.spread, 0)
        marked_down = cosine + credit - from_crowd - from_condition - from_mask
        fisher_z = np.arctanh(np.clip(marked_down, -_ALMOST_ONE, _ALMOST_ONE))
        return np.asarray(np.tanh(fisher_z / (1 + STUDIO_WIDENING * likeness)))

    def condition_doubt(self, agreement: Floats) -> Floats:
        return CONDITION_DOUBT * np.maximum(agreement / self.spread - CONDITION_SLACK, 0)

    def pair_scores(self, some: Floats, others: Floats) -> Floats:
        """Scores (n, m) between single faces, given as vectors (n, length) and (m, length)."""
        return self.score(self.signs(some, others, np.inner))

    def _shares(self, vectors: Floats) -> Floats:
        """(..., k): the share of each vector's energy at each location."""
        by_location = vectors.reshape(*vectors.shape[:-1], len(self.balance), -1)
        energies = np.vecdot(by_location, by_location)
        return np.asarray(energies / (energies.sum(axis=-1, keepdims=True) + 1e-12))


class Profile(NamedTuple):
    """One person, as the rule sees them."""

    centre: Floats  # the unit mean of the templates
    likeness: float  # the cosine that another of their photos is expected to reach
    credit: float  # the mean of their photos' credits


class Scorer:
    """A gallery made ready for scoring. Faces are given as unit vectors (n, length)."""

    def __init__(self, calibration: Calibration, codec: Codec, gallery: Gallery) -> None:
        self._calibration = calibration
        self._codec = codec
        self._gallery = gallery
        # Not a method: a cache of one would keep this scorer in memory after its model has gone.
        self.profile = lru_cache(_ALL_AT_ONCE)(partial(_profile, codec, gallery))
        self.threshold = calibration.threshold(len(gallery.people))

    def profiles(self, people: Ints) -> tuple[Floats, Floats, Floats]:
        """The centres, likenesses and credits of some people."""
        each = [self.profile(int(person)) for person in people]
        centres, likeness, credits = map(np.array, zip(*each, strict=True))
        return centres, likeness, credits

    def closest(self, vectors: Floats) -> Ints:
        """The person whom each face is most like."""
        if len(self._gallery) <= _ALL_AT_ONCE:
            return np.asarray(self.cosines(vectors).argmax(axis=1))
        return np.array([self._closest_of_many(vector) for vector in vectors], dtype=int)

    def cosines(self, vectors: Floats) -> Floats:
        """(n, people): each face's cosine to every person."""
        return np.asarray(vectors @ self._centres.T)

    def scores(self, vectors: Floats, people: Ints) -> Floats:
        """(n,): the score of each face against one person each."""
        centres, likeness, credits = self.profiles(people)
        signs = self._calibration.signs(vectors, centres)
        is_in_crowd, total = self._crowd
        is_own, n_people = is_in_crowd[people], len(is_in_crowd)
        to_sample = vectors @ total - is_own * signs.cosine
        to_others = to_sample * (n_people - 1) / np.maximum(is_in_crowd.sum() - is_own, 1)
        return self._calibration.score(signs, likeness, credits, to_others, n_people)

    def _closest_of_many(self, vector: Floats) -> int:
        bits = self._codec.signs(self._codec.pack(vector[None]))
        _, nearest = cv2.batchDistance(
            bits, self._sign_bits, cv2.CV_32S, normType=cv2.NORM_HAMMING, K=_SHORTLIST
        )
        people = np.unique(self._gallery.owners[np.ravel(nearest)]).tolist()
        return int(max(people, key=lambda person: self.profile(person).centre @ vector))

    @cached_property
    def _centres(self) -> Floats:
        return self.profiles(np.arange(len(self._gallery.people)))[0]

    @cached_property
    def _crowd(self) -> tuple[Bools, Floats]:
        """Who stands for the crowd, which in a small gallery is all, and their centres' sum."""
        n_people = len(self._gallery.people)
        step = 1 if len(self._gallery) <= _ALL_AT_ONCE else math.ceil(n_people / _CROWD_SAMPLE)
        is_in_crowd = np.arange(n_people) % step == 0
        return is_in_crowd, self.profiles(np.flatnonzero(is_in_crowd))[0].sum(axis=0)

    @cached_property
    def _sign_bits(self) -> Floats:
        return np.asarray(self._codec.signs(self._gallery.templates))


def _profile(codec: Codec, gallery: Gallery, person: int) -> Profile:
    rows = gallery.rows(person)
    templates = gallery.templates[rows]
    total = codec.unpack(templates).sum(axis=0)
    likeness = expected_likeness(len(templates), float(total @ total))
    return Profile(unit(total), likeness, float(gallery.credits[rows].mean()))


def expected_likeness(count: int, squared_length: float) -> float:
    """The cosine that another photo should have to the mean of a person's unit templates."""
    between_photos = mean_cosine(count, squared_length)
    return between_photos * math.sqrt(count / (1 + (count - 1) * between_photos))


def mean_cosine(count: int, squared_length: float) -> float:
    """The mean cosine between so many photos of a person, or the assumed one while they are few.

    `squared_length` is that of the sum of their unit vectors.
    """
    sum_over_pairs = max(squared_length - count, 0) / 2
    n_pairs = count * (count - 1) / 2
    return (sum_over_pairs + ASSUMED_PAIRS * ASSUMED_LIKENESS) / (n_pairs + ASSUMED_PAIRS)


def landmark_widening(n_landmarks: int) -> float:
    """How much wider strangers' scores scatter where so many listed points place a crop."""
    return 1 + LANDMARK_WIDENING / n_landmarks if n_landmarks else 1


def check_rate(false_match_rate: float) -> None:
    if not isinstance(false_match_rate, Real) or not 0 < false_match_rate < 1:
        raise FacesieveError(
            f"A false-match rate of {false_match_rate!r} is no number between 0 and 1: "
            "for 1%, give 0.01."
        )
