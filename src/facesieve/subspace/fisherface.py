"""Fisherfaces (Belhumeur, Hespanha and Kriegman 1997)."""

import numpy as np

from facesieve.arrays import Floats, Ints
from facesieve.features.scatter import class_means, principal_axes
from facesieve.subspace.base import Subspace


class Fisherface(Subspace):
    """Linear discriminants inside the top N − c principal components, each scaled to unit length.

    Duplicate samples lower the rank of the within-class scatter, and the number of components with it.
    `eigenvalues_` are the ratios of between- to within-class scatter.
    """

    def _solve(self, X: Floats, labels: Ints) -> tuple[Floats, Floats]:
        variances, basis = principal_axes(X)
        scores = X @ basis.T
        means = class_means(scores, labels)
        residuals = scores - means[labels]
        kept = max(len(principal_axes(residuals, variances[0])[0]), len(means) - 1)
        within, axes = np.linalg.eigh(residuals[:, :kept].T @ residuals[:, :kept])
        whiten = axes / np.sqrt(
            np.maximum(within, 1e-10 * variances[:kept].min())
        )  # a floor for zero scatter
        ratios, directions = principal_axes(means[:, :kept] * np.sqrt(np.bincount(labels))[:, None] @ whiten)
        directions = directions @ whiten.T @ basis[:kept]
        return ratios, directions / np.linalg.norm(directions, axis=1, keepdims=True)
