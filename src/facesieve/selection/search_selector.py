"""What the search selectors share: reading the table, running the search, keeping its records."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_classifier
from sklearn.utils import Tags, get_tags
from sklearn.utils.metadata_routing import MetadataRouter
from sklearn.utils.validation import check_is_fitted, validate_data

from facesieve.arrays import Array, Bools, Floats, Ints
from facesieve.errors import FacesieveError
from facesieve.progress import track
from facesieve.selection import criteria, idle, inputs, notices, routing
from facesieve.selection.base import ColumnGroups, Selector
from facesieve.selection.candidates import Candidates, FoldCriterion
from facesieve.selection.checkpoint import Checkpoint
from facesieve.selection.named_columns import unread_columns
from facesieve.selection.queries import make_splits
from facesieve.selection.refit import RefitCriterion
from facesieve.selection.searches import Step, Subset, settled
from facesieve.selection.sizes import Sizes, standard_error

_COPY_TOLERANCE = 0.05  # a column this near another correlates with it by 0.999

Search = tuple[Iterator[Step], int | None]  # the steps, and their number if it is known


class _Records:
    """The best subset met at each size, with its score and its folds' scores."""

    def __init__(self, candidates: Candidates) -> None:
        self._candidates = candidates
        self.subsets: dict[int, Subset] = {}
        self.scores: dict[int, float] = {}
        self.fold_scores: dict[int, Floats] = {}

    def offer(self, groups: Subset, score: float) -> None:
        size = len(groups)
        if size not in self.scores or score > self.scores[size]:
            self.subsets[size], self.scores[size] = groups, score
            self.fold_scores[size] = self._candidates.fold_scores(groups)

    def add(self, groups: Subset) -> None:
        """Score and record a subset that no search has passed through."""
        scores = self._candidates.criterion.added(groups[:-1], np.array(groups[-1:]))
        self.offer(groups, float(settled(scores.mean(axis=1))[0]))


