"""What a recipe is, and the faces it learns from."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from facesieve.arrays import Array, Bytes, Floats, Ints
from facesieve.crops import Reading, stack
from facesieve.errors import FacesieveError
from facesieve.faces.align import Frame
from facesieve.model.encoder import Encoder
from facesieve.model.model import Calibration, Settings


@dataclass(frozen=True, eq=False)
class Faces:
    """Crops (n, h, w), their people's names (n,), and their face graphs if the recipe uses them."""

    crops: Bytes
    names: Array
    graphs: Ints | None = None

    @classmethod
    def of(cls, readings: Sequence[Reading]) -> "Faces":
        """Each reading's most prominent face."""
        crops, graphs = stack([reading.cuts[0] for reading in readings])
        return cls(
            crops, np.array([reading.photo.person for reading in readings], dtype=object), graphs
        )

    def __len__(self) -> int:
        return len(self.crops)

    def __getitem__(self, rows: Array) -> "Faces":
        return Faces(
            self.crops[rows], self.names[rows], None if self.graphs is None else self.graphs[rows]
        )

    @cached_property
    def labels(self) -> Ints:
        """The people, numbered from 0."""
        return np.unique(self.names, return_inverse=True)[1]

    @property
    def n_people(self) -> int:
        return int(self.labels.max()) + 1


class Recipe(ABC):
    """A study of some faces, from which encoders can be made for any choice of its candidate locations.

    A choice is an array of indices into `candidates`.
    """

    frame: ClassVar[Frame]
    unit: ClassVar[str]  # what the budget counts
    default_budget: ClassVar[int]
    min_people: ClassVar[int]

    candidates: Ints  # (k, 2), (row, col) in the crop

    def __init__(self, faces: Faces, settings: Settings) -> None:
        self.faces, self.settings = faces, settings

    @classmethod
    def check(cls, settings: Settings) -> None:
        """Refuse settings that cannot work, before any photo is read."""
        if settings.sampling or settings.search:
            raise FacesieveError(
                f"The {settings.recipe} recipe takes no sampling or search: only gokberk2003 does."
            )
        cls._check_budget(settings, len(np.unique(cls.candidates, axis=0)))

    @classmethod
    def _check_budget(cls, settings: Settings, available: int) -> None:
        wanted = settings.budget
        if wanted is not None and not (
            isinstance(wanted, int | np.integer) and 1 <= wanted <= available
        ):
            raise FacesieveError(
                f"A budget of {wanted} {cls.unit} does not fit the {settings.recipe} recipe: "
                f"give a count from 1 to {available}, the largest that fits."
            )

    @abstractmethod
    def choose(self, budget: int) -> Ints:
        """The learned choice of about `budget` locations."""

    @abstractmethod
    def merit(self) -> Floats:
        """A score for each candidate, higher where it alone says more about who is shown."""

    @abstractmethod
    def encoder(self, choice: Ints) -> Encoder: ...

    def places(self) -> Ints:
        """The first candidate at each location."""
        return np.sort(np.unique(self.candidates, axis=0, return_index=True)[1])

    def everything(self) -> Ints:
        """The choice that stands for no selection."""
        return self.places()

    def built_in(self) -> Calibration | None:
        """The calibration of a recipe that learns nothing. Any other is measured."""
        return None

    @property
    def budget(self) -> int:
        return self.settings.budget or self.default_budget
