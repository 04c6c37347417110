"""A search among many faces, in which even a small rate of false matches would be many photos."""

from dataclasses import dataclass
from numbers import Real

from facesieve.arrays import Bools, Floats
from facesieve.errors import FacesieveError
from facesieve.matching.calibration import Calibration
from facesieve.matching.matcher import Match, Matcher, decide

_ROUNDING = 1e-4  # by which a score in another batch may differ


@dataclass(frozen=True)
class Search:
    """A search of `n_faces` for `n_sought` of a gallery's `n_people`.

    It keeps the model's false-match rate until that would give over `max_wrong` wrong names, and
    then lowers it.
    """

    calibration: Calibration
    n_people: int
    n_sought: int
    max_wrong: float
    n_faces: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.max_wrong, Real) or not self.max_wrong > 0:
            raise FacesieveError(
                f"{self.max_wrong!r} wrong photos is no number above 0: give one such as 0.5."
            )

    @property
    def expected_wrong(self) -> float:
        """How many faces would get a sought name, if all were strangers'."""
        return self._rate * self._n_chances

    def accepts(self, match: Match) -> bool:
        """Whether a face that the model names keeps its name in so large a search."""
        return bool(match.person and match.score and self.passes(match.score))

    def passes(self, score: float) -> bool:
        return bool(decide(score, self._threshold))

    def shortlist(self, matcher: Matcher, person: int, vectors: Floats) -> Bools:
        """Which embeddings are worth scoring against a person: few, and never too few."""
        return decide(matcher.profiles.ceilings(vectors, person) + _ROUNDING, self._threshold)

    @property
    def _n_chances(self) -> float:
        return max(self.n_faces, 1) * self.n_sought / self.n_people

    @property
    def _rate(self) -> float:
        return min(self.calibration.false_match_rate, self.max_wrong / self._n_chances)

    @property
    def _threshold(self) -> float:
        return self.calibration.threshold(self.n_people, self._rate)
