"""What a recipe is, and the labelled crops that it learns from."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from facesieve.arrays import Array, Bytes, Floats, Ints
from facesieve.errors import FacesieveError
from facesieve.faces.face import pixels_of
from facesieve.faces.framing import Framing
from facesieve.model import Model, Settings
from facesieve.photos.photo import Photo
from facesieve.pipeline import Found, Reading


@dataclass(frozen=True, eq=False)
class LabelledCrops:
    """Crops (n, h, w), and their people's names (n,)."""

    crops: Bytes
    names: Array

    @classmethod
    def of(cls, readings: Sequence[Reading]) -> "LabelledCrops":
        """Each photo's most prominent face."""
        crops = pixels_of([reading.face for reading in readings])
        return cls(crops, np.array([reading.photo.person for reading in readings], dtype=object))

    def __len__(self) -> int:
        return len(self.crops)

    def __getitem__(self, rows: Array) -> "LabelledCrops":
        return LabelledCrops(self.crops[rows], self.names[rows])

    @cached_property
    def labels(self) -> Ints:
        """The people, numbered from 0."""
        return np.unique(self.names, return_inverse=True)[1]

    @property
    def n_people(self) -> int:
        return len(np.unique(self.labels))


class Study(ABC):
    """What a recipe learned from some faces. It makes a model for any choice of locations.

    A choice is an array of indices into `candidates`, which is (k, 2), as (row, col) in the crop.
    """

    candidates: Ints

    @abstractmethod
    def choose(self, budget: int) -> Ints:
        """The learned choice of about `budget` locations."""

    @abstractmethod
    def merit(self) -> Floats:
        """A score for each candidate, higher where it alone says more about who is shown."""

    @abstractmethod
    def model(self, choice: Ints) -> Model:
        """The model that reads these locations, with nobody enrolled."""

    def draft(self, choice: Ints) -> Model:
        """A model that ranks as `model` does. It may be quicker to make, and unfit to decide."""
        return self.model(choice)

    def everything(self) -> Ints:
        """The choice that stands for no selection."""
        return np.arange(len(self.candidates))


class Recipe(ABC):
    """One way to train, with the user's settings. Making one refuses settings that cannot work.

    `prior` is the model to start from, or None to start from nothing.
    """

    unit: ClassVar[str]  # what the budget counts
    default_budget: ClassVar[int]
    option_names: ClassVar[tuple[str, ...]] = ()

    def __init__(self, settings: Settings, align: str, prior: Model | None) -> None:
        self.settings = settings
        self.align = align
        self.prior = prior
        if foreign := [name for name in settings.options if name not in self.option_names]:
            raise FacesieveError(
                f"The {settings.recipe} recipe takes no {foreign[0]}: leave it out, or see which "
                "recipe takes it in `facesieve train --help`."
            )

    @classmethod
    @abstractmethod
    def packaged_prior(cls, align: str) -> Model:
        """The prior that it starts from by default."""

    @property
    @abstractmethod
    def max_budget(self) -> int: ...

    @property
    @abstractmethod
    def min_people(self) -> int:
        """The fewest people that it can be trained on."""

    @abstractmethod
    def framing(self, photos: Sequence[Photo]) -> tuple[Framing, Found]:
        """How to crop these photos and all later ones, and any faces found in working that out."""

    @abstractmethod
    def study(self, faces: LabelledCrops, framing: Framing) -> Study: ...

    @property
    def budget(self) -> int:
        return self.settings.budget or min(self.default_budget, self.max_budget)

    def fit(self, faces: LabelledCrops, framing: Framing) -> Model:
        """The model at the recipe's budget, with nobody enrolled."""
        study = self.study(faces, framing)
        return study.model(study.choose(self.budget))

    def check_budget(self, budget: object) -> None:
        if not isinstance(budget, int | np.integer) or not 1 <= budget <= self.max_budget:
            raise FacesieveError(
                f"A budget of {budget} {self.unit} does not fit the {self.settings.recipe} recipe: "
                f"give a count from 1 to {self.max_budget}, the largest that fits."
            )

    def check_people(self, n_people: int) -> None:
        if n_people < self.min_people:
            raise FacesieveError(
                f"The {self.settings.recipe} recipe needs photos of at least {self.min_people} "
                f"people to learn from, but has {n_people}: add people, or use the jets recipe "
                "with its own prior, which works from one."
            )
