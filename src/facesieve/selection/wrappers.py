"""The subset searches as scikit-learn selectors, over single columns or groups of columns."""

from dataclasses import dataclass

import numpy as np

from facesieve.errors import FacesieveError
from facesieve.features.gabor import GaborBank
from facesieve.selection import searches
from facesieve.selection.base import ColumnGroups
from facesieve.selection.candidates import Candidates
from facesieve.selection.search_docs import search_docstring
from facesieve.selection.search_selector import Search
from facesieve.selection.search_selector import SearchSelector as SearchSelector


@search_docstring
@dataclass(repr=False, eq=False)
class SequentialSelector(SearchSelector):
    """Add the best group, or drop the least useful, one at a time.

    This is SFS or SBS or, if `floating`, SFFS or SBFS.

    Parameters
    ----------
    {any_size}
    direction : {{"forward", "backward"}}, default="forward"
        Whether to start from no group or from all. After a backward search, `selected_` is
        ascending but for groups that were taken back.
    floating : bool, default=False
        Whether to undo earlier moves for as long as that sets a record.
    {parameters}

    Attributes
    ----------
    {attributes}

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from facesieve import SequentialSelector
    >>> X, y = load_wine(return_X_y=True)
    >>> SequentialSelector(3).fit(X, y).selected_
    array([ 6,  9, 12])
    """

    direction: str = "forward"
    floating: bool = False

    _takes_best_moves = True

    def _grows(self) -> bool:
        if self.direction not in ("forward", "backward"):
            raise FacesieveError(
                f"direction={self.direction!r} is not known: pass 'forward' or 'backward'."
            )
        return self.direction == "forward"

    def _search(self, candidates: Candidates, size: int) -> Search:
        forward, n_candidates = self._grows(), len(candidates)
        if self.floating:
            return searches.floating_search(candidates, n_candidates, size, forward), None
        plus, minus = (1, 0) if forward else (0, 1)
        steps = searches.plus_minus_search(candidates, n_candidates, size, plus, minus)
        return steps, size if forward else n_candidates - size + 1


@search_docstring
class BestIndividualSelector(SearchSelector):
    """Keep the groups that score best alone (BIF).

    Parameters
    ----------
    {any_size}
    {parameters}

    Attributes
    ----------
    individual_scores_ : ndarray of shape (n_groups,)
        Each group's score alone.
    {attributes}

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from facesieve import BestIndividualSelector
    >>> X, y = load_iris(return_X_y=True)
    >>> BestIndividualSelector(2).fit(X, y).selected_
    array([3, 2])
    """

    def _n_subsets(self, n_candidates: int, size: int) -> int:
        return n_candidates + size

    def _prepare(self, candidates: Candidates) -> None:
        alone = candidates.criterion.added((), np.arange(candidates.n_groups))
        self.individual_scores_ = alone.mean(axis=1)

    def _search(self, candidates: Candidates, size: int) -> Search:
        on_offer = self.individual_scores_[candidates.free]
        return searches.individual_search(candidates, on_offer, size), size


@search_docstring
@dataclass(repr=False, eq=False)
class PlusMinusSelector(SearchSelector):
    """Plus-L-minus-R: add several groups, remove several, and repeat.

    Parameters
    ----------
    {any_size}
    plus, minus : int, default=2 and 1
        The additions and removals in a round. With fewer additions, it starts from all groups.
    {parameters}

    Attributes
    ----------
    {attributes}

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from facesieve import PlusMinusSelector
    >>> X, y = load_wine(return_X_y=True)
    >>> PlusMinusSelector(3, plus=3, minus=2).fit(X, y).transform(X).shape
    (178, 3)
    """

    plus: int = 2
    minus: int = 1

    _takes_best_moves = True

    def _grows(self) -> bool:
        if self.plus == self.minus or min(self.plus, self.minus) < 0:
            raise FacesieveError(
                f"plus={self.plus} and minus={self.minus} go nowhere: pass two different counts."
            )
        return self.plus > self.minus

    def _n_subsets(self, n_candidates: int, size: int) -> int:
        moves_per_size = max(self.plus, self.minus) / abs(self.plus - self.minus)
        return round(moves_per_size * super()._n_subsets(n_candidates, size))

    def _search(self, candidates: Candidates, size: int) -> Search:
        steps = searches.plus_minus_search(candidates, len(candidates), size, self.plus, self.minus)
        return steps, None


@search_docstring
@dataclass(repr=False, eq=False)
class TabuSelector(SearchSelector):
    """Improve the forward selection by swaps, even downhill ones, and keep the best subset met.

    Parameters
    ----------
    {one_size}
    n_iter : int, default=30
        The number of swaps.
    tenure : int, default=5
        For how many swaps a moved group stays where it is.
    {parameters}

    Attributes
    ----------
    {attributes}

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from facesieve import SequentialSelector, TabuSelector
    >>> X, y = load_wine(return_X_y=True)
    >>> TabuSelector(5).fit(X, y).score_ >= SequentialSelector(5).fit(X, y).score_
    True
    """

    n_iter: int = 30
    tenure: int = 5

    _compares_sizes = False

    def _n_subsets(self, n_candidates: int, size: int) -> int:
        return super()._n_subsets(n_candidates, size) + self.n_iter * size * (n_candidates - size)

    def _search(self, candidates: Candidates, size: int) -> Search:
        steps = searches.tabu_search(candidates, len(candidates), size, self.n_iter, self.tenure)
        return steps, size + self.n_iter


@dataclass(repr=False, eq=False)
class KernelSelector(SequentialSelector):
    """Choose a Gabor bank's frequencies, orientations or kernels, in a table of jets side by side.

    The choice holds for every location. To choose at each location apart, run
    `SequentialSelector` over the single columns.

    Parameters
    ----------
    by : {"kernel", "frequency", "orientation"}, default="kernel"
        What to choose. It takes the place of `groups`.
    bank : GaborBank, optional
        The bank that made the jets. The default is `GaborBank()`.

    See Also
    --------
    SequentialSelector : The other parameters, and the attributes.

    Examples
    --------
    >>> import numpy as np
    >>> from facesieve import KernelSelector
    >>> y = np.arange(30) % 3
    >>> jets = np.random.default_rng(0).normal(size=(30, 2, 5, 8))  # at two locations
    >>> jets[:, :, 3] += y[:, None, None]  # only frequency 3 tells the classes apart
    >>> KernelSelector(1, by="frequency").fit(jets.reshape(30, -1), y).selected_
    array([3])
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
        frequency, orientation = np.divmod(kernel, bank.n_orientations)
        ways = {"kernel": kernel, "frequency": frequency, "orientation": orientation}
        if self.by not in ways:
            raise FacesieveError(
                f"by={self.by!r} is not known: pass 'frequency', 'orientation' or 'kernel'."
            )
        return ColumnGroups.of(ways[self.by], n_columns)
