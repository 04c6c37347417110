"""Writing any output file: whole or not at all, and with an error that names it if that fails."""

import errno
import os
import shutil
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from facesieve.errors import FacesieveError

_RENAME_WAITS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2)  # seconds
_ANY_WRITE_BIT = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def write_file(content: bytes, path: Path, *, private: bool = False, durable: bool = True) -> None:
    """Make `content` the file's content, as `replacing` does."""
    with replacing(path, private=private, durable=durable) as draft:
        draft.write_bytes(content)


@contextmanager
def replacing(
    path: Path, *, private: bool = False, durable: bool = True, suffix: str = ""
) -> Iterator[Path]:
    """Give a draft to fill, which takes the place of `path` if the block ends without an error.

    An existing file keeps its owner and permissions, and a symbolic link stays a link.

    Parameters
    ----------
    path : Path
        The file to create or replace.
    private : bool
        Whether only its owner may read a new file.
    durable : bool
        Whether to wait until the file would outlast a power cut, which takes milliseconds.
    suffix : str
        How the draft's name must end, for a writer that picks its format by the name.

    Yields
    ------
    Path
        An empty hidden file in the same folder.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     with replacing(Path(folder, "notes.txt")) as draft:
    ...         _ = draft.write_text("whole")
    ...     os.listdir(folder)
    ['notes.txt']
    """
    check_replaceable(path)
    target = real_path(path)
    # One fixed name, so that what a killed writer left does not outlive the next write.
    draft = beside(target, f"part{suffix}")
    try:
        draft.unlink(missing_ok=True)
        draft.touch(0o600 if private or target.exists() else 0o666, exist_ok=False)
        yield draft
        with draft.open("rb+") as file:
            if target.exists():
                _copy_access(target, draft)
            if durable:
                _sync(file.fileno())
        _rename(draft, target)
    except OSError as error:
        raise FacesieveError(
            f"Cannot write {path} ({error.strerror or error}); any earlier file is unchanged."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()
    if durable:
        _sync_folder(target.parent)


def check_replaceable(path: Path) -> None:
    """Refuse a path in no folder, a read-only file, and anything that is not a plain file."""
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        if not path.parent.is_dir():
            raise FacesieveError(
                f"The folder {path.parent} does not exist: create it, or write elsewhere."
            ) from None
        return
    except OSError as error:
        raise FacesieveError(
            f"Cannot write {path} ({error.strerror}): choose another name."
        ) from error
    if not stat.S_ISREG(mode):
        raise FacesieveError(f"{path} is not a file: give the name of a file to write.")
    if not (mode & _ANY_WRITE_BIT and os.access(path, os.W_OK)):  # the second lets root write all
        raise FacesieveError(f"{path} is read-only: make it writable, or write elsewhere.")


def real_path(path: Path) -> Path:
    """The path with its links followed. Unlike `Path.resolve`, this never raises on a loop."""
    return Path(os.path.realpath(path))


def beside(path: Path, suffix: str) -> Path:
    """The name of a hidden file that belongs with this one."""
    real = real_path(path)
    return real.with_name(f".{real.name}.{suffix}")


def _copy_access(old: Path, new: Path) -> None:
    """Hand on the group, owner, mode and access lists, as far as this user and disk allow."""
    status = old.stat()
    if os.name == "posix":
        with suppress(PermissionError):
            os.chown(new, -1, status.st_gid)
            os.chown(new, status.st_uid, -1)
    with suppress(PermissionError):
        shutil.copystat(old, new)
        os.utime(new)  # copystat also copied the old file's times


def _rename(draft: Path, target: Path) -> None:
    """Windows refuses to replace a file while anyone reads it, so wait for readers."""
    for wait in _RENAME_WAITS:
        with suppress(PermissionError):
            draft.replace(target)
            return
        time.sleep(wait)
    draft.replace(target)


def _sync(descriptor: int) -> None:
    """Wait for the disk. On macOS, `fsync` waits only until the disk's own cache has the data."""
    if sys.platform == "darwin":
        import fcntl

        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.ENOTTY):  # a network disk's
                raise
    os.fsync(descriptor)


def _sync_folder(folder: Path) -> None:
    """Make a rename outlast a power cut. Windows and some network disks cannot be asked to."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            _sync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EINVAL, errno.ENOTSUP):
            raise FacesieveError(
                f"The change to {folder} may not have reached the disk ({error.strerror}): "
                "check the disk, and try again."
            ) from error
