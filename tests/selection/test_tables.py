"""The defaults on ordinary tables, and the options that mlxtend's users expect."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import sparse
from sklearn import datasets
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale
from sklearn.tree import DecisionTreeClassifier
from synthetic import blobs

import facesieve as fs
from facesieve.selection.inputs import is_regression

WINE = datasets.load_wine(return_X_y=True)
SMALL_GA = fs.Evolution(population=30, generations=8)
SEARCHES = [
    fs.SequentialSelector(8),
    fs.SequentialSelector(8, floating=True),
    fs.SequentialSelector(8, direction="backward"),
    fs.BestIndividualSelector(8),
    fs.PlusMinusSelector(8),
    fs.TabuSelector(8, n_iter=3),
    fs.GeneticSelector(8, evolution=SMALL_GA, random_state=0),
]
BOTH = pytest.mark.parametrize("selector", [fs.SequentialSelector, fs.RidgeSelector])


def planted(n_rows=300):
    """A quantity that depends on columns 2, 5 and 7 of 20."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 20))
    return X, X[:, [2, 5, 7]] @ [3, 2.5, 2] + 0.3 * rng.normal(size=n_rows)


@pytest.mark.parametrize("selector", [*SEARCHES, fs.RidgeSelector(8)], ids=repr)
def test_columns_that_change_nothing_lose(selector):
    X, y = WINE
    noise = np.random.default_rng(0).normal(size=(len(X), 3))
    constants = np.full((len(X), 2), 0.1)
    copies = [X[:, 6], 32 - 1.8 * X[:, 12], X[:, 9] + 0.01 * noise[:, 0]]
    padded = np.column_stack([constants, X, *copies])
    assert set(selector.fit(padded, y).selected_) <= set(range(2, 15))


def test_faint_noise_loses():
    X, y = WINE
    padded = np.hstack([X, 1e-4 * np.random.default_rng(0).normal(size=(len(X), 5))])
    assert fs.SequentialSelector().fit(padded, y).selected_.max() < 13


def test_blank_pixels_lose():
    X, y = (part[:500] for part in datasets.load_digits(return_X_y=True))
    inked_rows = np.count_nonzero(fs.SequentialSelector().fit_transform(X, y), axis=0)
    assert inked_rows.min() > 2
    search = fs.GeneticSelector(30, image_shape=(8, 8), evolution=fs.Evolution(1, 10, 3)).fit(X, y)
    assert X.reshape(-1, 8, 8)[:, *search.locations_.T].any(axis=0).all()


def test_a_rare_flag_that_tells_something_is_kept():
    X, y = blobs(2, 200, 4, spread=0)
    y[:3], X[:, 2] = 2, np.arange(400) < 3
    assert fs.SequentialSelector(1).fit(X, y).selected_.tolist() == [2]


def test_idle_columns_fill_a_budget_that_nothing_else_can():
    X, y = blobs(n_columns=3)
    search = fs.SequentialSelector(4, criterion=KNeighborsClassifier(1))
    search.fit(np.column_stack([0 * y, X, X[:, 0]]), y)
    assert search.idle_.tolist() == [0, 4]
    assert search.selected_[-1] == 0
    assert search.score_ == search.scores_[3]


def test_a_constant_serves_a_model_without_an_intercept():
    X, y = planted(50)
    X[:, 0] = 1
    search = fs.SequentialSelector(1, criterion=LinearRegression(fit_intercept=False))
    assert search.fit(X, y + 100).selected_.tolist() == [0]


@BOTH
def test_units_change_nothing(selector):
    X, y = WINE
    chosen = selector(5).fit(X, y).selected_
    assert 12 in chosen  # proline, whose values are far the largest
    assert selector(5).fit(X * np.logspace(6, -6, 13), y).selected_.tolist() == chosen.tolist()


@BOTH
def test_regression(selector):
    assert selector(3).fit(*planted()).selected_.tolist() == [2, 5, 7]
    diabetes = datasets.load_diabetes(return_X_y=True)
    with pytest.raises(fs.FacesieveError, match=r"214 different whole numbers.*task='regression'"):
        selector().fit(*diabetes)
    assert set(selector(2, task="regression").fit(*diabetes).selected_) == {2, 8}


@pytest.mark.parametrize("selector", SEARCHES, ids=repr)
def test_the_regression_score_is_r2_of_five_neighbours(selector):
    X, y = planted(25)
    search = clone(selector).fit(X, y)
    table = scale(search.transform(X))
    predictions = cross_val_predict(KNeighborsRegressor(5), table, y, cv=LeaveOneOut())
    assert search.score_ == pytest.approx(1 - np.mean((predictions - y) ** 2) / y.var())
    assert search.fold_scores_[8].mean() == pytest.approx(search.score_)


def test_unstandardised_regression_sees_a_small_column_beside_a_huge_one():
    X, y = planted()
    X[:, 0] *= 1e9
    assert fs.SequentialSelector(3, standardize=False).fit(X, y).selected_.tolist() == [2, 5, 7]


def test_tied_neighbours_share_a_regression_vote():
    X, y = (np.arange(30) % 2)[:, None], planted(30)[1]
    others = np.array([(y[X[:, 0] == X[i, 0]].sum() - y[i]) / 14 for i in range(30)])
    expected = 1 - np.mean((others - y) ** 2) / y.var()
    assert fs.SequentialSelector(1).fit(X, y).score_ == pytest.approx(expected)


@pytest.mark.parametrize(
    "labels",
    [
        np.arange(90),
        np.arange(100, 400, 3).repeat(2),
        [5, 5, 70, 70, 900],
        list("abc"),
        [-1.0, 1.0],
    ],
)
def test_labels_of_many_small_classes_are_not_doubted(labels):
    assert not is_regression(np.array(labels), "auto")


