"""Which observations show the same visitor.

Place alone would swap two people who cross, and lose one who passes behind a pillar. So an
observation goes to the visit whose face it has. Place decides only where a face that matches no
visit may be half hidden, or may have been so until now.
"""

from collections.abc import Iterable

import numpy as np

from facesieve.arrays import Floats
from facesieve.faces.face import embeddings_of
from facesieve.features.gabor import unit
from facesieve.matching.matcher import Matcher
from facesieve.model import Model
from facesieve.observations import Observation, separations

N_BEST = 8  # observations that a visit keeps
N_FAIR = 5  # the fewest that establish a visit, and from which anyone is called a stranger

_NEAR = 1.0  # the separation within which a face may be the one that was last seen there
_BETTER = 1.1  # times the quality so far, for the view to count as still improving


class Visit:
    """One person's time in view. It takes the same memory however long that is.

    Attributes
    ----------
    start : float
        The time of the first observation.
    latest : Observation
        The last one.
    is_latest_evidence : bool
        Whether that counts towards who this is.
    best : list of Observation
        The `N_BEST` of the highest quality among those that are evidence.
    n_evidence : int
        How many were evidence.
    improved : float
        The time at which the view last became clearly better.
    is_known : bool
        Whether the face is known well enough that a clear one unlike it is someone else's.
    """

    def __init__(self, first: Observation) -> None:
        self.start = self.improved = first.time
        self.latest = first
        self.is_latest_evidence = self.is_known = False
        self.n_evidence = 0
        self.best: list[Observation] = []
        self._sum: Floats | float = 0.0  # of the embeddings
        self._quality_to_beat = 0.0

    @property
    def embedding(self) -> Floats:
        """The mean of the evidence so far. It tells visitors apart, and names none."""
        return unit(np.asarray(self._sum))

    def add(self, seen: Observation, is_alike: bool = True) -> None:
        """Go on with an observation. If it is unlike the earlier ones, the clearer side is kept."""
        self.latest, self.is_latest_evidence = seen, False
        if seen.flaw:
            return
        if self.best and not is_alike:
            if not seen.is_clear:
                return
            self.best, self._sum, self._quality_to_beat = [], 0.0, 0.0
        self.is_known |= seen.is_clear
        self.is_latest_evidence = True
        self.n_evidence += 1
        self._sum = self._sum + seen.face.embedding
        self.best = sorted([*self.best, seen], key=lambda kept: -kept.quality)[:N_BEST]
        if seen.quality > self._quality_to_beat:
            self.improved, self._quality_to_beat = seen.time, _BETTER * seen.quality

    def read_with(self, model: Model) -> None:
        """Go on with another model, whose embeddings may differ."""
        self.best = [seen.read_with(model) for seen in self.best]
        self._sum = sum(seen.face.embedding for seen in self.best)

    def absorb(self, other: "Visit") -> None:
        """Go on as another visit, which has proved to be of the same person."""
        self.latest = max(self.latest, other.latest, key=lambda seen: seen.time)
        self._sum = self._sum + other._sum


def assign(frame: list[Observation], earlier: Iterable[Visit], matcher: Matcher) -> list[Visit]:
    """Add each observation of a frame to its own visit, which is new if no earlier one fits."""
    visits = list(earlier)
    by_face, by_place = _likeness(frame, visits, matcher), _nearness(frame, visits)
    # A face that is still half behind a pillar may start a visit, which must not outbid its own.
    established = by_face * [visit.n_evidence >= N_FAIR for visit in visits]
    column_of: dict[int, int] = {}
    taken: set[int] = set()
    for fits in (established, by_face, by_place):
        pairs = np.argwhere(fits > 0)
        for row, column in pairs[np.argsort(-fits[fits > 0], kind="stable")].tolist():
            if row not in column_of and column not in taken:
                column_of[row] = column
                taken.add(column)

    assigned = []
    for row, seen in enumerate(frame):
        is_new = row not in column_of
        assigned.append(Visit(seen) if is_new else visits[column_of[row]])
        assigned[-1].add(seen, is_alike=is_new or by_face[row, column_of[row]] > 0)
    return assigned


def _likeness(frame: list[Observation], visits: list[Visit], matcher: Matcher) -> Floats:
    """(observations, visits): above 0 where one clearly has the other's face."""
    rows = [row for row, seen in enumerate(frame) if not seen.flaw]
    columns = [column for column, visit in enumerate(visits) if visit.best]
    likeness = np.zeros((len(frame), len(visits)))
    if rows and columns:
        faces = embeddings_of([frame[row].face for row in rows])
        means = np.array([visits[column].embedding for column in columns])
        likeness[np.ix_(rows, columns)] = matcher.clear_pairs(faces, means)
    return likeness


def _nearness(frame: list[Observation], visits: list[Visit]) -> Floats:
    """The same, above 0 where one lies where the other was last seen, and may yet be of them."""
    places = [seen.detection for seen in frame], [visit.latest.detection for visit in visits]
    is_sure = np.outer([seen.is_clear for seen in frame], [visit.is_known for visit in visits])
    return np.where(is_sure, 0, _NEAR - separations(*places))
