"""The column scores that Choi 2012 compares with. Each takes X (N, n) and gives (n,)."""

import numpy as np
from scipy import sparse
from sklearn.neighbors import kneighbors_graph

from facesieve.arrays import Floats, Ints
from facesieve.features.scatter import class_means, principal_axes
from facesieve.subspace import Fisherface


def fisher_score(X: Floats, labels: Ints) -> Floats:
    """Between-class over within-class scatter."""
    between, within = _scatters(X - X.mean(axis=0), labels)
    return _ratio(between, within)


def fsdd_score(X: Floats, labels: Ints, beta: float = 2.0) -> Floats:
    """The distance discriminant (Liang, Yang and Winstanley 2008), with sample variances."""
    counts = np.bincount(labels)
    means = class_means(X, labels)
    bessel = counts / np.maximum(counts - 1, 1)
    within = class_means((X - means[labels]) ** 2, labels) * bessel[:, None]
    between = (means - X.mean(axis=0)) ** 2
    priors = counts / len(X)
    return _ratio(priors @ (between - beta * within), X.var(axis=0, ddof=1))


def laplacian_score(X: Floats, graph: sparse.csr_array) -> Floats:
    """Roughness over the graph, against variance (He, Cai and Niyogi 2005). Smaller is better."""
    degrees = graph.sum(axis=1)
    centred = X - degrees @ X / degrees.sum()
    return _ratio(_roughness(centred, graph), degrees @ centred**2)


def semi_fisher_score(
    X: Floats, labels: Ints, graph: sparse.csr_array, delta: float, lam: float
) -> Floats:
    """The Semi-Fisher score (Yang et al. 2010).

    Rows labelled −1 count only in the variance and the graph.
    """
    centred = X - X.mean(axis=0)
    labelled = labels >= 0
    between, within = _scatters(centred[labelled], labels[labelled])
    reward = between + delta * centred.var(axis=0)
    cost = within + 2 * lam * _roughness(centred, graph)
    return _ratio(reward, cost)


def common_vector_score(X: Floats, labels: Ints) -> Floats:
    """How far apart the classes' common vectors lie.

    A common vector is a class's mean, less its part in the span of that class's own variations.
    """
    common = class_means(X, labels)
    for label, mean in enumerate(common):
        _, variations = principal_axes(X[labels == label] - mean)
        common[label] = mean - mean @ variations.T @ variations
    return _pair_spread(common)


def fisher_subspace_score(X: Floats, labels: Ints) -> Floats:
    """How far apart the class means lie once projected onto the Fisherface subspace."""
    directions = Fisherface().fit(X, labels).components_
    _, basis = principal_axes(directions)
    projected = class_means(X, labels) @ basis.T @ basis
    return _pair_spread(projected)


def neighbour_graph(X: Floats, n_neighbors: int, heat: bool) -> sparse.csr_array:
    """The symmetric neighbour graph. Weights are 1, or exp(−d² / mean d²) with `heat`."""
    n_neighbors = min(n_neighbors, len(X) - 1)
    graph = sparse.csr_array(kneighbors_graph(X, n_neighbors, mode="distance"))
    squares = graph.data**2
    graph.data = np.exp(-squares / (squares.mean() or 1)) if heat else np.ones_like(squares)
    return graph.maximum(graph.T)


def _scatters(X: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """Each column's scatter of the class means about zero, and its scatter within the classes."""
    means = class_means(X, labels)
    between = np.bincount(labels) @ means**2
    within = ((X - means[labels]) ** 2).sum(axis=0)
    return between, within


def _roughness(X: Floats, graph: sparse.csr_array) -> Floats:
    """fᵀLf for each column f, where L is the graph's Laplacian."""
    degrees = graph.sum(axis=1)
    laplacian_of_columns = degrees[:, None] * X - graph @ X
    roughness = np.einsum("ij,ij->j", X, laplacian_of_columns)
    return np.asarray(np.maximum(roughness, 0))


def _pair_spread(points: Floats) -> Floats:
    """The sum of |a − b| over all pairs of rows.

    Once sorted, a value is added for each one below it and subtracted for each one above it.
    """
    n_below = np.arange(len(points))
    n_above = n_below[::-1]
    return np.asarray((n_below - n_above) @ np.sort(points, axis=0))


def _ratio(top: Floats, bottom: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return top / bottom
