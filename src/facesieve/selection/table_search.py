"""Selecting the columns of a table file, and testing that selection on rows that it never saw."""

import logging
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import get_scorer
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from facesieve.arrays import Array, Floats, Ints
from facesieve.errors import FacesieveError
from facesieve.progress import track
from facesieve.selection import inputs
from facesieve.selection.sizes import standard_error
from facesieve.selection.table_file import DataTable
from facesieve.selection.wrappers import SequentialSelector

log = logging.getLogger(__name__)

N_FOLDS = 5
_FEWEST_ROWS = 15  # leaves two in every fold of a fold, which R² needs
_MAX_CATEGORIES = 50
# Each model's classifier, and its regressor if it has one.
_MODELS = {
    "linear": (LogisticRegression(class_weight="balanced", max_iter=1000), Ridge()),
    "ridge": (RidgeClassifier(class_weight="balanced"), Ridge()),
    "lda": (LinearDiscriminantAnalysis(), None),
    "bayes": (GaussianNB(), None),
    "knn": (KNeighborsClassifier(), KNeighborsRegressor()),
    "svm": (SVC(class_weight="balanced"), SVR()),
    "forest": (RandomForestClassifier(class_weight="balanced"), RandomForestRegressor()),
}
_REFITTED = ("svm", "forest")


class Problem(NamedTuple):
    """A table as numbers. `groups` gives each of the file's columns its columns in X."""

    X: Floats
    y: Array
    groups: dict[str, list[int]]
    row_groups: Array | None
    regression: bool

    @property
    def scoring(self) -> str:
        return "r2" if self.regression else "balanced_accuracy"

    def at(self, rows: Ints) -> "Problem":
        row_groups = None if self.row_groups is None else self.row_groups[rows]
        return self._replace(X=self.X[rows], y=self.y[rows], row_groups=row_groups)

    def splits(self, seed: int) -> list[tuple[Ints, Ints]]:
        """Shuffled folds, each with every class, that keep a group's rows together."""
        n_folds = N_FOLDS
        if not self.regression:
            n_folds = min(n_folds, np.unique(self.y, return_counts=True)[1].min())
        if self.row_groups is None:
            kind: Any = KFold if self.regression else StratifiedKFold
        else:
            kind = GroupKFold if self.regression else StratifiedGroupKFold
            n_folds = min(n_folds, len(set(self.row_groups)))
        splitter = kind(n_folds, shuffle=True, random_state=seed)
        return list(splitter.split(self.X, self.y, self.row_groups))


@dataclass(frozen=True)
class Selection:
    """The search over all rows, and the outer folds' scores at each size and at their own."""

    search: SequentialSelector
    held_out_by_size: dict[int, Floats]
    held_out: Floats

    def records(self) -> list[dict[str, Any]]:
        """A row for each size. One that some outer fold never reached has no held-out score."""
        records = []
        for size, score in self.search.scores_.items():
            held_out = self.held_out_by_size.get(size)
            records.append(
                {
                    "size": size,
                    "score": score,
                    "standard_error": standard_error(self.search.fold_scores_[size]),
                    "held_out": None if held_out is None else float(held_out.mean()),
                    "held_out_error": None if held_out is None else standard_error(held_out),
                    "kept": size == len(self.search.selected_),
                    "columns": self.search.subsets_[size].tolist(),
                }
            )
        return records


def pose_problem(
    table: DataTable, target: str, ignored: Collection[str], group_by: str | None, task: str
) -> Problem:
    """Leave out the rows with no target, and turn each column of text into one for each value."""
    target = table.find(target)
    y = table.columns[target]
    has_target = y != "" if y.dtype.kind == "U" else ~np.isnan(y)
    if not has_target.all():
        log.warning(f"Left out {np.sum(~has_target):,} row(s) with no {target!r}.")
    columns = {name: values[has_target] for name, values in table.columns.items()}
    y, regression = _target(columns[target], target, task)
    row_groups = None if group_by is None else _row_groups(columns, table.find(group_by))

    unused = {table.find(name) for name in (target, *ignored, *filter(None, [group_by]))}
    parts: list[Floats] = []
    groups = {}
    for name, values in columns.items():
        if name not in unused and (numbers := _as_numbers(name, values)):
            groups[name] = list(range(len(parts), len(parts) + len(numbers)))
            parts += numbers
    if not parts:
        raise FacesieveError(f"No column is left to predict {target!r} from: add some.")
    return Problem(np.column_stack(parts), y, groups, row_groups, regression)


