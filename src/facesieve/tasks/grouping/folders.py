"""Writing groups as a folder a person, in the form that `train` reads."""

import io
import logging
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from facesieve.arrays import Bytes
from facesieve.faces.face import Box, Face
from facesieve.files import write_file
from facesieve.photos.decode import read_image
from facesieve.photos.folders import folder_name
from facesieve.photos.photo import Photo
from facesieve.pipeline import Reading
from facesieve.progress import track
from facesieve.tasks.copies import Names, copy, make_unused

_MARGIN = 0.4  # of a face's size, on each side of a cut-out
_BACKGROUND = 0.6  # of the largest face's width; a child's face beside an adult's is wider
_GREY = 128
_MAX_FOLDER_NAME = 255  # bytes

log = logging.getLogger(__name__)


class Portrait(NamedTuple):
    """One face of a photo."""

    reading: Reading
    face: Face

    @property
    def photo(self) -> Photo:
        return self.reading.photo

    @property
    def is_in_background(self) -> bool:
        """Whether the photo has a much larger face."""
        return self.face.box[2] < _BACKGROUND * max(face.box[2] for face in self.reading.faces)

    @property
    def file(self) -> Path | None:
        """The photo's file, if `train` would take this face from a plain copy of it."""
        source = self.photo.source
        if self.face.is_subject and isinstance(source, Path) and not self.photo.points:
            return source
        return None


def write_folders(
    folder: Path, titles: Sequence[str], albums: Sequence[Sequence[Portrait]]
) -> None:
    """Give each album a subfolder, with a file for each of its faces."""
    make_unused(folder)
    shortened = Names()
    copies: dict[Photo, list[tuple[Portrait, Path]]] = defaultdict(list)
    for title, album in zip(titles, albums, strict=True):
        name = folder_name(title)
        if len(os.fsencode(name)) > _MAX_FOLDER_NAME:
            name = shortened.unique(name)
            log.warning("%s is too long for a folder's name, and is cut to %s.", title, name)
        subfolder = folder / name
        subfolder.mkdir()
        files = Names()
        for portrait in album:
            original = Path(portrait.photo.path or "image")
            ending = original.suffix if portrait.file else "-face.jpg"
            path = subfolder / files.unique(original.stem, ending)
            copies[portrait.photo].append((portrait, path))
    for photo in track(copies, "Writing copies", len(copies)):
        _write_faces(photo, copies[photo])


def _write_faces(photo: Photo, copies: Sequence[tuple[Portrait, Path]]) -> None:
    cut_outs = []
    for portrait, path in copies:
        if portrait.file:
            copy(portrait.file, path)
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
