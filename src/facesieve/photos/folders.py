"""Finding the photos in a folder, and whose they are."""

import os
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from facesieve.errors import FacesieveError
from facesieve.photos.decode import has_image_header
from facesieve.photos.layouts import recognise_layout
from facesieve.photos.photo import Photo, person_name

_PHOTO_SUFFIX = re.compile(r"\.(jpe?g|jfif|png|p[gpn]m(\.bz2)?|tiff?|bmp|webp|gif|hei[cf])$", re.IGNORECASE)
# Hidden files, what archivers and file servers leave behind, and Yale B's non-samples.
_CLUTTER = re.compile(r"^\.|^__MACOSX$|^@eaDir$|_Ambient\.\w+$|\.bad$")


def photo_files(folder: Path) -> list[Path]:
    """The photos at any depth, in natural order. One with a photo's extension counts even if it is damaged."""
    if not folder.is_dir():
        raise FacesieveError(f"{folder} is not a folder: give a folder of photos.")
    found, seen = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True, onerror=_refuse):
        seen.add(Path(parent).resolve())
        folders[:] = [n for n in folders if not _CLUTTER.search(n) and Path(parent, n).resolve() not in seen]
        paths = (Path(parent, name) for name in names if not _CLUTTER.search(name))
        found += [p for p in paths if p.is_file() and (_PHOTO_SUFFIX.search(p.name) or has_image_header(p))]
    if not found:
        raise FacesieveError(f"{folder} holds no photos: expected image files in it or in its subfolders.")
    return sorted(found, key=lambda path: [_natural(part) for part in path.parts])


def read_folder(folder: Path) -> list[Photo]:
    """Photos named after their top subfolder, or by a data set's layout where subfolders are not people.

    A photo that lies in no subfolder gets no name.
    """
    paths = photo_files(folder)
    owners = {path: person_name(path.relative_to(folder).parts[0]) for path in paths if path.parent != folder}
    photos = [Photo(path) for path in paths]
    if known := recognise_layout(folder, paths):
        photos = known[1]
        inside = defaultdict(set)
        for photo in photos:
            inside[owners.get(Path(str(photo.path)))].add(photo.person)
        if all(len(people) > 1 for owner, people in inside.items() if owner):
            return photos
    if not owners:
        raise FacesieveError(
            f"{folder} has photos but no subfolders of them: put each person's photos in a subfolder "
            "that has their name."
        )
    return [replace(photo, person=owners.get(Path(str(photo.path)), "")) for photo in photos]


def _natural(name: str) -> list[str | int]:
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", person_name(name)))]


def _refuse(error: OSError) -> None:
    raise FacesieveError(f"Cannot list {error.filename}: {error.strerror}.")
