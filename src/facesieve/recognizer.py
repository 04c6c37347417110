"""The facade: photos in, names out."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

from facesieve.crops import Cropper, Reading, common_proportion, stack, usable
from facesieve.errors import FacesieveError, NoFaceError
from facesieve.model import storage
from facesieve.model.format import VERSION
from facesieve.model.gallery import Gallery
from facesieve.model.matcher import NO_LIKENESS
from facesieve.model.model import Model, Settings
from facesieve.parallel import run_jobs
from facesieve.photos import sources
from facesieve.photos.photo import person_name
from facesieve.photos.sources import Image, Names, PathLike, Photos

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Result:
    """One face, or one photo that has none.

    `person` is None unless the status is "match"; `closest` is the nearest person even below the threshold.
    `box` is (x, y, width, height) in the upright photo. `reason` says why a photo gave no face.
    """

    path: str | None
    status: Literal["match", "unknown", "no_face", "unreadable"]
    person: str | None = None
    closest: str | None = None
    score: float | None = None
    box: tuple[int, int, int, int] | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Verdict:
    """Whether two photos show one person. It is true or false as `same` is."""

    same: bool
    score: float
    threshold: float

    def __bool__(self) -> bool:
        return self.same


class Recognizer:
    """A trained model and the people enrolled in it. Make one with `train` or `load`.

    A photo is a path, or an array of uint8, uint16 or float: grey (h, w), or colour (h, w, 3) in RGB order.
    Photos that cannot be used are named on the "facesieve" logger, and the rest go on.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self._cropper = Cropper(model.frame, model.settings.align, model.settings.needs_graph)
        self._checksums: dict[Path, bytes] = {}  # of each file as this object last read or wrote it

    @classmethod
    def train(
        cls,
        photos: Photos,
        names: Names | None = None,
        *,
        recipe: str = "jets",
        budget: int | None = None,
        align: str = "detect",
        enroll: bool = True,
        seed: int = 0,
        false_match_rate: float = 0.01,
        sampling: str | None = None,
        search: str | None = None,
    ) -> Self:
        """Learn from a folder with a subfolder a person, a CSV list, or photos with their `names`."""
        from facesieve.training import (
            recipe as recipes,
        )  # scikit-learn, which recognition does without
        from facesieve.training import train

        settings = Settings(recipe, budget, align, seed, false_match_rate, sampling, search)
        cropper = train.cropper_for(settings)
        everyone = sources.labelled(photos, names)
        teaching, gallery = (
            set(sources.to_learn_from(everyone)),
            set(sources.to_enrol(everyone) if enroll else ()),
        )
        Gallery.empty(0).check_room(len(teaching | gallery))
        train.recipe_for(settings, len({photo.person for photo in teaching}))
        readings = usable(
            cropper.read_all([photo for photo in everyone if photo in teaching or photo in gallery])
        )
        lessons = [reading for reading in readings if reading.photo in teaching]
        if not lessons:
            raise FacesieveError("None of the 'train' photos can be used: see the reasons above.")
        recognizer = cls(
            train.train(recipes.Faces.of(lessons), settings, common_proportion(readings))
        )
        if enrolled := [reading for reading in readings if reading.photo in gallery]:
            recognizer._add(enrolled, {reading.photo.person for reading in lessons})
            recognizer._warn_if_hopeless(enrolled)
        return recognizer

    @classmethod
    def load(cls, path: PathLike) -> Self:
        model, checksum = storage.load(Path(path))
        recognizer = cls(model)
        recognizer._checksums[Path(path).resolve()] = checksum
        return recognizer

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the model file, whole or not at all.

        Unless `overwrite` is set, a file with people in it is replaced only if this object was loaded from
        it, or saved it, and nothing has changed it since.
        """
        real = Path(path).resolve()
        with storage.locked(Path(path)):
            storage.check_writable(Path(path), overwrite, self._checksums.get(real))
            self._checksums[real] = storage.save(self.model, Path(path))

    @classmethod
    @contextmanager
    def edit(cls, path: PathLike) -> Iterator[Self]:
        """Load, let the block change the model, and save, while other writers wait their turn."""
        storage.load(Path(path))  # a wrong path is refused before a lock file is made beside it
        with storage.locked(Path(path)):
            recognizer = cls.load(path)
            yield recognizer
            recognizer.save(path)

    @property
    def people(self) -> list[str]:
        return list(self.model.gallery.people)

    def enroll(self, photos: Photos, names: Names | None = None) -> int:
        """Add people, or more photos of them, without retraining. Returns the number of new templates."""
        wanted = (
            sources.to_enrol(sources.labelled(photos, names))
            if names is None
            else sources.labelled(photos, names)
        )
        before = len(self.model.gallery)
        self.model.gallery.check_room(len(wanted))
        readings = usable(self._cropper.read_all(wanted))
        common_proportion(readings, self.model.proportion)
        self._add(readings)
        self._warn_of_doubles(readings)
        return len(self.model.gallery) - before

    def forget(self, name: str) -> None:
        """Remove a person's name and templates."""
        self.model = replace(self.model, gallery=self.model.gallery.without(person_name(name)))

    def identify(self, photos: Photos) -> list[Result]:
        """A result for every face, a photo's most prominent first, and at least one for every photo."""
        return [result for results in self.identify_each(photos) for result in results]

    def identify_each(self, photos: Photos) -> Iterator[list[Result]]:
        """Each photo's results in turn, as they come."""
        return map(
            self._results,
            run_jobs(self._cropper.read, sources.gather(photos), "Identifying", "threads"),
        )

    def verify(self, a: Image, b: Image) -> Verdict:
        """Whether two photos show the same person, who need not be enrolled."""
        readings = [self._cropper.read(sources.one_photo(image)) for image in (a, b)]
        for reading, which in zip(readings, ("the first image", "the second image"), strict=True):
            if reading.problem:
                raise type(reading.problem)(
                    f"Cannot compare {reading.photo.path or which}: {reading.problem}."
                )
        score, threshold = (
            self.model.compare(*stack([r.cuts[0] for r in readings])),
            self.model.verify_threshold,
        )
        return Verdict(score > threshold, score, threshold)

    def info(self) -> dict[str, Any]:
        """The model's settings and sizes, as plain values."""
        model, sampler = self.model, self.model.encoder.sampler
        return asdict(model.settings) | {
            "locations": len(sampler.locations),
            "crop": list(model.frame.shape),
            "pixels_read": int(sampler.footprint(model.frame.shape).sum()),
            "template_bytes": model.encoder.codec.n_bytes,
            "threshold": model.threshold,
            "verify_threshold": model.verify_threshold,
            "calibrated_on": model.calibration.held_out,
            "templates": len(model.gallery),
            "people": self.people,
            "format": VERSION,
        }

    def _add(self, readings: list[Reading], taught: Iterable[str] = ()) -> None:
        names = [reading.photo.person for reading in readings]
        self.model = self.model.enrolling(
            names, *stack([reading.cuts[0] for reading in readings]), taught
        )

    def _warn_if_hopeless(self, enrolled: list[Reading]) -> None:
        scores = self.model.matcher(*stack([reading.cuts[0] for reading in enrolled[:100]]))
        if (scores.max(axis=1) > self.model.threshold).mean() < 0.5:
            log.warning(
                "This model leaves most of its own photos unknown: raise the budget or the false-match rate, "
                "or check the photos' names."
            )

    def _warn_of_doubles(self, readings: list[Reading]) -> None:
        """Name newcomers, among the first hundred, whom the model would also take for someone else."""
        firsts = list({reading.photo.person: reading for reading in readings}.values())[:100]
        model, people = self.model, self.model.gallery.people
        for reading, scores in zip(
            firsts, model.matcher(*stack([r.cuts[0] for r in firsts])), strict=True
        ):
            scores[people.index(reading.photo.person)] = NO_LIKENESS
            if scores.max() > model.threshold:
                log.warning(
                    "%s also matches %s. If they are one person, forget one name; if two, train on photos like theirs.",
                    reading.photo.person,
                    people[scores.argmax()],
                )

    def _results(self, reading: Reading) -> list[Result]:
        path, model = reading.photo.path, self.model
        if not reading.cuts:
            faceless = isinstance(reading.problem, NoFaceError)
            return [
                Result(path, "no_face" if faceless else "unreadable", reason=str(reading.problem))
            ]
        if not model.gallery.people:
            return [Result(path, "unknown", box=cut.box) for cut in reading.cuts]
        results = []
        for cut, scores in zip(reading.cuts, model.matcher(*stack(reading.cuts)), strict=True):
            closest, score = model.gallery.people[scores.argmax()], float(scores.max())
            known = score > model.threshold
            results.append(
                Result(
                    path,
                    "match" if known else "unknown",
                    closest if known else None,
                    closest,
                    score,
                    cut.box,
                )
            )
        return results
