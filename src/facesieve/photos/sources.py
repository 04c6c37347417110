"""The forms in which a caller may hand over photos, all turned into `Photo` records."""

import io
import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, TypeAlias, cast

import numpy as np
import PIL.Image

from facesieve.arrays import Array
from facesieve.errors import FacesieveError
from facesieve.names import name_key, one_spelling
from facesieve.photos.decode import has_image_header, page_numbers
from facesieve.photos.folders import album_files, photo_names, read_folder
from facesieve.photos.lists import read_list
from facesieve.photos.mat import read_mat
from facesieve.photos.metadata import upright
from facesieve.photos.photo import Page, Photo, person_name
from facesieve.photos.pixels import from_pillow
from facesieve.photos.tables import WORKBOOK_SUFFIXES

PathLike: TypeAlias = str | os.PathLike[str]
Image: TypeAlias = PathLike | bytes | IO[bytes] | Array | PIL.Image.Image | Photo
Photos: TypeAlias = Image | Iterable[Image]
Names: TypeAlias = str | Sequence[object] | Array

_LIST_SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOK_SUFFIXES)

log = logging.getLogger(__name__)


def one_photo(image: Image) -> Photo:
    """The record of a single picture. A file of several is refused, since any might be meant."""
    first, *others = pages(_record(image))
    if others:
        raise FacesieveError(
            f"{first.path or 'An image'} holds several pictures: save the one you mean by itself."
        )
    return first


def gather(photos: Photos) -> list[Photo]:
    """List every picture in what a caller gave.

    Parameters
    ----------
    photos : path, bytes, open file, image, stack (n, h, w[, 3]), or a sequence of these
        A folder or list gives all its photos, and a file of several pages gives each.

    Returns
    -------
    list of Photo

    Examples
    --------
    >>> len(gather(np.zeros((3, 80, 70))))
    3
    """
    return [page for photo in files(photos) for page in pages(photo)]


def labelled(photos: Photos, names: Names | None = None) -> list[Photo]:
    """List every picture with its person, who has one spelling throughout.

    Parameters
    ----------
    photos : as for `gather`
        Without `names`: a folder with a subfolder a person, a list, or named `Photo` records.
    names : str or sequence, optional
        One name for all the photos, or one for each. A file's pages share its name.

    Returns
    -------
    list of Photo

    Examples
    --------
    >>> [photo.person for photo in labelled(np.zeros((2, 80, 70)), ["Ann Lee", "ann  lee"])]
    ['Ann Lee', 'Ann Lee']
    """
    if names is None and isinstance(photos, str | os.PathLike):
        found = _read_labelled(Path(photos))
    else:
        found = _with_names(photos, names)
    spellings = one_spelling(photo.person for photo in found)
    for other, kept in spellings.items():
        if other != kept:
            log.warning("%r is taken as another spelling of %r.", other, kept)
    respelled = [_named(photo, spellings[photo.person]) for photo in found]
    return [page for photo in respelled for page in pages(photo)]


def to_enrol(photos: list[Photo]) -> list[Photo]:
    """A list's `gallery` rows or, if it has none, those that teach. Never a probe or a stranger."""
    return [photo for photo in photos if photo.role == "gallery"] or to_learn_from(photos)


def to_learn_from(photos: list[Photo]) -> list[Photo]:
    """A list's `train` rows or, if it has none, its `gallery` rows. Without roles, all photos."""
    for roles in ((None, "train"), ("gallery",)):
        if found := [photo for photo in photos if photo.role in roles]:
            return found
    raise FacesieveError("The list has only probes and strangers: give some rows the role 'train'.")


def _record(image: Image) -> Photo:
    if isinstance(image, Photo):
        return image
    if image is None:
        raise FacesieveError(
            "An image is None, as from a failed cv2.imread: pass a path or an array."
        )
    if isinstance(image, str | os.PathLike):
        return Photo(Path(image))
    if isinstance(image, bytes | bytearray | memoryview):
        return Photo(bytes(image))
    if isinstance(image, io.TextIOBase):
        raise FacesieveError("An image file is open as text: open it with the mode 'rb'.")
    if hasattr(image, "read"):
        return Photo(image.read())
    if isinstance(image, PIL.Image.Image):
        image.load()
        return Photo(from_pillow(upright(image)))
    return Photo(np.asarray(image))


