"""The column scores that Choi 2012 compares with. Each takes X (N, n) and gives (n,)."""

import numpy as np
from scipy import sparse
from sklearn.neighbors import kneighbors_graph

from facesieve.arrays import Floats, Ints
from facesieve.features.scatter import class_means, principal_axes
from facesieve.subspace import Fisherface


def fisher_score(X: Floats, labels: Ints) -> Floats:
    """Between- over within-class scatter."""
    return _ratio(*_scatters(X - X.mean(axis=0), labels))


def fsdd_score(X: Floats, labels: Ints, beta: float = 2.0) -> Floats:
    """The distance discriminant (Liang, Yang and Winstanley 2008), with sample variances."""
    counts, means = np.bincount(labels), class_means(X, labels)
    variances = (
        class_means((X - means[labels]) ** 2, labels)
        * (counts / np.maximum(counts - 1, 1))[:, None]
    )
    return _ratio(
        counts / len(X) @ ((means - X.mean(axis=0)) ** 2 - beta * variances), X.var(axis=0, ddof=1)
    )


def laplacian_score(X: Floats, graph: sparse.csr_array) -> Floats:
    """Roughness over the graph (He, Cai and Niyogi 2005). Smaller is better."""
    degrees = graph.sum(axis=1)
    X = X - degrees @ X / degrees.sum()
    return _ratio(_roughness(X, graph), degrees @ X**2)


def semi_fisher_score(
    X: Floats, labels: Ints, graph: sparse.csr_array, delta: float, lam: float
) -> Floats:
    """The Semi-Fisher score (Yang et al. 2010). Rows labelled −1 count only in the variance and the graph."""
    X = X - X.mean(axis=0)
    between, within = _scatters(X[labels >= 0], labels[labels >= 0])
    return _ratio(between + delta * X.var(axis=0), within + 2 * lam * _roughness(X, graph))


def common_vector_score(X: Floats, labels: Ints) -> Floats:
    """How far apart the classes' common vectors lie: each mean, less its part in its own variations."""
    common = class_means(X, labels)
    for label, mean in enumerate(common):
        axes = principal_axes(X[labels == label] - mean)[1]
        mean -= mean @ axes.T @ axes
    return _pair_spread(common)


def fisher_subspace_score(X: Floats, labels: Ints) -> Floats:
    """How far apart the class means lie once projected onto the Fisherface subspace."""
    basis = principal_axes(Fisherface().fit(X, labels).components_)[1]
    return _pair_spread(class_means(X, labels) @ basis.T @ basis)


def neighbour_graph(X: Floats, n_neighbors: int, heat: bool) -> sparse.csr_array:
    """The symmetric neighbour graph. Weights are 1, or exp(−d² / mean d²) with `heat`."""
    graph = sparse.csr_array(kneighbors_graph(X, min(n_neighbors, len(X) - 1), mode="distance"))
    squares = graph.data**2
    graph.data = np.exp(-squares / (squares.mean() or 1)) if heat else np.ones_like(squares)
    return graph.maximum(graph.T)


def _scatters(X: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """Each column's scatter of the class means about zero, and its scatter within the classes."""
    means = class_means(X, labels)
    return np.bincount(labels) @ means**2, ((X - means[labels]) ** 2).sum(axis=0)


def _roughness(X: Floats, graph: sparse.csr_array) -> Floats:
    """fᵀLf for each column f."""
    return np.asarray(
        np.maximum(np.einsum("ij,ij->j", X, graph.sum(axis=1)[:, None] * X - graph @ X), 0)
    )


def _pair_spread(points: Floats) -> Floats:
    """The sum of |a − b| over all pairs of rows, by sorting."""
    return np.asarray((2 * np.arange(len(points)) - len(points) + 1) @ np.sort(points, axis=0))


def _ratio(top: Floats, bottom: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return top / bottom
