"""Recognising a research data set by its layout, and cutting the crops that a protocol asks for."""

from collections.abc import Callable, Collection
from pathlib import Path

from facesieve.crops import Cropper, Reading, usable
from facesieve.errors import FacesieveError
from facesieve.faces.align import Frame
from facesieve.photos.folders import photo_files
from facesieve.photos.layouts import LAYOUTS, recognise_layout
from facesieve.photos.photo import Photo

NAMES = {"feret": "FERET", "muct": "MUCT", "yale_b": "Yale B", "pie": "CMU-PIE", "ar": "AR"}

Album = list[Reading]  # one person's photos


def recognise(folder: Path, supported: Collection[str]) -> tuple[str, list[Photo]]:
    found = recognise_layout(folder, photo_files(folder.absolute()))
    if not found or found[0] not in supported:
        names = ", ".join(NAMES[layout] for layout in supported)
        raise FacesieveError(
            f"{folder} is laid out as none of the data sets with a protocol here: give one of {names}."
        )
    return found


def read_albums(
    layout: str,
    photos: list[Photo],
    wanted: Callable[[Photo], bool],
    frame: Frame,
    graph: bool = False,
) -> list[Album]:
    """The wanted photos of each person, aligned by the set's eye files or else by the detector."""
    cropper = Cropper(frame, "none" if LAYOUTS[layout].cropped else "detect", graph)
    albums: dict[str, Album] = {}
    for reading in usable(cropper.read_all([photo for photo in photos if wanted(photo)])):
        albums.setdefault(reading.photo.person, []).append(reading)
    return list(albums.values())


def having(album: Album, **conditions: Collection[str | int]) -> Album:
    """The photos whose conditions are among those given."""
    return [
        r
        for r in album
        if all(r.photo.conditions[key] in values for key, values in conditions.items())
    ]


def require(albums: list[Album], count: int, what: str) -> list[Album]:
    if len(albums) < count:
        raise FacesieveError(
            f"This protocol needs at least {count} people with {what}, but found {len(albums)}."
        )
    return albums
