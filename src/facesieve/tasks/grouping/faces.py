"""From photos to their faces, each with the number of its group."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from facesieve.archive import Archive
from facesieve.errors import FacesieveError
from facesieve.faces.face import Box, Face
from facesieve.matching.clusters import are_one_picture, cluster_faces
from facesieve.model import Model
from facesieve.photos.sources import PathLike, Photos
from facesieve.progress import busy
from facesieve.store.index import Mark
from facesieve.tasks.copies import make_unused
from facesieve.tasks.grouping.folders import Portrait, write_folders
from facesieve.tasks.grouping.identities import Identity, group_title, identities_of, numbered
from facesieve.tasks.identification import faces_in
from facesieve.training.train import untrained

if TYPE_CHECKING:
    from facesieve.recognizer import Recognizer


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
        From 1, the largest first unless an index has them, or None if the face joined none.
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
    photos: Photos,
    recognizer: "Recognizer | None" = None,
    *,
    output: PathLike | None = None,
    recipe: str | None = None,
    index: PathLike | None = None,
) -> list[GroupedFace]:
    """Sort the faces in unlabelled photos by person.

    One person may be split over several groups, which is easier to mend than two in one. Two faces
    of one photo never share a group, and a face that cannot be judged joins none. Nor does a
    picture on the wall make a group.

    Parameters
    ----------
    photos : path, photo or sequence of photos
        Photos, folders or list files. Those that cannot be read are logged, and the rest go on.
    recognizer : Recognizer, optional
        The model to compare faces with. Each of its people is one group, with their name.
    output : path, optional
        A new or empty folder, to be given a subfolder of copies for each group. Once the
        subfolders have people's names, `Recognizer.train` takes it.
    recipe : {"jets", "deep", "spots"}, optional
        Which of the package's models to use, without a recognizer. The default is "jets".
    index : path, optional
        A file that keeps the photos' faces and the groups' numbers, for later runs.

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
    if recognizer and recipe:
        raise FacesieveError("A model has its own recipe: give one or the other.")
    model = recognizer.model if recognizer else untrained(recipe)
    archive = Archive(photos, model, index)
    if output is not None:
        make_unused(Path(output))
    with archive.opened():
        portraits = list(_portraits_in(archive))
        with busy("Grouping"):
            albums = _albums([each for each in portraits if not each.face.flaw], model)
        numbers = _numbers(albums, archive)

    if output is not None:
        titles = [who if isinstance(who, str) else group_title(numbers[who]) for who in albums]
        write_folders(Path(output), titles, list(albums.values()))
    identities = {portrait: who for who, album in albums.items() for portrait in album}
    return [_grouped(portrait, identities.get(portrait), numbers) for portrait in portraits]


def _portraits_in(archive: Archive) -> Iterator[Portrait]:
    for reading in archive.read():
        faces = faces_in([reading])
        if not archive.index:  # rounded as an index would, so that one changes no group
            faces = [
                replace(face, embedding=Face.from_bytes(face.to_bytes()).embedding)
                for face in faces
            ]
        kept = replace(reading, faces=faces)
        yield from (Portrait(kept, face) for face in faces)


def _albums(portraits: Sequence[Portrait], model: Model) -> dict[Identity, list[Portrait]]:
    """The faces of each group, the largest first."""
    faces = [portrait.face for portrait in portraits]
    clusters = cluster_faces(faces, model.calibration).tolist()
    photos = [portrait.reading.number for portrait in portraits]
    albums: dict[Identity, list[Portrait]] = defaultdict(list)
    for portrait, who in zip(portraits, identities_of(faces, photos, clusters, model), strict=True):
        albums[who].append(portrait)
    largest_first = sorted(albums.items(), key=lambda pair: -len(pair[1]))
    return {
        who: album
        for who, album in largest_first
        if isinstance(who, str) or _is_a_person(album, model)
    }


def _is_a_person(album: Sequence[Portrait], model: Model) -> bool:
    """Not one face alone, nor one that never changes and hangs behind others, as a picture does."""
    if len(album) < 2:
        return False
    is_behind = 2 * sum(portrait.is_in_background for portrait in album) > len(album)
    return not (is_behind and are_one_picture([each.face for each in album], model.calibration))


def _numbers(
    albums: Mapping[Identity, Sequence[Portrait]], archive: Archive
) -> dict[Identity, int]:
    """Each group's number, which the index keeps for each of its faces."""
    marks = {who: list(map(_mark, album)) for who, album in albums.items()}
    with archive.group_numbers() as kept:
        earlier = {who: list(map(kept.get, marks[who])) for who in albums}
        numbers = numbered(earlier, max(kept.values(), default=0), archive.model.gallery)
        kept.update((mark, numbers[who]) for who in albums for mark in marks[who])
    return numbers


def _mark(portrait: Portrait) -> Mark:
    reading, face = portrait
    return reading.digest, f"{face.page} {face.box}"


def _grouped(
    portrait: Portrait, who: Identity | None, numbers: Mapping[Identity, int]
) -> GroupedFace:
    reading, face = portrait
    number = None if who is None else numbers[who]
    person = who if isinstance(who, str) else None
    return GroupedFace(reading.number, face.path, face.box, number, person, face.reason, face.page)
