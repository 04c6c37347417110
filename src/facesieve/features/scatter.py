"""Class means and principal axes, without forming the larger of a table's two Gram matrices."""

import numpy as np

from facesieve.arrays import Array, Floats, Ints


def class_means(X: Array, labels: Ints) -> Floats:
    """The mean row of each class, (c, ...). Labels run from 0 to c − 1, and each occurs."""
    order = np.argsort(labels, kind="stable")
    classes = np.split(order, np.cumsum(np.bincount(labels))[:-1])
    return np.array([X[rows].mean(axis=0) for rows in classes])


def eigen(gram: Floats, energy: float | None = None) -> tuple[Floats, Floats]:
    """A Gram matrix's non-zero eigenvalues, descending, and its eigenvectors as rows.

    An eigenvalue is zero when it is rounding noise beside `energy`, by default the largest one.
    """
    values, vectors = np.linalg.eigh(gram.astype(np.float64, copy=False))
    noise = 32 * np.finfo(gram.dtype).eps * (values[-1] if energy is None else energy)
    keep = np.flatnonzero(values > noise)[::-1]
    return values[keep].astype(gram.dtype), vectors[:, keep].T.astype(gram.dtype)


def principal_axes(A: Floats, energy: float | None = None) -> tuple[Floats, Floats]:
    """The non-zero eigenvalues of AᵀA and its eigenvectors (r, n), by the smaller Gram matrix."""
    if A.shape[0] >= A.shape[1]:
        return eigen(A.T @ A, energy)
    values, vectors = eigen(A @ A.T, energy)
    return values, vectors / np.sqrt(values)[:, None] @ A


def rescale(X: Floats, axes: Floats, along: Floats, elsewhere: float = 1.0) -> Floats:
    """Scale X's rows by `along` (r,) on the orthonormal axes (r, n), and `elsewhere` off them."""
    scaled: Floats = elsewhere * X + (X @ axes.T * (along - elsewhere)) @ axes
    return scaled


def across(values: Floats, references: Floats) -> Floats:
    """The values without their part along the references, both taken along the last axis."""
    squared_lengths = np.maximum(np.vecdot(references, references), 1e-24)
    along = np.vecdot(values, references) / squared_lengths
    return np.asarray(values - references * along[..., None])
