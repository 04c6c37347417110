"""Redundancy-aware selection: greedy forward ridge regression."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from facesieve.arrays import Bools, Floats, Ints
from facesieve.errors import FacesieveError
from facesieve.selection import idle, inputs
from facesieve.selection.base import ColumnGroups, Selector, Shape, budget, map_shape
from facesieve.subspace.base import class_labels

_COPY_TOLERANCE = 0.01  # columns that differ by more are near-copies, and `alpha` weighs them
_MIN_ALPHA = 1e-3  # below it, the updates of a float32 table can lose positive definiteness


class RidgeSelector(Selector):
    """Pick each column, or group, for the target's variance that it explains beyond those picked.

    The target is y itself in regression, and the class indicators in classification. One fit gives
    the whole order: the first k of `selected_` are the choice for a budget of k. Constants and
    copies of earlier columns come last.

    Parameters
    ----------
    n_select : int or float, default=0.5
        How many groups to keep, as a count or a fraction.
    groups : array-like, list of lists or dict, optional
        Each column's group, or each group's columns. By default each column stands alone.
    alpha : float, default=0.3
        The ridge penalty, as a multiple of a column's mean sum of squares. A larger one lets a
        near-copy of a picked column count for more, which averages out noise.
    standardize : bool, default=True
        Whether to scale each column to unit variance first, so that units do not matter.
    image_shape : (int, int), optional
        The height and width, if the groups are an image's pixels.
    task : {"auto", "classification", "regression"}, default="auto"
        How to read y. "auto" refuses whole numbers that could be either.

    Attributes
    ----------
    selected_ : ndarray
        The chosen groups, or columns, in the order picked.
    gains_ : ndarray
        The share of the target's variance that each pick added.
    score_map_ : ndarray
        The share that each group explains alone, in `image_shape`.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from facesieve import RidgeSelector
    >>> X, y = load_diabetes(return_X_y=True)
    >>> RidgeSelector(3, task="regression").fit(X, y).selected_
    array([2, 8, 3])
    """

    def __init__(
        self,
        n_select: float = 0.5,
        groups: Any = None,
        alpha: float = 0.3,
        standardize: bool = True,
        image_shape: Shape | None = None,
        task: str = "auto",
    ) -> None:
        self.n_select = n_select
        self.groups = groups
        self.alpha = alpha
        self.standardize = standardize
        self.image_shape = image_shape
        self.task = task

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Order the groups of X (n_samples, n_features) by what they tell of y, and return self."""
        table, targets = inputs.numeric_table(self, X, y)
        groups = ColumnGroups.of(
            self.groups, table.shape[1], getattr(self, "feature_names_in_", None)
        )
        count = budget(self.n_select, len(groups), "n_select")
        shape = map_shape(self.image_shape, len(groups))
        if not self.alpha >= _MIN_ALPHA:
            raise FacesieveError(
                f"alpha={self.alpha} is too small to keep the updates stable: pass {_MIN_ALPHA} "
                "or more."
            )
        table = inputs.centred(table, self.standardize)
        if inputs.is_regression(targets, self.task):
            moments, variance = _quantity_moments(table, inputs.regression_target(targets))
        else:
            moments, variance = _class_moments(table, class_labels(targets))
        members = groups.columns()
        is_idle = idle.nearly_idle(table, members, (), _COPY_TOLERANCE)
        order, gains, alone = greedy_ridge(table, moments, members, is_idle, count, self.alpha)
        self.selected_ = groups.names[order]
        self.support_ = groups.mask(order)
        self.gains_ = gains / variance
        self.score_map_ = alone.reshape(shape) / variance
        return self


def _quantity_moments(X: Floats, y: Floats) -> tuple[Floats, float]:
    """XᵀY for a standardised y, and its sum of squares."""
    standardised = ((y - y.mean()) / y.std()).astype(X.dtype)
    return X.T @ standardised[:, None], len(y)


def _class_moments(X: Floats, labels: Ints) -> tuple[Floats, float]:
    """XᵀY for the class indicators Y, and their sum of squares about their means."""
    counts = np.bincount(labels)
    by_class = X[np.argsort(labels, kind="stable")]
    class_sums = np.add.reduceat(by_class, np.cumsum(counts) - counts)
    return class_sums.T.copy(), float(len(labels) - counts @ counts / len(labels))


class _Batch(NamedTuple):
    """The groups of one width, which are handled together."""

    groups: Ints  # (g,)
    columns: Ints  # (g, width)
    grams: Floats  # (g, width, width): what the picks leave of XᵀX + λI within each group


def greedy_ridge(
    X: Floats, moments: Floats, groups: list[Ints], is_idle: Bools, count: int, alpha: float
) -> tuple[Ints, Floats, Floats]:
    """The order of picks for centred X, their drops in the ridge loss, and each group's drop alone.

    This is a block Cholesky factorisation of XᵀX + λI, pivoted on the drop. Only the picked rows
    are formed, so a pick costs one pass over X. `moments` is XᵀY, and is overwritten with what the
    picks leave of it. Idle groups are picked last.
    """
    sum_of_squares = float(np.einsum("ij,ij->", X, X, dtype=np.float64))
    penalty = alpha * sum_of_squares / X.shape[1] or 1.0
    widths = np.array([len(columns) for columns in groups])
    batches = []
    for width in np.unique(widths):
        members = np.flatnonzero(widths == width)
        columns = np.array([groups[member] for member in members])
        batches.append(_Batch(members, columns, _grams(X, columns) + penalty * np.eye(width)))

    most_rows = np.sort(widths)[-count:].sum()
    factor = np.zeros((most_rows, X.shape[1]), dtype=X.dtype)
    n_rows = 0
    free_columns = np.ones(X.shape[1], dtype=bool)
    free_groups = np.ones(len(groups), dtype=bool)
    order, drops = [], []
    alone = drop = _drops(batches, moments, len(groups))
    while True:
        useful = free_groups & ~is_idle
        best = int(np.where(useful if useful.any() else free_groups, drop, -np.inf).argmax())
        order.append(best)
        drops.append(drop[best])
        if len(order) == count:
            return np.array(order), np.array(drops), alone

        picked, done = groups[best], factor[:n_rows]
        free_groups[best] = free_columns[picked] = False
        gram_rows = X[:, picked].T @ X - done[:, picked].T @ done
        pivot = gram_rows[:, picked] + penalty * np.eye(len(picked))
        whiten = np.linalg.inv(np.linalg.cholesky(pivot)).astype(X.dtype)
        new_rows = whiten @ gram_rows * free_columns
        factor[n_rows : n_rows + len(picked)] = new_rows
        n_rows += len(picked)

        moments -= np.dot(new_rows.T, whiten @ moments[picked])
        for batch in batches:
            batch.grams[...] -= _grams(new_rows, batch.columns)
        drop = _drops(batches, moments, len(groups))


def _drops(batches: list[_Batch], moments: Floats, n_groups: int) -> Floats:
    """How far each group would lower the ridge loss: the trace of MᵀG⁻¹M, for its moments M."""
    drops = np.empty(n_groups)
    for batch in batches:
        own = moments[batch.columns]
        drops[batch.groups] = np.einsum("gij,gij->g", np.linalg.inv(batch.grams), own @ own.mT)
    return drops


def _grams(A: Floats, columns: Ints) -> Floats:
    """AᵀA within each group of columns (g, width): (g, width, width)."""
    blocks = A.T[columns]
    return np.asarray(blocks @ blocks.mT, dtype=np.float64)
