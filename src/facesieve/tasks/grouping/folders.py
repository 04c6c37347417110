"""Writing groups as a folder a person, in the form that `train` reads."""

import io
import logging
import os
import shutil
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pathvalidate import sanitize_filename
from PIL import Image

from facesieve.arrays import Bytes
from facesieve.crops import Box
from facesieve.errors import FacesieveError
from facesieve.files import replacing, write_file
from facesieve.names import name_key
from facesieve.photos.decode import read_image
from facesieve.photos.photo import Photo
from facesieve.progress import track

_MARGIN = 0.4  # of a face's size, on each side of a cut-out
_GREY = 128
_MAX_NAME = 200  # bytes, which leaves room for a number and a draft's ending
_HIDING = ". _@"  # a name that starts with one of these may be passed over as clutter

log = logging.getLogger(__name__)


class Portrait(NamedTuple):
    """One face of a photo, and the boxes of the photo's other faces."""

    photo: Photo
    box: Box
    others: Sequence[Box]
    dominates: bool

    @property
    def file(self) -> Path | None:
        """The photo's file, if `train` would take this face from a plain copy of it."""
        source = self.photo.source
        if self.dominates and isinstance(source, Path) and not self.photo.points:
            return source
        return None


def make_unused(folder: Path) -> None:
    """Make the folder. One that holds anything is refused, so nothing is replaced or mixed in."""
    if os.path.lexists(folder) and not (folder.is_dir() and not any(folder.iterdir())):
        raise FacesieveError(f"{folder} is already in use: give a new or empty folder.")
    folder.mkdir(0o700, parents=True, exist_ok=True)  # as private as any original may be


def write_folders(
    folder: Path, titles: Sequence[str], albums: Sequence[Sequence[Portrait]]
) -> None:
    """Give each album a subfolder, with a file for each of its faces."""
    make_unused(folder)
    subfolders: set[str] = set()
    copies: dict[Photo, list[tuple[Portrait, Path]]] = defaultdict(list)
    for title, album in zip(titles, albums, strict=True):
        subfolder = folder / _unique(title, "", subfolders)
        if subfolder.name != title:
            log.warning("The folder of %s is called %s.", title, subfolder.name)
        subfolder.mkdir()
        files: set[str] = set()
        for portrait in album:
            original = Path(portrait.photo.path or "image")
            ending = original.suffix if portrait.file else "-face.jpg"
            path = subfolder / _unique(original.stem, ending, files)
            copies[portrait.photo].append((portrait, path))
    for photo in track(copies, "Writing copies", len(copies)):
        _write_faces(photo, copies[photo])


def _unique(stem: str, ending: str, taken: set[str]) -> str:
    """A name that any file system takes, and tells from those `taken`, to which it is added."""
    safe = sanitize_filename(stem, "-", max_len=_MAX_NAME).lstrip(_HIDING) or "unnamed"
    name, numbers = safe + ending, count(2)
    while name_key(name) in taken:
        name = f"{safe}-{next(numbers)}{ending}"
    taken.add(name_key(name))
    return name


def _write_faces(photo: Photo, copies: Sequence[tuple[Portrait, Path]]) -> None:
    image = cache(lambda: read_image(photo.source))  # decoded only if a face is cut out
    for portrait, path in copies:
        if portrait.file:
            _copy(portrait.file, path)
        else:
            jpeg = io.BytesIO()
            Image.fromarray(_cut_out(image(), portrait)).save(jpeg, "JPEG", quality=95)
            write_file(jpeg.getvalue(), path, durable=False)


def _copy(original: Path, path: Path) -> None:
    """Copy the content and the date, by which photo viewers sort."""
    with replacing(path, durable=False) as draft:
        shutil.copyfile(original, draft)
    status = original.stat()
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def _cut_out(image: Bytes, portrait: Portrait) -> Bytes:
    """The face and its surroundings, with every other face painted over."""
    is_other = np.zeros(image.shape[:2], dtype=bool)
    for box in portrait.others:
        is_other[_region(box)] = True
    is_other[_region(portrait.box)] = False
    surroundings = _region(portrait.box, _MARGIN)
    cut_out = image[surroundings].copy()
    cut_out[is_other[surroundings]] = _GREY
    return cut_out


def _region(box: Box, margin: float = 0) -> tuple[slice, slice]:
    """The rows and columns of a box, widened on each side by a share of its width."""
    x, y, width, height = box
    extra = round(margin * width)
    rows = slice(max(y - extra, 0), max(y + height + extra, 0))
    columns = slice(max(x - extra, 0), max(x + width + extra, 0))
    return rows, columns
