"""Adding faces to a gallery: leaving out those that would harm it, and pointing out odd ones."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from facesieve.arrays import Bools, Floats, Ints
from facesieve.errors import PhotoError
from facesieve.faces.face import Box, Face, embeddings_of
from facesieve.features.gabor import unit
from facesieve.model import Model
from facesieve.names import name_key
from facesieve.pipeline import Reading
from facesieve.tasks.screening import judged, usable

_UNLIKE = 0.3  # of how alike the person's photos usually are; set on the development photos
_MAX_REVIEWED = 2000  # new photos, and people to compare them with

log = logging.getLogger(__name__)


class ShowsAnotherError(PhotoError):
    """A photo clearly shows `person`, who is enrolled under another name than the one given."""

    def __init__(self, person: str) -> None:
        remedy = "if it does not, enrol it with --force (force=True in Python)"
        super().__init__(f"it shows {person}, who is already enrolled; {remedy}")
        self.person = person


class Oddity(Enum):
    """What is odd about an enrolled face."""

    LIKE_ANOTHER = auto()  # it clearly matches another person too
    UNLIKE_THE_REST = auto()  # of its person's photos
    NEVER_NAMED = auto()  # the model names none of the faces that came with it under this name


class Doubt(NamedTuple):
    """A reason to check one of the faces that were reviewed, given by its place among them."""

    place: int
    oddity: Oddity
    person: str
    other: str | None = None  # whom it matches too


_WARNINGS = {
    Oddity.LIKE_ANOTHER: "{photo}, of {person}, also matches {other}: check its name.",
    Oddity.UNLIKE_THE_REST: "{photo} is unlike the other photos of {person}: if it shows someone "
    "else, remove it with `facesieve forget --photo`.",
    Oddity.NEVER_NAMED: "{person} is enrolled, but this model would not name even these photos: "
    "use clearer ones, or train a new model with the default settings.",
}


def enrol(model: Model, readings: Sequence[Reading], force: bool = False) -> Model:
    """The model with each photo's face enrolled. Those that are left out or look odd are logged.

    A face that clearly is of someone else who is already enrolled is left out, unless `force`.
    """
    kept = usable(screened(model, readings, force))
    names, faces = [each.photo.person for each in kept], [each.face for each in kept]
    grown = model.enrolling(names, faces)
    warnings = [
        _WARNINGS[doubt.oddity].format(photo=kept[doubt.place].label, **doubt._asdict())
        for doubt in review(grown, names, faces)
    ]
    for warning in dict.fromkeys(warnings):
        log.warning("%s", warning)
    return grown


def screened(model: Model, readings: Sequence[Reading], force: bool) -> list[Reading]:
    """The readings, with a `problem` on each that `enrol` would leave out."""
    readings = _without_bystanders([judged(each) for each in readings])
    fit = [] if force else [each for each in readings if not each.problem]
    matches = model.matcher.match([each.face for each in fit], clearly=True)
    problems = {
        each: ShowsAnotherError(match.person)
        for each, match in zip(fit, matches, strict=True)
        if match.person and name_key(match.person) != name_key(each.photo.person)
    }
    return [replace(each, problem=problems.get(each, each.problem)) for each in readings]


def review(model: Model, names: Sequence[str], faces: Sequence[Face]) -> list[Doubt]:
    """What is odd about some faces, which the model has enrolled under these names."""
    gallery, faces = model.gallery, faces[:_MAX_REVIEWED]
    if not faces or len(gallery.people) > _MAX_REVIEWED:
        return []
    index = {person: number for number, person in enumerate(gallery.people)}
    owners = np.array([index[gallery.spelling(name)] for name in names[: len(faces)]])

    rivals, is_double = model.matcher.rivals(faces, owners)
    is_named = model.matcher.would_name(faces, owners)
    found = {
        Oddity.LIKE_ANOTHER: is_double,
        Oddity.NEVER_NAMED: ~np.isin(owners, owners[is_named | is_double]),
        Oddity.UNLIKE_THE_REST: _are_odd(model, embeddings_of(faces), owners) & ~is_double,
    }
    others = {place: gallery.people[rivals[place]] for place in np.flatnonzero(is_double).tolist()}
    return [
        Doubt(place, oddity, gallery.people[owners[place]], others.get(place))
        for oddity, is_found in found.items()
        for place in np.flatnonzero(is_found).tolist()
    ]


def _without_bystanders(readings: Sequence[Reading]) -> list[Reading]:
    """Where several faces of one photo come under one name, only its subject can be meant."""
    boxes: dict[tuple[str, bytes], set[Box]] = defaultdict(set)
    for each in readings:
        if not each.problem:
            boxes[each.photo.person, each.face.digest].add(each.face.box)

    def is_bystander(each: Reading) -> bool:
        return not each.face.is_subject and len(boxes[each.photo.person, each.face.digest]) > 1

    problem = PhotoError("another face of the same photo has this name too; give only one")
    return [
        replace(each, problem=problem) if not each.problem and is_bystander(each) else each
        for each in readings
    ]


def _are_odd(model: Model, vectors: Floats, owners: Ints) -> Bools:
    """Whether each enrolled photo is far less like the rest of its person's than those are."""
    are_odd = np.zeros(len(vectors), dtype=bool)
    for person in np.unique(owners):
        templates = model.codec.unpack(model.gallery.templates[model.gallery.rows(person)])
        if len(templates) < 3:  # of two unlike photos, either could be the odd one
            continue
        to_the_rest = np.vecdot(templates, unit(templates.sum(axis=0) - templates))
        is_odd = to_the_rest < _UNLIKE * np.median(to_the_rest)
        own_templates = (vectors[owners == person] @ templates.T).argmax(axis=1)
        are_odd[owners == person] = is_odd[own_templates]
    return are_odd
