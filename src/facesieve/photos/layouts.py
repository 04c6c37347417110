"""How the research data sets name their files, and what the names say."""

import bisect
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from facesieve.photos.decode import read_image
from facesieve.photos.landmarks import feret_eyes, muct_landmarks
from facesieve.photos.photo import Photo, Points

Conditions = dict[str, str | int]

_CAMERA_FRAME = (480, 640)  # of Yale B before it was cropped
_YALE_B_SUBSET_LIMITS = (15, 30, 55, 80)  # degrees between the light and the camera
_AR_VARIATIONS = ["neutral"] + [
    variation for variation in ("expression", "light", "sunglasses", "scarf") for _ in range(3)
]
_FERET_COPIES = {"smaller", "thumbnails"}
_COLOUR_FERET_NAME = re.compile(r"\d{5}_")


@dataclass(frozen=True)
class Layout:
    """One data set's way of naming its files.

    Attributes
    ----------
    pattern : str
        Matches the end of a path. Its groups are the person and the raw conditions.
    describe : callable
        Turns those groups into the person and the conditions.
    landmarks : callable
        Reads the landmarks under a folder, by each photo's stem.
    originals : callable
        Picks, among the matching files in a folder, those that are no copies of others.
    cropped : bool
        Whether the set usually comes cropped to the face.
    distinctive : bool
        Whether people's own folders are unlikely to match by accident.
    """

    pattern: str
    describe: Callable[[Conditions], Conditions] = dict
    landmarks: Callable[[Path], Mapping[str, Points]] = lambda folder: {}
    originals: Callable[[Path, list[Path]], list[Path]] = lambda folder, paths: paths
    cropped: bool = False
    distinctive: bool = True

    def match(self, path: Path) -> re.Match[str] | None:
        """The pattern's match, if the file is named as this data set's are."""
        return re.search(rf"/{self.pattern}(\.\w+)*$", path.absolute().as_posix(), re.IGNORECASE)

    def parse(self, folder: Path, paths: list[Path]) -> list[Photo]:
        """The data set's photos among `paths`, which lie in `folder`."""
        matches = {path: match for path in paths if (match := self.match(path))}
        landmarks = self.landmarks(folder) if matches else {}
        photos = []
        for path in self.originals(folder, list(matches)):
            conditions = self.describe(dict(matches[path].groupdict("")))
            person = str(conditions.pop("person"))
            points = landmarks.get(path.name.split(".")[0], {})
            photos.append(Photo(path, person, points=points, conditions=conditions))
        return photos

    def is_cropped(self, photos: Sequence[Photo]) -> bool:
        """Whether these photos are crops. Yale B's whole frames are named as its crops are."""
        return self.cropped and read_image(photos[0].source).shape[:2] != _CAMERA_FRAME


def _numbered(facts: Conditions) -> Conditions:
    return facts | {"shot": int(facts["shot"])}


def _yale_a(facts: Conditions) -> Conditions:
    """`subject01.gif` is that person's centre light."""
    return facts | {"condition": facts["condition"] or "centerlight"}


def _yale_a_originals(folder: Path, paths: list[Path]) -> list[Path]:
    """One file for each person and condition: `subject01.glasses` comes a second time as a .gif."""
    first: dict[object, Path] = {}
    for path in paths:
        if match := LAYOUTS["yale_a"].match(path):
            first.setdefault(tuple(_yale_a(dict(match.groupdict(""))).values()), path)
    return list(first.values())


def _yale_b(facts: Conditions) -> Conditions:
    numbers = {key: int(facts[key]) for key in ("pose", "azimuth", "elevation")}
    azimuth, elevation = math.radians(numbers["azimuth"]), math.radians(numbers["elevation"])
    angle = math.degrees(math.acos(math.cos(azimuth) * math.cos(elevation)))
    return facts | numbers | {"subset": 1 + bisect.bisect(_YALE_B_SUBSET_LIMITS, angle)}


def _feret_originals(folder: Path, paths: list[Path]) -> list[Path]:
    """The full-size photos, and not the older grey set in its own folders on the colour DVDs."""
    depth = len(folder.absolute().parts)
    full_size = [path for path in paths if _FERET_COPIES.isdisjoint(path.absolute().parts[depth:])]
    colour = [path for path in full_size if _COLOUR_FERET_NAME.match(path.name)]
    colour_folders = {parent for path in colour for parent in path.parents}
    return [path for path in full_size if not colour or path.parent in colour_folders]


def _ar(facts: Conditions) -> Conditions:
    sex = "m" if str(facts["sex"]).lower() == "m" else "w"
    session, shot = divmod(int(facts["shot"]) - 1, len(_AR_VARIATIONS))
    return {
        "person": f"{sex}-{int(facts['person']):03}",
        "session": session + 1,
        "shot": shot + 1,
        "variation": _AR_VARIATIONS[shot],
    }


LAYOUTS: dict[str, Layout] = {
    "orl": Layout(
        r"(?P<person>s\d\d?)/(?P<shot>\d\d?)", _numbered, cropped=True, distinctive=False
    ),
    "yale_a": Layout(
        r"(?P<person>subject\d\d)(?:\.(?:gif|png|pgm|jpe?g|bmp|tiff?)|[._](?P<condition>[a-z]+))",
        _yale_a,
        originals=_yale_a_originals,
    ),
    "yale_b": Layout(
        r"(?P<person>yaleB\d\d)_P(?P<pose>\d\d)A(?P<azimuth>[+-]\d{3})E(?P<elevation>[+-]\d\d)",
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
        originals=_feret_originals,
    ),
    "ar": Layout(r"(?P<sex>[mwf])-(?P<person>\d{1,3})-(?P<shot>\d\d?)", _ar),
    "pie": Layout(r"(?P<person>\d{5})/ILLUM/(?P<camera>\d\d)_(?P<flash>\d\d)"),
}


def recognise_layout(folder: Path, paths: list[Path]) -> tuple[str, list[Photo]] | None:
    """The data set that most of the files belong to, and its photos."""
    for name, layout in LAYOUTS.items():
        n_matching = sum(layout.match(path) is not None for path in paths)
        if n_matching > len(paths) / 2:
            return name, layout.parse(folder, paths)
    return None
