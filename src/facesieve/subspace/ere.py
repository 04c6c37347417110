"""Eigenfeature regularisation and extraction (Jiang, Mandal and Kot 2008), Choi's "ERLDA"."""

import numpy as np

from facesieve.arrays import Floats, Ints
from facesieve.features.scatter import class_means, principal_axes, rescale
from facesieve.subspace.base import Subspace


class ERE(Subspace):
    """Eigenfeature regularisation and extraction, which Choi calls "ERLDA".

    It whitens by the within-class spectrum, with a model in place of that spectrum's unreliable
    tail. It then keeps the directions of most total scatter.

    Parameters
    ----------
    n_components : int, optional
        The most directions to keep. The default is one fewer than the classes.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The directions, best first.
    eigenvalues_ : ndarray of shape (n_components,)
        The whitened total scatter along each.
    mean_ : ndarray of shape (n_features,)
        The training mean.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from facesieve import ERE
    >>> X, y = load_digits(return_X_y=True)
    >>> ERE().fit_transform(X, y).shape
    (1797, 9)
    """

    def _solve(self, X: Floats, labels: Ints) -> tuple[Floats, Floats]:
        means = class_means(X, labels)
        class_sizes = np.bincount(labels)
        weights = (len(means) * class_sizes[labels, None]) ** -0.5  # each class counts equally
        total = (X - means.mean(axis=0)) * weights
        residuals = (X - means[labels]) * weights
        within, axes = principal_axes(residuals, float(np.vdot(total, total)))

        scales = regularised_spectrum(within) ** -0.5
        along_axes, in_null_space = scales[:-1], float(scales[-1])
        values, directions = principal_axes(rescale(total, axes, along_axes, in_null_space))
        return values, rescale(directions, axes, along_axes, in_null_space)


def regularised_spectrum(values: Floats) -> Floats:
    """The r descending eigenvalues with their tail modelled, and one more for the null space.

    The model α/(k + β) is written as a line through 1/λ₁ and 1/λₘ, which also holds when λ₁ = λₘ.
    """
    if len(values) < 2:
        return np.full(len(values) + 1, values[0] if len(values) else 1.0)
    least_reliable = 2 * np.median(values) - values[-1]
    m = max(2, int(np.sum(values >= least_reliable)))
    slope = (1 / values[m - 1] - 1 / values[0]) / (m - 1)
    tail_places = np.arange(m - 1, len(values) + 1)
    tail = 1 / (1 / values[0] + slope * tail_places)
    return np.concatenate([values[: m - 1], tail])
