"""How the research data sets name their files, and what the names say."""

import bisect
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from facesieve.photos.landmarks import feret_eyes, muct_landmarks
from facesieve.photos.photo import Photo, Points

Conditions = dict[str, str | int]


@dataclass(frozen=True)
class Layout:
    """`pattern` matches the end of a path. Its groups are the person and the raw conditions."""

    pattern: str
    describe: Callable[[Conditions], Conditions] = dict
    landmarks: Callable[[Path], Mapping[str, Points]] = lambda folder: {}
    cropped: bool = False
    distinctive: bool = True  # whether people's own folders are unlikely to match by accident

    def parse(self, folder: Path, paths: list[Path]) -> list[Photo]:
        """The photos among `paths` that follow this layout."""
        pattern = re.compile(rf"/{self.pattern}(\.\w+)*$", re.IGNORECASE)
        named = [
            (path, match) for path in paths if (match := pattern.search(path.absolute().as_posix()))
        ]
        points = self.landmarks(folder) if named else {}
        photos = []
        for path, match in named:
            facts = self.describe({key: value or "" for key, value in match.groupdict().items()})
            person = str(facts.pop("person"))
            photos.append(
                Photo(
                    path, person, points=points.get(path.name.split(".")[0], {}), conditions=facts
                )
            )
        return photos


def _numbered(facts: Conditions) -> Conditions:
    return facts | {"shot": int(facts["shot"])}


def _yale_b(facts: Conditions) -> Conditions:
    azimuth, elevation = int(facts["azimuth"]), int(facts["elevation"])
    angle = math.degrees(
        math.acos(math.cos(math.radians(azimuth)) * math.cos(math.radians(elevation)))
    )
    subset = 1 + bisect.bisect((15, 30, 55, 80), angle)
    return facts | {"azimuth": azimuth, "elevation": elevation, "subset": subset}


def _ar(facts: Conditions) -> Conditions:
    sex = "m" if str(facts["sex"]).lower() == "m" else "w"
    session, shot = divmod(int(facts["shot"]) - 1, 13)
    variation = ("neutral", "expression", "light", "sunglasses", "scarf")[
        bisect.bisect((1, 4, 7, 10), shot)
    ]
    person = f"{sex}-{int(facts['person']):03}"
    return {"person": person, "session": session + 1, "shot": shot + 1, "variation": variation}


LAYOUTS = {
    "orl": Layout(
        r"(?P<person>s\d\d?)/(?P<shot>\d\d?)", _numbered, cropped=True, distinctive=False
    ),
    "yale_a": Layout(r"(?P<person>subject\d\d)[._](?P<condition>[a-z]+)"),
    "yale_b": Layout(
        r"(?P<person>yaleB\d\d)_P00A(?P<azimuth>[+-]\d{3})E(?P<elevation>[+-]\d\d)",
        _yale_b,
        cropped=True,
    ),
    "muct": Layout(
        r"i(?P<person>\d{3})(?P<light>[q-z])(?P<camera>[a-e])-[mf][gn]", landmarks=muct_landmarks
    ),
    "lfw": Layout(r"(?P<person>[^/]+)/(?P=person)_(?P<shot>\d{4})", _numbered, distinctive=False),
    "feret": Layout(
        r"(?P<person>\d{5})(?:_\d{6}_)?(?P<pose>[a-z]{2})(?:\d{3}\w*_\d{6}|_[a-z])?",
        landmarks=feret_eyes,
    ),
    "ar": Layout(r"(?P<sex>[mwf])-(?P<person>\d{1,3})-(?P<shot>\d\d?)", _ar),
    "pie": Layout(r"(?P<person>\d{5})/ILLUM/(?P<camera>\d\d)_(?P<flash>\d\d)"),
}


def recognise_layout(folder: Path, paths: list[Path]) -> tuple[str, list[Photo]] | None:
    """The data set that most of the photos belong to, and those photos."""
    for name, layout in LAYOUTS.items():
        if len(photos := layout.parse(folder, paths)) > len(paths) / 2:
            return name, photos
    return None