def test_a_minority_class_counts_as_much_as_the_others():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1, 2], [190, 190, 20])
    X = rng.normal(size=(400, 12))
    X[:, :3] += 1.5 * (y == 1)[:, None]
    X[:, 3] += 2.5 * (y == 2)
    assert 3 in fs.SequentialSelector(2).fit(X, y).selected_
    assert 3 not in fs.SequentialSelector(2, class_weight=None).fit(X, y).selected_


def test_the_built_in_accuracy_is_balanced_in_each_fold():
    X, y = WINE
    X = scale(X + np.random.default_rng(0).normal(0, 1e-3, X.shape))  # without ties
    search = fs.SequentialSelector(2, criterion="accuracy", cv=4).fit(X, y)
    options = {"cv": 4, "scoring": "balanced_accuracy"}
    expected = cross_val_score(KNeighborsClassifier(1), search.transform(X), y, **options)
    np.testing.assert_allclose(search.fold_scores_[2], expected)
    assert search.score_ == pytest.approx(expected.mean())


@pytest.mark.parametrize(("each", "n_folds"), [(20, 5), (3, 3)])
def test_an_estimator_gets_folds(each, n_folds):
    search = fs.SequentialSelector(2, criterion=KNeighborsClassifier(1), scoring="f1")
    search.fit(*blobs(2, each, spread=4))
    assert len(search.fold_scores_[2]) == n_folds
    assert search.score_ > 0.9


def test_missing_values_and_sparse_tables_reach_an_estimator():
    X, y = blobs(2, 15, 3, spread=0)
    search = fs.SequentialSelector(1, criterion=DecisionTreeClassifier(random_state=0), cv=2)
    X[y == 1, 1] = np.nan
    assert np.isnan(search.fit_transform(X, y)[y == 1]).all()
    kept = search.fit_transform(sparse.csr_array(np.nan_to_num(X)), y)
    assert sparse.issparse(kept)
    assert search.selected_.tolist() == [1]


def test_missing_values_reach_a_pipeline_that_imputes():
    X, y = planted(40)
    X[::9, 2] = np.nan
    search = fs.SequentialSelector(1, criterion=make_pipeline(SimpleImputer(), Ridge()), cv=2)
    np.testing.assert_array_equal(search.fit_transform(X[:, :3], y), X[:, 2:3])


@BOTH
@pytest.mark.parametrize(
    "values",
    [
        [1, np.nan, 2, 3],
        [1, np.inf, 2, 3],
        pd.array([1, None, 2, 3], dtype="Int64"),
        pd.Categorical([1, 2, 1, 2]),
        list("abab"),
        pd.date_range("2020", periods=4),
    ],
)
def test_built_in_criteria_refuse_a_column_by_name(selector, values):
    frame = pd.DataFrame({"age": [1, 2, 3, 4], "town": values})
    with pytest.raises(fs.FacesieveError, match="in column 'town',"):
        selector().fit(frame, [0, 0, 1, 1])


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_the_size_is_found(direction):
    X, y = planted()
    for n_select in ("auto", "parsimonious", (2, 6)):
        search = fs.SequentialSelector(n_select, direction=direction).fit(X, y)
        assert set(search.selected_) == {2, 5, 7}
    assert len(search.set_params(n_select=(5, 9)).fit(X, y).selected_) == 5


def test_auto_takes_the_best_size_and_parsimonious_a_smaller_one():
    X, y = planted()
    best = fs.SequentialSelector("auto", criterion=LinearRegression()).fit(X, y)
    assert best.score_ == max(best.scores_.values())
    assert max(best.scores_) == min(20, len(best.selected_) + 10)
    assert len(best.selected_) > 3
    assert len(best.set_params(n_select="parsimonious").fit(X, y).selected_) == 3


@pytest.mark.parametrize("selector", SEARCHES, ids=repr)
def test_fixed_features_stay(selector):
    frame, y = datasets.load_wine(return_X_y=True, as_frame=True)
    search = clone(selector).set_params(fixed_features=["ash", 7]).fit(frame, y)
    assert len(search.selected_) == 8
    assert all(subset[:2].tolist() == [2, 7] for subset in search.subsets_.values())
    alone = fs.SequentialSelector(1.0).fit(search.transform(frame), y)
    assert search.score_ == pytest.approx(alone.score_)


@pytest.mark.parametrize(
    ("selector", "message"),
    [
        (fs.SequentialSelector("best"), "pass 'auto'"),
        (fs.SequentialSelector((6, 2)), "no range"),
        (fs.SequentialSelector(1, fixed_features=[0, 1]), "pass 2 or more"),
        (fs.SequentialSelector(fixed_features=[13]), "from 0 to 12"),
        (fs.SequentialSelector(task="ranking"), "'classification' or 'regression'"),
        (fs.SequentialSelector(class_weight={0: 2}), "'balanced' or None"),
        (fs.TabuSelector("auto"), "one size"),
    ],
)
def test_refusals(selector, message):
    with pytest.raises(fs.FacesieveError, match=message):
        selector.fit(*WINE)


def test_the_plot_shows_each_size_and_marks_the_chosen_one():
    search = fs.SequentialSelector((2, 6), cv=5).fit(*WINE)
    curve, chosen = fs.plot_search(search, Figure().subplots()).lines
    assert dict(curve.get_xydata().tolist()) == search.scores_
    assert chosen.get_xydata().tolist() == [[len(search.selected_), search.score_]]
