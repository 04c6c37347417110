"""Reading a caller's table and target, and refusing by name what a method cannot use."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_array, check_consistent_length, validate_data

from facesieve.arrays import Array, Floats, Ints
from facesieve.errors import FacesieveError

_FEW_CLASSES = 20  # scikit-learn, too, starts to doubt that a target is classes beyond 20 samples
_NAMES_SHOWN = 5
_OTHER_WAY = "or pass a search an estimator that takes them as its criterion."


def numeric_table(selector: Any, X: Any, y: Any) -> tuple[Floats, Array]:
    """X as finite floats, and y. It records X's column names on the selector."""
    if np.asarray(y).shape[1:] not in ((), (1,)):
        raise FacesieveError(
            f"y has {np.shape(y)[1]} targets, and this method needs one: select for each in turn, "
            f"{_OTHER_WAY}"
        )
    if sparse.issparse(X):
        raise FacesieveError(
            f"X is sparse, and this method needs dense columns: pass X.toarray(), {_OTHER_WAY}"
        )
    if categories := columns_of_categories(X):
        raise FacesieveError(
            f"X has categories or text in {_name_columns(X, categories)}, and this method needs "
            f"numbers: encode them, {_OTHER_WAY}"
        )
    table, targets = validate_data(
        selector,
        X,
        y,
        dtype=[np.float64, np.float32],
        ensure_all_finite=False,
        ensure_min_samples=2,
    )
    if incomplete := np.flatnonzero(~np.isfinite(table).all(axis=0)).tolist():
        raise FacesieveError(
            f"X has NaN or infinity in {_name_columns(X, incomplete)}, and this method needs "
            f"finite numbers: impute them, {_OTHER_WAY}"
        )
    if targets.dtype == object:  # it may hold numbers all the same
        targets = np.array(targets.tolist())
    return table, targets


def any_table(selector: Any, X: Any, y: Any) -> tuple[Any, Array]:
    """X as a data frame, a sparse matrix or an array, with its values untouched, and y."""
    validate_data(selector, X, y, skip_check_array=True)
    if not hasattr(X, "columns"):
        X = check_array(X, accept_sparse="csc", dtype=None, ensure_all_finite=False)
    targets = np.asarray(y)
    if targets.shape[1:] == (1,):
        targets = targets.ravel()
    check_consistent_length(X, targets)
    return X, targets


def plain_numbers(X: Any, allow_nan: bool = False) -> Floats | None:
    """X as an array of floats, or None if it is sparse or holds anything but finite numbers."""
    if sparse.issparse(X) or columns_of_categories(X):
        return None
    table = np.asarray(X)
    if table.dtype == object:  # as a frame of mixed types gives
        table = check_array(X, ensure_all_finite=False)
    if table.dtype.kind not in "biuf":
        return None
    if np.isinf(table).any() if allow_nan else not np.isfinite(table).all():
        return None
    return table if table.dtype in (np.float32, np.float64) else table.astype(np.float64)


def take_columns(X: Any, columns: Ints) -> Any:
    """Some columns of what `any_table` gives, in the same kind of container."""
    return X.iloc[:, columns] if hasattr(X, "iloc") else X[:, columns]


def take_rows(X: Any, rows: Ints) -> Any:
    """Some rows of what `any_table` gives, in the same kind of container."""
    if sparse.issparse(X):
        return X.tocsr()[rows]
    return X.iloc[rows] if hasattr(X, "iloc") else X[rows]


def centred(X: Floats, standardize: bool) -> Floats:
    """X less its column means, and scaled to unit variance if asked. A constant column is all 0."""
    table: Floats = X - X.mean(axis=0, dtype=np.float64).astype(X.dtype)
    varies = np.ptp(X, axis=0) > 0
    table *= varies  # leaves no rounding error of the mean
    if standardize:
        table /= np.where(varies, table.std(axis=0, dtype=np.float64), 1)
    return table


def is_regression(y: Array, task: str) -> bool:
    """Whether y is a quantity rather than classes. With task="auto", y itself has to tell."""
    if task not in ("auto", "classification", "regression"):
        raise FacesieveError(
            f"task={task!r} is not known: pass 'auto', 'classification' or 'regression'."
        )
    if task != "auto":
        return task == "regression"
    if y.dtype.kind not in "iuf":
        return False
    values, counts = np.unique(y, return_counts=True)
    if (values != np.round(values)).any():
        return True
    numbered = values[0] in (0, 1) and (np.diff(values) == 1).all()
    few = len(values) <= _FEW_CLASSES and np.median(counts) > 1
    equal_sizes = counts.min() == counts.max() > 1
    if len(values) <= 2 or numbered or few or equal_sizes:
        return False
    raise FacesieveError(
        f"y has {len(values)} different whole numbers from {values[0]:g} to {values[-1]:g} in "
        f"{len(y)} rows, which could be classes or a quantity: pass task='classification' or "
        "task='regression'."
    )


def regression_target(y: Array) -> Floats:
    """y as floats that vary."""
    try:
        targets = y.astype(np.float64)
    except ValueError as error:
        raise FacesieveError(
            f"Regression needs numbers as y ({error}): pass task='classification' for labels."
        ) from error
    if np.ptp(targets) == 0:
        raise FacesieveError(f"y is {targets[0]:g} in every row: pass a target that varies.")
    return targets


def columns_of_categories(X: Any) -> list[int]:
    """The columns that hold categories, dates or text."""
    if hasattr(X, "iloc") and X.ndim == 2:
        kinds = [(dtype.name, dtype.kind) for dtype in X.dtypes]
        return [
            column
            for column, (name, kind) in enumerate(kinds)
            if name == "category" or kind in "mM" or (kind in "OU" and _has_text(X.iloc[:, column]))
        ]
    if hasattr(X, "schema") and hasattr(X, "dtypes"):  # Polars
        is_number = [dtype.is_numeric() or dtype.to_python() is bool for dtype in X.dtypes]
        return [column for column, number in enumerate(is_number) if not number]
    if sparse.issparse(X):
        return []
    table = np.asarray(X, dtype=object if isinstance(X, list) else None)
    if table.ndim != 2 or table.dtype.kind not in "OSU":
        return []
    return [column for column, values in enumerate(table.T) if _has_text(values)]


def _has_text(values: Any) -> bool:
    return any(isinstance(value, str | bytes) for value in values)


def _name_columns(X: Any, columns: list[int]) -> str:
    names = list(X.columns) if hasattr(X, "columns") else range(max(columns) + 1)
    shown = ", ".join(repr(names[column]) for column in columns[:_NAMES_SHOWN])
    hidden = len(columns) - _NAMES_SHOWN
    noun = "column" if len(columns) == 1 else "columns"
    return f"{noun} {shown} and {hidden} more" if hidden > 0 else f"{noun} {shown}"
