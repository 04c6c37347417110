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
    """Classes numbered from 0. Unlike scikit-learn's own check, it expects many classes of few samples."""
    classes, labels = np.unique(y, return_inverse=True)
    if (kind := type_of_target(classes.repeat(2))) in ("continuous", "unknown"):
        raise FacesieveError(f"Unknown label type: {kind}. Pass class labels as y.")
    if len(classes) < 2:
        raise FacesieveError("At least two classes are needed, but y holds one class.")
    return labels


class Subspace(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator, ABC):
    """A supervised linear projection onto at most `n_components` directions, by default c − 1.

    Fitting sets `components_` (n_components, n_features), `eigenvalues_` (descending) and `mean_`.
    """

    def __init__(self, n_components: int | None = None) -> None:
        self.n_components = n_components

    @abstractmethod
    def _solve(self, X: Floats, labels: Ints) -> tuple[Floats, Floats]:
        """Eigenvalues and directions (as rows), best first, for centred X."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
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
        values, directions = (
            self._solve(centred, labels) if centred.any() else (np.empty(0), centred)
        )
        if not len(values):
            raise FacesieveError(
                "The classes all have the same mean, so no direction tells them apart."
            )
        kept = slice(wanted or labels.max())
        directions = directions[kept]
        largest = np.take_along_axis(directions, np.abs(directions).argmax(axis=1)[:, None], axis=1)
        self.eigenvalues_, self.components_ = values[kept], directions * np.sign(largest)
        self._n_features_out = len(directions)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        projected: Floats = (validate_data(self, X, reset=False) - self.mean_) @ self.components_.T
        return projected

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        tags.target_tags.required = True
        return tags
