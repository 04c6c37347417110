"""The record of one photo, and what is known about it before it is read."""

import os
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np

from facesieve.arrays import Array
from facesieve.errors import FacesieveError
from facesieve.names import name_key

ROLES = ("train", "gallery", "probe", "stranger")

Box = tuple[int, int, int, int]
Points = Mapping[str, tuple[float, float]]
File: TypeAlias = Path | bytes  # an image file, on disk or in memory


@dataclass(frozen=True)
class Page:
    """One picture of a file that holds several, counted from 0."""

    file: File
    number: int


Source: TypeAlias = File | Page | Array


@dataclass(frozen=True, eq=False)
class Photo:
    """One picture, and whose it is.

    Attributes
    ----------
    source : Path, bytes, Page or array
        Where the pixels are.
    person : str
        The name of the person shown, or "".
    role : {"train", "gallery", "probe", "stranger"} or None
        What a list says the photo is for.
    points : mapping
        Supplied landmarks by name, as (x, y) in the upright photo.
    conditions : mapping
        What a data set's layout says of the photo, such as its light and camera.
    region : tuple of int or None
        Where a tag puts the person's face, as (x, y, width, height) in the upright photo.

    Examples
    --------
    >>> Photo(Path("door.jpg"), "s1", "probe").path
    'door.jpg'
    """

    source: Source
    person: str = ""
    role: str | None = None
    points: Points = field(default_factory=dict)
    conditions: Mapping[str, str | int] = field(default_factory=dict)
    region: Box | None = None

    @property
    def path(self) -> str | None:
        """The file's path, or None for a photo in memory."""
        file = self.source.file if isinstance(self.source, Page) else self.source
        return str(file) if isinstance(file, Path) else None

    @property
    def page(self) -> int | None:
        """The page's number from 0, if the file holds several."""
        return self.source.number if isinstance(self.source, Page) else None

    def with_absolute_path(self) -> "Photo":
        """The photo as a worker in another folder must be told of it."""
        if self.path is None:
            return self
        file = Path(self.path).absolute()
        return replace(self, source=file if self.page is None else Page(file, self.page))


def person_name(label: object) -> str:
    """A label as text, with accents composed and outer spaces dropped.

    A label may come wrapped in an array, as bytes, or as a whole number in a float, as tables hold
    them. One that is missing or wholly invisible gives "".
    """
    if isinstance(label, np.ndarray | list):
        if np.size(label) != 1:
            raise FacesieveError(
                f"A name has {np.size(label)} values: give one name or number for each photo."
            )
        return person_name(np.ravel(label)[0])
    if label is None or (not isinstance(label, str) and str(label) in ("nan", "<NA>")):
        return ""
    if isinstance(label, bytes):
        label = os.fsdecode(label)
    elif isinstance(label, float | np.floating) and label.is_integer():
        label = int(label)
    name = unicodedata.normalize("NFC", str(label)).strip()
    return name if name_key(name) else ""
