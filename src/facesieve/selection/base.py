"""What the selectors share: the mask, budgets, image shapes, column groups and docstring parts."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, TransformerTags
from sklearn.utils.validation import check_is_fitted

from facesieve.arrays import Array, Bools, Floats, Ints
from facesieve.errors import FacesieveError

Shape = tuple[int, int]
T = TypeVar("T")


class Selector(SelectorMixin, BaseEstimator):
    """A selector whose `fit` sets the column mask `support_`."""

    support_: Bools
    _supervised = True

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self, "support_")
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        tags.target_tags.required = self._supervised
        tags.transformer_tags = TransformerTags(preserves_dtype=["float64", "float32"])
        return tags


@dataclass(frozen=True)
class ColumnGroups:
    """Columns in groups. Searches count groups from 0; `names` are the caller's own labels."""

    names: Array
    of_column: Ints

    @classmethod
    def of(cls, groups: Any, n_columns: int, column_names: Array | None = None) -> "ColumnGroups":
        """From each column's label, from lists of columns, or from a mapping of names to those."""
        if isinstance(groups, Mapping):
            return cls._of_lists(groups, n_columns, column_names)
        if isinstance(groups, list | tuple) and not all(map(np.isscalar, groups)):
            listed = cls._of_lists(dict(enumerate(groups)), n_columns, column_names)
            return cls(np.arange(len(listed)), listed.of_column)
        given = np.arange(n_columns) if groups is None else np.asarray(groups)
        if given.shape != (n_columns,):
            raise FacesieveError(
                f"groups has shape {given.shape}, but X has {n_columns} columns: give each "
                "column's group, or a list of columns for each group."
            )
        return cls(*np.unique(given, return_inverse=True))

    @classmethod
    def _of_lists(
        cls, groups: Mapping[Any, Any], n_columns: int, column_names: Array | None
    ) -> "ColumnGroups":
        """The listed groups in their order, and then each other column alone."""
        singles = cls.of(None, n_columns)
        of_column = np.full(n_columns, -1)
        for number, (name, members) in enumerate(groups.items()):
            columns = list(singles.find(members, column_names, "groups"))
            if not columns or (of_column[columns] >= 0).any():
                raise FacesieveError(
                    f"Group {name!r} holds {members!r}: give each group at least one column, and "
                    "none that another has."
                )
            of_column[columns] = number
        alone = np.flatnonzero(of_column < 0)
        of_column[alone] = len(groups) + np.arange(len(alone))
        own_names = alone.astype(str) if column_names is None else column_names[alone]
        return cls(np.array([*groups, *own_names.tolist()], dtype=object), of_column)

    def __len__(self) -> int:
        return len(self.names)

    def columns(self) -> list[Ints]:
        """Each group's columns."""
        by_group = np.argsort(self.of_column, kind="stable")
        ends = np.cumsum(np.bincount(self.of_column)).tolist()
        return [by_group[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    def mask(self, chosen: ArrayLike) -> Bools:
        """True at the chosen groups' columns."""
        return np.isin(self.of_column, chosen)

    def find(
        self, wanted: Sequence[Any] | None, column_names: Array | None, parameter: str
    ) -> tuple[int, ...]:
        """The groups that a parameter means: by their labels, or by a column's name."""
        if wanted is None:
            return ()
        known = {name: group for group, name in enumerate(self.names.tolist())}
        if column_names is not None:
            known = dict(zip(column_names, self.of_column.tolist(), strict=True)) | known
        items = np.atleast_1d(np.array(wanted, dtype=object))
        for item in items:
            if isinstance(item, bool) or item not in known:
                raise FacesieveError(
                    f"{parameter} holds {item!r}, which is not in X: pass column names, or "
                    f"columns or groups from {self.names[0]} to {self.names[-1]}."
                )
        return tuple(dict.fromkeys(known[item] for item in items))


def budget(wanted: Any, available: int, name: str) -> int:
    """A count from an integer, or from a fraction of what is available."""
    if isinstance(wanted, str | tuple | list | range):
        raise FacesieveError(
            f"{name}={wanted!r} is not one size, and this selector cannot choose its own: pass a "
            "count or a fraction, which SequentialSelector('auto') can find."
        )
    if isinstance(wanted, Integral) and 1 <= int(wanted) <= available:
        return int(wanted)
    if isinstance(wanted, Real) and 0 < float(wanted) <= 1:
        return max(1, round(float(wanted) * available))
    raise FacesieveError(
        f"{name}={wanted!r} does not fit {available} feature(s): the largest that fits is "
        f"{available}. Pass a count from 1 to that, or a fraction."
    )


def map_shape(image_shape: Shape | None, n_columns: int) -> tuple[int, ...]:
    """The shape in which to hand back one value a column."""
    if image_shape is None:
        return (n_columns,)
    if np.shape(image_shape) != (2,) or np.prod(image_shape) != n_columns:
        raise FacesieveError(
            f"image_shape={image_shape} needs {np.prod(image_shape)} columns, but X has "
            f"{n_columns}. Pass the crop's (height, width)."
        )
    return tuple(image_shape)


def top_mask(scores: Floats, count: int) -> Bools:
    """True at the `count` largest scores along the last axis. A tie goes to the lower index."""
    best = np.argsort(-scores, kind="stable")[..., :count]
    mask = np.zeros(scores.shape, dtype=bool)
    np.put_along_axis(mask, best, True, axis=-1)
    return mask


def documented(**parts: str) -> Callable[[T], T]:
    """A decorator that fills a docstring's `{placeholders}` with text that several share."""

    def fill(target: T) -> T:
        text = inspect.cleandoc(target.__doc__ or "")
        target.__doc__ = text.format(**{name: part.strip() for name, part in parts.items()})
        return target

    return fill
