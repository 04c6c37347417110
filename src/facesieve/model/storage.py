"""Model files on disk: private to their owner, replaced whole or not at all, and by one writer at a time."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from facesieve.errors import FacesieveError, ModelFileError
from facesieve.model.format import DIGEST_SIZE, MAGIC, from_bytes, to_bytes
from facesieve.model.model import Model


def load(path: Path) -> tuple[Model, bytes]:
    """The model, and the checksum that tells this state of the file from any other."""
    try:
        with path.open("rb") as file:
            content = file.read(len(MAGIC))
            content += file.read() if content == MAGIC else b""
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
    """Replace the file, whole or not at all, by one that only its owner can read."""
    draft = _beside(
        path, "part"
    )  # one fixed name, so what a killed writer left does not outlive the next save
    try:
        draft.unlink(missing_ok=True)
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path.resolve())
    except OSError as error:
        raise FacesieveError(
            f"Cannot write {path} ({error.strerror}); any earlier file is unchanged."
        ) from error
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other writers of this model waiting. Readers need no lock."""
    from filelock import FileLock

    try:
        held = FileLock(_beside(path, "lock"), is_singleton=True).acquire()
    except OSError as error:
        raise FacesieveError(
            f"Cannot write beside {path} ({error.strerror}): choose another folder."
        ) from error
    with held:
        yield


def check_writable(path: Path, overwrite: bool, expected: bytes | None = None) -> None:
    """Refuse to lose anything by writing here: a foreign file, or people in a state other than `expected`."""
    if path.is_dir() or (path.exists() and not path.is_file()):
        raise FacesieveError(
            f"{path} is not a file: give a file name for the model, such as people.sieve."
        )
    if not path.parent.is_dir():
        raise FacesieveError(
            f"The folder {path.parent} does not exist: create it, or write the model elsewhere."
        )
    if overwrite or not path.exists() or not path.stat().st_size:
        return
    remedy = "choose another name, or replace it with --force (overwrite=True in Python)."
    try:
        model, digest = load(path)
    except ModelFileError as error:
        raise FacesieveError(
            f"{path} exists and is not a model that this release can read: {remedy}"
        ) from error
    if expected not in (None, digest):
        raise FacesieveError(
            f"{path} has changed since it was loaded: load it again, or use Recognizer.edit."
        )
    if model.gallery.people and expected is None:
        raise FacesieveError(
            f"{path} holds {len(model.gallery.people)} enrolled people, who would be lost: {remedy}"
        )


def _beside(path: Path, suffix: str) -> Path:
    real = path.resolve()
    return real.with_name(f".{real.name}.{suffix}")
