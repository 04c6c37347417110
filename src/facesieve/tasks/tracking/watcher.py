"""From frames to the arrivals and departures of visits, one of each for a person in view."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from facesieve.errors import FacesieveError
from facesieve.faces.face import Box
from facesieve.faces.head import Head
from facesieve.model import Model
from facesieve.observations import Observation, Observer, check_finds_faces
from facesieve.photos.sources import Image
from facesieve.results import Event
from facesieve.tasks.tracking.verdicts import Trial
from facesieve.tasks.tracking.visits import MOMENT, Visit, assign

ABSENCE = 3.0  # seconds out of sight that end a visit

_FLICKER = 0.15  # seconds; the detector may see a face in anything for a frame or two


class Notice(NamedTuple):
    """An event, with the best view of its visitor so far."""

    event: Event
    head: Head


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
        self._trials: dict[Visit, Trial] = {}  # of the open visits
        self._numbers: dict[Visit, int] = {}  # of those whose arrival is reported
        self._in_view: list[Visit] = []
        self._n_arrivals = 0

    def use(self, model: Model) -> None:
        """Go on with this model, which may be the same."""
        if model is self._model:
            return
        check_finds_faces(model)
        self._model = model
        for visit, trial in self._trials.items():
            visit.read_with(model)
            trial.review(model.matcher)

    def see(self, time: float, frame: Image | None) -> list[Notice]:
        """What a frame settles. None stands for a moment without a picture."""
        seen = [] if frame is None else self._observer.observe(self._model, time, frame)
        return [] if seen is None else self.weigh(time, seen)

    def weigh(self, time: float, seen: list[Observation]) -> list[Notice]:
        """What the observations of one frame's faces settle."""
        notices = []
        self._in_view = assign(seen, self._trials, self._model.matcher)
        for visit in list(self._in_view):
            trial = self._trials.setdefault(visit, Trial(visit))
            trial.go_on(self._model.matcher)
            if trial.verdict and visit not in self._numbers and not self._joins_its_twin(visit):
                notices.append(self._arrive(visit))
        # Only now, so that a pause of the caller's is not taken for an absence.
        return notices + self._end_those_unseen_since(time - self._absence)

    def finish(self) -> list[Notice]:
        """End the visits of everyone who is still there."""
        self._in_view = []
        return self._end_those_unseen_since(float("inf"))

    def in_view(self) -> Iterator[tuple[Box, str | None, bool]]:
        """For each face of the last frame: its box, its name, and whether that is decided."""
        for visit in self._in_view:
            verdict = self._trials[visit].verdict
            is_decided = verdict is not None and verdict.status != "unsure"
            yield self._box(visit.latest), self._trials[visit].person, is_decided

    def _end_those_unseen_since(self, time: float) -> list[Notice]:
        notices = []
        for visit in sorted(self._trials, key=lambda visit: visit.latest.time):
            if visit in self._trials and visit.latest.time < time:
                notices += self._end(visit)
        return notices

    def _end(self, visit: Visit) -> list[Notice]:
        """The departure, after the arrival if the visit was too short for that to be reported."""
        self._trials[visit].close(self._model.matcher)
        if self._joins_its_twin(visit):
            return []
        notices = []
        if visit not in self._numbers and not self._is_a_glimpse(visit):
            notices.append(self._arrive(visit))
        if visit in self._numbers:
            notices.append(self._notice("left", visit, visit.latest))
        self._drop(visit)
        return notices

    def _arrive(self, visit: Visit) -> Notice:
        self._n_arrivals += 1
        self._numbers[visit] = self._n_arrivals
        visit.is_known |= bool(self._trials[visit].person)  # so that nobody takes over the name
        return self._notice("arrived", visit, visit.first)

    def _joins_its_twin(self, visit: Visit) -> bool:
        """If another open visit is of the same person, let that go on for both."""
        twin = next((other for other in self._rivals(visit) if self._are_one(visit, other)), None)
        if twin is None:
            return False
        twin.absorb(visit, self._are_alike(visit, twin))
        if visit in self._numbers:
            self._numbers[twin] = self._numbers[visit]
        if not self._trials[twin].person and (visit in self._numbers or self._trials[visit].person):
            self._trials[twin].verdict = self._trials[visit].verdict
        self._in_view = [twin if each is visit else each for each in self._in_view]
        self._drop(visit)
        return True

    def _rivals(self, visit: Visit) -> list[Visit]:
        """The open visits that have not been seen beside this one, so may be of the same person."""
        return [other for other in self._trials if not visit.was_beside(other)]

    def _are_one(self, visit: Visit, other: Visit) -> bool:
        if visit in self._numbers and other in self._numbers:
            return False
        names = self._trials[visit].person, self._trials[other].person
        if all(names):
            return names[0] == names[1]
        if not visit.shares_a_track(other):
            return self._are_alike(visit, other)
        # A face that changes in mid-track is a new one only if both were seen well, and differ.
        if (names[0] or visit.is_fair) and (names[1] or other.is_fair):
            return self._model.matcher.may_be_one(visit.mean_face, other.mean_face)
        return True

    def _are_alike(self, visit: Visit, other: Visit) -> bool:
        if not (visit.faces and other.faces):
            return False
        return bool(self._model.matcher.verify(visit.mean_face, other.mean_face))

    def _is_a_glimpse(self, visit: Visit) -> bool:
        """Whether so brief a track may be no face at all, or a poor view of another visitor."""
        verdict = self._trials[visit].verdict
        if verdict and verdict.status != "unsure":
            return False
        return visit.stay < (MOMENT if self._rivals(visit) else _FLICKER)

    def _drop(self, visit: Visit) -> None:
        del self._trials[visit]
        self._numbers.pop(visit, None)

    def _notice(self, kind: Literal["arrived", "left"], visit: Visit, seen: Observation) -> Notice:
        verdict = self._trials[visit].verdict
        assert verdict is not None
        number, time, box = self._numbers[visit], round(seen.time, 3), self._box(seen)
        event = Event(kind, number, time=time, box=box, **verdict._asdict())
        return Notice(event, visit.best[0].head)

    def _box(self, seen: Observation) -> Box:
        x, y, width, height = seen.face.box
        return x + self._corner[0], y + self._corner[1], width, height
