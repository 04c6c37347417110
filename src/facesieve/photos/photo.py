"""The record of one photo, and what is known about it before it is read."""

import os
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from facesieve.arrays import Array
from facesieve.errors import FacesieveError

ROLES = ("train", "gallery", "probe", "stranger")

Points = Mapping[str, tuple[float, float]]


@dataclass(frozen=True, eq=False)
class Photo:
    """A file or an image in memory.

    `points` are supplied landmarks by name, as (x, y) in the upright photo. `conditions` are what a
    data set's layout says of the photo, such as its light and camera.
    """

    source: Path | Array
    person: str = ""
    role: str | None = None
    points: Points = field(default_factory=dict)
    conditions: Mapping[str, str | int] = field(default_factory=dict)

    @property
    def path(self) -> str | None:
        return str(self.source) if isinstance(self.source, Path) else None


def person_name(label: object) -> str:
    """One spelling for each person: accents composed and outer spaces dropped. A missing label gives "".

    A label may come wrapped in an array, as bytes, or as a whole number in a float, as tables hold them.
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
    return unicodedata.normalize("NFC", str(label)).strip()
