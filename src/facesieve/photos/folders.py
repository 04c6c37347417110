"""Finding the photos in a folder, and whose they are."""

import logging
import os
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from facesieve.errors import FacesieveError
from facesieve.photos.decode import has_image_header
from facesieve.photos.layouts import LAYOUTS, recognise_layout
from facesieve.photos.photo import Photo, person_name
from facesieve.photos.video import is_video

_PHOTO_SUFFIX = re.compile(
    r"\.(jpe?g|jfif|png|p[gpn]m(\.bz2)?|tiff?|bmp|webp|gif|hei[cf]|avif)$", re.IGNORECASE
)
# Hidden files, what archivers and file servers leave behind, and Yale B's non-samples.
_CLUTTER = re.compile(r"^\.|^__MACOSX$|^@eaDir$|_Ambient\.\w+$|\.bad$")

log = logging.getLogger(__name__)


def photo_files(folder: Path) -> list[Path]:
    """The photos at any depth, in natural order. One with a photo's extension counts even if it is damaged."""
    if not folder.is_dir():
        raise FacesieveError(f"{folder} is not a folder: give a folder of photos.")
    found, seen, videos = [], set(), 0
    for parent, folders, names in os.walk(folder, followlinks=True, onerror=_refuse):
        seen.add(Path(parent).resolve())
        folders[:] = [
            n for n in folders if not _CLUTTER.search(n) and Path(parent, n).resolve() not in seen
        ]
        paths = [Path(parent, name) for name in names if not _CLUTTER.search(name)]
        videos += sum(map(is_video, paths))
        found += [
            p
            for p in paths
            if p.is_file() and (_PHOTO_SUFFIX.search(p.name) or has_image_header(p))
        ]
    if videos:
        log.warning(
            "Left out %d video(s) in %s: only `identify` reads them, given by name.", videos, folder
        )
    if not found:
        raise FacesieveError(
            f"{folder} holds no photos: expected image files in it or in its subfolders."
        )
    return sorted(found, key=lambda path: [_natural(part) for part in path.parts])


def album_files(folder: Path) -> list[Path]:
    """One person's photos. A folder that is laid out as several people's is refused."""
    paths = photo_files(folder)
    parts = {path.relative_to(folder).parts[0] for path in paths}
    if len(parts) > 1 and all(path.parent != folder for path in paths):
        raise FacesieveError(
            f"{folder} has {len(parts)} subfolders of photos, which would be merged into one person: "
            "leave out the name or, if they do show one person, give the subfolders themselves."
        )
    return paths


def read_folder(folder: Path) -> list[Photo]:
    """Photos named after their top subfolder, or by a data set's layout where subfolders are not people.

    A photo that lies in no subfolder gets no name.
    """
    paths = photo_files(folder)
    owners = {
        str(p): person_name(p.relative_to(folder).parts[0]) if p.parent != folder else ""
        for p in paths
    }
    layout, parsed = recognise_layout(folder, paths) or ("", [])
    pairs = {(owners[str(photo.path)], photo.person) for photo in parsed}
    if parsed and _subfolders_are_no_people(pairs, LAYOUTS[layout].distinctive):
        left_out = (
            f", and {len(paths) - len(parsed)} other image(s) are left out"
            if len(parsed) < len(paths)
            else ""
        )
        log.warning("Names are taken from the %s layout%s.", layout, left_out)
        return parsed
    if not any(owners.values()):
        raise FacesieveError(
            f"{folder} has photos but no subfolders of them: put each person's photos in a subfolder that has "
            "their name, or enrol these with --name."
        )
    people = set(owners.values())
    for other in sorted(folder.glob("[!.]*/")):
        if (
            person_name(other.name) not in people
            and not _CLUTTER.search(other.name)
            and any(other.glob("[!.]*"))
        ):
            log.warning("%s is left with no usable photo.", other.name)
    known = {photo.path: photo for photo in parsed}
    return [
        replace(known.get(path) or Photo(Path(path)), person=person)
        for path, person in owners.items()
    ]


def _subfolders_are_no_people(pairs: set[tuple[str, str]], distinctive: bool) -> bool:
    """From (top subfolder, the layout's person): whether each subfolder holds several people who are in no other."""
    held = Counter(subfolder for subfolder, _ in pairs if subfolder)
    apart = len({person for _, person in pairs}) == len(pairs)
    return apart and all(count > 1 for count in held.values()) and (distinctive or len(held) <= 1)


def _natural(name: str) -> list[str | int]:
    return [
        int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", person_name(name)))
    ]


def _refuse(error: OSError) -> None:
    raise FacesieveError(f"Cannot list {error.filename}: {error.strerror}.")
