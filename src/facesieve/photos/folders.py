"""Finding the photos in a folder, and whose they are."""

import logging
import os
import re
import stat
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from facesieve.errors import FacesieveError
from facesieve.files import real_path
from facesieve.photos import raw
from facesieve.photos.decode import has_image_header
from facesieve.photos.layouts import LAYOUTS, recognise_layout
from facesieve.photos.photo import Photo, person_name
from facesieve.photos.video import is_video

# Those that cannot be read are here too, so that they are reported and counted.
_PHOTO_SUFFIX = re.compile(
    r"\.(jpe?g|jfif|png|(p[gpnb]m|tiff?)(\.bz2)?|bmp|webp|gif|hei[cf]|hif|avif"
    rf"|jxl|jp2|j2k|jxr|psd|xcf|exr|tga|pcx|qoi|{raw.SUFFIX_PATTERN})$",
    re.IGNORECASE,
)
# Hidden files, sidecars, and Yale B's files that are no samples.
_CLUTTER_FILE = re.compile(r"^\.|\.(xmp|XMP)$|_Ambient\.\w+$|\.bad$")
# Bins, snapshots and thumbnails, as systems and file servers name them.
_CLUTTER_FOLDER = re.compile(
    r"\..*|__MACOSX|Network Trash Folder|Temporary Items"  # hidden, and Apple's
    r"|\$RECYCLE\.BIN|RECYCLE[RD]|System Volume Information|FOUND\.\d{3}"  # Windows
    r"|lost\+found|LOST\.DIR"  # Linux and Android
    r"|[#@]recycle|[#@~]snapshots?|@eaDir|@sharesnap|@sharebin|@tmp|@SynoResource"  # file servers
    r"|@Recently-Snapshot|@Transcode|@__thumb|@GMT-[\d.-]+|Network Recycle Bin( \d+)?",
    re.IGNORECASE,
)
_ESCAPE = re.compile(r"%([0-7][0-9A-F])")
# What some file system refuses, a last dot, which Windows and FAT drop, and a seeming escape.
_UNFIT = re.compile(rf'[\x00-\x1f\x7f/\\:*?"<>|]|\.\Z|(?={_ESCAPE.pattern})%')
_DEVICE = re.compile(r"(CON|PRN|AUX|NUL|COM\d|LPT\d)(\..*)?", re.IGNORECASE)  # of Windows
_DIGITS = re.compile(r"(\d+)")
_DISC = re.compile(r".*(dvd|cd)_?\d", re.IGNORECASE)

log = logging.getLogger(__name__)


def photo_files(folder: Path) -> list[Path]:
    """The photos at any depth, in natural order. A damaged one counts by its extension."""
    return list(map(Path, photo_names(folder)))


def photo_names(folder: Path) -> list[str]:
    """The same paths as text, which is four times as quick."""
    if not folder.is_dir():
        raise FacesieveError(f"{folder} is not a folder: give a folder of photos.")
    try:
        files = list(_walk(str(folder), set()))
    except OSError as error:
        raise FacesieveError(f"Cannot list {folder}: {error.strerror}.") from error
    others = [Path(file.path) for file in files if not _PHOTO_SUFFIX.search(file.name)]
    if n_videos := sum(map(is_video, others)):
        remedy = "identify, watch and enroll take a video by its own name"
        log.warning("Left out %d video(s) in %s: %s.", n_videos, folder, remedy)
    no_photos = {str(path) for path in others if not has_image_header(path)}
    paths = (file.path.removeprefix(f".{os.sep}") for file in files)  # as `Path` writes them
    photos = [path for path in paths if path not in no_photos]
    if not photos:
        raise FacesieveError(
            f"{folder} holds no photos: expected image files in it or in its subfolders."
        )
    return photos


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


def folder_name(person: str) -> str:
    """A subfolder's name that is read as this person's. What it cannot hold is written as in a URL.

    Examples
    --------
    >>> folder_name("Zoë"), folder_name("Bill Jr."), folder_name("#recycle")
    ('Zoë', 'Bill Jr%2E', '%23recycle')
    """
    name = _UNFIT.sub(lambda unfit: _escaped(unfit[0]), person)
    if _CLUTTER_FOLDER.fullmatch(name) or _DEVICE.fullmatch(name):
        name = _escaped(name[0]) + name[1:]
    return name


def _walk(folder: str, seen: set[Path]) -> Iterator[os.DirEntry[str]]:
    """The files that are not clutter, in order. Links are followed, but never round a loop."""
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=_natural)
    seen.add(real_path(Path(folder)))
    subfolders = set(filter(_is_folder, entries))
    seen_before = {entry for entry in subfolders if real_path(Path(entry)) in seen}
    for entry in entries:
        try:
            if entry in subfolders:
                if not _CLUTTER_FOLDER.fullmatch(entry.name) and entry not in seen_before:
                    yield from _walk(entry.path, seen)
            elif not _CLUTTER_FILE.search(entry.name) and _is_plain_file(entry):
                yield entry
        except OSError as error:
            log.warning("Left out %s, which cannot be read: %s.", Path(entry), error.strerror)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link that leads round a loop, or to what may not be seen
        return False


def _is_plain_file(entry: os.DirEntry[str]) -> bool:
    """Raises OSError for a broken link."""
    return entry.is_file() or stat.S_ISREG(entry.stat().st_mode)


def _owner(path: Path, folder: Path) -> str:
    """The name of the file's top subfolder, or "" if it lies in none."""
    return "" if path.parent == folder else _person_of(path.relative_to(folder).parts[0])


def _person_of(subfolder: str) -> str:
    """The name that `folder_name` was given."""
    return person_name(_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), subfolder))


def _escaped(char: str) -> str:
    return f"%{ord(char):02X}"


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
        is_clutter = _CLUTTER_FOLDER.fullmatch(subfolder.name)
        is_missed = not is_clutter and _person_of(subfolder.name) not in people
        if is_missed and any(subfolder.glob("[!.]*")):
            log.warning("%s is left with no usable photo.", subfolder.name)


def _natural(entry: os.DirEntry[str]) -> tuple[list[str | int], int]:
    """A sort key that puts 2 before 10, and before 02."""
    parts: list[Any] = _DIGITS.split(unicodedata.normalize("NFC", entry.name))
    parts[1::2] = map(int, parts[1::2])
    return parts, len(entry.name)
