"""The subset searches as scikit-learn selectors, over single columns or groups of columns."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_classifier
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from facesieve.arrays import Array, Floats
from facesieve.errors import FacesieveError
from facesieve.features.gabor import GaborBank
from facesieve.progress import track
from facesieve.selection import searches
from facesieve.selection.base import ColumnGroups, Selector, Shape, budget, map_shape
from facesieve.selection.criteria import Checkpoint, EstimatorCriterion
from facesieve.selection.genetic import Evolution, genetic_search
from facesieve.selection.neighbours import NeighbourCriterion, Queries, make_splits
from facesieve.selection.searches import Criterion, Step


@dataclass(repr=False, eq=False)
class SearchSelector(Selector, ABC):
    """What every search takes and keeps.

    Parameters
    ----------
    n_select : how many groups to keep, as a count or a fraction.
    groups : each column's group number. By default each column stands alone.
    criterion : "margin" or "accuracy" of the nearest neighbour, or any estimator.
    cv : None for leave-one-out, or whatever scikit-learn takes. `fit`'s `groups` go to it.
    scoring, n_jobs : the scorer and the number of processes, when the criterion is an estimator.
    checkpoint : a file that keeps the work done. Fitting again with it resumes.

    Attributes
    ----------
    selected_ : the chosen groups, or columns, in the order picked.
    score_ : their score.
    subsets_, scores_ : the best subset met at each size, and its score, keyed by size.
    """

    n_select: float = 0.5
    _: KW_ONLY
    groups: ArrayLike | None = None
    criterion: Any = "margin"
    standardize: bool = True
    cv: Any = None
    scoring: Any = None
    n_jobs: int | None = None
    checkpoint: str | os.PathLike[str] | None = None

    @abstractmethod
    def _search(
        self, criterion: Criterion, n_candidates: int, n_select: int
    ) -> tuple[Iterator[Step], int | None]:
        """The steps, and their number if it is known."""

    def _column_groups(self, n_columns: int) -> ColumnGroups:
        return ColumnGroups.of(self.groups, n_columns)

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """`groups` here gives each row's group, for a grouped `cv`."""
        table, targets = validate_data(
            self, X, y, dtype=[np.float64, np.float32], ensure_min_samples=2
        )
        if self.standardize and not hasattr(self.criterion, "fit"):
            table = StandardScaler().fit_transform(table)
        columns = self._column_groups(table.shape[1])
        n_select = budget(self.n_select, len(columns), "n_select")
        steps, total = self._search(
            self._criterion(table, targets, columns, groups), len(columns), n_select
        )
        records = searches.best_by_size(track(steps, "Searching", total))
        self.subsets_ = {size: columns.names[list(step.subset)] for size, step in records.items()}
        self.scores_ = {size: step.score for size, step in records.items()}
        self.selected_, self.score_ = self.subsets_[n_select], self.scores_[n_select]
        self.support_ = columns.mask(records[n_select].subset)
        return self

    def _criterion(
        self, X: Floats, y: Array, columns: ColumnGroups, row_groups: ArrayLike | None
    ) -> Criterion:
        built_in = not hasattr(self.criterion, "fit")
        if built_in and self.scoring is not None:
            raise FacesieveError(
                f"scoring={self.scoring!r} would be ignored: also pass an estimator as criterion."
            )
        splits = make_splits(self.cv, X, y, row_groups, built_in or is_classifier(self.criterion))
        criterion: Criterion
        if built_in:
            queries = Queries(y, splits, self.criterion)
            criterion = NeighbourCriterion(X, columns.columns(), queries)
        else:
            criterion = EstimatorCriterion(
                self.criterion, self.scoring, X, y, columns.columns(), splits, self.n_jobs
            )
        if self.checkpoint is None:
            return criterion
        return Checkpoint(
            criterion,
            self.checkpoint,
            (X, y, columns.of_column, splits, self.criterion, self.scoring),
        )


@dataclass(repr=False, eq=False)
class SequentialSelector(SearchSelector):
    """Add the best group, or drop the least useful, one at a time: SFS and SBS, or SFFS and SBFS if `floating`.

    After a backward search, `selected_` is ascending but for groups that were taken back.
    See `SearchSelector` for the other parameters and the attributes.
    """

    direction: str = "forward"
    floating: bool = False

    def _search(
        self, criterion: Criterion, n_candidates: int, n_select: int
    ) -> tuple[Iterator[Step], int | None]:
        if self.direction not in ("forward", "backward"):
            raise FacesieveError(
                f"direction={self.direction!r} is not known: pass 'forward' or 'backward'."
            )
        forward = self.direction == "forward"
        if self.floating:
            return searches.floating_search(criterion, n_candidates, n_select, forward), None
        steps = searches.plus_minus_search(
            criterion, n_candidates, n_select, int(forward), int(not forward)
        )
        return steps, n_select if forward else n_candidates - n_select + 1


