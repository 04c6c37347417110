"""Section 3's protocols, as data: who gives the mask, and which photos play what part."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from facesieve.errors import FacesieveError
from facesieve.faces.align import Frame, resize
from facesieve.research.papers.data import (
    Album,
    Conditions,
    DataSet,
    Sample,
    having,
    joined,
    require,
)

SHAPE = (120, 100)
FRAME = Frame(SHAPE)
# Yale B as its makers cropped it. The eyes were measured on the mean of its frontally lit photos.
YALE_B_FRAME = Frame((192, 168), eye_row=0.24, eye_gap=0.58)

_MASK_PEOPLE = 200  # of FERET's 992, in the paper
_FERET_TRAINING_SHARE = 100 / 792
_PIE_MILD_FLASHES = ("08", "11", "07", "06", "20")  # the most frontal first


class Round(NamedTuple):
    """One random split. `probes` holds a list for each test, under the test's name."""

    train: list[Sample]
    gallery: list[Sample]
    probes: dict[str, list[Sample]]


@dataclass(frozen=True)
class Protocol:
    """How the paper uses one data set.

    Attributes
    ----------
    published : the data set whose published figures stand beside ours.
    setup : the protocol in words.
    wanted : whether a photo takes part, by its conditions.
    arrange : keeps the complete albums, and puts each one's reference photo first.
    draw : makes one round from the tested people's albums.
    mask_share : the share of the people who give the mask, and are never tested.
    tests_first_people : whether the tested people come before those, and not after.
    dimensions : for each extractor, its number of features as a share of c − 1.
    """

    published: str
    setup: str
    wanted: Callable[[Conditions], bool]
    arrange: Callable[[list[Album]], list[Album]]
    draw: Callable[[list[Album], Generator], Round]
    mask_share: float
    tests_first_people: bool = False
    dimensions: tuple[float, float, float] = (1, 1, 1)

    def divide(self, albums: list[Album]) -> tuple[list[Album], list[Album]]:
        """The people who give the mask, and those who are tested."""
        count = max(2, round(self.mask_share * len(albums)))
        if self.tests_first_people:
            return albums[-count:], albums[:-count]
        return albums[:count], albums[count:]


class People(NamedTuple):
    """Who gives the mask and who is tested. All their crops lie in `frame`."""

    mask: list[Album]
    tested: list[Album]
    frame: Frame


def read_people(dataset: DataSet, mask_set: DataSet | None = None) -> People:
    """Read a data set, and perhaps another to learn the mask on.

    A mask names pixels, so it means nothing in another frame. A set that comes aligned cannot be
    cropped again, and so the other set is cropped as it is.
    """
    if mask_set and mask_set.layout == dataset.layout:
        raise FacesieveError(
            f"The mask's data set is {dataset.name} too: give another one for the mask, or none."
        )
    any_aligned = dataset.comes_aligned or (mask_set is not None and mask_set.comes_aligned)
    frame = YALE_B_FRAME if any_aligned else FRAME

    protocol = PROTOCOLS[dataset.layout]
    albums = _read(dataset, frame)
    mask_people, tested = protocol.divide(albums)
    if mask_set:
        mask_people = _read(mask_set, frame)[:_MASK_PEOPLE]
        if not protocol.tests_first_people:
            tested = albums
    return People(mask_people, tested, replace(frame, shape=SHAPE))


def _read(dataset: DataSet, frame: Frame) -> list[Album]:
    protocol = PROTOCOLS[dataset.layout]
    albums = protocol.arrange(dataset.read_albums(protocol.wanted, frame))
    return [
        [replace(sample, crop=resize(sample.crop, SHAPE)) for sample in album] for album in albums
    ]


def _pick(album: Album, count: int, rng: Generator) -> Album:
    """`count` of the photos at random, in their own order."""
    chosen = np.sort(rng.permutation(len(album))[:count])
    return [album[index] for index in chosen]


def _without(samples: list[Sample], taken: list[Sample]) -> list[Sample]:
    excluded = set(taken)
    return [sample for sample in samples if sample not in excluded]


def _feret_pairs(albums: list[Album]) -> list[Album]:
    pairs = [having(album, pose=["fa"])[:1] + having(album, pose=["fb"])[:1] for album in albums]
    complete = [pair for pair in pairs if len(pair) == 2]
    return require(complete, 8, "an fa and an fb photo")


def _muct_pairs(albums: list[Album]) -> list[Album]:
    pairs = [album[:2] for album in albums if len(album) >= 2]
    return require(pairs, 8, "frontal photos in two lights")


def _feret_round(pairs: list[Album], rng: Generator) -> Round:
    shuffled = [pairs[index] for index in rng.permutation(len(pairs))]
    n_training = max(3, round(_FERET_TRAINING_SHARE * len(pairs)))
    training, tested = shuffled[:n_training], shuffled[n_training:]
    gallery = [fa for fa, _ in tested]
    probes = [fb for _, fb in tested]
    return Round(joined(training), gallery, {"FERET": probes})


