"""Compiled loops that minimise the penalised logistic loss by preconditioned L-BFGS.

A `design` (n, N) holds n columns' values in N training rows, and its first is the intercept's ones.
Coefficients (n, M) are kept flat.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from facesieve.arrays import Floats, Ints

_MAX_STEPS = 200  # a model that needs more is left to scikit-learn
_MAX_HALVINGS = 40
_OVERSHOOT = 0.5  # a step may end on an upward slope of this share of the one that it went down
_LEAST_POWER = -600.0  # keeps clear of subnormal numbers, which are slow
_VECTORISED = {"reassoc", "contract", "arcp"}


class Training(NamedTuple):
    """One fold's problem, but for the columns."""

    labels: Ints  # (N,)
    weights: Floats  # (N,), which sum to 1
    penalty: Floats  # (M, M): a column's coefficients b cost bᵀ·penalty·b / 2


@njit(cache=True, nogil=True)
def minimise_each(
    values: Floats,
    rows: Ints,
    training: Training,
    subsets: Ints,
    starts: Floats,
    factors: Floats,
    tolerance: float,
) -> Floats:
    """The best coefficients (C, n, M) for each subset (C, n) of `values`, or NaN if none is found.

    `factors` are the Cholesky factors of the Hessians at, or near, the `starts`.
    """
    solved = starts.copy()
    design = np.empty((subsets.shape[1], len(rows)))
    for move, subset in enumerate(subsets):
        for place, column in enumerate(subset):
            if move == 0 or column != subsets[move - 1, place]:
                for number, row in enumerate(rows):
                    design[place, number] = values[column, row]
        point = solved[move].reshape(-1)
        if not _minimise(design, training, point, factors[move], tolerance):
            point[:] = np.nan
    return solved


@njit(cache=True, error_model="numpy")
def _minimise(
    design: Floats, training: Training, point: Floats, factor: Floats, tolerance: float
) -> bool:
    """Move `point` until the gradient, measured by the inverse Hessian, is within the tolerance."""
    steps = np.empty((_MAX_STEPS, len(point)))
    changes = np.empty_like(steps)  # of the gradient, over each step
    room = np.empty((len(training.penalty), design.shape[1]))
    gradient = _gradient(design, training, point, room)
    for count in range(_MAX_STEPS):
        step = _newton_step(gradient, steps[:count], changes[:count], factor)
        slope = _dot(gradient, step)
        _add(point, -1.0, step)
        if slope < tolerance**2:
            return slope >= 0
        new_gradient, share = _gradient(design, training, point, room), 1.0
        while not _dot(new_gradient, step) >= -_OVERSHOOT * slope:
            share /= 2
            if share < 0.5**_MAX_HALVINGS:
                return False
            _add(point, share, step)
            new_gradient = _gradient(design, training, point, room)
        for place in range(len(point)):
            steps[count, place] = -share * step[place]
            changes[count, place] = new_gradient[place] - gradient[place]
        gradient = new_gradient
    return False


@njit(cache=True, error_model="numpy", fastmath=_VECTORISED)
def _newton_step(gradient: Floats, steps: Floats, changes: Floats, factor: Floats) -> Floats:
    """The gradient times the inverse Hessian, as the steps so far have corrected it."""
    result, shares = gradient.copy(), np.empty(len(steps))
    for past in range(len(steps) - 1, -1, -1):
        shares[past] = _dot(steps[past], result) / _dot(steps[past], changes[past])
        _add(result, -shares[past], changes[past])
    _solve(factor, result)
    for past in range(len(steps)):
        overlap = _dot(changes[past], result) / _dot(steps[past], changes[past])
        _add(result, shares[past] - overlap, steps[past])
    return result


@njit(cache=True, error_model="numpy", fastmath=_VECTORISED)
def _solve(factor: Floats, vector: Floats) -> None:
    """Divide the vector by the matrix that has this Cholesky factor."""
    for row in range(len(vector)):
        vector[row] = (vector[row] - _dot(factor[row, :row], vector)) / factor[row, row]
    for row in range(len(vector) - 1, -1, -1):
        vector[row] /= factor[row, row]
        _add(vector, -vector[row], factor[row, :row])


@njit(cache=True, error_model="numpy", fastmath=_VECTORISED)
def _gradient(design: Floats, training: Training, point: Floats, room: Floats) -> Floats:
    """The loss's gradient. `room` (M, N) holds the odds, and then the rows' residuals."""
    labels, weights, penalty = training
    coefficients = point.reshape(len(design), -1)
    np.dot(coefficients.T, design, room)
    shares = np.ones(len(labels))
    for other in range(len(room)):
        for row in range(len(labels)):
            room[other, row] = _exp(room[other, row])
            shares[row] += room[other, row]
    for row in range(len(labels)):
        shares[row] = weights[row] / shares[row]
    for other in range(len(room)):
        for row in range(len(labels)):
            room[other, row] *= shares[row]
            room[other, row] -= weights[row] * (labels[row] == other + 1)
    gradient: Floats = np.dot(design, room.T)
    for column in range(1, len(design)):
        for other in range(len(penalty)):
            gradient[column, other] += _dot(penalty[other], coefficients[column])
    return gradient.reshape(-1)


@njit(cache=True, inline="always")
def _exp(power: float) -> float:
    """The exponential, in plain arithmetic, which the compiler vectorises as it cannot `np.exp`.

    It is the series for power / 2¹⁰, squared ten times. Within ±30 it has nine right digits.
    """
    x = max(power, _LEAST_POWER) / 2**10
    result = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x / 720)))))
    for _ in range(10):
        result *= result
    return result


@njit(cache=True, fastmath=_VECTORISED)
def _dot(first: Floats, second: Floats) -> float:
    """The inner product over the length of `first`."""
    total = 0.0
    for place in range(len(first)):
        total += first[place] * second[place]
    return total


@njit(cache=True, fastmath=_VECTORISED)
def _add(total: Floats, times: float, part: Floats) -> None:
    """Add a multiple of `part` to the start of `total`."""
    for place in range(len(part)):
        total[place] += times * part[place]
