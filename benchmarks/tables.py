"""Held-out accuracy of the selectors and their peers on public tables.

Each method selects inside five outer folds, from standardised training rows alone. Two models are
then fitted to its columns and scored on the fold's test rows. The budgets were fixed in advance.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from common import duration, show
from mlxtend.feature_selection import SequentialFeatureSelector
from mrmr import mrmr_classif, mrmr_regression
from scipy import io
from sklearn import datasets
from sklearn.feature_selection import f_classif, f_regression
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression
from sklearn.model_selection import KFold, StratifiedKFold, train_test_split
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from skrebate import ReliefF

import facesieve as fs

BUDGETS = {
    "wine": 4,
    "breast_cancer": 6,
    "digits": 12,
    "madelon": 10,
    "colon": 20,
    "lung_small": 20,
    "ORL": 30,
    "YaleB_32x32": 30,
    "diabetes": 4,
}
MAX_ROWS = 1000  # longer tables are subsampled, for the slower peers' sake
MAX_WRAPPED_COLUMNS = 64  # mlxtend would take hours on the wider tables


def load(name, data):
    if hasattr(datasets, f"load_{name}"):
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    else:
        content = io.loadmat(data / "mat" / f"{name}.mat")
        X, y = (content["X"], content["Y"]) if "X" in content else (content["fea"], content["gnd"])
        y = np.unique(y.ravel(), return_inverse=True)[1]
    if len(X) > MAX_ROWS:
        X, _, y, _ = train_test_split(X, y, train_size=MAX_ROWS, stratify=y, random_state=0)
    return X.astype(float), y


def best(scores, count):
    return np.argsort(-np.nan_to_num(scores), kind="stable")[:count]


def neighbours(regression):
    return KNeighborsRegressor(10) if regression else KNeighborsClassifier(3)


def task(regression):
    return "regression" if regression else "classification"


def everything(X, y, count, regression):
    return np.arange(X.shape[1])


def anova(X, y, count, regression):
    f_values, _ = (f_regression if regression else f_classif)(X, y)
    return best(f_values, count)


def l1(X, y, count, regression):
    """The largest weights under the strongest L1 penalty that leaves enough of them."""
    for freedom in np.logspace(-3, 1, 25):
        if regression:
            model = Lasso(alpha=0.1 / freedom)
        else:
            model = LinearSVC(penalty="l1", C=freedom, random_state=0)
        weights = np.abs(np.atleast_2d(model.fit(X, y).coef_)).sum(axis=0)
        if np.count_nonzero(weights) >= count:
            break
    return best(weights, count)


def mrmr(X, y, count, regression):
    select = mrmr_regression if regression else mrmr_classif
    return select(pd.DataFrame(X), pd.Series(y), count, n_jobs=1, show_progress=False)


def relief(X, y, count, regression):
    kind = "continuous" if regression else "binary" if y.max() == 1 else "multiclass"
    model = ReliefF(n_neighbors=10, categorical_features=[], label_type=kind)
    return best(model.fit(X, y).feature_importances_, count)


def mlxtend(X, y, count, regression):
    search = SequentialFeatureSelector(neighbours(regression), count, cv=5)
    return list(search.fit(X, y).k_feature_idx_)


def sequential_estimator(X, y, count, regression):
    return fs.SequentialSelector(count, criterion=neighbours(regression)).fit(X, y).selected_


def sequential(X, y, count, regression):
    return fs.SequentialSelector(count, task=task(regression)).fit(X, y).selected_


def floating(X, y, count, regression):
    return fs.SequentialSelector(count, floating=True, task=task(regression)).fit(X, y).selected_


def ridge(X, y, count, regression):
    return fs.RidgeSelector(count, task=task(regression)).fit(X, y).selected_


def discriminant(X, y, count, regression):
    return fs.DiscriminantPixelSelector(count).fit(X, y).get_support(indices=True)


METHODS = {
    "All columns": everything,
    "ANOVA": anova,
    "L1": l1,
    "mRMR": mrmr,
    "ReliefF": relief,
    "mlxtend": mlxtend,
    "Sequential, estimator": sequential_estimator,
    "Sequential": sequential,
    "Sequential, floating": floating,
    "Ridge": ridge,
    "DiscriminantPixel": discriminant,
}


def applies(method, n_columns, regression):
    if method in (mlxtend, sequential_estimator):
        return n_columns <= MAX_WRAPPED_COLUMNS
    return not (method is discriminant and regression)


def held_out(method, X, y, count, regression):
    """The folds' mean scores with neighbours and with a linear model, and their median time."""
    splitter = (KFold if regression else StratifiedKFold)(5, shuffle=True, random_state=0)
    linear = LinearRegression() if regression else LogisticRegression(max_iter=1000)
    times, scores = [], []
    for train, test in splitter.split(X, y):
        scaled = StandardScaler().fit(X[train]).transform(X)
        start = time.process_time()
        columns = method(scaled[train], y[train], count, regression)
        times.append(time.process_time() - start)
        kept = scaled[:, np.sort(columns)]
        models = [model.fit(kept[train], y[train]) for model in (neighbours(regression), linear)]
        scores.append([model.score(kept[test], y[test]) for model in models])
    with_neighbours, with_linear = 100 * np.mean(scores, axis=0)
    return f"{with_neighbours:.1f}", f"{with_linear:.1f}", duration(np.median(times))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds mat/")
    parser.add_argument("--tables", nargs="+", choices=BUDGETS, default=list(BUDGETS))
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # the peers warn of constant columns and slow convergence

    results = {name: [] for name in METHODS}
    sizes = []
    for table in options.tables:
        X, y = load(table, options.data)
        count, regression = BUDGETS[table], table == "diabetes"
        sizes.append((table, len(X), X.shape[1], count))
        for name, method in METHODS.items():
            runs = applies(method, X.shape[1], regression)
            results[name].append(held_out(method, X, y, count, regression) if runs else ("",) * 3)

    show("The tables", ("Table", "Rows", "Columns", "Kept"), sizes)
    titles = ("Held-out score with neighbours", "With a linear model", "CPU time to select")
    for figure, title in enumerate(titles):
        rows = [(name, *(cell[figure] for cell in cells)) for name, cells in results.items()]
        show(title, ("Method", *options.tables), rows)


if __name__ == "__main__":
    main()
