"""Copies of photos in a new folder, under names that any file system takes."""

import os
import shutil
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from pathvalidate import sanitize_filename

from facesieve.errors import FacesieveError
from facesieve.files import replacing
from facesieve.names import name_key
from facesieve.progress import track

_MAX_NAME = 200  # bytes, which leaves room for a number and a draft's ending
_MAX_SUFFIX = 16  # bytes; whatever is longer is no file type
_HIDING = ". _@"  # a name that starts with one of these may be passed over as clutter


def make_unused(folder: Path) -> None:
    """Make the folder. One that holds anything is refused, so nothing is replaced or mixed in."""
    if os.path.lexists(folder) and not (folder.is_dir() and not any(folder.iterdir())):
        raise FacesieveError(f"{folder} is already in use: give a new or empty folder.")
    folder.mkdir(0o700, parents=True, exist_ok=True)  # as private as any original may be


def copy_all(originals: Sequence[Path], folder: Path) -> None:
    """Copy files into an empty folder."""
    names = Names()
    for original in track(originals, "Writing copies", len(originals)):
        copy(original, folder / names.unique(original.stem, original.suffix))


def copy(original: Path, path: Path) -> None:
    """Copy the content and the date, by which photo viewers sort."""
    with replacing(path, durable=False) as draft:
        shutil.copyfile(original, draft)
    status = original.stat()
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


class Names:
    """The names in one folder, which differ even where case does not count."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._numbers: dict[str, count[int]] = {}

    def unique(self, stem: str, ending: str = "") -> str:
        """The name, with -2, -3 and so on if it is taken."""
        stem = _safe(stem, _MAX_NAME).lstrip(_HIDING) or "unnamed"
        ending = _safe(f"_{ending}", _MAX_SUFFIX)[1:]
        name = stem + ending
        numbers = self._numbers.setdefault(name_key(name), count(2))
        while name_key(name) in self._taken:
            name = f"{stem}-{next(numbers)}{ending}"
        self._taken.add(name_key(name))
        return name


def _safe(text: str, n_bytes: int) -> str:
    """A byte of a file name that is not UTF-8 becomes a hyphen, as any other unfit sign does."""
    return sanitize_filename(text.encode(errors="replace").decode(), "-", max_len=n_bytes)
