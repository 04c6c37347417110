"""The decisions: whose a face is, and whether two faces are one person's."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from facesieve.arrays import Bools, Floats, Ints
from facesieve.faces.face import Face, embeddings_of
from facesieve.faces.quality import Flaw
from facesieve.matching.calibration import Calibration
from facesieve.matching.codec import Codec
from facesieve.matching.cosine import MeanViews, PlainCosine
from facesieve.matching.gallery import Gallery
from facesieve.matching.profiles import Profiles
from facesieve.results import Verdict

NO_LIKENESS = -1.0  # the score of a blank or noise crop, below every threshold

_BATCH = 1024  # faces
_NAMEABLE = (None, Flaw.DOUBTFUL)  # what scores high enough with a person is a face after all


class Match(NamedTuple):
    """What a model makes of a face. `closest` and `score` are None if nobody is enrolled."""

    person: str | None  # the name, if the face gets one
    closest: str | None
    score: float | None
    threshold: float


def decide(scores: Floats | float, threshold: float) -> Bools:
    """Whether each score is high enough."""
    return np.asarray(np.greater(scores, threshold))


class Matcher:
    """Judges faces against one gallery. `threshold` depends on its number of people."""

    def __init__(self, calibration: Calibration, codec: Codec, gallery: Gallery) -> None:
        self._calibration = calibration
        self._rule = calibration.rule
        self._gallery = gallery
        self.profiles: Profiles | MeanViews
        if isinstance(self._rule, PlainCosine):
            self.profiles = MeanViews(self._rule, codec, gallery)
        else:
            self.profiles = Profiles(self._rule, codec, gallery)
        self.threshold = self._threshold_at(calibration.false_match_rate)

    def match(self, faces: Sequence[Face], *, clearly: bool = False) -> list[Match]:
        """Whom each face is closest to, and whether that is close enough, or `clearly` so."""
        threshold = self._clear_threshold if clearly else self.threshold
        if not self._gallery.people:
            return [Match(None, None, None, threshold)] * len(faces)
        matches = []
        for start in range(0, len(faces), _BATCH):
            batch = faces[start : start + _BATCH]
            closest = self._closest(batch)
            scores = self._scores(batch, closest)
            for face, person, score in zip(batch, closest, scores, strict=True):
                matches.append(self._match(person, score, threshold, face.flaw))
        return matches

    def margins(self, faces: Sequence[Face]) -> Floats:
        """How far above the threshold each face scores. One that cannot be judged is lowest."""
        matched = zip(faces, self.match(faces), strict=True)
        scores = [match.score if face.flaw in _NAMEABLE else NO_LIKENESS for face, match in matched]
        return np.asarray(np.array(scores, dtype=float) - self.threshold)

    def match_track(self, faces: Sequence[Face], share: float) -> Match:
        """Whose several views of one face are, at this share of the false-match rate.

        The score is the mean of the views' scores against one person.
        """
        threshold = self._threshold_at(share * self._calibration.false_match_rate)
        if not self._gallery.people:
            return Match(None, None, None, threshold)
        closest = self._closest_to_track(faces)
        score = self._scores(faces, np.full(len(faces), closest)).mean()
        return self._match(closest, score, threshold)

    def is_near_miss(self, match: Match) -> bool:
        """Whether an unnamed face leans towards its closest person."""
        threshold = self._pair_threshold_at(self._calibration.near_rate)
        return match.score is not None and bool(decide(match.score, threshold))

    def may_be_enrolled(self, faces: Sequence[Face]) -> bool:
        """Whether several views of one unnamed face are too like someone to be a stranger's.

        Plain cosines decide: an offset withholds a name, but is no ground for alarm.
        """
        if not self._gallery.people:
            return False
        cosines = self.profiles.cosines(embeddings_of(faces)).mean(axis=0)
        return bool(np.any(cosines > self.profiles.floors))

    def may_be_one(self, one: Face, other: Face) -> bool:
        """Whether two faces are one person's, or nearly pass for that."""
        threshold = self._calibration.pair_threshold(self._calibration.near_rate)
        return bool(decide(self._pair_score(one, other), threshold))

    def verify(self, one: Face, other: Face) -> Verdict:
        """Whether two faces are one person's, whoever is enrolled."""
        score = self._pair_score(one, other)
        threshold = self._calibration.threshold()
        return Verdict(bool(decide(score, threshold)), score, threshold)

    def clear_pairs(self, some: Floats, others: Floats) -> Floats:
        """(n, m): the scores of those pairs of embeddings that are clearly one person's, else 0."""
        scores = self._rule.pair_scores(some, others)
        threshold = self._calibration.pair_threshold(self._calibration.clear_rate)
        return np.where(decide(scores, threshold), scores, 0)

    def would_name(self, faces: Sequence[Face], people: Ints) -> Bools:
        """Whether each face scores high enough with the person in its row."""
        return decide(self._scores(faces, people), self.threshold)

    def rivals(self, faces: Sequence[Face], owners: Ints) -> tuple[Ints, Bools]:
        """The closest other person to each enrolled face, and whether it clearly shows them.

        Each rival is judged as if enrolled alone, since the gallery holds the face itself.
        """
        vectors = embeddings_of(faces)
        cosines = self.profiles.cosines(vectors)
        cosines[np.arange(len(vectors)), owners] = -np.inf
        rivals = cosines.argmax(axis=1)
        scores = self.profiles.scores(vectors, rivals, alone=True)
        is_clear = decide(scores, self._pair_threshold_at(self._calibration.clear_rate))
        return rivals, is_clear & (rivals != owners)

    def similarities(self, faces: Sequence[Face]) -> Floats:
        """(n, people): what the people are ranked by, at most 1 and higher when more alike.

        With a ranker it is 1 − |p − g|² / 2|p|² for the nearest g, which has no unit.
        """
        stored = self._gallery.ranking
        if not stored.size:
            return self.profiles.cosines(embeddings_of(faces))
        probes = np.array([face.ranking for face in faces])
        nearness = probes @ stored.T - np.vecdot(stored, stored) / 2
        by_person = np.maximum.reduceat(nearness, self._gallery.starts, axis=1)
        return np.asarray(0.5 + by_person / np.maximum(np.vecdot(probes, probes), 1e-12)[:, None])

    @property
    def _clear_threshold(self) -> float:
        return self._threshold_at(self._calibration.clear_rate)

    def _threshold_at(self, rate: float) -> float:
        return self._calibration.threshold(len(self._gallery.people), rate)

    def _pair_threshold_at(self, rate: float) -> float:
        """For one pair, if the rate is to hold over all the enrolled people."""
        return self._calibration.pair_threshold(rate / max(len(self._gallery.people), 1))

    def _pair_score(self, one: Face, other: Face) -> float:
        score = self._rule.pair_scores(one.embedding[None], other.embedding[None]).item()
        return score / max(self._rule.widening(x.n_landmarks) for x in (one, other))

    def _closest(self, faces: Sequence[Face]) -> Ints:
        if self._gallery.ranking.size:
            return np.asarray(self.similarities(faces).argmax(axis=1))
        return self.profiles.closest(embeddings_of(faces))

    def _closest_to_track(self, faces: Sequence[Face]) -> int:
        return int(self.similarities(faces).mean(axis=0).argmax())

    def _scores(self, faces: Sequence[Face], people: Ints) -> Floats:
        widenings = [self._rule.widening(face.n_landmarks) for face in faces]
        return np.asarray(self.profiles.scores(embeddings_of(faces), people) / widenings)

    def _match(
        self, person: int, score: float, threshold: float, flaw: Flaw | None = None
    ) -> Match:
        if flaw is Flaw.FEATURELESS:
            return Match(None, None, NO_LIKENESS, threshold)
        closest = self._gallery.people[person]
        is_named = flaw in _NAMEABLE and decide(score, threshold)
        return Match(closest if is_named else None, closest, float(score), threshold)
