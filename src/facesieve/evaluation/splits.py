"""Who teaches, who is enrolled and who is tested. Identical photos never fall on both sides."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from facesieve.crops import Reading
from facesieve.errors import FacesieveError
from facesieve.photos.photo import Photo
from facesieve.photos.sources import to_enrol, to_learn_from

log = logging.getLogger(__name__)


class Split(NamedTuple):
    """Readings that teach or are enrolled all show one face. A probe or a stranger may show none."""

    train: list[Reading]
    gallery: list[Reading]
    probes: list[Reading]
    strangers: list[Reading]


def check_roles(photos: list[Photo]) -> None:
    enrolled = {photo.person for photo in to_enrol(photos)}
    if not any(photo.role == "probe" for photo in photos):
        raise FacesieveError(
            "The list has no 'probe' rows: mark some, or drop the role column to split at random."
        )
    for photo in photos:
        if photo.role == "probe" and photo.person not in enrolled:
            raise FacesieveError(
                f"{photo.person!r} has a probe but is never enrolled: add a gallery row, or use the role 'stranger'."
            )
        if photo.role == "stranger" and photo.person in enrolled:
            raise FacesieveError(
                f"{photo.person!r} is both enrolled and a stranger: use the role 'probe'."
            )


def split_by_role(readings: Sequence[Reading]) -> Split:
    photos, clear = [r.photo for r in readings], {r.photo: r for r in readings if not r.problem}
    train, gallery = (
        [clear[p] for p in side(photos) if p in clear] for side in (to_learn_from, to_enrol)
    )
    seen = {_content(reading) for reading in train + gallery}
    tested = [reading for reading in readings if reading.photo.role in ("probe", "stranger")]
    fresh = [reading for reading in tested if _content(reading) not in seen]
    if len(fresh) < len(tested):
        log.warning(
            "Left out %d test photo(s) identical to a training or gallery photo.",
            len(tested) - len(fresh),
        )
    split = Split(
        train,
        gallery,
        *([r for r in fresh if r.photo.role == role] for role in ("probe", "stranger")),
    )
    if not (split.train and split.probes) or len({reading.photo.person for reading in gallery}) < 2:
        raise FacesieveError(
            "An evaluation needs usable training photos, two enrolled people, and a probe that is no copy "
            "of their photos: add rows to the list."
        )
    return split


def random_splits(
    readings: Sequence[Reading], count: int, hold_out_people: bool, min_people: int, seed: int
) -> list[Split]:
    """Splits that enrol half of each person's photos, and keep a fifth of the people as strangers.

    With `hold_out_people`, half the people only teach, and the others are only enrolled and tested.
    `min_people` is the least that the recipe learns from.
    """
    albums: dict[str, list[Reading]] = defaultdict(list)
    named = [reading for reading in readings if reading.photo.person]
    distinct = {_content(reading): reading for reading in named}
    if len(distinct) < len(named):
        log.warning("Left out %d photo(s) identical to another.", len(named) - len(distinct))
    for reading in distinct.values():
        albums[reading.photo.person].append(reading)
    enrollable = [
        album for album in albums.values() if any(not reading.problem for reading in album)
    ]
    testable = [album for album in enrollable if len(album) > 1]
    n_teachers = max(min_people, len(testable) // 2) if hold_out_people else 0
    if len(testable) < n_teachers + 2:
        raise FacesieveError(
            f"These splits need at least {n_teachers + 2} people with two different photos each, "
            f"but there are {len(testable)}: add people or photos."
        )
    spare = len(testable) if hold_out_people else len(enrollable) - min_people
    n_strangers = max(0, min((len(testable) - n_teachers) // 5, spare))
    singles = [album[0] for album in enrollable if len(album) == 1]
    faceless = [
        r
        for album in albums.values()
        if len(album) > 1 and all(r.problem for r in album)
        for r in album
    ]

    splits = []
    for rng in np.random.default_rng(seed).spawn(count):
        people = [testable[i] for i in rng.permutation(len(testable))]
        teachers, strangers = people[:n_teachers], people[n_teachers : n_teachers + n_strangers]
        gallery, probes = list(singles), list(faceless)
        for album in people[n_teachers + n_strangers :]:
            shuffled = [album[i] for i in rng.permutation(len(album))]
            shuffled.insert(
                0,
                shuffled.pop(next(i for i, reading in enumerate(shuffled) if not reading.problem)),
            )
            half = (len(album) + 1) // 2
            gallery += [reading for reading in shuffled[:half] if not reading.problem]
            probes += shuffled[half:]
        train = (
            [r for album in teachers for r in album if not r.problem]
            if hold_out_people
            else gallery
        )
        splits.append(
            Split(train, gallery, probes, [reading for album in strangers for reading in album])
        )
    return splits


def _content(reading: Reading) -> object:
    """What copies of one photo share, whatever their names and formats."""
    return reading.cuts[0].crop.tobytes() if reading.cuts else reading.photo
