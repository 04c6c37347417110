"""What the API and the page both do with a model file: look at photos, and change its people."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from facesieve import pipeline
from facesieve.errors import DownloadError, FacesieveError
from facesieve.faces.face import Face
from facesieve.model import Model
from facesieve.names import STRANGER, name_key
from facesieve.photos.sources import one_photo
from facesieve.pipeline import Opened, Reading
from facesieve.recognizer import Recognizer
from facesieve.serve.replies import RequestError
from facesieve.serve.undo import History
from facesieve.store import storage
from facesieve.store.fields import fingerprint_of
from facesieve.store.live import LiveModel
from facesieve.tasks import enrolment
from facesieve.tasks.screening import common_proportion
from facesieve.training.train import untrained

MAX_NAME_LENGTH = 200  # characters

_TIDY_SECONDS = 1

log = logging.getLogger(__name__)


class Service:
    """One model file, which other commands may change too. A missing one starts from a recipe."""

    def __init__(
        self, path: Path, recipe: str | None = None, snapshots: Path | None = None
    ) -> None:
        if not path.exists():
            _start(path, recipe)
        self._path = path
        self._live = LiveModel(path)
        self.history = History()
        self.snapshots = snapshots  # the folder of the door's visits
        if recipe not in (None, own := self.model.settings.recipe):
            raise FacesieveError(
                f"{path} already has the recipe {own}, not {recipe}: leave out --recipe, or name "
                "a new file."
            )

    @property
    def model(self) -> Model:
        """What the file holds now. A request takes it once, and keeps to it."""
        return self._live.current()

    @contextmanager
    def editing(self) -> Iterator[Recognizer]:
        """The file's model, locked against other writers, and on disk when the block ends."""
        with Recognizer.edit(self._path) as recognizer:
            yield recognizer

    @contextmanager
    def tidying(self) -> Iterator[None]:
        """Let go of forgotten people's templates even if no request comes, until the block ends."""
        stop = threading.Event()

        def tidy() -> None:
            while not stop.wait(_TIDY_SECONDS):
                self.history.expire()
                self._live.current()

        threading.Thread(target=tidy, daemon=True).start()
        try:
            yield
        finally:
            stop.set()


def read_upload(content: bytes, model: Model) -> tuple[Reading, Opened]:
    """An uploaded file's faces with their crops, as the library finds them, and its pixels."""
    try:
        photo = one_photo(content)
        opened = pipeline.open_photo(photo, model.framing)
    except DownloadError:  # the detector's, which is no fault of the file
        raise
    except FacesieveError as error:
        raise RequestError("invalid image", reason=str(error)) from None
    return pipeline.crop(photo, model.framing, opened=opened), opened


def check_new_name(name: str) -> None:
    if len(name) > MAX_NAME_LENGTH:
        raise RequestError(f"The name has {len(name)} characters: use {MAX_NAME_LENGTH} at most.")
    if name_key(name) == STRANGER:
        raise RequestError(f"{name!r} is what strangers are called: give another name.")


def is_embedded_by(model: Model, face: Face) -> bool:
    """Faces are embedded before the lock is taken, and the file may be replaced in between."""
    expected = fingerprint_of(model), model.codec.length, model.gallery.ranking.shape[1]
    return (face.fingerprint, len(face.embedding), len(face.ranking)) == expected


def check_embedded_by(model: Model, faces: Sequence[Face]) -> None:
    if not all(is_embedded_by(model, face) for face in faces):
        raise RequestError("The model was trained again after the photo was read: try it again.")


def screened(model: Model, name: str, photos: Sequence[Reading], force: bool) -> list[Reading]:
    """The photos under a name, with a `problem` on each whose first face must not be enrolled."""
    check_new_name(name)
    check_embedded_by(model, [each.face for each in photos if each.faces])
    try:
        common_proportion(photos, model.framing.proportion)
    except FacesieveError as error:
        raise RequestError(str(error)) from None
    named = [replace(each, photo=replace(each.photo, person=name)) for each in photos]
    return enrolment.screened(model, named, force)


def why_skipped(photo: Reading) -> str:
    if isinstance(photo.problem, enrolment.ShowsAnotherError):
        return f"it shows {photo.problem.person}, who is already enrolled"
    return str(photo.problem)


def can_force(photo: Reading) -> bool:
    """Whether the user may overrule the reason why a photo was left out."""
    return isinstance(photo.problem, enrolment.ShowsAnotherError)


def _start(path: Path, recipe: str | None) -> None:
    model = untrained(recipe)
    with storage.locked(path):
        if not path.exists():  # another command may have made it while this one waited
            storage.save(model, path)
            log.warning("Started a new model in %s, with nobody enrolled.", path)
