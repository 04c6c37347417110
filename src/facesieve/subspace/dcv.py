"""Discriminative common vectors (Cevikalp, Neamtu, Wilkes and Barkana 2005)."""

import numpy as np

from facesieve.arrays import Floats, Ints
from facesieve.features.scatter import class_means, principal_axes, rescale
from facesieve.subspace.base import Subspace

_SHRINKAGE = 0.1  # of the mean within-class eigenvalue


class DCV(Subspace):
    """Discriminative common vectors: the class means' axes where no class varies.

    The directions lie in the null space of the within-class scatter. With few features, that space
    is too small to keep the classes apart. The fit then damps the within-class directions instead
    of removing them. That is the shrinkage discriminant, whose limit DCV is.

    Parameters
    ----------
    n_components : int, optional
        The most directions to keep. The default is one fewer than the classes.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The directions, best first.
    eigenvalues_ : ndarray of shape (n_components,)
        The scatter of the class means along each.
    mean_ : ndarray of shape (n_features,)
        The training mean.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from facesieve import DCV
    >>> X, y = load_digits(return_X_y=True)
    >>> DCV().fit_transform(X, y).shape
    (1797, 9)
    """

    def _solve(self, X: Floats, labels: Ints) -> tuple[Floats, Floats]:
        energy = float(np.vdot(X, X))
        means = class_means(X, labels)
        within, axes = principal_axes(X - means[labels], energy)
        means -= means.mean(axis=0)

        common_vectors = rescale(means, axes, np.zeros_like(within))
        values, directions = principal_axes(common_vectors, energy)
        mean_values, _ = principal_axes(means, energy)
        if len(values) >= len(mean_values):  # the null space keeps the classes apart
            return values, directions

        damping = 1 / np.sqrt(1 + within / (_SHRINKAGE * within.mean()))
        values, directions = principal_axes(rescale(means, axes, damping))
        return values, rescale(directions, axes, damping)
