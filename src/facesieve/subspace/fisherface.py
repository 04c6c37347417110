"""Fisherfaces (Belhumeur, Hespanha and Kriegman 1997)."""

import numpy as np

from facesieve.arrays import Floats, Ints
from facesieve.features.scatter import class_means, eigen, principal_axes
from facesieve.subspace.base import Subspace


class Fisherface(Subspace):
    """Linear discriminants inside the top N − c principal components, each scaled to unit length.

    Duplicate samples lower the rank of the within-class scatter, and the number of components with it.
    `eigenvalues_` are the ratios of between- to within-class scatter.
    """

    def _solve(self, X: Floats, labels: Ints) -> tuple[Floats, Floats]:
        wide = X.shape[0] < X.shape[1]  # then the axes themselves, (N, n), are never needed
        variances, axes = eigen(X @ X.T if wide else X.T @ X)
        scores = axes.T * np.sqrt(variances) if wide else X @ axes.T
        means = class_means(scores, labels)
        residuals = scores - means[labels]
        kept = max(len(principal_axes(residuals, variances[0])[0]), len(means) - 1)
        within, rotation = np.linalg.eigh(residuals[:, :kept].T @ residuals[:, :kept])
        floor = 1e-10 * variances[:kept].min()  # stands in for a scatter of zero
        whiten = rotation / np.sqrt(np.maximum(within, floor))
        ratios, directions = principal_axes(
            means[:, :kept] * np.sqrt(np.bincount(labels))[:, None] @ whiten
        )
        directions = directions @ whiten.T
        directions = (
            directions / np.sqrt(variances[:kept]) @ axes[:kept] @ X
            if wide
            else directions @ axes[:kept]
        )
        return ratios, directions / np.linalg.norm(directions, axis=1, keepdims=True)
