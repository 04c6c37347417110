"""The forms in which a caller may hand over photos, all turned into `Photo` records."""

import io
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import PIL.Image
import PIL.ImageOps

from facesieve.arrays import Array
from facesieve.errors import FacesieveError
from facesieve.photos.decode import has_image_header, pixels_of
from facesieve.photos.folders import album_files, photo_files, read_folder
from facesieve.photos.lists import read_list
from facesieve.photos.mat import read_mat
from facesieve.photos.photo import Photo, person_name

PathLike: TypeAlias = str | os.PathLike[str]
Image: TypeAlias = PathLike | Array | PIL.Image.Image | Photo
Photos: TypeAlias = Image | Iterable[Image]
Names: TypeAlias = str | Sequence[object] | Array


def one_photo(image: Image) -> Photo:
    if isinstance(image, Photo):
        return image
    if isinstance(image, bytes | bytearray | io.IOBase):
        raise FacesieveError(
            "An image is an open file or its bytes: pass its path, or what PIL.Image.open makes of it."
        )
    if image is None:
        raise FacesieveError(
            "An image is None, as from a failed cv2.imread: pass a path or an array."
        )
    if isinstance(image, PIL.Image.Image):
        return Photo(pixels_of(PIL.ImageOps.exif_transpose(image)))
    return Photo(Path(image) if isinstance(image, str | os.PathLike) else np.asarray(image))


def gather(photos: Photos, one_person: bool = False) -> list[Photo]:
    """Photos from a path, an image, a stack (n, h, w[, 3]) or a sequence. Folders and lists give all they hold."""
    if isinstance(photos, np.ndarray) and photos.dtype.kind in "uif":
        single = photos.ndim < 3 or (photos.ndim == 3 and photos.shape[2] <= 4)
        return [Photo(image) for image in ([photos] if single else photos)]
    found: list[Photo] = []
    if isinstance(photos, str | bytes | bytearray | io.IOBase) or not isinstance(photos, Iterable):
        photos = [one_photo(photos)]
    for photo in map(one_photo, photos):
        path = photo.source if isinstance(photo.source, Path) and not photo.person else None
        if path and path.is_dir():
            found += map(Photo, album_files(path) if one_person else photo_files(path))
        elif (
            path and path.suffix.lower() in (".csv", ".tsv", ".txt") and not has_image_header(path)
        ):
            found += read_list(path, needs_people=False)
        else:
            found.append(photo)
    return found


def labelled(photos: Photos, names: Names | None = None) -> list[Photo]:
    """Photos with their people: from a folder or list, or from one name for all or one name each."""
    if names is None and isinstance(photos, str | os.PathLike):
        path = Path(photos)
        if not path.exists():
            raise FacesieveError(
                f"{path} does not exist: give a folder with a subfolder a person, or a list."
            )
        if path.suffix.lower() == ".mat":
            images, labels = read_mat(path)
            if images.ndim != 3:
                raise FacesieveError(
                    f"{path} holds a table, not square images: load it with `datasets.load_mat`."
                )
            return labelled(images, labels)
        if path.is_file() and has_image_header(path):
            raise FacesieveError(
                f"{path} is one photo: give a folder or a list, or name its person with --name."
            )
        return read_folder(path) if path.is_dir() else read_list(path)
    one_name = names is not None and (
        isinstance(names, str | bytes) or not isinstance(names, Iterable)
    )
    found = gather(photos, one_name)
    if not found:
        raise FacesieveError("No photos were given: pass at least one.")
    if names is None:
        if not any(photo.person for photo in found):
            raise FacesieveError(
                "These photos have no names: pass one name for all, or one for each."
            )
        return found
    if one_name and len(listed := {photo.person for photo in found} - {""}) > 1:
        raise FacesieveError(
            f"The list names {len(listed)} people, who would be merged into one: leave out the name."
        )
    given = [names] * len(found) if one_name else names
    people = list(map(person_name, given))
    if len(people) != len(found):
        raise FacesieveError(
            f"Got {len(found)} photos but {len(people)} names: pass one name for each."
        )
    if not all(people):
        raise FacesieveError("A name is empty: give each person a name.")
    return [replace(photo, person=person) for photo, person in zip(found, people, strict=True)]


def to_enrol(photos: list[Photo]) -> list[Photo]:
    """A list's `gallery` rows or, if it has none, those that teach. Never a probe or a stranger."""
    return [photo for photo in photos if photo.role == "gallery"] or to_learn_from(photos)


def to_learn_from(photos: list[Photo]) -> list[Photo]:
    """A list's `train` rows or, if it has none, its `gallery` rows. Without roles, all photos."""
    for roles in ((None, "train"), ("gallery",)):
        if found := [photo for photo in photos if photo.role in roles]:
            return found
    raise FacesieveError("The list has only probes and strangers: give some rows the role 'train'.")
