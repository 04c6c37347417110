"""Section 3's protocols, as data: who gives the mask, and each round's training, gallery and probe photos."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facesieve.faces.align import Frame
from facesieve.papers.data import Album, Conditions, having, require

FRAME = Frame((120, 100))

Rng = np.random.Generator
_PIE_MILD = ("08", "11", "07", "06", "20")  # the most frontal first


class Round(NamedTuple):
    train: Album
    gallery: Album
    probes: dict[str, Album]  # by the published column that they answer to


@dataclass(frozen=True)
class Protocol:
    """`arrange` keeps the complete albums, each with its reference photo first; `draw` makes one round.

    The first `mask_share` of the people give the mask, or for a negative share the last, and are never tested.
    `dimensions` are Fisherface's, DCV's and ERE's, as shares of c − 1.
    """

    published: str
    setup: str
    wanted: Callable[[Conditions], bool]
    arrange: Callable[[list[Album]], list[Album]]
    draw: Callable[[list[Album], Rng], Round]
    mask_share: float
    dimensions: tuple[float, float, float] = (1, 1, 1)
    frame: Frame = FRAME

    def divide(self, albums: list[Album]) -> tuple[list[Album], list[Album]]:
        """The people who give the mask, and those who are tested."""
        count = max(2, round(abs(self.mask_share) * len(albums)))
        return (
            (albums[:count], albums[count:])
            if self.mask_share > 0
            else (albums[-count:], albums[:-count])
        )


def _pick(album: Album, count: int, rng: Rng) -> tuple[Album, Album]:
    chosen = set(rng.permutation(len(album))[:count].tolist())
    return [r for i, r in enumerate(album) if i in chosen], [
        r for i, r in enumerate(album) if i not in chosen
    ]


def _feret_pairs(albums: list[Album]) -> list[Album]:
    pairs = [having(album, pose=["fa"])[:1] + having(album, pose=["fb"])[:1] for album in albums]
    return require([pair for pair in pairs if len(pair) == 2], 8, "an fa and an fb photo")


def _muct_pairs(albums: list[Album]) -> list[Album]:
    return require(
        [album[:2] for album in albums if len(album) >= 2], 8, "frontal photos in two lights"
    )


def _feret_round(pairs: list[Album], rng: Rng) -> Round:
    order = [pairs[i] for i in rng.permutation(len(pairs))]
    count = max(3, round(len(pairs) * 100 / 792))
    train = [reading for pair in order[:count] for reading in pair]
    return Round(
        train, [pair[0] for pair in order[count:]], {"FERET": [pair[1] for pair in order[count:]]}
    )


def _yale_albums(albums: list[Album]) -> list[Album]:
    frontal = [(having(album, azimuth=[0], elevation=[0]), album) for album in albums]
    arranged = [first + [r for r in album if r not in first] for first, album in frontal if first]
    return require(
        [album for album in arranged if having(album, subset=[3, 4])], 8, "frontal and side light"
    )


def _yale_round(albums: list[Album], rng: Rng) -> Round:
    train = [r for album in albums for r in _pick(having(album, subset=[1, 2]), 18, rng)[0]]
    probes = [r for album in albums for r in album[1:] if r not in train]
    return Round(train, [album[0] for album in albums], {"Yale B": probes})


def _pie_albums(albums: list[Album]) -> list[Album]:
    lit = [[r for flash in _PIE_MILD for r in having(album, flash=[flash])[:1]] for album in albums]
    pairs = zip(lit, albums, strict=True)
    arranged = [
        mild + [r for r in album if r not in mild]
        for mild, album in pairs
        if len(mild) == len(_PIE_MILD)
    ]
    return require(arranged, 4, f"camera 27's flashes {', '.join(sorted(_PIE_MILD))}")


def _pie_round(albums: list[Album], rng: Rng) -> Round:
    drawn = Round([], [], {"CMU-PIE": []})
    for album in albums:
        train, (gallery, spare) = _pick(album[: len(_PIE_MILD)], 3, rng)
        drawn.train.extend(train)
        drawn.gallery.append(gallery)
        drawn.probes["CMU-PIE"] += [spare, *album[len(_PIE_MILD) :]]
    return drawn


def _ar_albums(albums: list[Album]) -> list[Album]:
    return require([album for album in albums if len(album) == 26], 4, "all 26 photos")


def _ar_round(albums: list[Album], rng: Rng) -> Round:
    picks = [_pick(album, 5, rng) for album in albums]
    train, rest = ([r for pick in picks for r in pick[side]] for side in (0, 1))
    return Round(
        train,
        train,
        {"AR test 1": rest, "AR test 2": having(rest, variation=["sunglasses", "scarf"])},
    )


_FERET_DIMENSIONS = (45 / 99, 69 / 99, 69 / 99)

PROTOCOLS = {
    "feret": Protocol(
        "FERET",
        "An eighth of the tested people train. For the others, fa is enrolled and fb is the probe.",
        lambda conditions: conditions["pose"] in ("fa", "fb"),
        _feret_pairs,
        _feret_round,
        200 / 992,
        _FERET_DIMENSIONS,
    ),
    "muct": Protocol(
        "FERET",
        "FERET's protocol, scaled to fit: the frontal camera's first two lights stand for fa and fb.",
        lambda conditions: conditions["camera"] == "a",
        _muct_pairs,
        _feret_round,
        200 / 992,
        _FERET_DIMENSIONS,
    ),
    "yale_b": Protocol(
        "Yale B",
        "18 photos a person from subsets 1 and 2 train, the frontal light is enrolled, and the rest of "
        "subsets 1 to 4 are probes.",
        lambda conditions: conditions["subset"] != 5 and conditions["pose"] == 0,
        _yale_albums,
        _yale_round,
        -28 / 38,
        frame=Frame(FRAME.shape, eye_row=0.26, eye_gap=0.57),  # as the set comes cropped
    ),
    "pie": Protocol(
        "CMU-PIE",
        "Three of the five mild flashes train, the most frontal one left is enrolled, and the rest are probes.",
        lambda conditions: conditions["camera"] == "27" and 2 <= int(conditions["flash"]) <= 22,
        _pie_albums,
        _pie_round,
        1 / 4,
    ),
    "ar": Protocol(
        "AR",
        "Five photos a person train and are enrolled. Test 1 probes with the rest, and test 2 with the occluded.",
        lambda conditions: True,
        _ar_albums,
        _ar_round,
        1 / 4,
        (64 / 117, 64 / 117, 64 / 117),
    ),
}
