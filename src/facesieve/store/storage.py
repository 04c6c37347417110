"""Model files on disk: private, replaced whole or not at all, and by one writer at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from facesieve.errors import FacesieveError, ModelFileError
from facesieve.files import beside, check_replaceable, write_file
from facesieve.model import Model
from facesieve.store.format import DIGEST_SIZE, MAGIC, from_bytes, to_bytes

if TYPE_CHECKING:
    from filelock import BaseFileLock


def load(path: Path) -> tuple[Model, bytes]:
    """The model, and the checksum that tells this state of the file from any other."""
    try:
        with path.open("rb") as file:
            content = file.read(len(MAGIC))
            if content == MAGIC:  # a foreign file may be huge
                content += file.read()
    except OSError as error:
        raise ModelFileError(
            f"Cannot read the model {path} ({error.strerror}): `facesieve train` makes one."
        ) from error
    return from_bytes(content, str(path)), content[-DIGEST_SIZE:]


def save(model: Model, path: Path) -> bytes:
    """Replace the file and give its checksum. The caller holds the lock."""
    content = to_bytes(model)
    write_private(content, path)
    return content[-DIGEST_SIZE:]


def write_private(content: bytes, path: Path) -> None:
    """Write a file that holds templates. If it is new, only its owner can read it."""
    write_file(content, path, private=True)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other writers of this model waiting. Readers need no lock."""
    check_replaceable(path)
    try:
        held = _lock(beside(path, "lock")).acquire()
    except OSError as error:
        raise FacesieveError(
            f"Cannot write beside {path} ({error.strerror}): choose another folder."
        ) from error
    with held:
        yield


def check_writable(path: Path, overwrite: bool, expected: bytes | None = None) -> None:
    """Refuse to lose anything by writing here.

    That is a foreign file, or people in a state other than the one whose checksum is `expected`.
    """
    check_replaceable(path)
    if overwrite or not path.exists() or not path.stat().st_size:
        return
    remedy = "choose another name, or replace it with --force (overwrite=True in Python)."
    try:
        model, checksum = load(path)
    except ModelFileError as error:
        raise FacesieveError(
            f"{path} exists and is not a model that this release can read: {remedy}"
        ) from error
    if expected not in (None, checksum):
        raise FacesieveError(
            f"{path} has changed since it was loaded: load it again, or use Recognizer.edit."
        )
    if model.gallery.people and expected is None:
        raise FacesieveError(
            f"{path} holds {len(model.gallery.people)} enrolled people, who would be lost: {remedy}"
        )


@cache
def _lock(path: Path) -> "BaseFileLock":
    """One lock object for each file, so that its holder can take it again.

    Any user may open the empty file: one that root leaves must not shut out the model's owner.
    """
    from filelock import FileLock

    return FileLock(path, mode=0o666)
