import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from synthetic import blobs

import facesieve as fs

QUICK = {
    "GeneticSelector": {"evolution": fs.Evolution(population=8, generations=2), "random_state": 0},
    "KernelSelector": {"bank": fs.GaborBank(1, 1)},
    "TabuSelector": {"n_iter": 3},
}
ESTIMATORS = [
    public(**QUICK.get(name, {}))
    for name in fs.__all__
    if isinstance(public := getattr(fs, name), type) and issubclass(public, BaseEstimator)
]


VARIANTS = [
    fs.SequentialSelector(direction="backward", floating=True),
    fs.SequentialSelector(1, criterion=KNeighborsClassifier(1), cv=2),
]


@parametrize_with_checks([*ESTIMATORS, *VARIANTS])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def test_works_in_a_grid_search(estimator):
    grids = {
        "n_components": [4, 5],
        "n_pixels": [0.5, 1.0],
        "n_select": [0.5, 1.0],
        "eye_row": [0.3, 0.4],
    }
    grid = {
        f"reduce__{name}": values
        for name, values in grids.items()
        if name in estimator.get_params()
    }
    pipeline = Pipeline([("reduce", estimator), ("match", KNeighborsClassifier(1))])
    assert (
        GridSearchCV(pipeline, grid, cv=2, error_score="raise")
        .fit(*blobs(each=8, spread=3))
        .best_score_
        > 0.9
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def test_duplicates_constants_and_lone_samples_are_ordinary(estimator):
    X, y = blobs(n_classes=16, each=2, n_columns=40)
    X[1], X[:, 3], y[-8:] = X[0], 0.1, np.arange(20, 28)
    assert np.isfinite(estimator.fit(X, y).transform(X)).all()
