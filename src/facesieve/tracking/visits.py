"""Which looks show the same visitor.

Place alone would swap two people who cross, and lose one who passes behind a pillar. So a look
goes to the visit whose face it has. Only a look that is no evidence is assigned by its place.
"""

import itertools
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from facesieve.arrays import Floats
from facesieve.features.gabor import unit
from facesieve.model.model import Model
from facesieve.tracking.follower import separation
from facesieve.tracking.looks import Look

N_BEST = 8  # looks that a visit keeps

_MISTAKEN = 1e-4  # the rate at which a look of one person may be taken for another in view
_NEAR = 1.0  # the separation within which a face may be the one that was last seen there
_BETTER = 1.1  # times the quality so far, for the view to count as still improving

Pairs = dict[Look, "Visit"]


class Visit:
    """One person's time in view. It takes the same memory however long that is.

    Attributes
    ----------
    start : float
        The time of the first look.
    latest : Look
        The last look, whether or not it is evidence.
    best : list of Look
        The `N_BEST` looks of the highest quality among those that are evidence.
    n_looks : int
        How many looks were evidence.
    improved : float
        The time at which the view last became clearly better.
    """

    def __init__(self, first: Look) -> None:
        self.start = self.improved = first.time
        self.latest = first
        self.best: list[Look] = []
        self.n_looks = 0
        self._sum: Floats | float = 0.0  # of the vectors
        self._quality_to_beat = 0.0

    @property
    def appearance(self) -> Floats:
        """The unit mean of the looks' vectors. It tells visitors apart, and never names one."""
        return unit(np.asarray(self._sum))

    def add(self, look: Look) -> None:
        self.latest = look
        if look.flaw:
            return
        self.n_looks += 1
        self._sum = self._sum + look.vector
        self.best = sorted([*self.best, look], key=lambda kept: -kept.quality)[:N_BEST]
        if look.quality > self._quality_to_beat:
            self.improved, self._quality_to_beat = look.time, _BETTER * look.quality

    def read_with(self, model: Model) -> None:
        """Read the kept looks again with another model, whose vectors may differ."""
        self.best = [replace(look, model=model) for look in self.best]
        self._sum = sum(look.vector for look in self.best)

    def absorb(self, other: "Visit") -> None:
        """Go on as another visit, which has proved to be of the same person."""
        self.latest = other.latest
        self._sum = self._sum + other._sum


def assign(looks: list[Look], visits: Iterable[Visit]) -> Pairs:
    """Add each look of one frame to its own visit, which is a new one if none of these fits."""
    candidates = list(itertools.product(looks, visits))
    comparable = {(look, visit) for look, visit in candidates if visit.best and not look.flaw}
    by_face = {pair: _likeness(*pair) for pair in candidates if pair in comparable}
    by_place = {pair: _nearness(*pair) for pair in candidates if pair not in comparable}
    pairs: Pairs = {}
    for fits in (by_face, by_place):
        for look, visit in sorted(fits, key=fits.__getitem__, reverse=True):
            if fits[look, visit] > 0 and look not in pairs and visit not in pairs.values():
                pairs[look] = visit
    for look in looks:
        pairs.setdefault(look, Visit(look)).add(look)
    return pairs


def _likeness(look: Look, visit: Visit) -> float:
    """Above 0 if the look has the visitor's face."""
    calibration = look.model.calibration
    score = calibration.pair_scores(look.vector[None], visit.appearance[None]).item()
    return score - calibration.threshold(rate=_MISTAKEN)


def _nearness(look: Look, visit: Visit) -> float:
    """Above 0 if the look lies where the visitor was last seen."""
    return _NEAR - separation(look.face, visit.latest.face)
