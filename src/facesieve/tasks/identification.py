"""What users are told of a photo's faces, and of a pair of photos."""

import logging
from collections.abc import Iterable, Iterator

from facesieve.archive import Archive
from facesieve.errors import PhotoError
from facesieve.faces.face import Face
from facesieve.matching.matcher import Match
from facesieve.model import Model
from facesieve.pipeline import Reading
from facesieve.results import Result, Verdict

log = logging.getLogger(__name__)


def identify(archive: Archive) -> Iterator[tuple[Reading, list[Result]]]:
    """Each photo with its results, as it is read."""
    with archive.opened():
        for reading in archive.read("Identifying"):
            yield reading, results_of(reading, archive.model)


def results_of(reading: Reading, model: Model) -> list[Result]:
    """A result for each face, or one that says why there is none."""
    if reading.faces:
        return list(map(_result, reading.faces, model.matcher.match(reading.faces)))
    path, reason = reading.photo.path, str(reading.problem)
    return [Result(path, "unreadable" if reading.is_unreadable else "no_face", reason=reason)]


def faces_in(readings: Iterable[Reading]) -> list[Face]:
    """Every face. A photo that cannot be read is logged."""
    faces: list[Face] = []
    for reading in readings:
        if reading.is_unreadable:
            log.warning("Skipped %s: %s.", reading.label, reading.problem)
        faces += reading.faces
    return faces


def verify(first: Reading, second: Reading, model: Model) -> Verdict:
    """Whether two photos show one person. Each must have one clear face that can be judged."""
    one, other = _only_face(first, "the first image"), _only_face(second, "the second image")
    return model.matcher.verify(one, other)


def _result(face: Face, match: Match) -> Result:
    if match.person is None:
        return Result(face.path, "unknown", None, match.closest, match.score, face.box, face.reason)
    return Result(face.path, "match", match.person, match.closest, match.score, face.box)


def _only_face(reading: Reading, label: str) -> Face:
    problem = reading.problem or (reading.face.reason and PhotoError(reading.face.reason))
    if problem:
        raise type(problem)(f"Cannot compare {reading.photo.path or label}: {problem}.")
    return reading.face
