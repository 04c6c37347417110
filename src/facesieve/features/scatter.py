"""Class means and principal axes, without ever forming the larger of a table's two Gram matrices."""

import numpy as np

from facesieve.arrays import Array, Floats, Ints


def class_means(X: Array, labels: Ints) -> Floats:
    """The mean row of each class, (c, ...). Labels run from 0 to c − 1, and each occurs."""
    order = np.argsort(labels, kind="stable")
    return np.array([X[rows].mean(axis=0) for rows in np.split(order, np.cumsum(np.bincount(labels))[:-1])])


def principal_axes(A: Floats, energy: float | None = None) -> tuple[Floats, Floats]:
    """The non-zero eigenvalues of AᵀA, descending, and its eigenvectors as rows (r, n).

    An eigenvalue is zero when it is rounding noise beside `energy`, by default the largest eigenvalue.
    """
    wide = A.shape[0] < A.shape[1]
    gram = A @ A.T if wide else A.T @ A
    values, vectors = np.linalg.eigh(gram.astype(np.float64, copy=False))
    keep = np.flatnonzero(values > 32 * np.finfo(A.dtype).eps * (values[-1] if energy is None else energy))[
        ::-1
    ]
    values, vectors = values[keep].astype(A.dtype), vectors[:, keep].T.astype(A.dtype)
    return values, (vectors / np.sqrt(values)[:, None]) @ A if wide else vectors


def rescale(X: Floats, axes: Floats, along: Floats, elsewhere: float = 1.0) -> Floats:
    """Multiply the rows of X by `along` (r,) along the orthonormal axes (r, n), and by `elsewhere` off them."""
    scaled: Floats = elsewhere * X + (X @ axes.T * (along - elsewhere)) @ axes
    return scaled
