"""Learning a metric that carries over to new people.

It only damps the ways in which one person's photos differ. A projection onto what tells the
training people apart would discard what tells later people apart.
"""

import numpy as np

from facesieve.arrays import Floats, Ints
from facesieve.features.scatter import class_means, principal_axes
from facesieve.features.weights import compact


def within_person(values: Floats, labels: Ints) -> Floats:
    """How each photo departs from its person's mean, for people who have several photos.

    The rows are scaled so that their mean square estimates the variance without bias.
    """
    counts = np.bincount(labels)[labels]
    rows = counts > 1
    departures = values[rows] - class_means(values, labels)[labels[rows]]
    correction = np.sqrt(counts[rows] / (counts[rows] - 1), dtype=np.float32)
    return np.asarray(departures * np.expand_dims(correction, tuple(range(1, values.ndim))))


def local_scatter(values: Floats) -> Floats:
    """(k, d, d): the sum of outer products at each location of values (n, k, d)."""
    by_location = values.transpose(1, 0, 2)
    return np.asarray(by_location.transpose(0, 2, 1) @ by_location, dtype=float)


def local_discriminants(within: Floats, signal: Floats, shrinkage: float, count: int) -> Floats:
    """Maps (k, d, count) that whiten `within`, shrunk to its mean, and keep the most `signal`."""
    variances, axes = np.linalg.eigh(within)
    shrunk = variances + shrinkage * variances.mean() + 1e-12
    whitening = axes / np.sqrt(shrunk)[:, None, :]
    _, directions = np.linalg.eigh(whitening.transpose(0, 2, 1) @ signal @ whitening)
    maps = whitening @ directions[:, :, ::-1][:, :, :count]
    return np.asarray(maps / np.abs(maps).max(axis=(1, 2), keepdims=True), np.float32)


def nuisance_axes(factor: Floats, rank: int) -> Floats:
    """A (up to rank, D), such that x − AᵀAx whitens the covariance I + FᵀF along its top axes."""
    if min(factor.shape) > 4 * rank:
        from sklearn.utils.extmath import randomized_svd

        _, sizes, axes = randomized_svd(factor, rank, n_oversamples=40, n_iter=2, random_state=0)
        variances = sizes**2
    else:
        variances, axes = principal_axes(factor)
    damping = 1 - 1 / np.sqrt(1 + variances[:rank])
    return compact(axes[:rank] * np.sqrt(damping)[:, None])


def nuisance_factor(axes: Floats) -> Floats:
    """The F that `nuisance_axes` turns into these axes."""
    damping = np.clip(np.vecdot(axes, axes), 1e-9, 0.99)
    variances = 1 / (1 - damping) ** 2 - 1
    return np.asarray(axes * np.sqrt(variances / damping)[:, None])
