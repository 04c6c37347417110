"""Recognising a research data set by its layout, and reading the crops that a protocol asks for.

This is the papers' only door to the product's cropping. They see plain arrays.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facesieve import datasets, pipeline
from facesieve.arrays import Array, Bytes, Ints
from facesieve.errors import FacesieveError
from facesieve.faces.align import Frame
from facesieve.faces.face import crop_of
from facesieve.faces.framing import Framing
from facesieve.photos.folders import photo_files
from facesieve.photos.layouts import LAYOUTS, recognise_layout
from facesieve.photos.photo import Photo
from facesieve.photos.sources import PathLike
from facesieve.tasks.screening import usable

NAMES = {
    "feret": "FERET",
    "muct": "MUCT",
    "yale_b": "Yale B",
    "pie": "CMU-PIE",
    "ar": "AR",
    "orl": "ORL",
}

Conditions = Mapping[str, str | int]


@dataclass(frozen=True, eq=False)
class Sample:
    """One aligned photo.

    `conditions` are what its file name says, such as the light and the camera. `graph` holds the
    30 fiducial points as (row, col) in the crop, if they were asked for.
    """

    person: str
    conditions: Conditions
    crop: Bytes
    graph: Ints | None = None


Album = list[Sample]  # one person's photos


@dataclass(frozen=True)
class DataSet:
    """The photos of a folder that follows a known layout, not yet read."""

    layout: str
    photos: list[Photo]

    @property
    def name(self) -> str:
        return NAMES[self.layout]

    @property
    def comes_aligned(self) -> bool:
        """Whether its makers fixed the eyes in tight crops. ORL's are loose, so we align them."""
        return self.layout != "orl" and LAYOUTS[self.layout].is_cropped(self.photos)

    def read_albums(
        self, wanted: Callable[[Conditions], bool], frame: Frame, graph: bool = False
    ) -> list[Album]:
        """Each person's wanted photos, aligned by the set's eye files or else by the detector."""
        framing = Framing(frame, "none" if self.comes_aligned else "detect", graph=graph)
        photos = [photo for photo in self.photos if wanted(photo.conditions)]
        albums: dict[str, Album] = {}
        for cropped in usable(pipeline.crop_all(photos, framing)):
            photo, crop = cropped.photo, crop_of(cropped.face)
            picture = crop.pixels[: frame.shape[0]]
            sample = Sample(photo.person, photo.conditions, picture, crop.graph)
            albums.setdefault(photo.person, []).append(sample)
        return list(albums.values())


def recognise(source: PathLike | None, supported: Collection[str]) -> DataSet:
    """The data set in a folder, which must have a supported layout. With no folder, it is ORL."""
    if source is None:
        return _downloaded_orl()
    folder = Path(source)
    found = recognise_layout(folder, photo_files(folder.absolute()))
    if not found or found[0] not in supported:
        names = ", ".join(NAMES[layout] for layout in supported)
        raise FacesieveError(
            f"{folder} is laid out as none of the data sets with a protocol here: "
            f"give one of {names}."
        )
    return DataSet(*found)


def _downloaded_orl() -> DataSet:
    orl = datasets.fetch_orl()
    people = orl.target_names[orl.target].tolist()
    shots = orl.conditions["shot"].tolist()
    photos = [
        Photo(image, person, conditions={"shot": shot})
        for image, person, shot in zip(orl.images, people, shots, strict=True)
    ]
    return DataSet("orl", photos)


def having(samples: Iterable[Sample], **allowed: Collection[str | int]) -> list[Sample]:
    """The samples whose conditions are among those allowed."""

    def matches(sample: Sample) -> bool:
        return all(sample.conditions[key] in values for key, values in allowed.items())

    return [sample for sample in samples if matches(sample)]


def require(albums: list[Album], count: int, what: str) -> list[Album]:
    """The albums, if there are enough of them for a protocol."""
    if len(albums) < count:
        raise FacesieveError(
            f"This protocol needs at least {count} people with {what}, but found {len(albums)}."
        )
    return albums


def joined(albums: Iterable[Album]) -> list[Sample]:
    return [sample for album in albums for sample in album]


def crops_of(samples: Iterable[Sample]) -> Bytes:
    return np.array([sample.crop for sample in samples])


def people_of(samples: Iterable[Sample]) -> Array:
    return np.array([sample.person for sample in samples])