class BestIndividualSelector(SearchSelector):
    """Keep the groups that score best alone (BIF). `individual_scores_` holds those scores."""

    def _search(
        self, criterion: Criterion, n_candidates: int, n_select: int
    ) -> tuple[Iterator[Step], int | None]:
        self.individual_scores_ = criterion.added((), np.arange(n_candidates))
        return searches.individual_search(criterion, self.individual_scores_, n_select), n_select


@dataclass(repr=False, eq=False)
class PlusMinusSelector(SearchSelector):
    """Plus-L-minus-R: `plus` additions, then `minus` removals, and again. From the full set if `plus` is less."""

    plus: int = 2
    minus: int = 1

    def _search(
        self, criterion: Criterion, n_candidates: int, n_select: int
    ) -> tuple[Iterator[Step], int | None]:
        if self.plus == self.minus or min(self.plus, self.minus) < 0:
            raise FacesieveError(
                f"plus={self.plus} and minus={self.minus} go nowhere: pass two different counts."
            )
        return searches.plus_minus_search(
            criterion, n_candidates, n_select, self.plus, self.minus
        ), None


@dataclass(repr=False, eq=False)
class TabuSelector(SearchSelector):
    """Improve the forward selection by `n_iter` swaps, none undoing the last `tenure`, and keep the best met."""

    n_iter: int = 30
    tenure: int = 5

    def _search(
        self, criterion: Criterion, n_candidates: int, n_select: int
    ) -> tuple[Iterator[Step], int | None]:
        return searches.tabu_search(
            criterion, n_candidates, n_select, self.n_iter, self.tenure
        ), n_select + self.n_iter


@dataclass(repr=False, eq=False)
class KernelSelector(SequentialSelector):
    """Choose among a bank's frequencies, orientations or kernels, on a table of whole jets side by side.

    `by` is "frequency", "orientation" or "kernel", and the choice holds for every location. To choose
    at each location apart, run `SequentialSelector` over the single columns.
    """

    by: str = "kernel"
    bank: GaborBank | None = None

    def _column_groups(self, n_columns: int) -> ColumnGroups:
        bank = self.bank or GaborBank()
        if n_columns % len(bank) or self.groups is not None:
            raise FacesieveError(
                f"X has {n_columns} feature(s): pass whole jets of {len(bank)} each, and no groups."
            )
        kernel = np.arange(n_columns) % len(bank)
        ways = {
            "kernel": kernel,
            "frequency": kernel // bank.n_orientations,
            "orientation": kernel % bank.n_orientations,
        }
        if self.by not in ways:
            raise FacesieveError(
                f"by={self.by!r} is not known: pass 'frequency', 'orientation' or 'kernel'."
            )
        return ColumnGroups.of(ways[self.by], n_columns)


@dataclass(repr=False, eq=False)
class GeneticSelector(SearchSelector):
    """Gökberk's genetic algorithm. With `image_shape`, the groups are an image's pixels in row order.

    `evolution` holds the population, the rates and the spacing; the default is the paper's. A plain
    table has no spacing rule, and its mutations jump anywhere at first. Fitting also sets `locations_`,
    (n_select, 2) as (row, col), and `history_`, each generation's best score.
    """

    image_shape: Shape | None = None
    evolution: Evolution | None = None
    random_state: int | np.random.RandomState | None = None

    def _search(
        self, criterion: Criterion, n_candidates: int, n_select: int
    ) -> tuple[Iterator[Step], int | None]:
        plan = self.evolution or Evolution()
        map_shape(self.image_shape, n_candidates)
        if self.image_shape is None:
            plan = replace(plan, min_distance=1, reach=1)
        return self._evolve(
            criterion, self.image_shape or (1, n_candidates), n_select, plan
        ), plan.generations + 1

    def _evolve(
        self, criterion: Criterion, shape: Shape, n_select: int, plan: Evolution
    ) -> Iterator[Step]:
        def seed() -> Floats:
            return np.array([check_random_state(self.random_state).randint(2**31)], dtype=float)

        unseeded = self.random_state is None
        drawn = criterion.recall(seed) if unseeded and isinstance(criterion, Checkpoint) else seed()
        steps = []
        for step in genetic_search(criterion.scores, shape, n_select, plan, int(drawn[0])):
            steps.append(step)
            yield step
        self.history_ = np.array([step.score for step in steps])
        self.locations_ = np.column_stack(np.divmod(steps[self.history_.argmax()].subset, shape[1]))
