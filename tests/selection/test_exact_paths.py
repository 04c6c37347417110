"""The paths that do without refitting give the scores that refitting gives."""

import numpy as np
import pytest
from sklearn.base import is_classifier
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import KFold, LeaveOneOut, ShuffleSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import facesieve as fs
from facesieve.selection import criteria
from facesieve.selection.base import ColumnGroups
from facesieve.selection.queries import make_splits
from facesieve.selection.refit import RefitCriterion

GROUPS = [0, 1, 1, 2, 3, 3, 3, 4]
CLASS_SCORERS = ["accuracy", "balanced_accuracy", "roc_auc", "f1", "precision", "recall"]
AVERAGED_SCORERS = ["f1_macro", "f1_weighted", "precision_macro", "recall_weighted"]
ERROR_SCORERS = ["neg_mean_squared_error", "neg_root_mean_squared_error", "neg_mean_absolute_error"]


def table(estimator, kind="smooth", n_classes=2):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(61, 8))
    y = 2 * X[:, 1] - X[:, 4] + rng.normal(size=61) + 50
    if is_classifier(estimator):
        y = np.digitize(y, np.quantile(y, [0.7, 0.85][: n_classes - 1]))
    if kind == "tied":
        X = X.round(0)
    elif kind == "scaled":
        X = X * np.logspace(-5, 5, 8) + 10
    elif kind == "collinear":
        X[:, 3], X[:, 7], X[:, 5] = X[:, 0] - X[:, 1], np.arange(61) == 0, 0
    return X, y


def both_ways(estimator, X, y, scoring=None, cv=3, groups=None):
    members = ColumnGroups.of(groups, X.shape[1]).columns()
    splits = make_splits(cv, X, y, classifier=is_classifier(estimator))
    refit = RefitCriterion(estimator, scoring, X, y, members, splits, {}, None)
    return criteria.fastest_criterion(refit), refit


def assert_same_scores(fast, refit, moves=(("added", (), [0, 1]), ("added", (1, 0), [3, 4]))):
    assert fast is not refit
    for name, subset, candidates in moves:
        scores = [getattr(way, name)(subset, np.array(candidates)) for way in (fast, refit)]
        np.testing.assert_allclose(*scores, rtol=1e-8, atol=1e-10)
    subset = (4, 0, 1, 2)
    np.testing.assert_allclose(fast.removed(subset), refit.removed(subset), rtol=1e-8, atol=1e-10)


@pytest.mark.parametrize("kind", ["smooth", "tied", "scaled", "collinear"])
@pytest.mark.parametrize(
    ("estimator", "groups"),
    [
        (KNeighborsClassifier(1), None),
        (KNeighborsClassifier(4), GROUPS),
        (KNeighborsClassifier(30), None),
        (KNeighborsClassifier(2, weights="distance"), None),
        (KNeighborsRegressor(3), None),
        (KNeighborsRegressor(3, weights="distance"), GROUPS),
        (LinearRegression(), None),
        (LinearRegression(), GROUPS),
        (LinearRegression(fit_intercept=False), None),
        (Ridge(7.0), GROUPS),
    ],
    ids=repr,
)
def test_estimators_on_awkward_tables(estimator, groups, kind):
    assert_same_scores(*both_ways(estimator, *table(estimator, kind, 3), groups=groups))


@pytest.mark.parametrize(
    ("estimator", "scoring", "n_classes"),
    [(KNeighborsClassifier(3), scoring, 2) for scoring in CLASS_SCORERS]
    + [(KNeighborsClassifier(3), scoring, 3) for scoring in AVERAGED_SCORERS]
    + [(Ridge(), scoring, 2) for scoring in ERROR_SCORERS],
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
def test_scorers(estimator, scoring, n_classes):
    X, y = table(estimator, n_classes=n_classes)
    assert_same_scores(*both_ways(estimator, X, y, scoring), moves=[("added", (), [0, 1])])


@pytest.mark.parametrize("width", [15, 16])
@pytest.mark.parametrize("algorithm", ["auto", "ball_tree"])
def test_ties_fall_as_in_each_of_scikit_learns_searches(width, algorithm):
    rng = np.random.default_rng(0)
    X, y = rng.integers(2, size=(200, width)), rng.normal(size=200)
    fast, refit = both_ways(KNeighborsRegressor(algorithm=algorithm, leaf_size=5), X, y)
    everything = tuple(range(width))
    np.testing.assert_allclose(fast.fold_scores(everything), refit.fold_scores(everything))


@pytest.mark.parametrize("estimator", [KNeighborsRegressor(2), Ridge()])
@pytest.mark.parametrize("cv", [LeaveOneOut(), ShuffleSplit(2, train_size=9, test_size=5)])
def test_other_folds(estimator, cv):
    X, y = table(estimator)
    assert_same_scores(*both_ways(estimator, X[:14], y[:14], "neg_mean_absolute_error", cv))


@pytest.mark.parametrize("estimator", [KNeighborsClassifier(7), LinearRegression(), Ridge()])
@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_an_ordinary_table_needs_no_fit(estimator, direction, monkeypatch):
    X, y = table(estimator)
    with monkeypatch.context() as patch:
        patch.setattr(type(estimator), "fit", lambda *_: pytest.fail("refitted"))
        search = fs.SequentialSelector(3, criterion=estimator, direction=direction, floating=True)
        search.fit(X, y)
    expected = cross_val_score(estimator, search.transform(X), y)
    np.testing.assert_allclose(search.fold_scores_[3], expected)


@pytest.mark.parametrize(
    ("estimator", "options"),
    [
        (KNeighborsClassifier(p=1), {}),
        (KNeighborsClassifier(), {"scoring": "matthews_corrcoef"}),
        (KNeighborsRegressor(), {"cv": [(np.arange(40).repeat(2), np.arange(30, 61))]}),
        (LinearRegression(positive=True), {}),
        (Ridge(solver="lsqr", tol=0.5), {}),
    ],
)
def test_other_settings_fall_back(estimator, options):
    X, y = table(estimator)
    options = {"cv": 2} | options
    search = fs.SequentialSelector(2, criterion=estimator, **options).fit(X[:, 1:5], y)
    expected = cross_val_score(estimator, search.transform(X[:, 1:5]), y, **options)
    np.testing.assert_allclose(search.fold_scores_[2], expected)


def test_an_error_in_small_units_still_ranks_the_columns():
    X, y = table(Ridge())
    search = fs.SequentialSelector(2, criterion=Ridge(), scoring=ERROR_SCORERS[0], cv=KFold(3))
    assert search.fit(X, 1e-9 * y).selected_.tolist() == [1, 4]
