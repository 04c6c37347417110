"""Which photos of an archive show a person."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from facesieve.archive import Archive
from facesieve.matching.matcher import Match
from facesieve.matching.search import Search
from facesieve.model import Model
from facesieve.photos.photo import person_name
from facesieve.pipeline import Reading
from facesieve.results import FoundPhoto
from facesieve.tasks.identification import faces_in

_BATCH = 128  # photos


def enrolled(model: Model, name: str) -> str:
    """The name as the model spells it. One that is not enrolled is refused."""
    model.gallery.rows_named(person_name(name))
    return model.gallery.spelling(person_name(name))


def find(archive: Archive, name: str, max_wrong: float) -> tuple[list[FoundPhoto], Search]:
    """The person's photos, the surest first, and the search that found them."""
    model, people = archive.model, archive.model.gallery.people
    person = enrolled(model, name)
    search = Search(model.calibration, len(people), 1, max_wrong)
    candidates = []
    with archive.opened():
        search = replace(search, n_faces=archive.n_indexed_faces)
        archive.narrow(partial(search.shortlist, model.matcher, people.index(person)))
        n_faces = search.n_faces - archive.n_indexed_faces
        for reading, matches in matched(archive.read("Searching"), model):
            n_faces += len(matches)
            candidates += _surest(person, reading, matches)
    search = replace(search, n_faces=n_faces)
    found = [photo for photo, match in candidates if search.accepts(match)]
    # Rounded, so that copies of a photo keep one order whichever batch scored them.
    return sorted(found, key=lambda photo: (-round(photo.score, 4), photo.path or "")), search


def matched(readings: Iterable[Reading], model: Model) -> Iterator[tuple[Reading, list[Match]]]:
    """Each photo with its faces' matches, which are far quicker to make for many at a time."""
    remaining = iter(readings)
    while batch := list(islice(remaining, _BATCH)):
        matches = iter(model.matcher.match(faces_in(batch)))
        for reading in batch:
            yield reading, list(islice(matches, len(reading.faces)))


def _surest(person: str, reading: Reading, matches: list[Match]) -> list[tuple[FoundPhoto, Match]]:
    """The photo's best face with this name, if it has any."""
    named = [
        (FoundPhoto(face.path, person, match.score, face.box, face.page), match)
        for face, match in zip(reading.faces, matches, strict=True)
        if match.person == person and match.score is not None
    ]
    return sorted(named, key=lambda pair: -pair[0].score)[:1]
