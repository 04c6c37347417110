"""Discriminative common vectors (Cevikalp, Neamtu, Wilkes and Barkana 2005)."""

import numpy as np

from facesieve.arrays import Floats, Ints
from facesieve.features.scatter import class_means, principal_axes, rescale
from facesieve.subspace.base import Subspace

_SHRINKAGE = 0.1  # of the mean within-class eigenvalue


class DCV(Subspace):
    """The principal axes of the class means inside the null space of the within-class scatter.

    With few features that null space is too small to keep the classes apart. The fit then damps the
    within-class directions instead of removing them: the shrinkage discriminant, whose limit DCV is.
    """

    def _solve(self, X: Floats, labels: Ints) -> tuple[Floats, Floats]:
        energy = float(np.vdot(X, X))
        means = class_means(X, labels)
        within, axes = principal_axes(X - means[labels], energy)
        means -= means.mean(axis=0)
        values, directions = principal_axes(rescale(means, axes, np.zeros_like(within)), energy)
        if len(values) >= len(principal_axes(means, energy)[0]):
            return values, directions
        damping = 1 / np.sqrt(1 + within / (_SHRINKAGE * within.mean()))
        values, directions = principal_axes(rescale(means, axes, damping))
        return values, rescale(directions, axes, damping)
