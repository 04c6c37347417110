"""Gökberk 2003 as published: 15 searched-for Gabor jets, and the nearest neighbour."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from facesieve.arrays import Floats, Ints
from facesieve.embedders.local import LocalEmbedder
from facesieve.embedders.samplers import PlainJets
from facesieve.errors import FacesieveError
from facesieve.faces.align import Frame, similarity, transform
from facesieve.faces.framing import WINDOW, Framing
from facesieve.features.gabor import GaborBank
from facesieve.features.graph import FIDUCIALS, lattice
from facesieve.model import Model, Settings
from facesieve.photos.photo import Photo
from facesieve.pipeline import Found
from facesieve.selection import wrappers
from facesieve.selection.genetic import Evolution, spaced_sites
from facesieve.selection.jet_search import evolve_jet_locations
from facesieve.store import priors
from facesieve.training.papers import PaperRecipe, PaperStudy
from facesieve.training.recipe import LabelledCrops

_SEARCHES: dict[str, Callable[..., wrappers.SearchSelector]] = {
    "bif": wrappers.BestIndividualSelector,
    "sfs": wrappers.SequentialSelector,
    "sffs": partial(wrappers.SequentialSelector, floating=True),
    "sbs": partial(wrappers.SequentialSelector, direction="backward"),
    "sbfs": partial(wrappers.SequentialSelector, direction="backward", floating=True),
    "plus-minus": wrappers.PlusMinusSelector,
    "tabu": wrappers.TabuSelector,
}
_BANK = GaborBank(size=WINDOW)
_FRAME = Frame((150, 130), eye_row=0.33, eye_gap=0.42)
_LATTICE = lattice(_FRAME.shape)


class Gokberk2003(PaperRecipe):
    frame = _FRAME
    unit = "jets"
    default_budget = 15
    option_names = ("sampling", "search")

    def __init__(self, settings: Settings, align: str, prior: Model | None) -> None:
        super().__init__(settings, align, prior)
        search, sampling = settings.options.get("search"), settings.options.get("sampling")
        self.search = search or ("genetic" if sampling == "dense" else "sffs")
        self.sampling = sampling or ("dense" if search == "genetic" else "lattice")
        if self.search not in ("genetic", *_SEARCHES):
            raise FacesieveError(
                f"The search {search!r} is not known: give {', '.join(_SEARCHES)} or genetic."
            )
        if self.sampling not in ("lattice", "graph", "dense"):
            raise FacesieveError(
                f"The sampling {sampling!r} is not known: give lattice, graph or dense."
            )
        if (self.sampling == "dense") != (self.search == "genetic"):
            raise FacesieveError(
                "Dense sampling and the genetic search only go together: give one of them alone."
            )

    @property
    def max_budget(self) -> int:
        if self.sampling == "dense":
            return len(spaced_sites(_FRAME.shape, 1, Evolution.min_distance))
        return len(FIDUCIALS if self.sampling == "graph" else _LATTICE)

    def framing(self, photos: Sequence[Photo]) -> tuple[Framing, Found]:
        framing, found = super().framing(photos)
        return replace(framing, graph=self.sampling == "graph"), found

    def study(self, faces: LabelledCrops, framing: Framing) -> "JetStudy":
        if len(faces) == faces.n_people:
            raise FacesieveError(
                "The gokberk2003 recipe needs two training photos each of several people, and so "
                "three each to evaluate at random: add some."
            )
        kind = {"lattice": JetStudy, "graph": GraphStudy, "dense": DenseStudy}[self.sampling]
        return kind(self, faces, framing)


class JetStudy(PaperStudy):
    """A search among the jets of a lattice."""

    candidates = _LATTICE

    def __init__(self, recipe: Gokberk2003, faces: LabelledCrops, framing: Framing) -> None:
        super().__init__(recipe, faces, framing)
        self._search = recipe.search

    def choose(self, budget: int) -> Ints:
        return self._fitted(_SEARCHES[self._search], budget).selected_

    def merit(self) -> Floats:
        """Each location's margin alone, or that of the nearest one that was searched."""
        searched = self.candidates[self.everything()]
        nearest = np.square(self.candidates[:, None] - searched).sum(axis=2).argmin(axis=1)
        alone = self._fitted(wrappers.BestIndividualSelector, 1)
        return np.asarray(alone.individual_scores_[nearest])  # type: ignore[attr-defined]

    def ranker(self, choice: Ints) -> LocalEmbedder:
        return LocalEmbedder(PlainJets(self.candidates[choice], _BANK))

    def _fitted(
        self, search: Callable[..., wrappers.SearchSelector], budget: int
    ) -> wrappers.SearchSelector:
        jet_of_column = np.arange(self._table.shape[1]) // len(_BANK)
        selector = search(
            budget,
            groups=jet_of_column,
            standardize=False,
            class_weight=None,
            task="classification",
        )
        return selector.fit(self._table, self._faces.labels)

    @cached_property
    def _table(self) -> Floats:
        return self.ranker(self.everything())(self._faces.crops)


class GraphStudy(JetStudy):
    """A search among the jets of each face's own graph. `candidates` show the mean face's."""

    def __init__(self, recipe: Gokberk2003, faces: LabelledCrops, framing: Framing) -> None:
        super().__init__(recipe, faces, framing)
        mean_face = priors.packaged("spots", "detect").framing.mean_face
        assert mean_face is not None
        points = mean_face.fiducials[:, :2]
        in_frame = transform(points, similarity(points[:2], _FRAME.eyes))
        rows_and_columns = np.rint(in_frame[:, ::-1]).astype(np.intp)
        self.candidates = np.clip(rows_and_columns, 0, np.subtract(_FRAME.shape, 1))

    def ranker(self, choice: Ints) -> LocalEmbedder:
        return LocalEmbedder(PlainJets(self._framing.window_centres[choice], _BANK))


class DenseStudy(JetStudy):
    """A genetic search among the jets of every pixel."""

    candidates = np.indices(_FRAME.shape).reshape(2, -1).T

    def choose(self, budget: int) -> Ints:
        faces, seed = self._faces, self._recipe.settings.seed
        return _pixel_numbers(evolve_jet_locations(faces.crops, faces.labels, budget, seed=seed))

    def everything(self) -> Ints:
        return _pixel_numbers(_LATTICE)


def _pixel_numbers(locations: Ints) -> Ints:
    return np.asarray(locations @ (_FRAME.shape[1], 1))
