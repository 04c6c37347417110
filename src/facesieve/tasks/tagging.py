"""Writing the names of faces into sidecars, and leaving alone what anyone else wrote there."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from facesieve.archive import Archive
from facesieve.errors import FacesieveError, PhotoError
from facesieve.faces.face import Box
from facesieve.matching.matcher import Match
from facesieve.matching.search import Search
from facesieve.names import name_key
from facesieve.photos import sidecars
from facesieve.photos.photo import Photo
from facesieve.photos.regions import StoredPicture, marked_by
from facesieve.photos.xmp import Packet, Region, writable
from facesieve.progress import track
from facesieve.tasks.finding import matched

log = logging.getLogger(__name__)


class _Judged(NamedTuple):
    """A photo's faces, and what the model makes of each."""

    photo: Photo
    boxes: list[Box]
    matches: list[Match]


def tag(archive: Archive, max_wrong: float) -> Iterator[tuple[str, list[str]]]:
    """Each sidecar that was changed, with the names that it now has.

    If any cannot be written, the rest still are, and then `FacesieveError` is raised.
    """
    model = archive.model
    people = model.gallery.people
    if not people:
        raise FacesieveError("Nobody is enrolled, so there are no names to write: enrol someone.")
    search = Search(model.calibration, len(people), len(people), max_wrong)
    with archive.opened():
        photos = [
            _Judged(reading.photo, [face.box for face in reading.faces], matches)
            for reading, matches in matched(archive.read(), model)
            if matches
        ]
    search = replace(search, n_faces=sum(len(each.boxes) for each in photos))
    enrolled = {name_key(writable(person)) for person in people}

    n_failed = 0
    for judged in track(photos, "Writing names", len(photos)):
        try:
            yield from _tag_photo(judged, search, enrolled)
        except PhotoError as error:
            log.warning("Skipped %s: %s.", judged.photo.path or "an image", error)
        except FacesieveError as error:
            log.warning("%s", error)
            n_failed += 1
    if n_failed:
        raise FacesieveError(f"{n_failed:,} sidecar(s) could not be written: see the causes above.")


def _tag_photo(
    judged: _Judged, search: Search, enrolled: set[str]
) -> Iterator[tuple[str, list[str]]]:
    path, has_names = judged.photo.source, any(map(search.accepts, judged.matches))
    if not isinstance(path, Path):
        if has_names:
            raise PhotoError("a sidecar can describe only a file of one picture")
        return
    if not has_names and not sidecars.existing_sidecar(path):
        return
    packet, picture = sidecars.read_sidecar(path), StoredPicture.of(path)
    inside = sidecars.regions_inside(picture)
    _carry_over(inside, packet, picture)
    before = packet.regions()
    theirs = [region for region in (*before, *inside) if region.name and not region.is_ours]
    their_faces = _by_face(theirs, judged, picture)
    their_names = {name_key(region.name) for region in theirs}
    editable = [each for each in before if each.element is not None and each not in theirs]
    regions = _by_face(sorted(editable, key=lambda each: each.is_ours), judged, picture)

    for face, match in enumerate(judged.matches):
        old = regions[face].name if face in regions else ""
        new = _name_for(match, old, search, enrolled)
        is_overruled = face in their_faces and name_key(their_faces[face].name) != name_key(new)
        if is_overruled or (new != old and name_key(new) in their_names):
            new = ""
        if new != old:
            region = regions.get(face) or packet.add(picture.area_of(judged.boxes[face]), picture)
            packet.name(region, new)
    if (after := packet.regions()) != before:
        sidecars.write_sidecar(path, packet)
        names = dict.fromkeys(region.name for region in after if region.name)
        yield str(sidecars.sidecar_of(path)), list(names)


def _name_for(match: Match, old: str, search: Search, enrolled: set[str]) -> str:
    """The name for a face that facesieve earlier called `old`, or "" for none.

    An old name stays if only the size of this search doubts it, or if it is another model's.
    """
    name = writable(match.person or "")
    if search.accepts(match):
        return name
    return old if name == old or name_key(old) not in enrolled else ""


def _carry_over(inside: Sequence[Region], packet: Packet, picture: StoredPicture) -> None:
    """Photo managers read one list of regions, so a new one must not hide the names in others."""
    beside = packet.regions()
    if any(region.element is not None for region in beside):
        return
    boxes: list[Box] = []
    for region in (*beside, *inside):
        if region.name and region.area and marked_by(picture.box_of(region.area), boxes) is None:
            packet.add(region.area, picture, region.name)
            boxes.append(picture.box_of(region.area))


def _by_face(
    regions: Sequence[Region], judged: _Judged, picture: StoredPicture
) -> dict[int | None, Region]:
    """The last of the regions that marks each face."""
    boxes = judged.boxes
    return {marked_by(picture.box_of(each.area), boxes): each for each in regions if each.area}