@dataclass(repr=False, eq=False)
class SearchSelector(Selector, ABC):
    """A subset search as a scikit-learn selector. `SequentialSelector` describes the parameters."""

    n_select: float | tuple[float, float] | str = 0.5
    _: KW_ONLY
    tol: float | None = None
    groups: Any = None
    fixed_features: Sequence[int | str] | None = None
    criterion: Any = "margin"
    standardize: bool = True
    task: str = "auto"
    class_weight: str | None = "balanced"
    cv: Any = None
    scoring: Any = None
    n_jobs: int | None = None
    checkpoint: str | os.PathLike[str] | None = None

    _compares_sizes: ClassVar[bool] = True
    _takes_best_moves: ClassVar[bool] = False  # and has no use for the other moves' scores

    @abstractmethod
    def _search(self, candidates: Candidates, size: int) -> Search:
        """The search that ends at a subset of `size` candidates."""

    def _prepare(self, candidates: Candidates) -> None:
        """Work that is due even if there is nothing left to search."""

    def _grows(self) -> bool:
        """Whether the search starts from no group, rather than from all."""
        return True

    def _n_subsets(self, n_candidates: int, size: int) -> int:
        """About how many subsets the search scores on its way to `size`."""
        if self._grows():
            return sum(range(n_candidates - size + 1, n_candidates + 1))
        return sum(range(size + 1, n_candidates + 1))

    def _column_groups(self, n_columns: int) -> ColumnGroups:
        return ColumnGroups.of(self.groups, n_columns, self._column_names)

    @property
    def _column_names(self) -> Array | None:
        return getattr(self, "feature_names_in_", None)

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None, **fit_params: Any) -> Self:
        """Run the search.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            The table. It may hold whatever an estimator given as `criterion` takes.
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
            Class labels, or the quantity to predict. Several need an estimator that takes them.
        groups : array-like of shape (n_samples,), optional
            Each row's group, for a grouped `cv`.
        **fit_params
            Passed to the estimator's `fit`. `sample_weight` goes to the scorer too. With metadata
            routing on, each goes where it is requested.

        Returns
        -------
        self
        """
        if groups is not None and self.cv is None:
            raise FacesieveError(
                "The default cv would ignore fit's groups: also pass a cv such as GroupKFold()."
            )
        table, targets = self._read(X, y, fit_params)
        columns = self._column_groups(table.shape[1])
        fixed = columns.find(self.fixed_features, self._column_names, "fixed_features")
        sizes = Sizes.of(self.n_select, len(columns), len(fixed), self.tol, self._grows())
        if not self._compares_sizes and (sizes.rule or sizes.smallest < sizes.largest):
            raise FacesieveError(
                f"{type(self).__name__} searches at one size, but n_select={self.n_select!r}: pass "
                "a count, which SequentialSelector('auto') can find."
            )
        members = columns.columns()
        metadata = routing.route(self, groups, fit_params)
        criterion = self._criterion(table, targets, members, metadata)
        is_idle = self._idle_groups(table, targets, members, fixed)
        with notices.when_compiling():
            records = self._run(
                Candidates(criterion, fixed, is_idle), np.flatnonzero(is_idle), sizes
            )

        met = sorted(records.scores)
        self.subsets_ = {size: columns.names[list(records.subsets[size])] for size in met}
        self.scores_ = {size: records.scores[size] for size in met}
        self.fold_scores_ = {size: records.fold_scores[size] for size in met}
        self.idle_ = columns.names[is_idle]
        size = sizes.choose(self.scores_, self.fold_scores_)
        self.selected_, self.score_ = self.subsets_[size], self.scores_[size]
        self.support_ = columns.mask(records.subsets[size])
        self.results_ = self._results(columns, records, size)
        return self

    def get_metadata_routing(self) -> MetadataRouter:
        """Where `fit` sends metadata: to the estimator, its scorer and the splitter."""
        return routing.router(self)

    def transform(self, X: Any) -> Any:
        """The chosen columns of X. A data frame with categories or text stays a data frame."""
        if not (hasattr(X, "columns") and inputs.columns_of_categories(X)):
            return super().transform(X)  # type: ignore[no-untyped-call]
        check_is_fitted(self)
        validate_data(self, X, skip_check_array=True, reset=False)
        return inputs.take_columns(X, np.flatnonzero(self.support_))

    def _results(self, columns: ColumnGroups, records: _Records, kept: int) -> dict[str, list[Any]]:
        sizes, members = sorted(records.scores), columns.columns()
        names = (
            np.arange(len(columns.of_column)) if self._column_names is None else self._column_names
        )
        of_group = [names[each].tolist() for each in members]
        return {
            "size": sizes,
            "score": [records.scores[size] for size in sizes],
            "standard_error": [standard_error(records.fold_scores[size]) for size in sizes],
            "kept": [size == kept for size in sizes],
            "columns": [
                [name for group in records.subsets[size] for name in of_group[group]]
                for size in sizes
            ],
        }

    def _warn_if_slow(self, candidates: Candidates, sizes: Sizes) -> None:
        n_fixed, n_free = len(candidates.fixed), len(candidates)
        size = min(sizes.surely_reached(n_fixed + n_free) - n_fixed, n_free)
        if size > 0:
            midway = (size + (1 if sizes.grows else n_free)) // 2
            typical = candidates.groups(tuple(range(midway)))
            n_subsets = self._n_subsets(n_free, size)
            notices.if_refitting(candidates.criterion, typical, n_subsets, sizes.is_open_ended)

    def _run(self, candidates: Candidates, spare: Ints, sizes: Sizes) -> _Records:
        """Search among the candidates, and top up with spare groups only if they are too few."""
        records, n_fixed = _Records(candidates), len(candidates.fixed)
        largest = min(sizes.largest - n_fixed, len(candidates))
        smallest = min(max(1, sizes.smallest - n_fixed), largest)
        last_size = largest if self._grows() else smallest
        self._warn_if_slow(candidates, sizes)
        self._prepare(candidates)
        if n_fixed:
            records.add(candidates.fixed)
        if largest:
            steps, n_steps = self._search(candidates, last_size)
            for step in track(steps, "Searching", None if sizes.rule else n_steps):
                records.offer(candidates.groups(step.subset), step.score)
                if sizes.searched_enough(records.scores):
                    break
        n_useful = n_fixed + len(candidates)
        for size in range(n_useful, sizes.smallest):
            records.add((*records.subsets.get(size, ()), int(spare[size - n_useful])))
        return records

    @property
    def _has_estimator(self) -> bool:
        return hasattr(self.criterion, "fit")

    def _read(self, X: Any, y: ArrayLike, fit_params: dict[str, Any]) -> tuple[Any, Array]:
        """The table as the criterion will see it, and the target."""
        if self._has_estimator:
            return inputs.any_table(self, X, y)
        options = {"scoring": self.scoring, **fit_params}
        if ignored := [name for name, value in options.items() if value is not None]:
            raise FacesieveError(
                f"{' and '.join(ignored)} would be ignored by criterion={self.criterion!r}: pass "
                "an estimator as criterion."
            )
        table, targets = inputs.numeric_table(self, X, y)
        return inputs.centred(table, standardize=True) if self.standardize else table, targets

    def _criterion(
        self, X: Any, y: Array, members: list[Ints], metadata: routing.Metadata
    ) -> FoldCriterion:
        regression = None
        only_best = self._takes_best_moves and self.fixed_features is None
        if self._has_estimator:
            cv = criteria.default_folds(self.criterion, y) if self.cv is None else self.cv
            splits = make_splits(cv, X, y, metadata.row_groups, is_classifier(self.criterion))
            assert splits is not None
            refit = RefitCriterion(
                self.criterion,
                self.scoring,
                X,
                y,
                members,
                splits,
                metadata.fit,
                metadata.score,
                self.n_jobs,
                only_best,
            )
            criterion = criteria.fastest_criterion(refit)
        else:
            regression = inputs.is_regression(y, self.task)
            splits = make_splits(self.cv, X, y, metadata.row_groups, not regression)
            criterion = criteria.built_in_criterion(
                self.criterion,
                X,
                y,
                members,
                splits,
                regression=regression,
                class_weight=self.class_weight,
            )
        if self.checkpoint is None:
            return criterion
        settings = (
            self.criterion,
            self.scoring,
            regression,
            self.class_weight,
            metadata,
            only_best,
        )
        return Checkpoint(criterion, self.checkpoint, (X, y, members, splits, settings))

    def _idle_groups(self, X: Any, y: Array, members: list[Ints], fixed: Subset) -> Bools:
        if self._has_estimator:
            has_intercept = getattr(self.criterion, "fit_intercept", True)
            is_idle = idle.exactly_idle(X, members, fixed, constants_matter=not has_intercept)
            if (unread := unread_columns(self.criterion, X)).any():
                is_idle |= [unread[columns].all() for columns in members]
                is_idle[list(fixed)] = False
            return is_idle
        table = inputs.centred(X, standardize=False)
        table[:, idle.nearly_constant(X, y, inputs.is_regression(y, self.task))] = 0
        return idle.nearly_idle(table, members, fixed, _COPY_TOLERANCE)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self._has_estimator:
            inner = get_tags(self.criterion).input_tags
            # A pipeline's tags do not tell whether a step of it imputes.
            composite = any("__" in name for name in self.criterion.get_params())
            tags.input_tags.allow_nan = inner.allow_nan or composite
            tags.input_tags.sparse = inner.sparse
        return tags