def pages(photo: Photo) -> list[Photo]:
    """A record for each page. Supplied landmarks and regions describe the first page alone."""
    file = photo.source
    if not isinstance(file, Path | bytes) or photo.points or photo.region:
        return [photo]
    return [replace(photo, source=Page(file, number)) for number in page_numbers(file)] or [photo]


def files(photos: Photos, one_person: bool = False) -> list[Photo]:
    """A record for each file or image, with folders and lists opened."""
    return list(map(_record, listed(photos, one_person)))


def listed(photos: Photos, one_person: bool = False) -> list[Photo | str]:
    """The same, but with only the path of each photo in a folder, which may hold very many."""
    if isinstance(photos, np.ndarray) and photos.dtype.kind in "uif":
        is_single = photos.ndim < 3 or (photos.ndim == 3 and photos.shape[2] <= 4)
        return [Photo(image) for image in ([photos] if is_single else photos)]
    found: list[Photo | str] = []
    for photo in _records(photos):
        path = photo.source if isinstance(photo.source, Path) and not photo.person else None
        if path and path.is_dir():
            found += map(Photo, album_files(path)) if one_person else photo_names(path)
        elif path and path.suffix.lower() in _LIST_SUFFIXES and not has_image_header(path):
            found += read_list(path, needs_people=False)
        else:
            found.append(photo)
    return found


def folders_among(photos: Photos) -> list[str]:
    """The folders that `files` opens, of those given alone or in a list or tuple."""
    given = photos if isinstance(photos, list | tuple) else [photos]
    paths = [Path(each) for each in given if isinstance(each, str | os.PathLike)]
    return [str(path) for path in paths if path.is_dir()]


def _records(photos: Photos) -> list[Photo]:
    is_one = isinstance(photos, str | bytes | bytearray | memoryview) or hasattr(photos, "read")
    if is_one or not isinstance(photos, Iterable):
        return [_record(cast(Image, photos))]
    return [_record(image) for image in cast(Iterable[Image], photos)]


def _read_labelled(path: Path) -> list[Photo]:
    """The photos of a folder, list or `.mat` file, which also names their people."""
    if not path.exists():
        raise FacesieveError(
            f"{path} does not exist: give a folder with a subfolder a person, or a list."
        )
    if path.is_dir():
        return read_folder(path)
    if path.suffix.lower() == ".mat":
        images, labels = read_mat(path)
        if images.ndim != 3:
            raise FacesieveError(
                f"{path} holds a table, not square images: load it with `datasets.load_mat`."
            )
        return _with_names(images, labels)
    if path.is_file() and has_image_header(path):
        raise FacesieveError(
            f"{path} is one photo: give a folder or a list, or name its person with --name."
        )
    return read_list(path)


def _with_names(photos: Photos, names: Names | None) -> list[Photo]:
    is_sequence = isinstance(names, Iterable) and not isinstance(names, str | bytes)
    is_one_name = names is not None and not is_sequence
    found = files(photos, is_one_name)
    if not found:
        raise FacesieveError("No photos were given: pass at least one.")
    named = {name_key(photo.person) for photo in found} - {""}
    if names is None:
        if not named:
            raise FacesieveError(
                "These photos have no names: pass one name for all, or one for each."
            )
        return found
    if is_one_name and len(named) > 1:
        raise FacesieveError(
            f"The list names {len(named)} people, who would be merged into one: leave out the name."
        )
    people = [person_name(name) for name in ([names] * len(found) if is_one_name else names)]
    if len(people) != len(found):
        raise FacesieveError(
            f"Got {len(found)} photos but {len(people)} names: pass one name for each."
        )
    if not all(people):
        raise FacesieveError("A name is empty: give each person a name.")
    return [_named(photo, person) for photo, person in zip(found, people, strict=True)]


def _named(photo: Photo, person: str) -> Photo:
    """The same record if it has that name already, since records compare by identity."""
    return photo if photo.person == person else replace(photo, person=person)
