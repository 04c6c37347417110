"""Adding photos to a gallery: leaving out those that would harm it, and pointing out odd ones."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from facesieve.arrays import Bools, Floats, Ints
from facesieve.crops import CroppedPhoto, Cropper, pixels_of
from facesieve.errors import FacesieveError, PhotoError
from facesieve.features.gabor import unit
from facesieve.matching.gallery import UNDATED
from facesieve.model import Model
from facesieve.names import name_key
from facesieve.photos.photo import Photo
from facesieve.tasks.screening import usable

CLEARLY = 1e-4  # the false-match rate at which a photo clearly shows someone
_UNLIKE = 0.3  # of how alike the person's photos usually are; set on the development photos
_SAME_PHOTO = 0.95  # a cosine between two templates; rounding alone leaves it above this
_SAME_REPACKED = 0.78  # and above this, if format 1 rounded it to 2 bits and conversion again
_BATCH = 256
_MAX_REVIEWED = 2000  # new photos, and people to compare them with

log = logging.getLogger(__name__)


class ShowsAnotherError(PhotoError):
    """A photo clearly shows `person`, who is enrolled under another name than the one given."""

    def __init__(self, person: str) -> None:
        remedy = "if it does not, enrol it with --force (force=True in Python)"
        super().__init__(f"it shows {person}, who is already enrolled; {remedy}")
        self.person = person


def with_photos(model: Model, photos: Sequence[CroppedPhoto], force: bool = False) -> Model:
    """The model with these photos enrolled. Those that are left out or look odd are logged.

    A photo that clearly shows someone else who is already enrolled is left out, unless `force`.
    """
    kept = usable(screened(model, photos, force))
    names = [each.photo.person for each in kept]
    files = [Path(each.photo.path or "").name for each in kept]
    grown = model.enrolling(names, pixels_of([each.crops[0] for each in kept]), files)
    if len(grown.gallery.people) <= _MAX_REVIEWED:
        _review(grown, kept[:_MAX_REVIEWED])
    return grown


def screened(model: Model, photos: Sequence[CroppedPhoto], force: bool) -> list[CroppedPhoto]:
    """The photos, with a `problem` on each that `with_photos` would leave out."""
    problems = dict(_problems(model, [each for each in photos if not each.problem], force))
    return [replace(each, problem=problems.get(each, each.problem)) for each in photos]


def row_of(model: Model, photo: Path, rows: Bools) -> Bools:
    """The one of a person's rows that came from a file: by its face, or by a bare file name."""
    gallery = model.gallery
    person = gallery.people[gallery.owners[rows.argmax()]]
    crops = Cropper(model.framing).read(Photo(photo)).crops if photo.is_file() else ()
    if crops:
        codec = model.codec
        of_file = codec.unpack(codec.pack(model.embed(pixels_of(crops))))
        cosines = (of_file @ codec.unpack(gallery.templates[rows]).T).max(axis=0)
        is_converted = gallery.days[rows][cosines.argmax()] == UNDATED
        is_household = not model.calibration.people  # the only kind that conversion packs again
        is_repacked = is_converted and is_household and codec.bits == 2
        if cosines.max() > (_SAME_REPACKED if is_repacked else _SAME_PHOTO):
            row = np.flatnonzero(rows)[cosines.argmax()]
            return np.asarray(np.arange(len(gallery)) == row)
    named = rows & np.array([file == str(photo) for file in gallery.files])
    if named.sum() > 1:
        raise FacesieveError(
            f"{person} has {named.sum()} photos named {photo.name}: give the path of the file."
        )
    if not named.any():
        raise FacesieveError(f"{person} has no photo {photo}: give a name that `info` lists.")
    return np.asarray(named)


def _problems(
    model: Model, photos: Sequence[CroppedPhoto], force: bool
) -> Iterator[tuple[CroppedPhoto, PhotoError]]:
    people = model.gallery.people
    clearly = model.calibration.threshold(len(people), CLEARLY)
    for start in range(0, len(photos), _BATCH):
        batch = photos[start : start + _BATCH]
        crops = [each.crops[0] for each in batch]
        judgements = model.judge(pixels_of(crops), [crop.cut for crop in crops])
        for each, (closest, score, _, flaw) in zip(batch, judgements, strict=True):
            is_clear = score is not None and score > clearly
            is_another = name_key(closest or "") != name_key(each.photo.person)
            if flaw:
                yield each, PhotoError(flaw.value)
            elif is_clear and is_another and not force:
                yield each, ShowsAnotherError(str(closest))


def _review(model: Model, photos: Sequence[CroppedPhoto]) -> None:
    """Point out photos that look like another person, unlike their own, or cannot be named."""
    gallery = model.gallery
    index = {person: number for number, person in enumerate(gallery.people)}
    owners = np.array([index[gallery.spelling(each.photo.person)] for each in photos])
    vectors = model.embed(pixels_of([each.crops[0] for each in photos]))

    rivals, is_double = _rivals(model, vectors, owners)
    for row in np.flatnonzero(is_double).tolist():
        people = (gallery.people[owners[row]], gallery.people[rivals[row]])
        log.warning("%s, of %s, also matches %s: check its name.", photos[row].label, *people)

    is_named = model.scorer.scores(vectors, owners) > model.threshold
    for person in np.setdiff1d(owners, owners[is_named | is_double]):
        log.warning(
            "%s is enrolled, but this model would not name even these photos: use clearer ones, "
            "or train a new model with the default settings.",
            gallery.people[person],
        )

    for row in np.flatnonzero(_are_odd(model, vectors, owners) & ~is_double).tolist():
        log.warning(
            "%s is unlike the other photos of %s: if it shows someone else, remove it "
            "with `facesieve forget --photo`.",
            photos[row].label,
            gallery.people[owners[row]],
        )


def _rivals(model: Model, vectors: Floats, owners: Ints) -> tuple[Ints, Bools]:
    """The closest other person to each enrolled photo, and whether it clearly shows them.

    Each rival is judged as if enrolled alone, since the crowd would hold the photo itself.
    """
    scorer, calibration = model.scorer, model.calibration
    cosines = scorer.cosines(vectors)
    cosines[np.arange(len(vectors)), owners] = -np.inf
    rivals = cosines.argmax(axis=1)
    centres, likeness, credits = scorer.profiles(rivals)
    scores = calibration.score(calibration.signs(vectors, centres), likeness, credits)
    clearly = calibration.threshold(len(model.gallery.people), CLEARLY)
    return rivals, (scores > clearly) & (rivals != owners)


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
