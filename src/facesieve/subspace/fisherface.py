"""Fisherfaces (Belhumeur, Hespanha and Kriegman 1997)."""

import numpy as np

from facesieve.arrays import Floats, Ints
from facesieve.features.scatter import class_means, eigen, principal_axes
from facesieve.subspace.base import Subspace


class Fisherface(Subspace):
    """Linear discriminants inside the top principal components, each scaled to unit length.

    For N samples of c classes it keeps N − c principal components. Duplicate samples lower the
    rank of the within-class scatter, and that number with it.

    Parameters
    ----------
    n_components : int, optional
        The most directions to keep. The default is one fewer than the classes.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The directions, best first.
    eigenvalues_ : ndarray of shape (n_components,)
        The ratio of between-class to within-class scatter along each.
    mean_ : ndarray of shape (n_features,)
        The training mean.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from facesieve import Fisherface
    >>> X, y = load_digits(return_X_y=True)
    >>> Fisherface().fit_transform(X, y).shape
    (1797, 9)
    """

    def _solve(self, X: Floats, labels: Ints) -> tuple[Floats, Floats]:
        wide = X.shape[0] < X.shape[1]  # then the principal axes themselves are never formed
        variances, vectors = eigen(X @ X.T if wide else X.T @ X)
        scores = vectors.T * np.sqrt(variances) if wide else X @ vectors.T
        means = class_means(scores, labels)
        residuals = scores - means[labels]

        within_rank = len(principal_axes(residuals, variances[0])[0])
        kept = slice(max(within_rank, len(means) - 1))
        variances, vectors = variances[kept], vectors[kept]
        means, residuals = means[:, kept], residuals[:, kept]

        within, rotation = np.linalg.eigh(residuals.T @ residuals)
        floor = 1e-10 * variances.min()  # stands in for a scatter of zero
        whiten = rotation / np.sqrt(np.maximum(within, floor))
        weighted_means = means * np.sqrt(np.bincount(labels))[:, None]
        ratios, whitened_directions = principal_axes(weighted_means @ whiten)

        in_components = whitened_directions @ whiten.T
        if wide:
            directions = in_components / np.sqrt(variances) @ vectors @ X
        else:
            directions = in_components @ vectors
        return ratios, directions / np.linalg.norm(directions, axis=1, keepdims=True)
