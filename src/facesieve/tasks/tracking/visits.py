"""Which looks show the same visitor.

Place alone would swap two people who cross, and lose one who passes behind a pillar. So a look
goes to the visit whose face it has. Place decides only where a face that matches no visit may be
half hidden, or may have been so until now.
"""

import itertools
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from facesieve.arrays import Floats
from facesieve.faces.follower import separation
from facesieve.features.gabor import unit
from facesieve.model import Model
from facesieve.tasks.tracking.looks import Look

N_BEST = 8  # looks that a visit keeps
FAIR_LOOKS = 5  # the fewest that establish a visit, and from which anyone is called a stranger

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
        The last look.
    is_latest_evidence : bool
        Whether that look counts towards who this is.
    best : list of Look
        The `N_BEST` looks of the highest quality among those that are evidence.
    n_looks : int
        How many looks were evidence.
    improved : float
        The time at which the view last became clearly better.
    is_known : bool
        Whether the face is known well enough that a clear look unlike it is of someone else.
    """

    def __init__(self, first: Look) -> None:
        self.start = self.improved = first.time
        self.latest = first
        self.is_latest_evidence = self.is_known = False
        self.n_looks = 0
        self.best: list[Look] = []
        self._sum: Floats | float = 0.0  # of the looks' vectors
        self._quality_to_beat = 0.0

    def likeness(self, look: Look) -> float:
        """Above 0 if a look has this visitor's face. It tells visitors apart, and names none."""
        if look.flaw or not self.best:
            return 0
        calibration, mean = look.model.calibration, unit(np.asarray(self._sum))
        score = calibration.pair_scores(look.vector[None], mean[None]).item()
        return score - calibration.threshold(rate=_MISTAKEN)

    def nearness(self, look: Look) -> float:
        """Above 0 if a look lies where this visitor was last seen, and may yet be of them."""
        if look.is_clear and self.is_known:
            return 0
        return _NEAR - separation(look.face, self.latest.face)

    def add(self, look: Look) -> None:
        """Go on with a look. If it is unlike the earlier ones, only the clearer side is kept."""
        self.latest, self.is_latest_evidence = look, False
        if look.flaw:
            return
        if self.best and self.likeness(look) <= 0:
            if not look.is_clear:
                return
            self.best, self._sum, self._quality_to_beat = [], 0.0, 0.0
        self.is_known |= look.is_clear
        self.is_latest_evidence = True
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
        self.latest = max(self.latest, other.latest, key=lambda look: look.time)
        self._sum = self._sum + other._sum


def assign(looks: list[Look], visits: Iterable[Visit]) -> Pairs:
    """Add each look of one frame to its own visit, which is a new one if none of these fits."""
    candidates = list(itertools.product(looks, visits))
    by_face = {(look, visit): visit.likeness(look) for look, visit in candidates}
    by_place = {(look, visit): visit.nearness(look) for look, visit in candidates}
    # A face that is still half behind a pillar may start a visit, which must not outbid its own.
    established = {pair: fit for pair, fit in by_face.items() if pair[1].n_looks >= FAIR_LOOKS}
    pairs: Pairs = {}
    for fits in (established, by_face, by_place):
        for look, visit in sorted(fits, key=fits.__getitem__, reverse=True):
            if fits[look, visit] > 0 and look not in pairs and visit not in pairs.values():
                pairs[look] = visit
    for look in looks:
        pairs.setdefault(look, Visit(look)).add(look)
    return pairs
