"""Redundancy-aware selection: greedy forward ridge regression on the class indicators."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import validate_data

from facesieve.arrays import Floats, Ints
from facesieve.errors import FacesieveError
from facesieve.selection.base import ColumnGroups, Selector, Shape, budget, map_shape
from facesieve.subspace.base import class_labels


class RidgeSelector(Selector):
    """Pick each column, or group, for the class variance it explains beyond those already picked.

    One fit gives the whole order: the first k of `selected_` are the choice for a budget of k.

    Parameters
    ----------
    n_select : how many groups to keep, as a count or a fraction.
    groups : each column's group number. By default each column stands alone.
    alpha : the ridge penalty, as a multiple of a column's mean sum of squares. A larger one lets a
        near-copy of a picked column count for more, which averages out noise.
    standardize : scale each column to unit variance first, so that units do not matter.
    image_shape : (height, width), if the groups are an image's pixels.

    Attributes
    ----------
    selected_ : the chosen groups, or columns, in the order picked.
    gains_ : the share of the class variance that each pick added.
    score_map_ : the share that each group explains alone, in `image_shape`.
    """

    def __init__(
        self,
        n_select: float = 0.5,
        groups: ArrayLike | None = None,
        alpha: float = 0.3,
        standardize: bool = True,
        image_shape: Shape | None = None,
    ) -> None:
        self.n_select = n_select
        self.groups = groups
        self.alpha = alpha
        self.standardize = standardize
        self.image_shape = image_shape

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        table, targets = validate_data(
            self, X, y, dtype=[np.float64, np.float32], ensure_min_samples=2
        )
        labels, groups = class_labels(targets), ColumnGroups.of(self.groups, table.shape[1])
        count, shape = (
            budget(self.n_select, len(groups), "n_select"),
            map_shape(self.image_shape, len(groups)),
        )
        if not self.alpha >= 1e-3:
            raise FacesieveError(
                f"alpha={self.alpha} is too small to keep the updates stable: pass 0.001 or more."
            )
        table = (table - table.mean(axis=0, dtype=np.float64).astype(table.dtype)) * (
            np.ptp(table, axis=0) > 0
        )
        if self.standardize:
            table /= np.where(table.any(axis=0), table.std(axis=0, dtype=np.float64), 1)
        order, self.gains_, alone = greedy_ridge(table, labels, groups.columns(), count, self.alpha)
        self.selected_, self.support_, self.score_map_ = (
            groups.names[order],
            groups.mask(order),
            alone.reshape(shape),
        )
        return self


def greedy_ridge(
    X: Floats, labels: Ints, groups: list[Ints], count: int, alpha: float
) -> tuple[Ints, Floats, Floats]:
    """The order of picks for centred X, their gains, and each group's gain alone.

    This is a block Cholesky factorisation of XᵀX + λI, pivoted on the gain. Only the picked rows are
    formed, so a pick costs one pass over X.
    """
    counts, rows = np.bincount(labels), np.argsort(labels, kind="stable")
    cross = np.add.reduceat(
        X[rows], np.cumsum(counts) - counts
    ).T.copy()  # XᵀY, then what the picks leave of it
    penalty = alpha * float(np.einsum("ij,ij->", X, X, dtype=np.float64)) / X.shape[1] or 1.0
    widths = np.array([len(columns) for columns in groups])
    batches = []  # groups of one width are handled together
    for width in np.unique(widths):
        members = np.flatnonzero(widths == width)
        columns = np.array([groups[member] for member in members])
        batches.append((members, columns, _grams(X, columns) + penalty * np.eye(width)))

    factor = np.zeros((np.sort(widths)[-count:].sum(), X.shape[1]), dtype=X.dtype)
    free = np.ones(X.shape[1], dtype=bool)
    order: list[int] = []
    gains = []
    for _ in range(count):
        gain = np.empty(len(groups))
        for members, columns, grams in batches:
            left = cross[columns]
            gain[members] = np.einsum(
                "gij,gij->g", np.linalg.inv(grams), left @ left.transpose(0, 2, 1)
            )
        if not order:
            alone = gain.copy()
        gain[order] = -np.inf
        best, done = int(gain.argmax()), factor[: widths[order].sum()]
        picked = groups[best]
        new = X[:, picked].T @ X - done[:, picked].T @ done
        whiten = np.linalg.inv(
            np.linalg.cholesky(new[:, picked] + penalty * np.eye(len(picked)))
        ).astype(X.dtype)
        free[picked] = False
        new = whiten @ new * free
        factor[len(done) : len(done) + len(new)] = new
        cross -= np.dot(new.T, whiten @ cross[picked])
        for _, columns, grams in batches:
            grams -= _grams(new, columns)
        order.append(best)
        gains.append(gain[best])
    variance = len(labels) - counts @ counts / len(labels)
    return np.array(order), np.array(gains) / variance, alone / variance


def _grams(A: Floats, columns: Ints) -> Floats:
    """AᵀA within each group of columns (g, d): (g, d, d)."""
    blocks = A.T[columns]
    return np.asarray(blocks @ blocks.transpose(0, 2, 1), dtype=np.float64)
