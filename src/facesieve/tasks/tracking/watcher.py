"""From visits to their arrivals and departures, with the false-match rate held for each visit.

The model's threshold allows a stranger one try. Two things keep a long visit to that allowance:

- A visit's score is the mean of its best observations' scores against one person. Those are
  chosen by their quality and never by their score, so the mean is as high as one's on average, and
  varies less. Neither the best score nor the score of the mean vector has that property.
- A visit is tried at most five times, and each try has its own share of the rate. The shares sum
  to 1, so the chance that any try names a stranger is at most the rate.
"""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from facesieve.errors import FacesieveError
from facesieve.faces.face import Box
from facesieve.model import Model
from facesieve.observations import Observation, Observer, check_finds_faces
from facesieve.photos.sources import Image
from facesieve.results import Event
from facesieve.tasks.tracking.visits import N_FAIR, Visit, assign

GLANCES = {
    3: 0.1,
    10: 0.1,
    20: 0.1,
}  # early tries: after so much evidence, this share of the rate
FAIR_SHARE = 0.6  # the try after a fair look, which is the one that can declare a stranger
LAST_SHARE = 0.1  # the try as a stranger leaves, who may since have given a better view

PATIENCE = 3.0  # seconds for which the view must have stopped improving
ABSENCE = 3.0  # seconds out of sight that end a visit

log = logging.getLogger(__name__)


@dataclass
class _Verdict:
    person: str | None
    score: float | None
    number: int = 0  # of the visit, once its arrival is reported


class Watcher:
    """Turns one frame after another into events. `Recognizer.watch` describes the parameters."""

    def __init__(
        self, model: Model, region: Box | None = None, min_face: int = 0, absence: float = ABSENCE
    ) -> None:
        check_finds_faces(model)
        if not absence > 0:
            raise FacesieveError(f"An absence of {absence} seconds is not above 0: give, say, 3.")
        self._model = model
        self._observer = Observer(region, min_face)
        self._corner = region[:2] if region else (0, 0)
        self._absence = absence
        self._visits: dict[Visit, _Verdict | None] = {}  # None until the arrival is reported
        self._in_view: list[Visit] = []
        self._n_arrivals = 0

    def see(self, model: Model, time: float, frame: Image | None) -> list[Event]:
        """The events that a frame settles. None stands for a moment without a picture."""
        if model is not self._model:
            self._change_to(model)
        seen = [] if frame is None else self._observer.observe(model, time, frame)
        return [] if seen is None else self.weigh(time, seen)

    def weigh(self, time: float, seen: list[Observation]) -> list[Event]:
        """The events that the observations of one frame's faces settle."""
        events = []
        self._in_view = assign(seen, self._visits, self._model.matcher)
        for visit in list(self._in_view):
            if self._visits.setdefault(visit) is None and (verdict := self._verdict_if_due(visit)):
                events += self._arrive(visit, verdict)
        # Only now, so that a pause of the caller's is not taken for an absence.
        gone = [visit for visit in self._visits if time - visit.latest.time > self._absence]
        return events + [event for visit in gone for event in self._end(visit)]

    def finish(self) -> list[Event]:
        """End the visits of everyone who is still there."""
        self._in_view = []
        by_departure = sorted(self._visits, key=lambda visit: visit.latest.time)
        return [event for visit in by_departure for event in self._end(visit)]

    def in_view(self) -> Iterator[tuple[Box, str | None, bool]]:
        """For each face of the last frame: its box, its name, and whether that is decided."""
        for visit in self._in_view:
            x, y, width, height = visit.latest.face.box
            box = x + self._corner[0], y + self._corner[1], width, height
            verdict = self._visits[visit]
            yield box, verdict.person if verdict else None, verdict is not None

    def _change_to(self, model: Model) -> None:
        check_finds_faces(model)
        self._model = model
        for visit in self._visits:
            visit.read_with(model)

    def _verdict_if_due(self, visit: Visit) -> _Verdict | None:
        if not visit.is_latest_evidence:
            return None
        is_settled = visit.latest.time - visit.improved >= PATIENCE
        if visit.n_evidence >= N_FAIR and is_settled:
            return self._try(visit, FAIR_SHARE)
        if visit.n_evidence in GLANCES:
            verdict = self._try(visit, GLANCES[visit.n_evidence])
            return verdict if verdict.person else None
        return None

    def _try(self, visit: Visit, share: float) -> _Verdict:
        """Whose the visit's best observations are, at this share of the false-match rate."""
        match = self._model.matcher.match_track([seen.face for seen in visit.best], share)
        return _Verdict(match.person, match.score)

    def _arrive(self, visit: Visit, verdict: _Verdict) -> list[Event]:
        """Report an arrival, unless that person is already here and cannot be seen beside it."""
        for earlier, known in self._visits.items():
            is_same = verdict.person and known and known.person == verdict.person
            if is_same and earlier.latest.time != visit.latest.time:
                earlier.absorb(visit)
                del self._visits[visit]
                self._in_view = [earlier if seen is visit else seen for seen in self._in_view]
                return []
        self._n_arrivals += 1
        visit.is_known |= verdict.person is not None  # so that nobody else can take over the name
        verdict.number = self._n_arrivals
        self._visits[visit] = verdict
        return [_event("arrived", verdict, visit.start)]

    def _end(self, visit: Visit) -> list[Event]:
        """The departure, after the arrival if the visit was too short for that to be reported."""
        events = []
        verdict = self._visits[visit]
        if verdict is None:
            if verdict := self._verdict_in_passing(visit):
                events = self._arrive(visit, verdict)
        elif verdict.person is None and (last := self._try(visit, LAST_SHARE)).person:
            verdict.person, verdict.score = last.person, last.score
        self._visits.pop(visit, None)
        if verdict and verdict.number:
            events.append(_event("left", verdict, visit.latest.time))
        return events

    def _verdict_in_passing(self, visit: Visit) -> _Verdict | None:
        if visit.n_evidence >= min(GLANCES):
            verdict = self._try(visit, FAIR_SHARE + LAST_SHARE)
            if verdict.person or visit.n_evidence >= N_FAIR:
                return verdict
        stay = visit.latest.time - visit.start
        if stay >= PATIENCE:
            cause = visit.latest.flaw or "too few frames show the face well"
            log.warning("Someone was in view for %.0f s, but %s.", stay, cause)
        return None


def _event(kind: Literal["arrived", "left"], verdict: _Verdict, time: float) -> Event:
    return Event(kind, verdict.number, verdict.person, round(time, 3), verdict.score)
