"""What users of scikit-learn, pandas and Polars expect of a search."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numba import njit
from sklearn import config_context, datasets
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.metrics import get_scorer, r2_score
from sklearn.model_selection import GroupKFold, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import facesieve as fs
from facesieve.selection import notices

RNG = np.random.default_rng(0)
X = RNG.normal(size=(40, 4))
Y = X @ [0, 3, 1, 0.2] + RNG.normal(size=40)
WEIGHTS = np.linspace(0, 3, 40)
TOWNS = np.take(["Ayr", "Bath"], np.arange(40) % 2)
PEOPLE = {"id": np.arange(40), "age": X[:, 0], "town": TOWNS, "height": X[:, 1]}


def weighted_scores(columns, splits, weigh_fit):
    scores = []
    for train, test in splits:
        model = Ridge().fit(columns[train], Y[train], WEIGHTS[train] if weigh_fit else None)
        scores.append(r2_score(Y[test], model.predict(columns[test]), sample_weight=WEIGHTS[test]))
    return scores


def test_sample_weights_reach_the_fit_and_the_scorer():
    search = fs.SequentialSelector(1, criterion=Ridge(), cv=2).fit(X, Y, sample_weight=WEIGHTS)
    expected = weighted_scores(search.transform(X), KFold(2).split(X), weigh_fit=True)
    np.testing.assert_allclose(search.fold_scores_[1], expected)
    search.set_params(scoring=lambda model, X, y: 0.5)  # which takes no weights
    assert search.fit(X, Y, sample_weight=WEIGHTS).score_ == 0.5
    with pytest.raises(fs.FacesieveError, match="sample_weight would be ignored"):
        fs.SequentialSelector().fit(X, Y, sample_weight=WEIGHTS)


def test_metadata_is_routed_through_a_pipeline_to_those_that_ask():
    sites = np.arange(40) % 3
    with config_context(enable_metadata_routing=True):
        search = fs.SequentialSelector(
            2,
            criterion=Ridge().set_fit_request(sample_weight=False),
            scoring=get_scorer("r2").set_score_request(sample_weight="importance"),
            cv=GroupKFold(3),
        )
        make_pipeline(search, Ridge()).fit(X, Y, importance=WEIGHTS, groups=sites)
        built_in = fs.SequentialSelector(1, cv=GroupKFold(3))
        make_pipeline(built_in, Ridge()).fit(X, Y, groups=sites)
    splits = GroupKFold(3).split(X, groups=sites)
    expected = weighted_scores(search.transform(X), splits, weigh_fit=False)
    np.testing.assert_allclose(search.fold_scores_[2], expected)
    assert built_in.selected_.tolist() == [1]


@pytest.mark.parametrize(
    ("frame", "towns"),
    [
        (pd.DataFrame(PEOPLE), "town"),
        (pd.DataFrame(PEOPLE), 2),
        (pd.DataFrame(PEOPLE).astype({"town": "category"}), None),
        (pl.DataFrame(PEOPLE).cast({"town": pl.Categorical}), "town"),
    ],
)
def test_a_criterion_may_pick_columns_and_categories_survive(frame, towns):
    towns = make_column_selector(dtype_include="category") if towns is None else [towns]
    picker = make_column_transformer(
        (OneHotEncoder(), towns), (StandardScaler(), ["height", "age"])
    )
    y = 9 * (TOWNS == "Ayr") + Y
    search = fs.SequentialSelector(2, criterion=make_pipeline(picker, Ridge()), cv=2).fit(frame, y)
    assert search.results_["columns"] == [["town"], ["town", "height"]]
    assert search.idle_.tolist() == [0]
    assert search.transform(frame).equals(frame[["town", "height"]])


def test_a_built_in_criterion_names_a_polars_frames_categories():
    frame = pl.DataFrame({"age": X[:, 0], "ward": ["1", "2"] * 20}).cast({"ward": pl.Categorical})
    with pytest.raises(fs.FacesieveError, match="in column 'ward',"):
        fs.SequentialSelector().fit(frame, Y)


@pytest.mark.parametrize("selector", [fs.SequentialSelector, fs.RidgeSelector])
def test_groups_as_lists_of_columns(selector):
    frame = pd.DataFrame(X, columns=list("abcd"))
    for groups, chosen in (
        ([["d", "b"], ["a"]], [0, 2]),
        ([[3, 1]], [0, 2]),
        ({"pair": ["b", "d"]}, ["pair", "c"]),
    ):
        fitted = selector(2, groups=groups).fit(frame, Y)
        assert fitted.selected_.tolist() == chosen
        assert fitted.get_feature_names_out().tolist() == ["b", "c", "d"]
    for groups, message in (([["a"], ["e"]], "groups holds 'e'"), ([["a"], ["a"]], "another has")):
        with pytest.raises(fs.FacesieveError, match=message):
            selector(1, groups=groups).fit(frame, Y)


@pytest.mark.parametrize(
    ("direction", "tol"),
    [("forward", 0.02), ("forward", 1e-9), ("backward", -0.02), ("backward", 1)],
)
def test_tol_stops_where_scikit_learn_does(direction, tol):
    options = {"direction": direction, "tol": tol, "cv": 2}
    theirs = SequentialFeatureSelector(Ridge(), **options).fit(X, Y)
    ours = fs.SequentialSelector("auto", criterion=Ridge(), **options).fit(X, Y)
    assert ours.support_.tolist() == theirs.support_.tolist()


def test_several_targets_need_an_estimator():
    targets = np.column_stack([X[:, 0] > 0, X[:, 3] > 0]).astype(int)
    search = fs.SequentialSelector(2, criterion=RidgeClassifier(), cv=2).fit(X, targets)
    assert set(search.selected_) == {0, 3}
    expected = cross_val_score(RidgeClassifier(), search.transform(X), targets, cv=2)
    assert search.score_ == pytest.approx(expected.mean())
    with pytest.raises(fs.FacesieveError, match="y has 2 targets"):
        fs.SequentialSelector().fit(X, targets)


@pytest.mark.parametrize(
    ("selector", "message"),
    [
        (fs.RidgeSelector("auto"), "cannot choose its own"),
        (fs.SequentialSelector(3, tol=0.01), "pass n_select='auto'"),
        (fs.SequentialSelector(criterion=DecisionTreeRegressor(max_depth=-1)), "max_depth"),
    ],
)
def test_refusals(selector, message):
    with pytest.raises(ValueError, match=message):
        selector.fit(*datasets.load_wine(return_X_y=True))


@pytest.fixture
def told(monkeypatch):
    lines = []
    monkeypatch.setattr(notices, "is_watched", lambda: True)
    monkeypatch.setattr(notices, "note", lines.append)
    monkeypatch.setattr(notices, "_told", set())
    return lines


def test_a_terminal_is_told_once_of_refitting(told):
    fs.SequentialSelector(2, criterion=Ridge(), cv=2).fit(X, Y)
    assert told == []
    for _ in range(2):
        fs.SequentialSelector(2, criterion=DecisionTreeRegressor(), cv=2).fit(X, Y)
    (line,) = told
    assert "DecisionTreeRegressor" in line
    assert "14 times" in line


def test_a_terminal_is_told_of_compiling(told):
    compiles = make_pipeline(FunctionTransformer(njit(lambda X: X)), Ridge())
    fs.SequentialSelector(1, criterion=compiles, cv=2).fit(X[:, :2], Y)
    assert sum("Compiling" in line for line in told) == 1
