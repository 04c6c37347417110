"""The enrolled people and their templates."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from facesieve.arrays import Bools, Bytes, Ints
from facesieve.errors import FacesieveError

MAX_TEMPLATES = 200_000


@dataclass(frozen=True, eq=False)
class Gallery:
    """`templates` (n, bytes) lie person by person, `counts[i]` of them for `people[i]`.

    `taught` names the people whom the model was also trained on.
    """

    people: tuple[str, ...]
    counts: Ints
    templates: Bytes
    taught: tuple[str, ...] = ()

    @property
    def is_taught(self) -> Bools:
        """For each of `people`."""
        taught = set(self.taught)
        return np.array([person in taught for person in self.people], dtype=bool)

    @classmethod
    def empty(cls, n_bytes: int) -> "Gallery":
        return cls((), np.zeros(0, dtype=np.int32), np.zeros((0, n_bytes), dtype=np.uint8))

    def __len__(self) -> int:
        return len(self.templates)

    def check_room(self, count: int) -> None:
        if len(self) + count > MAX_TEMPLATES:
            raise FacesieveError(
                f"{len(self) + count:,} photos are more than the {MAX_TEMPLATES:,} that a model can enrol: "
                "use fewer photos a person."
            )

    def adding(
        self, names: Sequence[str], templates: Bytes, taught: Iterable[str] = ()
    ) -> "Gallery":
        """The gallery with these templates too. One that its person already has is not kept twice."""
        self.check_room(len(names))
        held: dict[str, dict[bytes, None]] = {}
        owners = [
            name for name, count in zip(self.people, self.counts, strict=True) for _ in range(count)
        ]
        for name, template in zip([*owners, *names], [*self.templates, *templates], strict=True):
            held.setdefault(name, {})[template.tobytes()] = None
        joined = np.frombuffer(b"".join(b"".join(own) for own in held.values()), dtype=np.uint8)
        counts = np.array([len(own) for own in held.values()], dtype=np.int32)
        known = {*self.taught, *taught}
        return Gallery(
            tuple(held),
            counts,
            joined.reshape(-1, self.templates.shape[1]),
            tuple(p for p in held if p in known),
        )

    def without(self, name: str) -> "Gallery":
        if name not in self.people:
            raise FacesieveError(
                f"{name!r} is not enrolled: `facesieve info` lists the people who are."
            )
        others = np.array([person != name for person in self.people])
        people, taught = (
            tuple(p for p in names if p != name) for names in (self.people, self.taught)
        )
        return Gallery(
            people, self.counts[others], self.templates[np.repeat(others, self.counts)], taught
        )
