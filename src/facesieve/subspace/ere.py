"""Eigenfeature regularisation and extraction (Jiang, Mandal and Kot 2008), Choi's "ERLDA"."""

import numpy as np

from facesieve.arrays import Floats, Ints
from facesieve.features.scatter import class_means, principal_axes, rescale
from facesieve.subspace.base import Subspace


class ERE(Subspace):
    """Whiten by a within-class spectrum whose unreliable tail is modelled, then keep the top total scatter."""

    def _solve(self, X: Floats, labels: Ints) -> tuple[Floats, Floats]:
        means = class_means(X, labels)
        weights = (len(means) * np.bincount(labels)[labels, None]) ** -0.5
        total = (X - means.mean(axis=0)) * weights
        within, axes = principal_axes((X - means[labels]) * weights, float(np.vdot(total, total)))
        scales = regularised_spectrum(within) ** -0.5
        whiten = (axes, scales[:-1], float(scales[-1]))
        values, directions = principal_axes(rescale(total, *whiten))
        return values, rescale(directions, *whiten)


def regularised_spectrum(values: Floats) -> Floats:
    """The r descending eigenvalues with their tail modelled, and one more for the null space.

    The model α/(k + β) is written as a line through 1/λ₁ and 1/λₘ, which also holds when λ₁ = λₘ.
    """
    if len(values) < 2:
        return np.full(len(values) + 1, values[0] if len(values) else 1.0)
    m = max(2, int(np.sum(values >= 2 * np.median(values) - values[-1])))
    slope = (1 / values[m - 1] - 1 / values[0]) / (m - 1)
    return np.concatenate(
        [values[: m - 1], 1 / (1 / values[0] + slope * np.arange(m - 1, len(values) + 1))]
    )
