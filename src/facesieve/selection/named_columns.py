"""Making an estimator that picks its own columns fit a subset of them.

A `ColumnTransformer` fails if a column that it lists is absent. So for each subset, its lists are
cut down to the columns that are there.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from facesieve.arrays import Bools, Ints
from facesieve.errors import FacesieveError

_WRAPPED = ("estimator", "regressor")  # where a grid search or another wrapper keeps its model


def narrower(estimator: Any, X: Any) -> Callable[[Any, Ints], Any]:
    """A function that changes a copy of the estimator to suit some of X's columns, and gives it."""
    picker = _picker(estimator)
    if picker is None:
        return lambda copy, _: copy
    picks = [_picked(wanted, X) for _, _, wanted in picker.transformers]

    def narrow(copy: Any, columns: Ints) -> Any:
        own = _picker(copy)
        assert own is not None
        own.transformers = [
            (name, step, _places(picked, columns))
            for (name, step, _), picked in zip(own.transformers, picks, strict=True)
        ]
        return copy

    return narrow


def unread_columns(estimator: Any, X: Any) -> Bools:
    """Which of X's columns the estimator drops unseen."""
    picker = _picker(estimator)
    if picker is None:
        return np.zeros(X.shape[1], dtype=bool)
    listed, read = np.zeros((2, X.shape[1]), dtype=bool)
    for _, step, wanted in picker.transformers:
        picked = _picked(wanted, X)
        listed[picked] = True
        read[picked] |= step != "drop"
    return np.asarray(~read & (listed | (picker.remainder == "drop")))


def _picker(estimator: Any) -> ColumnTransformer | None:
    """The `ColumnTransformer` that X goes to first, if there is one."""
    if estimator is None or isinstance(estimator, ColumnTransformer):
        return estimator
    if isinstance(estimator, Pipeline):
        return _picker(estimator.steps[0][1])
    inner = (
        vars(estimator)[name] for name in _WRAPPED if name in getattr(estimator, "__dict__", ())
    )
    return _picker(next(inner, None))


def _picked(wanted: Any, X: Any) -> Ints:
    """The numbers of the columns that a transformer asks for. A lone name gives a lone number."""
    if callable(wanted):
        wanted = wanted(X)
    numbers = {name: number for number, name in enumerate(getattr(X, "columns", ()))}

    def number_of(column: Any) -> Any:
        if isinstance(column, str) and column not in numbers:
            raise FacesieveError(
                f"The criterion asks for the column {column!r}, which X lacks: pass a data frame "
                "that has it."
            )
        return numbers[column] if isinstance(column, str) else column

    if isinstance(wanted, slice):
        stop = number_of(wanted.stop) + 1 if isinstance(wanted.stop, str) else wanted.stop
        index: Any = slice(number_of(wanted.start), stop, wanted.step)
    else:
        index = [number_of(column) for column in wanted] if np.ndim(wanted) else number_of(wanted)
    return np.asarray(np.arange(X.shape[1])[index])


def _places(picked: Ints, columns: Ints) -> int | list[int]:
    """Where the picked columns lie among the sorted `columns`."""
    places: list[int] = np.searchsorted(columns, picked[np.isin(picked, columns)]).tolist()
    return places[0] if places and not picked.ndim else places
