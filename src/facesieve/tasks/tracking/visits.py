"""Which observations show the same visitor.

Place alone would swap two people who cross, and lose one who passes behind a pillar. So an
observation goes to the visit whose face it has. Place decides only where a face that matches no
visit may be half hidden, or may have been so until now.
"""

from collections import deque
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from facesieve.arrays import Floats
from facesieve.faces.face import Face, embeddings_of
from facesieve.features.gabor import unit
from facesieve.matching.matcher import Matcher
from facesieve.model import Model
from facesieve.observations import Observation, separations

N_BEST = 8  # observations that a visit keeps
N_FAIR = 5  # the fewest that establish a visit, and from which anyone is called a stranger
MOMENT = 1.0  # seconds: too short for one person to go and another to come

_NEAR = 1.0  # the separation within which a face may be the one that was last seen there
_BETTER = 1.1  # times the quality so far, for the view to count as still improving
_N_TIMES = 100  # of the latest observations, by which two visits are known to be of two people

Rank = tuple[bool, bool, float]


class Visit:
    """One person's time in view. It takes the same memory however long that is.

    Attributes
    ----------
    first, latest : Observation
        The two ends of the track.
    is_latest_evidence : bool
        Whether the latest counts towards who this is.
    best : list of Observation
        The `N_BEST` best, in order: clear ones, then weak ones, then those with a flaw.
    n_evidence : int
        How many were evidence.
    improved : float
        The time at which the view last became clearly better.
    is_known : bool
        Whether the face is known well enough that a clear one unlike it is someone else's.
    times : deque of float
        Of the latest observations.
    """

    def __init__(self, first: Observation) -> None:
        self.first = self.latest = first
        self.improved = first.time
        self.is_latest_evidence = self.is_known = False
        self.n_evidence = 0
        self.best: list[Observation] = []
        self.times = deque[float](maxlen=_N_TIMES)
        self._sum: Floats | float = 0.0  # of the embeddings
        self._n_summed = self._n_embedded = 0
        self._rank_to_beat = _rank(first, _BETTER)

    @property
    def stay(self) -> float:
        """In seconds."""
        return self.latest.time - self.first.time

    @property
    def is_fair(self) -> bool:
        """Whether enough clear observations agree on the face."""
        return sum(seen.is_clear for seen in self.best) >= N_FAIR

    @property
    def is_consistent(self) -> bool:
        """Whether the model takes most views for one face. If not, it could not know a member."""
        return 2 * self._n_summed > self._n_embedded

    @property
    def faces(self) -> list[Face]:
        """The best of the evidence."""
        return [seen.face for seen in self.best if not seen.flaw]

    @property
    def mean_face(self) -> Face:
        """The mean of the evidence so far. It tells visitors apart, and names none."""
        return replace(self.best[0].face, embedding=unit(np.asarray(self._sum)))

    def add(self, seen: Observation, is_alike: bool = True) -> None:
        """Go on with an observation. If it is unlike the earlier ones, the clearer side is kept."""
        self.latest, self.is_latest_evidence = seen, False
        self.times.append(seen.time)
        if not seen.is_fresh:
            return
        self._n_embedded += not seen.flaw
        if self.n_evidence and not is_alike:
            if not seen.is_clear:
                return
            self._forget_evidence()
        self._keep([seen])
        if _rank(seen) > self._rank_to_beat:
            self.improved, self._rank_to_beat = seen.time, _rank(seen, _BETTER)
        if not seen.flaw:
            self.is_known |= seen.is_clear
            self.is_latest_evidence = True
            self.n_evidence += 1
            self._n_summed += 1
            self._sum = self._sum + seen.face.embedding

    def read_with(self, model: Model) -> None:
        """Go on with another model, whose embeddings may differ."""
        self.best = [seen.read_with(model) for seen in self.best]
        self._sum = sum(face.embedding for face in self.faces)

    def was_beside(self, other: "Visit") -> bool:
        """Whether one frame has lately shown both."""
        return self.latest.time == other.latest.time or not set(self.times).isdisjoint(other.times)

    def shares_a_track(self, other: "Visit") -> bool:
        """Whether one face was followed from one into the other."""
        tracks = {self.first.track, self.latest.track}
        return not tracks.isdisjoint([other.first.track, other.latest.track])

    def absorb(self, other: "Visit", is_alike: bool) -> None:
        """Take in another visit of the same person. Of unlike faces, the better known is kept."""
        self.first = min(self.first, other.first, key=lambda seen: seen.time)
        self.latest = max(self.latest, other.latest, key=lambda seen: seen.time)
        self.times = deque(sorted([*self.times, *other.times]), _N_TIMES)
        self.is_known |= other.is_known
        self._n_embedded += other._n_embedded
        if not is_alike:
            if (self.is_fair, self._n_summed) >= (other.is_fair, other._n_summed):
                return
            self._forget_evidence()
        self.n_evidence += other.n_evidence
        self._n_summed += other._n_summed
        self._sum = self._sum + other._sum
        self._keep(other.best)

    def _forget_evidence(self) -> None:
        self.best, self._sum, self._n_summed = [], 0.0, 0

    def _keep(self, candidates: list[Observation]) -> None:
        self.best = sorted([*self.best, *candidates], key=_rank, reverse=True)[:N_BEST]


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


def _rank(seen: Observation, gain: float = 1) -> Rank:
    return seen.is_clear, not seen.flaw, gain * seen.quality


def _likeness(frame: list[Observation], visits: list[Visit], matcher: Matcher) -> Floats:
    """(observations, visits): above 0 where one clearly has the other's face."""
    rows = [row for row, seen in enumerate(frame) if not seen.flaw]
    columns = [column for column, visit in enumerate(visits) if visit.n_evidence]
    likeness = np.zeros((len(frame), len(visits)))
    if rows and columns:
        faces = embeddings_of([frame[row].face for row in rows])
        means = embeddings_of([visits[column].mean_face for column in columns])
        likeness[np.ix_(rows, columns)] = matcher.clear_pairs(faces, means)
    return likeness


def _nearness(frame: list[Observation], visits: list[Visit]) -> Floats:
    """The same, above 0 where one lies where the other was last seen, and may yet be of them.

    A known visitor's place goes to no clear face, nor to any face once they have been away.
    """
    places = [seen.detection for seen in frame], [visit.latest.detection for visit in visits]
    times = [seen.time for seen in frame], [visit.latest.time for visit in visits]
    has_been_away = np.subtract.outer(*times) > MOMENT
    is_clear = np.array([seen.is_clear for seen in frame], dtype=bool)[:, None]
    is_known = np.array([visit.is_known for visit in visits], dtype=bool)
    return np.where(is_known & (is_clear | has_been_away), 0, _NEAR - separations(*places))
