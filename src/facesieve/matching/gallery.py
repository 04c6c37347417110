"""The enrolled people, and a template for each of their photos."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from facesieve.arrays import Bools, Bytes, Floats, Ints
from facesieve.errors import FacesieveError
from facesieve.faces.face import Face
from facesieve.matching.codec import Codec
from facesieve.names import name_key
from facesieve.photos.digest import DIGEST_SIZE, NO_DIGEST

MAX_TEMPLATES = 200_000
UNDATED = 0
MAX_ID = 2**31 - 1

_COLUMNS = ("templates", "days", "ranking", "offsets", "ids", "digests")


@dataclass(frozen=True, eq=False)
class Gallery:
    """One row for each enrolled photo. The rows lie person by person.

    Attributes
    ----------
    people : tuple of str
        The names, in the order of first enrolment.
    counts : (people,) array
        How many rows each person has.
    templates : (rows, bytes) array
        The packed vectors.
    files : tuple of str
        Each photo's file name, or "" if it had none.
    days : (rows,) array
        The day of each enrolment, as `date.toordinal` gives it, or `UNDATED`.
    ranking : (rows, length) array
        The vectors of the model's ranker. The length is 0 if it has none.
    offsets : (rows,) array
        What each template takes off a face's score. Only converted files have any.
    ids : (rows,) array
        A number for each template, which it keeps for as long as it is enrolled.
    digests : (rows, bytes) array
        The digest of each photo, or zeros if it is not known.
    """

    people: tuple[str, ...]
    counts: Ints
    templates: Bytes
    files: tuple[str, ...]
    days: Ints
    ranking: Floats
    offsets: Floats
    ids: Ints
    digests: Bytes

    @classmethod
    def empty(cls, n_bytes: int, ranking_length: int = 0) -> "Gallery":
        no_numbers = np.zeros(0, dtype=np.int32)
        return cls(
            people=(),
            counts=no_numbers,
            templates=np.zeros((0, n_bytes), np.uint8),
            files=(),
            days=no_numbers,
            ranking=np.zeros((0, ranking_length), np.float32),
            offsets=np.zeros(0, np.float32),
            ids=no_numbers,
            digests=np.zeros((0, DIGEST_SIZE), np.uint8),
        )

    def __len__(self) -> int:
        return len(self.templates)

    @cached_property
    def owners(self) -> Ints:
        """Each row's index into `people`."""
        return np.repeat(np.arange(len(self.people)), self.counts)

    @cached_property
    def starts(self) -> Ints:
        """Each person's first row."""
        return np.cumsum(self.counts) - self.counts

    def rows(self, person: int) -> slice:
        return slice(self.starts[person], self.starts[person] + self.counts[person])

    def __contains__(self, name: str) -> bool:
        return name_key(name) in self._spellings

    def spelling(self, name: str) -> str:
        """The name as it is enrolled, if it is, whatever its case and spacing."""
        if name in self._spellings.get(name_key(name), ()):
            return name
        return self._spellings.get(name_key(name), [name])[0]

    def rows_named(self, name: str) -> Bools:
        """The rows of every spelling of a name."""
        spellings = self._spellings.get(name_key(name))
        if not spellings:
            raise FacesieveError(
                f"{name!r} is not enrolled: `facesieve info` lists the people who are."
            )
        return np.isin(self.owners, [self.people.index(spelling) for spelling in spellings])

    def adding(self, names: Sequence[str], faces: Sequence[Face], codec: Codec) -> "Gallery":
        """The gallery with these faces too, enrolled today. One that a person has is left out."""
        check_room(len(self) + len(names))
        templates = np.concatenate([codec.pack(face.embedding[None]) for face in faces])
        wanted_ids = list(map(_id_of, faces, templates))
        new = {
            "templates": templates,
            "days": np.full(len(faces), date.today().toordinal(), dtype=np.int32),
            "ranking": np.array([face.ranking for face in faces], np.float32),
            "offsets": np.zeros(len(faces), np.float32),
            "ids": _unused(wanted_ids, self.ids),
            "digests": np.array([list(face.digest) for face in faces], np.uint8),
        }
        columns: dict[str, Any] = {
            name: np.concatenate([getattr(self, name), new[name]]) for name in _COLUMNS
        }
        files = (Path(face.path or "").name for face in faces)
        unsorted = replace(self, files=(*self.files, *files), **columns)

        # A face that was stored as bytes may round to another template, but wants the same id.
        row_names: list[str | None] = [*self._row_names]
        held: set[tuple[str | None, object]] = {*zip(row_names, self.ids.tolist(), strict=True)}
        held.update(zip(row_names, map(bytes, self.templates), strict=True))
        for name, template, number in zip(self._spelt(names), templates, wanted_ids, strict=True):
            marks = {(name, bytes(template)), (name, number)}
            row_names.append(None if marks & held else name)
            held |= marks
        return unsorted._regrouped(row_names)

    def restoring(self, names: Sequence[str], rows: "Gallery") -> "Gallery":
        """The gallery with rows that it once had, each under its name here, and with its date."""
        check_room(len(self) + len(rows))
        rows = replace(rows, ids=_unused(rows.ids.tolist(), self.ids))
        columns: dict[str, Any] = {
            name: np.concatenate([getattr(self, name), getattr(rows, name)]) for name in _COLUMNS
        }
        unsorted = replace(self, files=self.files + rows.files, **columns)
        return unsorted._regrouped([*self._row_names, *names])

    def without(self, rows: Bools) -> "Gallery":
        """The gallery without these rows, and without anyone who then has none."""
        names = zip(self._row_names, rows, strict=True)
        return self._regrouped([None if is_dropped else name for name, is_dropped in names])

    def renamed(self, old: str, new: str) -> "Gallery":
        """The gallery with one person under a new name, or merged into whoever has that name."""
        rows = self.rows_named(old)
        target = new if name_key(new) == name_key(old) else self.spelling(new)
        names = zip(self._row_names, rows, strict=True)
        return self._regrouped([target if is_renamed else name for name, is_renamed in names])

    def _regrouped(self, row_names: Sequence[str | None]) -> "Gallery":
        """The rows that have a name, person by person."""
        albums: dict[str, list[int]] = {}
        for row, name in enumerate(row_names):
            if name is not None:
                albums.setdefault(name, []).append(row)
        order = [row for album in albums.values() for row in album]
        return Gallery(
            people=tuple(albums),
            counts=np.array([len(album) for album in albums.values()], dtype=np.int32),
            files=tuple(self.files[row] for row in order),
            **{name: getattr(self, name)[order] for name in _COLUMNS},
        )

    def _spelt(self, names: Sequence[str]) -> list[str]:
        """Each name as it is enrolled, or else as it is first spelt here."""
        enrolled, firsts = set(self.people), dict[str, str]()
        spelt = [firsts.setdefault(name_key(name), name) for name in names]
        pairs = zip(names, spelt, strict=True)
        return [name if name in enrolled else self.spelling(first) for name, first in pairs]

    @property
    def _row_names(self) -> list[str]:
        return [self.people[owner] for owner in self.owners]

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        spellings: dict[str, list[str]] = {}
        for name in self.people:
            spellings.setdefault(name_key(name), []).append(name)
        return spellings


def check_room(n_templates: int) -> None:
    if n_templates > MAX_TEMPLATES:
        raise FacesieveError(
            f"{n_templates:,} photos are more than the {MAX_TEMPLATES:,} that a model can enrol: "
            "use fewer photos a person."
        )


def _id_of(face: Face, template: Bytes) -> int:
    """A number that follows from the photo and the place in it, so that training repeats."""
    is_known = face.digest != NO_DIGEST
    origin = face.digest + np.array(face.box, "<i4").tobytes() if is_known else bytes(template)
    return zlib.crc32(origin) % MAX_ID


def _unused(wanted: Sequence[int], taken: Ints) -> Ints:
    """Each wanted id, or the next that is free."""
    used, ids = set(taken.tolist()), []
    for number in wanted:
        while number in used:
            number = (number + 1) % MAX_ID
        used.add(number)
        ids.append(number)
    return np.array(ids, dtype=np.int32)
