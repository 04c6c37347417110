"""Where a photo's face regions are kept: beside it, or inside it."""

import logging
import stat
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from facesieve.errors import FacesieveError, PhotoError
from facesieve.files import replacing
from facesieve.names import STRANGER, name_key
from facesieve.photos.photo import Box, Photo
from facesieve.photos.regions import StoredPicture, marked_by
from facesieve.photos.xmp import Packet, Region
from facesieve.progress import track

_MAX_MEGABYTES = 64

log = logging.getLogger(__name__)


def sidecar_of(photo: Path) -> Path:
    """The sidecar that is written: a.jpg.xmp for a.jpg."""
    usual, shouted = (photo.with_name(photo.name + suffix) for suffix in (".xmp", ".XMP"))
    return shouted if _is_file(shouted) and not _is_file(usual) else usual


def existing_sidecar(photo: Path) -> Path | None:
    """The sidecar that is read: a.jpg.xmp, or else a.xmp, as Adobe's programs call it."""
    names = sidecar_of(photo), photo.with_suffix(".xmp"), photo.with_suffix(".XMP")
    return next(filter(_is_file, names), None)


def read_sidecar(photo: Path) -> Packet:
    """The photo's sidecar, or a new packet. One that cannot be read gives a `PhotoError`."""
    path = existing_sidecar(photo)
    try:
        if path and path.stat().st_size > _MAX_MEGABYTES * 1e6:
            raise PhotoError(f"larger than the limit of {_MAX_MEGABYTES} MB")
        return Packet(path.read_bytes() if path else b"")
    except (OSError, PhotoError) as error:
        cause = f"unreadable ({error.strerror})" if isinstance(error, OSError) else error
        raise PhotoError(f"its sidecar {path} is {cause}") from error


def write_sidecar(photo: Path, packet: Packet) -> None:
    """A new sidecar can be read by whoever can read its photo."""
    path = sidecar_of(photo)
    is_new = not _is_file(path)
    with replacing(path, private=True, durable=not is_new) as draft:
        draft.write_bytes(bytes(packet))
        if is_new:
            draft.chmod(photo.stat().st_mode & 0o666 | stat.S_IRUSR | stat.S_IWUSR)


def regions_inside(picture: StoredPicture) -> list[Region]:
    """The regions in the photo's own file. A bad packet there is as good as none."""
    try:
        return Packet(picture.xmp).regions()
    except PhotoError:
        return []


def tagged(files: Sequence[Photo]) -> list[Photo]:
    """A record for each named region of these photos, with its person."""
    found = []
    for file in track(files, "Reading tags", len(files)):
        if not isinstance(file.source, Path):
            raise FacesieveError("An image in memory has no tags: pass the paths of photos.")
        try:
            named = list(_named_boxes(file.source))
        except PhotoError as error:
            log.warning("Skipped %s: %s.", file.path, error)
        else:
            found += [replace(file, person=name, region=box) for name, box in named]
    if not found:
        raise FacesieveError(
            f"None of the {len(files):,} photo(s) has a named face region, inside it or in an .xmp "
            "file beside it: have your photo manager write its face tags to the files."
        )
    return found


def _named_boxes(photo: Path) -> Iterator[tuple[str, Box]]:
    """One name for each face. The sidecar's comes before the photo's own."""
    picture = StoredPicture.of(photo)
    boxes: list[Box] = []
    for region in [*read_sidecar(photo).regions(), *regions_inside(picture)]:
        if region.name and region.area:
            box = picture.box_of(region.area)
            if marked_by(box, boxes) is None and name_key(region.name) != STRANGER:
                yield region.name, box
            boxes.append(box)


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # the name is too long to be one
        return False
