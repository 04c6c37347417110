"""The paper's future work: its selector on ordinary tables, which are not images."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from facesieve import datasets
from facesieve.arrays import Floats
from facesieve.errors import FacesieveError
from facesieve.parallel import run_jobs
from facesieve.photos.sources import PathLike
from facesieve.report.plots import plot_gains
from facesieve.report.tables import GAIN_NOTE, Picture, Study, Table, gain_cell
from facesieve.research.evaluation.methods import (
    MethodComparison,
    Methods,
    Rows,
    check_methods,
    score_method,
)
from facesieve.research.papers.claims import (
    AS_WELL_MARGIN,
    Claims,
    Evidence,
    claim_figures,
    claims_table,
)
from facesieve.selection.base import Selector, budget
from facesieve.selection.discriminant import DiscriminantPixelSelector
from facesieve.selection.filters import FisherScoreSelector

_FOLDS = 5
_SHARES = {"half": 0.5, "tenth": 0.1}
_ALL = "All columns"
_BUNDLED = {"wine": load_wine, "breast cancer": load_breast_cancer, "digits": load_digits}


def reproduce_on_tables(
    source: PathLike | None = None, seed: int = 0, *, methods: Methods | None = None
) -> Study:
    """Test the paper's selector on ordinary tables, beside the Fisher score and a random choice.

    In each of five folds, the columns are standardised and selected on the training rows alone.
    The nearest neighbour then classifies the held-out rows.

    Parameters
    ----------
    source : path, optional
        A `.mat` benchmark, or a folder of them, to add to three of scikit-learn's own tables.
    seed : int, default 0
        Fixes the folds, and any method whose `random_state` is None.
    methods : mapping of str to estimator, optional
        scikit-learn selectors or transformers to compare as well. Each must suit every table.

    Returns
    -------
    Study
        Its `comparisons` are named after the tables. A round is a fold.

    Examples
    --------
    >>> wine = reproduce_on_tables().comparisons["wine"]
    >>> wine.gain("Proposed, half", over="Random, half").mean > 0
    True
    """
    built_in = _built_in_methods()
    own_methods = check_methods(methods, taken=built_in)
    tables = _read_tables(source)
    compare = partial(_compare, built_in | own_methods, seed)
    compared = run_jobs(compare, list(tables.values()), "Cross-validating", prefer="threads")
    comparisons = dict(zip(tables, compared, strict=True))

    layouts = [_table(word, tables, comparisons) for word in _SHARES]
    claims = _claims(comparisons)
    layouts.append(claims_table("The claims, on each table", claims))
    if own_methods:
        layouts.append(_own_table(list(own_methods), comparisons))
    pictures = [
        Picture(f"Gains on {name}, with paired 95% intervals.", partial(_draw, comparison))
        for name, comparison in comparisons.items()
    ]
    accuracy = {name: comparison.summary() for name, comparison in comparisons.items()}
    return Study(
        title="Choi 2012 on ordinary tables",
        setup=f"The nearest neighbour's accuracy in {_FOLDS} folds. "
        "Columns are standardised and selected inside each fold.",
        figures={"paper": "choi2012-tables", "accuracy": accuracy, "claims": claim_figures(claims)},
        tables=layouts,
        pictures=pictures,
        comparisons=comparisons,
    )


class _RandomSelector(Selector):
    def __init__(self, share: float, random_state: int | None = None) -> None:
        self.share = share
        self.random_state = random_state

    def fit(self, X: Floats, y: object = None) -> "_RandomSelector":
        order = np.random.default_rng(self.random_state).permutation(X.shape[1])
        self.support_ = order < budget(self.share, X.shape[1], "share")
        return self


def _built_in_methods() -> dict[str, Any]:
    methods: dict[str, Any] = {_ALL: FunctionTransformer()}
    for word, share in _SHARES.items():
        methods[f"Proposed, {word}"] = DiscriminantPixelSelector(share)
        methods[f"Fisher score, {word}"] = FisherScoreSelector(share)
        methods[f"Random, {word}"] = _RandomSelector(share)
    return methods


def _read_tables(source: PathLike | None) -> dict[str, Rows]:
    tables = {name: Rows(*load(return_X_y=True)) for name, load in _BUNDLED.items()}
    if source is None:
        return tables
    path = Path(source)
    files = sorted(path.glob("*.[mM][aA][tT]")) if path.is_dir() else [path]
    if not files:
        raise FacesieveError(f"{path} holds no .mat file: give one, or a folder of them.")
    for file in files:
        benchmark = datasets.load_mat(file)
        largest_class = np.unique(benchmark.target, return_counts=True)[1].max()
        if largest_class < _FOLDS or not np.isfinite(benchmark.data).all():
            raise FacesieveError(
                f"{file} cannot be cross-validated: "
                f"it needs a class of {_FOLDS} rows or more, and no missing values."
            )
        tables[file.name] = Rows(benchmark.data.astype(float), benchmark.target)
    return tables


def _compare(methods: Methods, seed: int, table: Rows) -> MethodComparison:
    """The rows are independent, so each counts as its own person in the intervals."""
    X, classes = table
    folds = list(StratifiedKFold(_FOLDS, shuffle=True, random_state=seed).split(X, classes))
    hits: dict[str, list[Floats]] = {name: [] for name in methods}
    for number, (train_rows, test_rows) in enumerate(folds):
        scaler = StandardScaler().fit(X[train_rows])
        train = Rows(scaler.transform(X[train_rows]), classes[train_rows])
        test = Rows(scaler.transform(X[test_rows]), classes[test_rows])
        for name, method in methods.items():
            hits[name].append(score_method(name, method, train, train, test, seed + number))
    return MethodComparison([test_rows for _, test_rows in folds], hits, baseline=_ALL)


def _table(
    word: str, tables: Mapping[str, Rows], comparisons: Mapping[str, MethodComparison]
) -> Table:
    rivals = ("Proposed", "Fisher score", "Random")
    names = [_ALL, *(f"{rival}, {word}" for rival in rivals)]
    rows = []
    for table, comparison in comparisons.items():
        size = "{:,} × {:,}".format(*tables[table].X.shape)
        rates = [f"{comparison.rank1(name):.1f}" for name in names]
        gain = comparison.gain(f"Proposed, {word}", over=f"Fisher score, {word}")
        rows.append([table, size, *rates, gain_cell(*gain)])
    header = ("Table", "Rows × columns", _ALL, *rivals, "Proposed's gain over Fisher")
    return Table(f"Accuracy in percent, keeping one {word} of the columns", header, rows, GAIN_NOTE)


def _claims(comparisons: Mapping[str, MethodComparison]) -> dict[str, Claims]:
    def on_each(name: str, over: str, bar: float = 0) -> Claims:
        return {table: Evidence(each.gain(name, over), bar) for table, each in comparisons.items()}

    return {
        "Half does as well as all": on_each("Proposed, half", _ALL, -AS_WELL_MARGIN),
        "A tenth beats Fisher's tenth": on_each("Proposed, tenth", "Fisher score, tenth"),
    }


def _own_table(names: list[str], comparisons: Mapping[str, MethodComparison]) -> Table:
    rows = [
        (table, name, f"{comparison.rank1(name):.1f}", gain_cell(*comparison.gain(name)))
        for table, comparison in comparisons.items()
        for name in names
    ]
    header = ("Table", "Method", "Accuracy", "Gain over all columns")
    return Table("Your methods", header, rows, GAIN_NOTE)


def _draw(comparison: MethodComparison, figure: Figure) -> None:
    plot_gains(comparison, ax=figure.subplots())
