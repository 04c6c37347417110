"""What the subspaces share: checking the input, and projecting."""

from abc import ABC, abstractmethod
from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from facesieve.arrays import Array, Floats, Ints
from facesieve.errors import FacesieveError


def class_labels(y: Array) -> Ints:
    """Classes numbered from 0. Unlike scikit-learn, it expects many classes of few samples."""
    classes, labels = np.unique(y, return_inverse=True)
    kind = type_of_target(classes.repeat(2))
    if kind in ("continuous", "unknown"):
        raise FacesieveError(f"Unknown label type: {kind}. Pass class labels as y.")
    if len(classes) < 2:
        raise FacesieveError("At least two classes are needed, but y holds one class.")
    return labels


class Subspace(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator, ABC):
    """A supervised linear projection onto at most `n_components` directions."""

    def __init__(self, n_components: int | None = None) -> None:
        self.n_components = n_components

    @abstractmethod
    def _solve(self, X: Floats, labels: Ints) -> tuple[Floats, Floats]:
        """Eigenvalues and directions (as rows), best first, for centred X."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn the directions from X (n_samples, n_features) and class labels y. Return self."""
        wanted = self.n_components
        if wanted is not None and not (isinstance(wanted, Integral) and wanted >= 1):
            raise FacesieveError(
                f"n_components={wanted!r} is not a count: pass a positive integer or None."
            )
        table, targets = validate_data(self, X, y, dtype=np.float64)
        labels = class_labels(targets)
        self.mean_ = table.mean(axis=0)
        centred = table - self.mean_
        centred[:, np.ptp(table, axis=0) == 0] = 0  # not the rounding error of their mean
        values: Floats = np.empty(0)
        if centred.any():
            values, directions = self._solve(centred, labels)
        if not len(values):
            raise FacesieveError(
                "The classes all have the same mean, so no direction tells them apart."
            )
        n_classes = labels.max() + 1
        kept = slice(wanted or n_classes - 1)
        self.eigenvalues_ = values[kept]
        self.components_ = _with_fixed_signs(directions[kept])
        self._n_features_out = len(self.components_)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """The rows' coordinates along the directions, (n_samples, n_components)."""
        check_is_fitted(self)
        centred = validate_data(self, X, reset=False) - self.mean_
        return np.asarray(centred @ self.components_.T)

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        tags.target_tags.required = True
        return tags


def _with_fixed_signs(directions: Floats) -> Floats:
    """Each direction turned so that its largest entry is positive."""
    places = np.abs(directions).argmax(axis=1, keepdims=True)
    largest = np.take_along_axis(directions, places, axis=1)
    return np.asarray(directions * np.sign(largest))
