"""Section 4's protocol: two photos of each person train and are enrolled, and two are tested."""

from typing import NamedTuple

import numpy as np

from facesieve.arrays import Floats, Ints
from facesieve.faces.align import Frame
from facesieve.features.gabor import GaborBank, jets_at, unit
from facesieve.features.graph import lattice
from facesieve.research.evaluation.methods import Rows
from facesieve.research.papers.data import (
    Album,
    Conditions,
    DataSet,
    Sample,
    crops_of,
    having,
    joined,
    people_of,
    require,
)

FRAME = Frame((150, 130), eye_row=0.33, eye_gap=0.42)
BANK = GaborBank()
BUDGET = 15
MAX_ROUNDS = 3  # MUCT has three lights, and each is tested once
SETUPS = {
    "feret": "Of each person's first four frontal photos, two train and the others are tested.",
    "muct": "Two lights train, from the frontal camera. "
    "The third light is tested, from cameras a and d.",
    "orl": "Of each person's first four photos, two train and the others are tested.",
}
_MAX_PEOPLE = 146  # as in the paper
_MIN_PEOPLE = 4


class Round(NamedTuple):
    train: list[Sample]
    test: list[Sample]


def read_people(dataset: DataSet) -> list[Album]:
    """The albums of the people who have the photos that every round needs."""

    def wanted(conditions: Conditions) -> bool:
        if dataset.layout == "orl":
            return int(conditions["shot"]) <= 4
        return dataset.layout == "muct" or conditions["pose"] in ("fa", "fb")

    albums = dataset.read_albums(wanted, FRAME, graph=True)
    if dataset.layout == "muct":
        suitable = [album for album in albums if has_three_lights(album, ["a", "d"])]
    else:
        suitable = [album[:4] for album in albums if len(album) >= 4]
    return require(suitable, _MIN_PEOPLE, "four suitable photos")[:_MAX_PEOPLE]


def draw_round(layout: str, albums: list[Album], number: int) -> Round:
    """Round 0 trains on each person's first two photos or lights. Later rounds rotate them."""
    if layout == "muct":
        # MUCT's cameras show one moment for each light, so no light may lie on both sides.
        train = photos_in(albums, number, lights=[0, 1], cameras=["a"])
        test = photos_in(albums, number, lights=[2], cameras=["a", "d"])
        return Round(train, test)
    rotated = [album[number:] + album[:number] for album in albums]
    train = joined(album[:2] for album in rotated)
    test = joined(album[2:] for album in rotated)
    return Round(train, test)


def has_three_lights(album: Album, cameras: list[str]) -> bool:
    """Whether a MUCT album shows its first three lights from each of these cameras."""
    photos = having(album, light=_lights(album), camera=cameras)
    return len(photos) == 3 * len(cameras)


def photos_in(
    albums: list[Album], number: int, lights: list[int], cameras: list[str]
) -> list[Sample]:
    """Everyone's MUCT photos from these cameras, in these of round `number`'s three lights."""
    photos = []
    for album in albums:
        own_lights = _lights(album)
        wanted = [own_lights[(light + number) % 3] for light in lights]
        photos += having(album, light=wanted, camera=cameras)
    return photos


def _lights(album: Album) -> list[str | int]:
    return sorted({sample.conditions["light"] for sample in album})[:3]


def candidates(samples: list[Sample], sampling: str) -> Ints:
    """The lattice's points (49, 2), or each sample's own face graph (n, 30, 2)."""
    if sampling == "lattice":
        return lattice(FRAME.shape)
    return np.array([sample.graph for sample in samples])


def mean_candidates(samples: list[Sample], sampling: str) -> Ints:
    """Where the candidates lie on the mean face, (k, 2)."""
    points = candidates(samples, sampling)
    return points if points.ndim == 2 else np.rint(points.mean(axis=0)).astype(int)


def jet_table(samples: list[Sample], locations: Ints) -> Rows:
    """Each sample's unit jets at these locations, side by side: 40 columns for each."""
    jets: Floats = unit(jets_at(crops_of(samples), locations, BANK))
    return Rows.of_crops(jets, people_of(samples))


def sampled_table(samples: list[Sample], sampling: str) -> Rows:
    """The jets at every candidate of the lattice or the face graph."""
    return jet_table(samples, candidates(samples, sampling))


def location_of_columns(table: Rows) -> Ints:
    """The candidate that each column of a jet table belongs to."""
    return np.arange(table.X.shape[1]) // len(BANK)