def _yale_wanted(conditions: Conditions) -> bool:
    return conditions["pose"] == 0 and conditions["subset"] != 5


def _yale_albums(albums: list[Album]) -> list[Album]:
    arranged = []
    for album in albums:
        frontal = having(album, azimuth=[0], elevation=[0])
        if frontal and having(album, subset=[3, 4]):
            arranged.append(frontal + _without(album, frontal))
    return require(arranged, 8, "frontal and side light")


def _yale_round(albums: list[Album], rng: Generator) -> Round:
    train = joined(_pick(having(album, subset=[1, 2]), 18, rng) for album in albums)
    gallery = [album[0] for album in albums]
    probes = _without(joined(albums), train + gallery)
    return Round(train, gallery, {"Yale B": probes})


def _pie_wanted(conditions: Conditions) -> bool:
    return conditions["camera"] == "27" and 2 <= int(conditions["flash"]) <= 22


def _pie_albums(albums: list[Album]) -> list[Album]:
    arranged = []
    for album in albums:
        mild = joined(having(album, flash=[flash])[:1] for flash in _PIE_MILD_FLASHES)
        if len(mild) == len(_PIE_MILD_FLASHES):
            arranged.append(mild + _without(album, mild))
    return require(arranged, 4, f"camera 27's flashes {', '.join(sorted(_PIE_MILD_FLASHES))}")


def _pie_round(albums: list[Album], rng: Generator) -> Round:
    train = joined(_pick(album[: len(_PIE_MILD_FLASHES)], 3, rng) for album in albums)
    gallery = [_without(album, train)[0] for album in albums]
    probes = _without(joined(albums), train + gallery)
    return Round(train, gallery, {"CMU-PIE": probes})


def _ar_albums(albums: list[Album]) -> list[Album]:
    complete = [album for album in albums if len(album) == 26]
    return require(complete, 4, "all 26 photos")


def _ar_round(albums: list[Album], rng: Generator) -> Round:
    train = joined(_pick(album, 5, rng) for album in albums)
    probes = _without(joined(albums), train)
    occluded = having(probes, variation=["sunglasses", "scarf"])
    return Round(train, train, {"AR test 1": probes, "AR test 2": occluded})


def _orl_albums(albums: list[Album]) -> list[Album]:
    return require([album for album in albums if len(album) > 2], 4, "three photos")


def _orl_round(albums: list[Album], rng: Generator) -> Round:
    train = joined(_pick(album, 2, rng) for album in albums)
    return Round(train, train, {"ORL": _without(joined(albums), train)})


_FERET = Protocol(
    published="FERET",
    setup="An eighth of the tested people train. "
    "For the others, fa is enrolled and fb is the probe.",
    wanted=lambda conditions: conditions["pose"] in ("fa", "fb"),
    arrange=_feret_pairs,
    draw=_feret_round,
    mask_share=_MASK_PEOPLE / 992,
    dimensions=(45 / 99, 69 / 99, 69 / 99),
)

PROTOCOLS = {
    "feret": _FERET,
    "muct": replace(
        _FERET,
        setup="FERET's protocol, scaled to fit: "
        "the frontal camera's first two lights stand for fa and fb.",
        wanted=lambda conditions: conditions["camera"] == "a",
        arrange=_muct_pairs,
    ),
    "yale_b": Protocol(
        published="Yale B",
        setup="18 photos a person from subsets 1 and 2 train, the frontal light is enrolled, "
        "and the rest of subsets 1 to 4 are probes. As the first two hold 19, the rounds are "
        "near copies, and ± understates the doubt: read the intervals.",
        wanted=_yale_wanted,
        arrange=_yale_albums,
        draw=_yale_round,
        mask_share=28 / 38,
        tests_first_people=True,  # the ten of the original Yale B, which the paper tests
    ),
    "pie": Protocol(
        published="CMU-PIE",
        setup="Three of the five mild flashes train, the most frontal one left is enrolled, "
        "and the rest are probes.",
        wanted=_pie_wanted,
        arrange=_pie_albums,
        draw=_pie_round,
        mask_share=1 / 4,
    ),
    "ar": Protocol(
        published="AR",
        setup="Five photos a person train and are enrolled. "
        "Test 1 probes with the rest, and test 2 with the occluded.",
        wanted=lambda conditions: True,
        arrange=_ar_albums,
        draw=_ar_round,
        mask_share=1 / 4,
        dimensions=(64 / 117, 64 / 117, 64 / 117),
    ),
    "orl": Protocol(
        published="ORL",
        setup="Two photos a person train and are enrolled, and the rest are probes.",
        wanted=lambda conditions: True,
        arrange=_orl_albums,
        draw=_orl_round,
        mask_share=1 / 4,
    ),
}
