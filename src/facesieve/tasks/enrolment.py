"""Adding faces to a gallery: leaving out those that would harm it, and pointing out odd ones."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from facesieve.arrays import Bools, Floats, Ints
from facesieve.errors import PhotoError
from facesieve.faces.face import Box, embeddings_of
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


def enrol(model: Model, readings: Sequence[Reading], force: bool = False) -> Model:
    """The model with each photo's face enrolled. Those that are left out or look odd are logged.

    A face that clearly is of someone else who is already enrolled is left out, unless `force`.
    """
    kept = usable(screened(model, readings, force))
    grown = model.enrolling([each.photo.person for each in kept], [each.face for each in kept])
    if len(grown.gallery.people) <= _MAX_REVIEWED:
        _review(grown, kept[:_MAX_REVIEWED])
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


def _review(model: Model, readings: Sequence[Reading]) -> None:
    """Point out photos that look like another person, unlike their own, or cannot be named."""
    gallery, faces = model.gallery, [each.face for each in readings]
    index = {person: number for number, person in enumerate(gallery.people)}
    owners = np.array([index[gallery.spelling(each.photo.person)] for each in readings])

    rivals, is_double = model.matcher.rivals(faces, owners)
    for row in np.flatnonzero(is_double).tolist():
        people = (gallery.people[owners[row]], gallery.people[rivals[row]])
        log.warning("%s, of %s, also matches %s: check its name.", readings[row].label, *people)

    is_named = model.matcher.would_name(faces, owners)
    for person in np.setdiff1d(owners, owners[is_named | is_double]):
        log.warning(
            "%s is enrolled, but this model would not name even these photos: use clearer ones, "
            "or train a new model with the default settings.",
            gallery.people[person],
        )

    for row in np.flatnonzero(_are_odd(model, embeddings_of(faces), owners) & ~is_double).tolist():
        log.warning(
            "%s is unlike the other photos of %s: if it shows someone else, remove it "
            "with `facesieve forget --photo`.",
            readings[row].label,
            gallery.people[owners[row]],
        )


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
