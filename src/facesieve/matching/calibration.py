"""What a model knows of strangers, and the thresholds that follow from it."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np

from facesieve.errors import FacesieveError
from facesieve.matching.codec import Codec
from facesieve.matching.cohort import Cohort
from facesieve.matching.cosine import PlainCosine
from facesieve.matching.normaliser import Normaliser

# The variance of strangers' cosines grows by this over a vector's length. Set on lfw-dev.
_VARIANCE_A_VALUE = 1.2


@dataclass(frozen=True, eq=False)
class Calibration:
    """How scores are made, and how high strangers' reach. Defaults come from development photos.

    Attributes
    ----------
    rule : Normaliser or PlainCosine
        Turns cosines into scores.
    people : int
        How many people the strangers' spread was measured on.
    false_match_rate : float
        The share of strangers who may get a name.
    tail_start, tail_slope : float
        One stranger in n scores start + slope · ln(n) spreads.
    lone_margin : float
        In spreads, what a gallery of one person adds to that. It has nobody else to show what all
        its faces share, such as a lamp. The margin falls with the square of the number of people.
    clear_rate : float
        The false-match rate at which a face clearly shows someone.
    near_rate : float
        The false-match rate down to which an unnamed face still leans towards a person.
    group_rate : float
        The false-match rate, for one pair of faces, that sets the lowest bar for a group.
    same_photo : float
        The cosine above which a template is taken to come from a photo, if no digest says so.
    """

    rule: Normaliser | PlainCosine
    people: int
    false_match_rate: float = 0.01
    tail_start: float = 0.18
    tail_slope: float = 0.285
    lone_margin: float = 0
    clear_rate: float = 1e-4
    near_rate: float = 0.5
    group_rate: float = 0.005
    same_photo: float = 0.95

    def __post_init__(self) -> None:
        check_rate(self.false_match_rate)

    @classmethod
    def naming_nobody(cls, codec: Codec) -> "Calibration":
        """For a model that only ranks."""
        nothing = np.zeros((0, codec.length))
        return cls(Normaliser(math.inf, nothing, Cohort.of(nothing, codec)), people=0)

    @property
    def normaliser(self) -> Normaliser:
        """The rule, for those who know that the embedder is no network."""
        assert isinstance(self.rule, Normaliser)
        return self.rule

    def threshold(self, n_people: int = 1, rate: float | None = None) -> float:
        """The score that a stranger beats, against any of so many people, at the given rate."""
        n_people = max(n_people, 1)
        rarity = n_people / (rate or self.false_match_rate)
        in_spreads = self.tail_start + self.tail_slope * math.log(rarity)
        return math.tanh(self.rule.spread * (in_spreads + self.lone_margin / n_people**2))

    def pair_threshold(self, rate: float) -> float:
        """The score that two strangers beat at this rate, where both are among known faces."""
        return self.threshold(2, 2 * rate)


def at_length(spread: float, length: float, new_length: int) -> float:
    """The spread after a vector is cut to its first `new_length` values."""
    return math.sqrt(spread**2 + _VARIANCE_A_VALUE * (1 / new_length - 1 / length))


def check_rate(false_match_rate: float) -> None:
    if not isinstance(false_match_rate, Real) or not 0 < false_match_rate < 1:
        raise FacesieveError(
            f"A false-match rate of {false_match_rate!r} is no number between 0 and 1: "
            "for 1%, give 0.01."
        )
