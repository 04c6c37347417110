"""Each subspace against its definition, written with dense n × n matrices."""

import tracemalloc

import numpy as np
import pytest
from scipy import linalg
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from synthetic import blobs

from facesieve import DCV, ERE, DiscriminantPixelSelector, FacesieveError, Fisherface
from facesieve.research.papers.choi2012.toy import make_toy

ALL = pytest.mark.parametrize("subspace", [Fisherface, DCV, ERE])


def unequal_classes(n_columns):
    X, y = blobs(5, 6, n_columns)
    X, y = X[3:], y[3:]
    return X, y, np.array([X[y == label].mean(axis=0) for label in range(5)]), np.bincount(y)


def top(matrix, count, metric=None):
    values, vectors = linalg.eigh(matrix, metric)
    return values[::-1][:count], vectors[:, ::-1][:, :count]


def assert_same(fitted, values, columns):
    np.testing.assert_allclose(fitted.eigenvalues_, values, rtol=1e-6)
    signs = np.sign(np.sum(fitted.components_ * columns.T, axis=1, keepdims=True))
    np.testing.assert_allclose(fitted.components_, signs * columns.T, atol=1e-6)


@pytest.mark.parametrize("n_columns", [8, 60])
def test_fisherface(n_columns):
    X, y, means, counts = unequal_classes(n_columns)
    P = top(np.cov(X.T), len(X) - 5)[1]
    within, spread = (X - means[y]).T @ (X - means[y]), means - X.mean(axis=0)
    values, V = top(P.T @ (spread.T * counts) @ spread @ P, 4, P.T @ within @ P)
    assert_same(Fisherface().fit(X, y), values, P @ V / np.linalg.norm(P @ V, axis=0))


def test_dcv():
    X, y, means, _ = unequal_classes(60)
    null = linalg.null_space((X - means[y]).T @ (X - means[y]))
    common = means @ null @ null.T
    assert_same(DCV().fit(X, y), *top(4 * np.cov(common.T), 4))


@pytest.mark.parametrize("n_columns", [8, 60])
def test_ere(n_columns):
    X, y, means, counts = unequal_classes(n_columns)
    weights = 1 / (5 * counts[y])
    lam, Phi = top((X - means[y]).T * weights @ (X - means[y]), n_columns)
    r = min(n_columns, len(X) - 5)
    m = max(2, np.sum(lam[:r] >= 2 * np.median(lam[:r]) - lam[r - 1]))
    alpha, beta = np.array([lam[0] * lam[m - 1] * (m - 1), m * lam[m - 1] - lam[0]]) / (
        lam[0] - lam[m - 1]
    )
    model = [
        lam[k - 1] if k < m else alpha / (min(k, r + 1) + beta) for k in range(1, n_columns + 1)
    ]
    A = Phi / np.sqrt(model) @ Phi.T
    whitened = (X - means.mean(axis=0)) @ A
    values, Psi = top(whitened.T * weights @ whitened, 4)
    assert_same(ERE().fit(X, y), values, A @ Psi)


@pytest.mark.parametrize("n_columns", [10, 24, 26])
def test_dcv_goes_on_when_the_null_space_runs_out(n_columns):
    X, y = blobs(6, 10, n_columns, spread=2)
    matcher = make_pipeline(DCV(), KNeighborsClassifier(1)).fit(X[::2], y[::2])
    assert matcher[0].components_.shape == (5, n_columns)
    assert matcher.score(X[1::2], y[1::2]) > 0.9


@ALL
def test_toy_example_without_noise_gives_exactly_the_white_pixels(subspace):
    toy = make_toy()
    selector = DiscriminantPixelSelector(20, extractor=subspace()).fit(toy.clean, toy.labels)
    white = toy.clean.any(axis=0)
    assert white.sum() == 20
    np.testing.assert_array_equal(selector.get_support(), white)


@ALL
@pytest.mark.parametrize("shape", [(40, 20_000), (20_000, 40)])
def test_memory_follows_the_table(subspace, shape):
    X, y = blobs(4, shape[0] // 4, shape[1])
    tracemalloc.start()
    subspace().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * X.nbytes  # the larger Gram matrix alone would be 500 times


@ALL
def test_identical_classes_are_refused(subspace):
    with pytest.raises(FacesieveError, match="same mean"):
        subspace().fit(np.full((6, 5), 0.1), [0, 0, 0, 1, 1, 1])