def select_and_test(problem: Problem, model: str, seed: int, **options: Any) -> Selection:
    """Search all the rows, and then again inside each outer fold, whose test rows score it."""
    pipeline = _pipeline(model, problem, seed)
    scorer = get_scorer(problem.scoring)

    def search(part: Problem) -> SequentialSelector:
        settings = {"criterion": pipeline, "scoring": part.scoring, "cv": part.splits(seed)}
        settings["n_jobs"] = -1 if model in _REFITTED else None
        return SequentialSelector(groups=part.groups, **settings, **options).fit(part.X, part.y)

    def test(names: Array, train: Problem, held_out: Problem) -> float:
        columns = [column for name in names for column in problem.groups[name]]
        fitted = clone(pipeline).fit(train.X[:, columns], train.y)
        return float(scorer(fitted, held_out.X[:, columns], held_out.y))

    whole = search(problem)
    by_fold, at_own_size = [], []
    splits = problem.splits(seed)
    for train_rows, test_rows in track(splits, "Testing on held-out rows", len(splits)):
        train, held_out = problem.at(train_rows), problem.at(test_rows)
        inner = search(train)
        by_fold.append(
            {size: test(names, train, held_out) for size, names in inner.subsets_.items()}
        )
        at_own_size.append(by_fold[-1][len(inner.selected_)])
    sizes = set.intersection(*map(set, by_fold))
    by_size = {size: np.array([scores[size] for scores in by_fold]) for size in sizes}
    return Selection(whole, by_size, np.array(at_own_size))


def _target(y: Array, name: str, task: str) -> tuple[Array, bool]:
    """The target as a quantity or as numbered classes, and whether it is a quantity."""
    if len(y) < _FEWEST_ROWS:
        raise FacesieveError(f"{len(y)} rows are too few to hold some out: give {_FEWEST_ROWS}.")
    try:
        regression = inputs.is_regression(y, task)
    except FacesieveError:
        raise FacesieveError(
            f"{name!r} has many different whole numbers, which could be classes or a quantity: "
            "pass --task classification or --task regression."
        ) from None
    if len(set(y)) < 2:
        raise FacesieveError(f"{name!r} is the same in every row: give a target that varies.")
    if regression and y.dtype.kind == "U":
        raise FacesieveError(f"{name!r} holds text, and not a quantity: leave out --task.")
    if regression:
        return y, True
    classes, labels, counts = np.unique(y, return_inverse=True, return_counts=True)
    _warn_of_near_spellings(name, classes.astype(str))
    if counts.min() < 3:
        raise FacesieveError(
            f"{name!r} is {classes[counts.argmin()].item()!r} in only {counts.min()} row(s): a "
            "class needs three. Mend or remove them or, for a quantity, pass --task regression."
        )
    return labels, False


def _row_groups(columns: dict[str, Array], name: str) -> Array:
    if "" in columns[name] or len(set(columns[name])) < 3:
        raise FacesieveError(
            f"{name!r} cannot group the rows: it needs a value in each, and three different ones."
        )
    return columns[name]


def _as_numbers(name: str, values: Array) -> list[Floats]:
    """The column itself or, for text, whether each row has each value. A gap is a value too."""
    if values.dtype.kind != "U":
        return [values]
    categories = np.unique(values)
    if len(categories) > min(_MAX_CATEGORIES, len(values) // 2):
        log.warning(f"Left out {name!r}, whose {len(categories):,} texts are too many categories.")
        return []
    _warn_of_near_spellings(name, categories)
    return [(values == category).astype(float) for category in categories]


def _warn_of_near_spellings(name: str, values: Array) -> None:
    """They may be a slip, or as different as the genotypes Aa and AA."""
    first_spelling: dict[str, str] = {}
    for value in values.tolist():
        first = first_spelling.setdefault(value.casefold().rstrip("."), value)
        if first != value:
            log.warning(f"{name!r} has both {first!r} and {value!r}, which count as different.")


def _pipeline(model: str, problem: Problem, seed: int) -> Any:
    """The model behind an imputer and a scaler, which learn from each fold's training rows."""
    estimator = _MODELS[model][problem.regression]
    if estimator is None:
        raise FacesieveError(f"--model {model} predicts classes, and not a quantity: try linear.")
    estimator = clone(estimator)
    if hasattr(estimator, "random_state"):
        estimator.set_params(random_state=seed)
    imputer = SimpleImputer(keep_empty_features=True)
    imputers = [imputer] if np.isnan(problem.X).any() else []
    return make_pipeline(*imputers, StandardScaler(), estimator)
