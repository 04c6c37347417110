"""What the API and the page both do with a model file: look at photos, and change its people."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from facesieve import pipeline
from facesieve.arrays import Bytes
from facesieve.errors import FacesieveError, NoFaceError
from facesieve.faces.face import Face
from facesieve.model import Model
from facesieve.names import STRANGER, name_key
from facesieve.photos.decode import read_image
from facesieve.photos.digest import digest_of
from facesieve.photos.photo import Photo
from facesieve.photos.sources import one_photo
from facesieve.pipeline import Reading
from facesieve.recognizer import Recognizer
from facesieve.serve.replies import RequestError
from facesieve.store import storage
from facesieve.store.live import LiveModel
from facesieve.tasks import enrolment
from facesieve.tasks.screening import common_proportion
from facesieve.training.train import untrained

MAX_NAME_LENGTH = 200  # characters

log = logging.getLogger(__name__)


class Service:
    """One model file, which other commands may change too. A missing one starts from the prior."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            _start(path)
        self._path = path
        self._live = LiveModel(path)

    @property
    def model(self) -> Model:
        """What the file holds now. A request takes it once, and keeps to it."""
        return self._live.current()

    @contextmanager
    def editing(self) -> Iterator[Recognizer]:
        """The file's model, locked against other writers, and on disk when the block ends."""
        with Recognizer.edit(self._path) as recognizer:
            yield recognizer


def decoded(content: bytes) -> Bytes:
    """An uploaded file's upright pixels."""
    try:
        return read_image(one_photo(content).source)
    except FacesieveError as error:
        raise RequestError("invalid image", reason=str(error)) from None


def faces_in(image: Bytes, model: Model) -> Sequence[Face]:
    """The image's faces with their crops, the most prominent first."""
    return pipeline.crop(Photo(image), model.framing).faces


def portrait(content: bytes, model: Model, number: int) -> Reading:
    """An upload that should show one clear face, counted from 1. Its pixels are let go."""
    reading = pipeline.read(Photo(decoded(content)), model)
    faces = [replace(face, digest=digest_of(content)) for face in reading.faces]
    return Reading(Photo(content), faces, reading.problem, number)


def check_new_name(name: str) -> None:
    if len(name) > MAX_NAME_LENGTH:
        raise RequestError(f"The name has {len(name)} characters: use {MAX_NAME_LENGTH} at most.")
    if name_key(name) == STRANGER:
        raise RequestError(f"{name!r} is what strangers are called: give another name.")


def enrol(
    recognizer: Recognizer, name: str, photos: Sequence[Reading], force: bool
) -> list[Reading]:
    """Enrol each photo's first face, and give the photos that were left out. One must be fit."""
    check_new_name(name)
    model = recognizer.model
    try:
        common_proportion(photos, model.framing.proportion)
    except FacesieveError as error:
        raise RequestError(str(error)) from None
    named = [replace(each, photo=replace(each.photo, person=name)) for each in photos]
    screened = enrolment.screened(model, named, force)
    fit = [each for each in screened if not each.problem]
    skipped = [each for each in screened if each.problem]
    for each in skipped:  # some clients show their users only the status
        log.warning("Did not enrol a photo of %s: %s.", name, why_skipped(each))
    if not fit:
        raise _refusal(skipped)
    recognizer.model = enrolment.enrol(model, fit, force)
    return skipped


def why_skipped(photo: Reading) -> str:
    if isinstance(photo.problem, enrolment.ShowsAnotherError):
        return f"it shows {photo.problem.person}, who is already enrolled"
    return str(photo.problem)


def _refusal(skipped: Sequence[Reading]) -> RequestError:
    """Why nothing was enrolled: the fault of the first photo that has a face, if any has."""
    for photo in skipped:
        if not isinstance(photo.problem, NoFaceError):
            can_force = isinstance(photo.problem, enrolment.ShowsAnotherError)
            return RequestError(f"Not enrolled: {why_skipped(photo)}.", can_force=can_force)
    return RequestError("no face detected")


def _start(path: Path) -> None:
    with storage.locked(path):
        if not path.exists():  # another command may have made it while this one waited
            storage.save(untrained(), path)
            log.warning("Started a new model in %s, with nobody enrolled.", path)
