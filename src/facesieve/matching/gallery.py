"""The enrolled people, and a template for each of their photos."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np

from facesieve.arrays import Bools, Bytes, Floats, Ints
from facesieve.errors import FacesieveError
from facesieve.names import name_key

MAX_TEMPLATES = 200_000
UNDATED = 0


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
    credits : (rows,) array
        Doubt that a photo is spared, because the model's calibration was measured on its camera.
        Only a file of format 1 says which those are.
    """

    people: tuple[str, ...]
    counts: Ints
    templates: Bytes
    files: tuple[str, ...]
    days: Ints
    ranking: Floats
    credits: Floats

    @classmethod
    def empty(cls, n_bytes: int, ranking_length: int = 0) -> "Gallery":
        nothing = np.zeros(0, dtype=np.int32)
        templates = np.zeros((0, n_bytes), dtype=np.uint8)
        ranking = np.zeros((0, ranking_length), np.float32)
        return cls((), nothing, templates, (), nothing, ranking, np.zeros(0, np.float32))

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

    def adding(
        self, names: Sequence[str], templates: Bytes, files: Sequence[str], ranking: Floats
    ) -> "Gallery":
        """The gallery with these photos too, enrolled today. One that it holds is left out."""
        check_room(len(self) + len(names))
        first_spellings: dict[str, str] = {}
        spelt = [first_spellings.setdefault(name_key(name), name) for name in names]
        today = np.full(len(names), date.today().toordinal(), dtype=np.int32)
        unsorted = replace(
            self,
            templates=np.concatenate([self.templates, templates]),
            files=(*self.files, *files),
            days=np.concatenate([self.days, today]),
            ranking=np.concatenate([self.ranking, ranking]),
            credits=np.pad(self.credits, (0, len(names))),
        )
        enrolled = {*self.people}
        as_enrolled = [
            name if name in enrolled else self.spelling(first)
            for name, first in zip(names, spelt, strict=True)
        ]
        held = set(zip(self._row_names, map(bytes, self.templates), strict=True))
        new_names: list[str | None] = []
        for photo in zip(as_enrolled, map(bytes, templates), strict=True):
            new_names.append(None if photo in held else photo[0])
            held.add(photo)
        return unsorted._regrouped([*self._row_names, *new_names])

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
            templates=self.templates[order],
            files=tuple(self.files[row] for row in order),
            days=self.days[order],
            ranking=self.ranking[order],
            credits=self.credits[order],
        )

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
