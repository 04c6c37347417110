"""The paths that do without refitting give the scores that refitting gives."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_classifier
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import KFold, LeaveOneOut, ShuffleSplit, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, Normalizer, RobustScaler, StandardScaler
from sklearn.tree import DecisionTreeClassifier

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
    refit = RefitCriterion(estimator, scoring, X, y, members, splits)
    return criteria.fastest_criterion(refit), refit


def assert_same_scores(fast, refit, moves=(("added", (), [0, 1]), ("added", (1, 0), [3, 4]))):
    assert not isinstance(fast, RefitCriterion)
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
        (RidgeClassifier(3.0, class_weight="balanced"), GROUPS),
        (LinearDiscriminantAnalysis(), None),
        (LinearDiscriminantAnalysis("lsqr"), GROUPS),
        (GaussianNB(), GROUPS),
        (make_pipeline(MinMaxScaler(), RidgeClassifier(fit_intercept=False)), None),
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


@pytest.mark.parametrize(
    ("estimator", "scoring", "n_classes"),
    [
        (LinearDiscriminantAnalysis(priors=[0.2, 0.3, 0.5]), "neg_log_loss", 3),
        (LinearDiscriminantAnalysis("eigen"), "neg_log_loss", 2),
        (LinearDiscriminantAnalysis(), "roc_auc", 2),
        (RidgeClassifier(), "roc_auc", 2),
        (GaussianNB(var_smoothing=0.3, priors=[0.2, 0.3, 0.5]), "neg_log_loss", 3),
        (GaussianNB(), "roc_auc", 2),
        (KNeighborsClassifier(), "neg_log_loss", 3),
    ],
)
def test_probabilities_and_rankings(estimator, scoring, n_classes):
    X, y = table(estimator, n_classes=n_classes)
    assert_same_scores(*both_ways(estimator, X * np.arange(1, 9), y, scoring, groups=GROUPS))


@pytest.mark.parametrize(("n_classes", "class_weight"), [(2, None), (3, "balanced")])
def test_logistic_regression_reaches_the_optimum(n_classes, class_weight):
    model = LogisticRegression(C=3, class_weight=class_weight, solver="newton-cholesky", tol=1e-10)
    X, y = table(model, "collinear", n_classes)
    fast, refit = both_ways(model, X * np.logspace(-1, 2, 8), y, "neg_log_loss", groups=GROUPS)
    expected = refit.added((1,), np.array([0, 2, 3])), refit.removed((4, 0, 1, 3))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(LogisticRegression, "fit", lambda *_: pytest.fail("refitted"))
        found = fast.added((1,), np.array([0, 2, 3])), fast.removed((4, 0, 1, 3))
    np.testing.assert_allclose(np.vstack(found), np.vstack(expected), rtol=1e-6)


@pytest.mark.parametrize("container", [np.array, pd.DataFrame])
def test_rounding_after_a_scaler_breaks_ties_as_it_does_in_the_pipeline(container):
    X, y = load_iris(return_X_y=True)
    fast, refit = both_ways(
        make_pipeline(StandardScaler(), KNeighborsClassifier()), container(X), y
    )
    for subset, candidates in (((), np.arange(4)), ((1,), np.array([0, 2, 3]))):
        np.testing.assert_allclose(fast.added(subset, candidates), refit.added(subset, candidates))


def test_an_imputer_and_a_scaler_learn_within_each_fold():
    model = make_pipeline(SimpleImputer(), RobustScaler(), Ridge(30.0))
    X, y = table(model)
    X[::4, 1], X[:20, 4] = np.nan, 9 * X[:20, 4]
    assert_same_scores(*both_ways(model, X, y))


@pytest.mark.parametrize("scoring", [None, "neg_root_mean_squared_error"])
def test_several_targets(scoring):
    X, y = table(Ridge())
    assert_same_scores(*both_ways(Ridge(), X, np.column_stack([y, X[:, 0] ** 3]), scoring))


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_giving_up_on_hopeless_moves_saves_fits_and_changes_nothing(direction):
    class Counted(DecisionTreeClassifier):
        def fit(self, X, y):
            fits[-1] += 1
            return super().fit(X, y)

    X, y = load_iris(return_X_y=True)
    fits, found = [], []
    for scoring in (None, lambda model, X, y: model.score(X, y)):  # which has no known ceiling
        fits.append(0)
        search = fs.SequentialSelector(2, criterion=Counted(random_state=0), scoring=scoring)
        search.set_params(direction=direction).fit(X, y)
        found.append(search.results_)
    assert found[0] == found[1]
    assert fits[0] < fits[1]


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


@pytest.mark.parametrize(
    "estimator",
    [
        KNeighborsClassifier(7),
        LinearRegression(),
        RidgeClassifier(),
        LinearDiscriminantAnalysis(),
        GaussianNB(),
        LogisticRegression(),
    ],
)
@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_an_ordinary_table_needs_no_fit(estimator, direction, monkeypatch):
    X, y = table(estimator)
    fs.SequentialSelector(1, criterion=estimator).fit(X, y)  # LDA is tried once, on four rows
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
        (LogisticRegression(tol=0.5), {"scoring": "neg_log_loss"}),
        (LinearDiscriminantAnalysis("lsqr", shrinkage=0.9), {"scoring": "neg_log_loss"}),
        (make_pipeline(Normalizer(), Ridge()), {}),
        (make_pipeline(StandardScaler(), DecisionTreeClassifier(random_state=0)), {}),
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
