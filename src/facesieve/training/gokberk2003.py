"""Gökberk 2003 as published: 15 searched-for Gabor jets, and the nearest neighbour."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from facesieve.arrays import Floats, Ints
from facesieve.errors import FacesieveError
from facesieve.faces.align import Frame
from facesieve.features.gabor import GaborBank
from facesieve.features.graph import FIDUCIALS, lattice
from facesieve.model.encoder import Encoder
from facesieve.model.model import Settings
from facesieve.model.samplers import Jets
from facesieve.model.templates import Codec
from facesieve.selection import wrappers
from facesieve.selection.genetic import Evolution, spaced_sites
from facesieve.selection.jet_search import evolve_jet_locations
from facesieve.training.recipe import Faces, Recipe

SEARCHES: dict[str, Callable[..., wrappers.SearchSelector]] = {
    "bif": wrappers.BestIndividualSelector,
    "sfs": wrappers.SequentialSelector,
    "sffs": partial(wrappers.SequentialSelector, floating=True),
    "sbs": partial(wrappers.SequentialSelector, direction="backward"),
    "sbfs": partial(wrappers.SequentialSelector, direction="backward", floating=True),
    "plus-minus": wrappers.PlusMinusSelector,
    "tabu": wrappers.TabuSelector,
}
_BANK = GaborBank()


class Gokberk2003(Recipe):
    frame = Frame((150, 130), eye_row=0.33, eye_gap=0.42)
    candidates = lattice(frame.shape)
    unit = "jets"
    default_budget = 15
    min_people = 4

    def __init__(self, faces: Faces, settings: Settings) -> None:
        super().__init__(faces, settings)
        if len(faces) == faces.n_people:
            raise FacesieveError(
                "The gokberk2003 recipe needs two training photos each of several people, and so three each to "
                "evaluate at random: add some."
            )
        self._sampling = _sampling(settings)
        if self._sampling == "graph":
            self.candidates = np.rint(np.mean(np.asarray(faces.graphs), axis=0)).astype(np.intp)
        elif self._sampling == "dense":
            self.candidates = np.indices(self.frame.shape).reshape(2, -1).T

    @classmethod
    def check(cls, settings: Settings) -> None:
        sampling, search = _sampling(settings), settings.search
        if search not in (None, "genetic", *SEARCHES):
            raise FacesieveError(
                f"The search {search!r} is not known: give {', '.join(SEARCHES)} or genetic."
            )
        if sampling not in ("lattice", "graph", "dense"):
            raise FacesieveError(
                f"The sampling {sampling!r} is not known: give lattice, graph or dense."
            )
        if search and (sampling == "dense") != (search == "genetic"):
            raise FacesieveError(
                "Dense sampling and the genetic search only go together: give one of them alone."
            )
        free = len(spaced_sites(cls.frame.shape, 1, Evolution.min_distance))
        cls._check_budget(
            settings,
            {"lattice": len(cls.candidates), "graph": len(FIDUCIALS), "dense": free}[sampling],
        )

    def choose(self, budget: int) -> Ints:
        if self._sampling == "dense":
            locations = evolve_jet_locations(
                self.faces.crops, self.faces.labels, budget, seed=self.settings.seed
            )
            return np.asarray(locations @ (self.frame.shape[1], 1))
        search = SEARCHES[self.settings.search or "sffs"](
            budget, groups=self._groups, standardize=False
        )
        return search.fit(self._table, self.faces.labels).selected_

    def merit(self) -> Floats:
        """Each location's margin alone. In a dense crop, that of the nearest lattice point."""
        sampled = self.candidates[self.everything()]
        nearest = np.square(self.candidates[:, None] - sampled).sum(axis=2).argmin(axis=1)
        alone = wrappers.BestIndividualSelector(1, groups=self._groups, standardize=False).fit(
            self._table, self.faces.labels
        )
        return np.asarray(alone.individual_scores_[nearest])

    def encoder(self, choice: Ints) -> Encoder:
        nodes = choice if self._sampling == "graph" else None
        return Encoder(
            Jets(self.candidates[choice], _BANK, False, nodes), Codec(len(choice) * len(_BANK), 32)
        )

    def everything(self) -> Ints:
        if self._sampling == "dense":
            return np.asarray(Gokberk2003.candidates @ (self.frame.shape[1], 1))
        return np.arange(len(self.candidates))

    @cached_property
    def _table(self) -> Floats:
        return self.encoder(self.everything())(self.faces.crops, self.faces.graphs)

    @property
    def _groups(self) -> Ints:
        return np.arange(self._table.shape[1]) // len(_BANK)


def _sampling(settings: Settings) -> str:
    return settings.sampling or ("dense" if settings.search == "genetic" else "lattice")
