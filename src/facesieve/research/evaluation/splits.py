"""Who teaches, who is enrolled and who is tested. Identical photos never fall on both sides."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from facesieve.errors import FacesieveError
from facesieve.faces.face import crop_of
from facesieve.photos.photo import Photo
from facesieve.photos.sources import to_enrol, to_learn_from
from facesieve.pipeline import Reading

Album = list[Reading]  # one person's photos

_ONE_STRANGER_IN = 5  # people

log = logging.getLogger(__name__)


class Split(NamedTuple):
    """Photos that teach or are enrolled all show one face. A probe or a stranger may show none."""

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
                f"{photo.person!r} has a probe but is never enrolled: add a gallery row, or use "
                "the role 'stranger'."
            )
        if photo.role == "stranger" and photo.person in enrolled:
            raise FacesieveError(
                f"{photo.person!r} is both enrolled and a stranger: use the role 'probe'."
            )


def split_by_role(cropped: Sequence[Reading]) -> Split:
    photos = [each.photo for each in cropped]
    clear = {each.photo: each for each in _clear(cropped)}
    train = [clear[photo] for photo in to_learn_from(photos) if photo in clear]
    gallery = [clear[photo] for photo in to_enrol(photos) if photo in clear]

    seen = set(map(content_of, train + gallery))
    tested = [each for each in cropped if each.photo.role in ("probe", "stranger")]
    fresh = [each for each in tested if content_of(each) not in seen]
    if n_copies := len(tested) - len(fresh):
        log.warning("Left out %d test photo(s) identical to a training or gallery photo.", n_copies)
    probes = [each for each in fresh if each.photo.role == "probe"]
    strangers = [each for each in fresh if each.photo.role == "stranger"]

    if not train or not probes or len({each.photo.person for each in gallery}) < 2:
        raise FacesieveError(
            "An evaluation needs usable training photos, two enrolled people, and a probe that is "
            "no copy of their photos: add rows to the list."
        )
    return Split(train, gallery, probes, strangers)


def random_splits(
    cropped: Sequence[Reading], count: int, hold_out_people: bool, min_people: int, seed: int
) -> list[Split]:
    """Splits that enrol half of each person's photos, and keep a fifth of the people as strangers.

    With `hold_out_people`, half the people only teach, and the others are only enrolled and tested.
    `min_people` is the least that the recipe learns from.
    """
    albums = _albums(cropped)
    enrollable = [album for album in albums if _clear(album)]
    testable = [album for album in enrollable if len(album) > 1]
    n_teachers = max(min_people, len(testable) // 2) if hold_out_people else 0
    if len(testable) < n_teachers + 2:
        raise FacesieveError(
            f"These splits need at least {n_teachers + 2} people with two different photos each, "
            f"but there are {len(testable)}: add people or photos."
        )
    spare = len(testable) if hold_out_people else len(enrollable) - min_people
    n_strangers = max(0, min((len(testable) - n_teachers) // _ONE_STRANGER_IN, spare))
    only_photos = [album[0] for album in enrollable if len(album) == 1]
    never_found = _joined([album for album in albums if len(album) > 1 and not _clear(album)])

    splits = []
    for rng in np.random.default_rng(seed).spawn(count):
        people = [testable[i] for i in rng.permutation(len(testable))]
        teachers = people[:n_teachers]
        strangers = people[n_teachers : n_teachers + n_strangers]
        halves = [_halves(album, rng) for album in people[n_teachers + n_strangers :]]
        gallery = only_photos + _joined([enrolled for enrolled, _ in halves])
        probes = never_found + _joined([tested for _, tested in halves])
        train = _clear(_joined(teachers)) if hold_out_people else gallery
        splits.append(Split(train, gallery, probes, _joined(strangers)))
    return splits


def _albums(cropped: Sequence[Reading]) -> list[Album]:
    """Each person's photos, without copies."""
    distinct: dict[object, Reading] = {}
    for each in cropped:
        distinct.setdefault(content_of(each), each)
    if len(distinct) < len(cropped):
        log.warning("Left out %d photo(s) identical to another.", len(cropped) - len(distinct))
    albums: dict[str, Album] = defaultdict(list)
    for each in distinct.values():
        albums[each.photo.person].append(each)
    return list(albums.values())


def _halves(album: Album, rng: np.random.Generator) -> tuple[Album, Album]:
    """The photos to enrol, of which at least one is clear, and those to test."""
    shuffled = [album[i] for i in rng.permutation(len(album))]
    first_clear = _clear(shuffled)[0]
    shuffled.remove(first_clear)
    shuffled.insert(0, first_clear)
    half = (len(album) + 1) // 2
    return _clear(shuffled[:half]), shuffled[half:]


def _clear(cropped: Sequence[Reading]) -> list[Reading]:
    return [each for each in cropped if not each.problem]


def _joined(albums: Sequence[Album]) -> list[Reading]:
    return [each for album in albums for each in album]


def content_of(cropped: Reading) -> object:
    """What copies of one photo share, whatever their names and formats."""
    return crop_of(cropped.face).pixels.tobytes() if cropped.faces else cropped.photo
