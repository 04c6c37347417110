"""Finding the photos in a folder, and whose they are."""

import logging
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from facesieve.errors import FacesieveError
from facesieve.files import real_path
from facesieve.photos.decode import has_image_header
from facesieve.photos.layouts import LAYOUTS, recognise_layout
from facesieve.photos.photo import Photo, person_name
from facesieve.photos.video import is_video

_PHOTO_SUFFIX = re.compile(
    r"\.(jpe?g|jfif|png|(p[gpn]m|tiff?)(\.bz2)?|bmp|webp|gif|hei[cf]|avif)$", re.IGNORECASE
)
# Hidden files, what archivers and file servers leave behind, and Yale B's non-samples.
_CLUTTER = re.compile(r"^\.|^__MACOSX$|^@eaDir$|_Ambient\.\w+$|\.bad$")
_DISC = re.compile(r".*(dvd|cd)_?\d", re.IGNORECASE)

log = logging.getLogger(__name__)


def photo_files(folder: Path) -> list[Path]:
    """The photos at any depth, in natural order. A damaged one counts by its extension."""
    if not folder.is_dir():
        raise FacesieveError(f"{folder} is not a folder: give a folder of photos.")
    files = list(_walk(folder))
    if n_videos := sum(map(is_video, files)):
        log.warning("Left out %d video(s) in %s: give a video by its own name.", n_videos, folder)
    photos = [path for path in files if _PHOTO_SUFFIX.search(path.name) or has_image_header(path)]
    if not photos:
        raise FacesieveError(
            f"{folder} holds no photos: expected image files in it or in its subfolders."
        )
    return sorted(photos, key=lambda path: [_natural(part) for part in path.parts])


def album_files(folder: Path) -> list[Path]:
    """One person's photos. A folder that is laid out as several people's is refused."""
    paths = photo_files(folder)
    subfolders = {_owner(path, folder) for path in paths}
    if len(subfolders) > 1 and "" not in subfolders:
        raise FacesieveError(
            f"{folder} has {len(subfolders)} subfolders of photos, which would be merged into one "
            "person: leave out the name or, if they do show one person, give the subfolders "
            "themselves."
        )
    return paths


def read_folder(folder: Path) -> list[Photo]:
    """Photos named after their top subfolder, or by a data set's layout if those are not people.

    A photo that lies in no subfolder gets no name.
    """
    paths = photo_files(folder)
    owners = {str(path): _owner(path, folder) for path in paths}
    layout, parsed = recognise_layout(folder, paths) or ("", [])
    pairs = {(owners[str(photo.path)], photo.person) for photo in parsed}
    if parsed and _subfolders_are_no_people(pairs, LAYOUTS[layout].distinctive):
        n_others = len(paths) - len(parsed)
        left_out = f", and {n_others} other image(s) are left out" if n_others else ""
        log.warning("Names are taken from the %s layout%s.", layout, left_out)
        return parsed
    if not any(owners.values()):
        raise FacesieveError(
            f"{folder} has photos but no subfolders of them: put each person's photos in a "
            "subfolder that has their name, or enrol these with --name."
        )
    _warn_of_people_without_photos(folder, set(owners.values()))
    known = {photo.path: photo for photo in parsed}
    return [
        replace(known.get(path) or Photo(Path(path)), person=person)
        for path, person in owners.items()
    ]


def _walk(folder: Path) -> Iterator[Path]:
    """The files that are not clutter. Links are followed, but never round a loop."""
    seen = set()
    for parent, subfolders, names in os.walk(folder, followlinks=True, onerror=_refuse):
        seen.add(real_path(Path(parent)))
        subfolders[:] = [
            name
            for name in subfolders
            if not _CLUTTER.search(name) and real_path(Path(parent, name)) not in seen
        ]
        paths = [Path(parent, name) for name in names if not _CLUTTER.search(name)]
        yield from filter(Path.is_file, paths)


def _owner(path: Path, folder: Path) -> str:
    """The name of the file's top subfolder, or "" if it lies in none."""
    return "" if path.parent == folder else person_name(path.relative_to(folder).parts[0])


def _subfolders_are_no_people(pairs: set[tuple[str, str]], distinctive: bool) -> bool:
    """Whether the subfolders are discs, or each holds several people who are in no other.

    A pair is a top subfolder, and a person whom the layout finds in it.
    """
    n_people = Counter(subfolder for subfolder, _ in pairs if subfolder)
    if distinctive and n_people and all(map(_DISC.fullmatch, n_people)):
        return True
    are_apart = len({person for _, person in pairs}) == len(pairs)
    are_groups = all(count > 1 for count in n_people.values())
    return are_apart and are_groups and (distinctive or len(n_people) <= 1)


def _warn_of_people_without_photos(folder: Path, people: set[str]) -> None:
    for subfolder in sorted(folder.glob("[!.]*/")):
        is_missed = person_name(subfolder.name) not in people
        if is_missed and not _CLUTTER.search(subfolder.name) and any(subfolder.glob("[!.]*")):
            log.warning("%s is left with no usable photo.", subfolder.name)


def _natural(name: str) -> list[str | int]:
    """A sort key that puts 2 before 10."""
    parts = re.split(r"(\d+)", unicodedata.normalize("NFC", name))
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def _refuse(error: OSError) -> None:
    raise FacesieveError(f"Cannot list {error.filename}: {error.strerror}.")
