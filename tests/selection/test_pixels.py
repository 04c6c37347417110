import numpy as np
import pytest
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler
from synthetic import blobs

import facesieve as fs
from facesieve.research.papers.choi2012.toy import make_toy
from facesieve.selection import scores
from facesieve.selection.discriminant import direction_masks, grouped_mask, weighted_order


def planted():
    """Images of 20 × 16 whose class shows only in one block."""
    X, y = blobs(6, 8, 320, spread=0)
    block = np.zeros((20, 16), dtype=bool)
    block[4:12, 3:11] = True
    X[:, block.ravel()] += 3 * np.random.default_rng(1).normal(size=(6, 64))[y]
    return X, y, block


def test_equations_3_and_4_by_hand():
    directions = np.array([[0.1, -0.9, 0.5], [0.7, 0.2, -0.1]])
    np.testing.assert_allclose(weighted_order(directions, np.array([3.0, 1.0])), [1.5, 2.75, 1.75])
    assert direction_masks(directions, 2).tolist() == [[False, True, True], [True, True, False]]


@pytest.mark.parametrize("size", [3, 5])
def test_grouping_against_a_naive_filter(size):
    values = np.random.default_rng(0).random((12, 9))
    padded = np.pad(values >= np.sort(values.ravel())[-40], size // 2, mode="edge")
    votes = np.array(
        [[padded[r : r + size, c : c + size].sum() for c in range(9)] for r in range(12)]
    )
    level = min(range(size**2), key=lambda level: abs(np.sum(votes > level) - 40))
    np.testing.assert_array_equal(grouped_mask(values, 40, size), votes > level)


@pytest.mark.parametrize("extractor", [None, fs.ERE(), fs.Fisherface(), PCA(5)])
def test_a_planted_block_is_found_and_the_mask_serves_other_data(extractor):
    X, y, block = planted()
    selector = fs.DiscriminantPixelSelector(64, (20, 16), extractor).fit(X, y)
    assert selector.score_map_.shape == (20, 16)
    assert np.sum(selector.mask_ & block) > 0.85 * selector.mask_.sum() > 40
    np.testing.assert_array_equal(
        selector.transform(np.zeros((2, 320))).shape, (2, selector.mask_.sum())
    )


def test_the_noisy_toy_example_keeps_every_white_pixel_in_half():
    (white, cleaner), (_, full) = make_toy().table_row(50), make_toy().table_row(100)
    assert white == 20
    assert full == pytest.approx(11.6, abs=0.3)
    assert cleaner > full + 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_pixels": 321}, "largest that fits is 320"),
        ({"n_pixels": 0}, "does not fit"),
        ({"image_shape": (120, 100)}, "needs 12000 columns, but X has 320"),
        ({"grouping": 4}, "3, 5 or None"),
        ({"extractor": StandardScaler()}, "learns no components_"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(fs.FacesieveError, match=message):
        fs.DiscriminantPixelSelector(**options).fit(*planted()[:2])


@pytest.mark.parametrize(
    "selector",
    [
        fs.FisherScoreSelector,
        fs.FSDDSelector,
        fs.LaplacianScoreSelector,
        fs.SemiFisherSelector,
        fs.CommonVectorSelector,
        fs.FisherSubspaceSelector,
    ],
)
def test_scores_find_the_block_and_rank_constants_last(selector):
    X, y, block = planted()
    X[:, 0] = 0.1
    assert block.ravel()[selector(40).fit(X, y).get_support()].mean() > 0.9
    assert not selector(319).fit(X, y).get_support()[0]


def test_fisher_score_and_its_relatives():
    X, y = blobs()
    parts = [X[y == label] for label in range(6)]
    fisher = sum(5 * (part.mean(0) - X.mean(0)) ** 2 for part in parts) / sum(
        5 * part.var(0) for part in parts
    )
    np.testing.assert_allclose(scores.fisher_score(X, y), fisher)
    np.testing.assert_array_equal(scores.fsdd_score(X, y).argsort(), fisher.argsort())
    np.testing.assert_allclose(
        scores.laplacian_score(X, sparse.csr_array((y[:, None] == y) / 5)), 1 / (1 + fisher)
    )


def test_semi_fisher_score_against_dense_matrices():
    X, y = blobs()
    y[::4] = -1
    distances = np.linalg.norm(X[:, None] - X, axis=2)
    near = distances.argsort().argsort() <= 3
    W = (near | near.T) & (distances > 0)
    rough = np.diag(X.T @ (np.diag(W.sum(1)) - W) @ X)
    parts = [X[y == label] for label in range(6)]
    between = sum(len(part) * (part.mean(0) - X.mean(0)) ** 2 for part in parts)
    expected = (between + X.var(0)) / (sum(len(part) * part.var(0) for part in parts) + 2 * rough)
    np.testing.assert_allclose(fs.SemiFisherSelector(n_neighbors=3).fit(X, y).scores_, expected)


def test_subspace_scores_against_their_sums_over_pairs():
    X, y = blobs(n_columns=40)
    parts = [X[y == label] for label in range(6)]
    common = [p.mean(0) - np.linalg.pinv(p[1:] - p[0]) @ (p[1:] - p[0]) @ p.mean(0) for p in parts]
    U = np.linalg.qr(fs.Fisherface().fit(X, y).components_.T)[0]
    projected = [U @ U.T @ part.mean(0) for part in parts]
    for score, points in (
        (scores.common_vector_score, common),
        (scores.fisher_subspace_score, projected),
    ):
        np.testing.assert_allclose(
            score(X, y), sum(np.abs(a - b) for a in points for b in points) / 2
        )


def test_the_fixed_baselines():
    ramp = np.tile(np.arange(100.0), (1, 120))
    mask = fs.LocalImageSelector((120, 100)).fit(ramp).mask_
    assert mask[[42, 42, 70, 95], [27, 72, 50, 50]].all()
    assert not mask[[5, 80, 118], [50, 10, 50]].any()
    shrunk = fs.UniformSampler(0.25, (120, 100)).fit_transform(ramp)
    np.testing.assert_allclose(shrunk, np.tile(np.arange(0.5, 100, 2), (1, 60)))


@pytest.mark.parametrize("groups", [None, [7, 7, 1, 2, 2, 2, 3, 3, 5, 1, 9, 9]])
def test_each_ridge_pick_is_the_best_refit(groups):
    X, y = blobs(each=7)
    selector = fs.RidgeSelector(5, groups).fit(X * np.logspace(-3, 3, 12) + 1e3, y)
    Z, T, of = StandardScaler().fit_transform(X), np.eye(6)[y], np.array(groups or range(12))

    def loss(subset):
        columns = Z[:, np.isin(of, subset)]
        ridge = Ridge(0.3 * len(X)).fit(columns, T)
        return np.sum((T - ridge.predict(columns)) ** 2) + ridge.alpha * np.sum(ridge.coef_**2)

    picks = selector.selected_.tolist()
    for size, pick in enumerate(picks):
        assert pick == min(
            set(of) - set(picks[:size]), key=lambda group: loss([*picks[:size], group])
        )
    assert selector.gains_.sum() == pytest.approx(1 - loss(picks) / np.sum((T - T.mean(0)) ** 2))


def test_ridge_passes_over_copies_that_a_score_would_take():
    X, y = blobs(n_columns=4, spread=3)
    X = np.repeat(X, 3, axis=1)
    assert len(set(fs.RidgeSelector(4).fit(X, y).selected_ // 3)) == 4
    assert len(set(fs.FisherScoreSelector(4).fit(X, y).get_support(indices=True) // 3)) == 2
