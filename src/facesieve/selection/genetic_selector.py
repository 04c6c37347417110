"""The genetic search as a scikit-learn selector."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from facesieve.arrays import Array, Bools, Floats, Ints
from facesieve.errors import FacesieveError
from facesieve.selection.base import Shape, map_shape
from facesieve.selection.candidates import Candidates
from facesieve.selection.checkpoint import Checkpoint
from facesieve.selection.genetic import Evolution, genetic_search
from facesieve.selection.search_docs import search_docstring
from facesieve.selection.search_selector import Search, SearchSelector
from facesieve.selection.searches import Step, Subset


@search_docstring
@dataclass(repr=False, eq=False)
class GeneticSelector(SearchSelector):
    """Gökberk's genetic algorithm, over an image's pixels or a plain table's columns.

    Parameters
    ----------
    {one_size}
    image_shape : (int, int), optional
        The height and width, if the groups are an image's pixels in row order. A plain table has
        no spacing rule, and its mutations jump anywhere at first.
    evolution : Evolution, optional
        The population, the rates and the spacing. The default is the paper's.
    random_state : int or RandomState, optional
        The seed.
    {parameters}

    Attributes
    ----------
    locations_ : ndarray of shape (n_select, 2)
        The chosen pixels, as (row, col).
    history_ : ndarray
        Each generation's best score.
    {attributes}

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from facesieve import Evolution, GeneticSelector
    >>> X, y = load_iris(return_X_y=True)
    >>> plan = Evolution(population=20, generations=5)
    >>> GeneticSelector(2, evolution=plan, random_state=0).fit(X, y).selected_
    array([2, 3])
    """

    image_shape: Shape | None = None
    evolution: Evolution | None = None
    random_state: int | np.random.RandomState | None = None

    _compares_sizes = False

    def _idle_groups(self, X: Any, y: Array, members: list[Ints], fixed: Subset) -> Bools:
        if self.image_shape is None:
            return super()._idle_groups(X, y, members, fixed)
        if fixed:
            raise FacesieveError(
                "The spacing rule cannot keep fixed_features: leave out those or image_shape."
            )
        map_shape(self.image_shape, len(members))
        varies = np.ptp(np.asarray(X), axis=0) != 0  # the spacing keeps near-copies apart
        return np.array([not varies[columns].any() for columns in members])

    def _n_subsets(self, n_candidates: int, size: int) -> int:
        plan = self.evolution or Evolution()
        return plan.population * (plan.generations + 1)

    def _search(self, candidates: Candidates, size: int) -> Search:
        plan = self.evolution or Evolution()
        return self._evolve(candidates, size, plan), plan.generations + 1

    def _evolve(self, candidates: Candidates, size: int, plan: Evolution) -> Iterator[Step]:
        if self.image_shape is None:
            shape, pixels = (1, len(candidates)), np.arange(len(candidates))
            plan = replace(plan, min_distance=1, reach=1)
        else:
            shape, pixels = self.image_shape, candidates.free
        allowed = np.isin(np.arange(np.prod(shape)), pixels).reshape(shape)

        def as_candidates(genes: Subset) -> Subset:
            return tuple(np.searchsorted(pixels, genes).tolist())

        def scores(population: Sequence[Subset]) -> Floats:
            return candidates.scores([as_candidates(genes) for genes in population])

        steps = []
        seed = self._seed(candidates)
        for genes, score in genetic_search(scores, shape, size, plan, seed, allowed):
            steps.append(Step(as_candidates(genes), score))
            yield steps[-1]
        self.history_ = np.array([step.score for step in steps])
        best = candidates.groups(steps[self.history_.argmax()].subset)
        width = candidates.n_groups if self.image_shape is None else shape[1]
        self.locations_ = np.column_stack(np.divmod(best, width))

    def _seed(self, candidates: Candidates) -> int:
        """A checkpoint remembers an unseeded search's seed, so that it resumes on the same path."""

        def seed() -> Floats:
            return np.array([check_random_state(self.random_state).randint(2**31)], dtype=float)

        if self.random_state is None and isinstance(candidates.criterion, Checkpoint):
            return int(candidates.criterion.recall(seed)[0])
        return int(seed()[0])
