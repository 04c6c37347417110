"""Writing groups as a folder a person, in the form that `train` reads."""

import io
import logging
import os
import shutil
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from pathvalidate import sanitize_filename
from PIL import Image

from facesieve.arrays import Bytes
from facesieve.errors import FacesieveError
from facesieve.faces.face import Box, Face
from facesieve.files import replacing, write_file
from facesieve.names import name_key
from facesieve.photos.decode import read_image
from facesieve.photos.folders import folder_name
from facesieve.photos.photo import Photo
from facesieve.pipeline import Reading
from facesieve.progress import track

_MARGIN = 0.4  # of a face's size, on each side of a cut-out
_GREY = 128
_MAX_NAME = 200  # bytes, which leaves room for a number and a draft's ending
_MAX_FOLDER_NAME = 255  # bytes
_HIDING = ". _@"  # a name that starts with one of these may be passed over as clutter

log = logging.getLogger(__name__)


class Portrait(NamedTuple):
    """One face of a photo."""

    reading: Reading
    face: Face

    @property
    def photo(self) -> Photo:
        return self.reading.photo

    @property
    def file(self) -> Path | None:
        """The photo's file, if `train` would take this face from a plain copy of it."""
        source = self.photo.source
        if self.face.is_subject and isinstance(source, Path) and not self.photo.points:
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
        name = folder_name(title)
        if len(os.fsencode(name)) > _MAX_FOLDER_NAME:
            name = _unique(name, "", subfolders)
            log.warning("%s is too long for a folder's name, and is cut to %s.", title, name)
        subfolder = folder / name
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
    cut_outs = []
    for portrait, path in copies:
        if portrait.file:
            _copy(portrait.file, path)
        else:
            cut_outs.append((portrait, path))
    if not cut_outs:
        return
    image = read_image(photo.source)
    faceless = image.copy()
    for face in cut_outs[0][0].reading.faces:
        faceless[_region(face.box)] = _GREY
    for portrait, path in cut_outs:
        jpeg = io.BytesIO()
        Image.fromarray(_cut_out(image, faceless, portrait.face.box)).save(jpeg, "JPEG", quality=95)
        write_file(jpeg.getvalue(), path, durable=False)


def _copy(original: Path, path: Path) -> None:
    """Copy the content and the date, by which photo viewers sort."""
    with replacing(path, durable=False) as draft:
        shutil.copyfile(original, draft)
    status = original.stat()
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def _cut_out(image: Bytes, faceless: Bytes, box: Box) -> Bytes:
    """The face and its surroundings, taken from a copy in which every face is painted over."""
    faceless[_region(box)] = image[_region(box)]
    cut_out = faceless[_region(box, _MARGIN)].copy()
    faceless[_region(box)] = _GREY
    return cut_out


def _region(box: Box, margin: float = 0) -> tuple[slice, slice]:
    """The rows and columns of a box, widened on each side by a share of its width."""
    x, y, width, height = box
    extra = round(margin * width)
    rows = slice(max(y - extra, 0), max(y + height + extra, 0))
    columns = slice(max(x - extra, 0), max(x + width + extra, 0))
    return rows, columns
