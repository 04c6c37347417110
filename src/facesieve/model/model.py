"""The frozen result of training, and the decisions it makes."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from facesieve.arrays import Bytes, Ints
from facesieve.errors import FacesieveError
from facesieve.faces.align import Frame
from facesieve.model.encoder import Encoder
from facesieve.model.gallery import Gallery
from facesieve.model.matcher import NO_LIKENESS, Matcher


@dataclass(frozen=True)
class Settings:
    """What the user asked of training. `sampling` and `search` belong to the gokberk2003 recipe."""

    recipe: str = "jets"
    budget: int | None = None
    align: str = "detect"
    seed: int = 0
    false_match_rate: float = 0.01
    sampling: str | None = None
    search: str | None = None

    def __post_init__(self) -> None:
        if not 0 < self.false_match_rate < 1:
            raise FacesieveError(
                f"A false-match rate of {self.false_match_rate} is not between 0 and 1: for 1%, give 0.01."
            )
        if not isinstance(self.seed, int | np.integer) or self.seed < 0:
            raise FacesieveError(
                f"The seed {self.seed} is not a whole number from 0 up: give one, such as 0."
            )

    @property
    def needs_graph(self) -> bool:
        return self.sampling == "graph"


@dataclass(frozen=True)
class Tail:
    """The high end of strangers' scores: a share p lie above the s with −ln(1 − s) = base + slope·√(−ln p)."""

    base: float
    slope: float

    def threshold(self, rate: float, comparisons: int = 1) -> float:
        """The score that a stranger reaches in any of so many comparisons with a chance of at most `rate`."""
        height = self.base + self.slope * math.sqrt(math.log(max(comparisons, 1) / rate))
        return (
            max(0.0, -math.expm1(-height)) + 1e-5
        )  # so that a perfect score cannot beat a hopeless tail by rounding


@dataclass(frozen=True)
class Calibration:
    """How strangers score against one template, and against all the templates of one person.

    `held_out` counts the people this was measured on. With none, it is the recipe's built-in one.
    """

    template: Tail
    person: Tail
    held_out: int = 0


@dataclass(frozen=True, eq=False)
class Model:
    """`proportion` is the width over the height of the training photos' face boxes."""

    settings: Settings
    frame: Frame
    proportion: float
    encoder: Encoder
    calibration: Calibration
    gallery: Gallery

    @property
    def threshold(self) -> float:
        rate, tails, gallery = self.settings.false_match_rate, self.calibration, self.gallery
        return max(
            tails.template.threshold(rate, len(gallery)),
            tails.person.threshold(rate, len(gallery.people)),
        )

    @property
    def verify_threshold(self) -> float:
        return self.calibration.template.threshold(self.settings.false_match_rate)

    def enrolling(
        self,
        names: Sequence[str],
        crops: Bytes,
        graphs: Ints | None = None,
        taught: Iterable[str] = (),
    ) -> "Model":
        return replace(
            self, gallery=self.gallery.adding(names, self.encoder.templates(crops, graphs), taught)
        )

    def compare(self, crops: Bytes, graphs: Ints | None = None) -> float:
        """The score of two crops against each other: the lower of the two ways round."""
        if self.encoder.sampler.featureless(crops).any():
            return NO_LIKENESS
        codec, vectors = self.encoder.codec, self.encoder(crops, graphs)
        stored, drift = codec.unpack(codec.pack(vectors)), self.encoder.drift
        scores = codec.scores(vectors, stored)
        shared = (
            drift.shared(stored.mean(axis=0) @ drift.directions.T, taught=False) if drift else 0
        )
        return float((min(scores[0, 1], scores[1, 0]) - shared) / (1 - shared))

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(self.encoder, self.gallery)
