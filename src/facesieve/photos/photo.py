"""The record of one photo, and what is known about it before it is read."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from facesieve.arrays import Array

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
    """One spelling for each person: accents composed and outer spaces dropped."""
    return unicodedata.normalize("NFC", str(label)).strip()
