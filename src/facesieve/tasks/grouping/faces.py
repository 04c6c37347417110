"""From photos to their faces, each with the number of its group."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from facesieve import pipeline
from facesieve.faces.face import Box, embeddings_of
from facesieve.matching.clusters import cluster_faces
from facesieve.model import Model
from facesieve.names import name_key
from facesieve.photos import sources
from facesieve.photos.photo import Photo
from facesieve.photos.sources import PathLike, Photos
from facesieve.progress import busy
from facesieve.tasks.copies import make_unused
from facesieve.tasks.grouping.folders import Portrait, write_folders
from facesieve.training.train import untrained

if TYPE_CHECKING:
    from facesieve.recognizer import Recognizer

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class GroupedFace:
    """One face, and the group that it joined.

    Attributes
    ----------
    photo : int
        The place of its photo among those that were given, from 0.
    path : str or None
        The photo's file, if it has one.
    box : tuple of int
        The face's (x, y, width, height) in the upright photo.
    group : int or None
        From 1, the largest group first, or None if the face joined none.
    person : str or None
        The group's name, if it is someone whom the recogniser knows.
    reason : str or None
        Why the face cannot be judged, if so.
    page : int or None
        The picture's number from 0, in a file of several.

    Examples
    --------
    >>> GroupedFace(0, "party.jpg", (40, 30, 90, 90), group=2).group
    2
    """

    photo: int
    path: str | None
    box: Box
    group: int | None = None
    person: str | None = None
    reason: str | None = None
    page: int | None = None


def group(
    photos: Photos, recognizer: "Recognizer | None" = None, *, output: PathLike | None = None
) -> list[GroupedFace]:
    """Sort the faces in unlabelled photos by person.

    One person may be split over several groups, which is easier to mend than two in one. Two faces
    of one photo never share a group, and a face that cannot be judged joins none.

    Parameters
    ----------
    photos : path, photo or sequence of photos
        Photos, folders or list files. Those that cannot be read are logged, and the rest go on.
    recognizer : Recognizer, optional
        The model to compare faces with. Each of its people is one group, with their name.
    output : path, optional
        A new or empty folder, to be given a subfolder of copies for each group. Once the
        subfolders have people's names, `Recognizer.train` takes it.

    Returns
    -------
    list of GroupedFace
        One for each face, a photo's most prominent first. A photo with no face gives none.

    Examples
    --------
    >>> [face.group for face in group(orl.images[[20, 22, 23, 40, 41, 70]])]
    [1, 1, 1, 2, 2, None]
    >>> [face.person for face in group(orl.images[[5, 15, 40, 41]], recognizer)]
    ['s1', 's2', None, None]
    """
    pictures = sources.gather(photos)
    if output is not None:
        make_unused(Path(output))
    model = recognizer.model if recognizer else untrained()
    portraits = list(_portraits_in(pictures, model))
    clear = {row: each for row, each in enumerate(portraits) if not each.face.flaw}
    with busy("Grouping"):
        identities = dict(zip(clear, _identities(list(clear.values()), model), strict=True))

    sizes = Counter(identities.values())
    groups = [who for who, size in sizes.most_common() if size > 1 or isinstance(who, str)]
    numbers = dict(zip(groups, _free_numbers(model.gallery.people), strict=False))
    results = [_ungrouped(portrait) for portrait in portraits]
    albums: dict[int | str, list[Portrait]] = {who: [] for who in groups}
    for row, who in identities.items():
        if who in numbers:
            person = who if isinstance(who, str) else None
            results[row] = replace(results[row], group=numbers[who], person=person)
            albums[who].append(portraits[row])
    if output is not None:
        titles = [who if isinstance(who, str) else group_title(numbers[who]) for who in groups]
        write_folders(Path(output), titles, list(albums.values()))
    return results


def group_title(number: int) -> str:
    """What a group with no name is called, in print and as a folder."""
    return f"group-{number:03}"


def _free_numbers(people: Sequence[str]) -> Iterator[int]:
    """1, 2, 3 and so on, but none whose folder would be enrolled as one of these people."""
    taken = set(map(name_key, people))
    return (number for number in count(1) if group_title(number) not in taken)


def _portraits_in(photos: Sequence[Photo], model: Model) -> Iterator[Portrait]:
    for reading in pipeline.read_each(photos, model):
        if reading.is_unreadable:
            log.warning("Skipped %s: %s.", reading.label, reading.problem)
        yield from (Portrait(reading, face) for face in reading.faces)


def _identities(portraits: Sequence[Portrait], model: Model) -> list[int | str]:
    """Who each face is: an enrolled person's name, or else the label of its cluster.

    A face has the name that the model gives it, or else the one that most of its cluster has.
    """
    faces = [portrait.face for portrait in portraits]
    photos = np.array([portrait.reading.number for portrait in portraits])
    clusters = cluster_faces(embeddings_of(faces), photos, model.calibration).tolist()
    matches = model.matcher.match(faces)
    names = [match.person for match in matches]
    votes: dict[int, Counter[str | None]] = defaultdict(Counter)
    for cluster, name in zip(clusters, names, strict=True):
        votes[cluster][name] += 1

    identities: list[int | str] = list(clusters)
    taken = set()
    scores = [match.score or 0 for match in matches]
    for row in np.argsort(scores)[::-1].tolist():  # a photo's surest face takes a name first
        name = names[row] or _majority(votes[clusters[row]])
        if name and (photos[row], name) not in taken:
            identities[row] = name
            taken.add((photos[row], name))
    return identities


def _majority(votes: Counter[str | None]) -> str | None:
    [(name, n_votes)] = votes.most_common(1)
    return name if n_votes > votes.total() / 2 else None


def _ungrouped(portrait: Portrait) -> GroupedFace:
    reading, face = portrait
    return GroupedFace(reading.number, face.path, face.box, reason=face.reason, page=face.page)
