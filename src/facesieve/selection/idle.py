"""Finding the idle groups, which add nothing to a table: constants, and copies of other groups.

Once a subset is good, every further group may lower its score, and one that changes nothing
lowers it least. So no score can keep such groups out. They are set aside before the search.
Of several copies the first stays, and fixed groups count as coming first.
"""

import hashlib
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree
from sklearn.feature_selection import f_classif, f_regression

from facesieve.arrays import Array, Bools, Floats, Ints
from facesieve.selection.inputs import take_columns
from facesieve.selection.searches import Subset

_RARE = 0.01  # a near-constant differs from its usual value in at most this share of the rows
_SIGNIFICANCE = 0.001  # and fails an F-test against the target at this conventional level
_SAMPLED_ROWS = 15  # the median of these is a near-constant's usual value
_SKETCH_SIZE = 12  # random projections; they double a distance with a chance of 3 in a million


def exactly_idle(X: Any, groups: list[Ints], fixed: Subset, constants_matter: bool) -> Bools:
    """Which groups of any table are constant, or have the very values of an earlier group.

    If `constants_matter`, as they do to a model without an intercept, only zeros are constant.
    """
    idle = np.zeros(len(groups), dtype=bool)
    seen = set()
    for group in _fixed_first(len(groups), fixed):
        part = take_columns(X, groups[group])
        values = np.asarray(part.toarray() if sparse.issparse(part) else part)
        content = (values.astype(str) if values.dtype == object else values).tobytes()
        first_row = content[: len(content) // len(values)]
        constant = content == first_row * len(values) and not (constants_matter and any(first_row))
        digest = hashlib.sha256(content).digest()
        idle[group] = constant or digest in seen
        seen.add(digest)
    idle[list(fixed)] = False
    return idle


def nearly_idle(X: Floats, groups: list[Ints], fixed: Subset, tolerance: float) -> Bools:
    """Which groups of centred X are zero, or nearly equal an earlier group or its negative.

    A copy differs from its original by less than `tolerance` times the original's length.
    """
    idle = np.zeros(len(groups), dtype=bool)
    order = _fixed_first(len(groups), fixed)
    widths = np.array([len(columns) for columns in groups])
    for width in np.unique(widths):
        alike = order[widths[order] == width]
        columns = np.concatenate([groups[group] for group in alike])
        idle[alike] = _zeros_and_copies(X.T[columns].reshape(len(alike), -1), tolerance)
    idle[list(fixed)] = False
    return idle


def nearly_constant(X: Floats, y: Array, regression: bool) -> Bools:
    """Which columns have one value in almost every row, and no sign that the rest tell of y."""
    sample = X[np.linspace(0, len(X) - 1, _SAMPLED_ROWS).astype(int)]
    usual = np.sort(sample, axis=0)[_SAMPLED_ROWS // 2]
    n_unusual = np.count_nonzero(usual != X, axis=0)
    suspects = (n_unusual > 0) & (n_unusual <= _RARE * len(X))
    if suspects.any():
        values = X[:, suspects].astype(np.float64)
        with np.errstate(divide="ignore", invalid="ignore"):  # a column may mark a class exactly
            f_values, p_values = (f_regression if regression else f_classif)(values, y)
        suspects[suspects] = (f_values >= 0) & (p_values > _SIGNIFICANCE)
    return np.asarray(suspects)


def _zeros_and_copies(vectors: Floats, tolerance: float) -> Bools:
    """Which rows are zero, or near-copies of an earlier row.

    Likely pairs are found among short random sketches, since comparing all pairs in full would
    cost more than a search.
    """
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))
    idle = lengths == 0
    varying = np.flatnonzero(~idle)
    rng = np.random.default_rng(0)
    projection = rng.normal(0, _SKETCH_SIZE**-0.5, (vectors.shape[1], _SKETCH_SIZE))
    sketches = (vectors @ projection.astype(vectors.dtype))[varying] / lengths[varying, None]
    tree = KDTree(np.vstack([sketches, -sketches]))
    radius = 2 * tolerance
    second_nearest = tree.query(sketches, k=[2], distance_upper_bound=radius)[0]
    for place in np.flatnonzero(np.isfinite(second_nearest)):
        original = varying[place]
        if idle[original]:
            continue
        close = np.array(tree.query_ball_point(sketches[place], radius))
        likely = varying[close % len(varying)]
        likely = likely[(likely > original) & ~idle[likely]]
        overlaps = np.abs(vectors[likely] @ vectors[original])
        squared_gaps = lengths[original] ** 2 + lengths[likely] ** 2 - 2 * overlaps
        idle[likely] = squared_gaps < (tolerance * lengths[original]) ** 2
    return np.asarray(idle)


def _fixed_first(n_groups: int, fixed: Subset) -> Ints:
    first = np.array(fixed, dtype=np.intp)
    return np.concatenate([first, np.delete(np.arange(n_groups), first)])
