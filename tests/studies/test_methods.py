import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import sparse
from sklearn.feature_selection import SelectKBest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.random_projection import GaussianRandomProjection
from synthetic import blobs

from facesieve import FacesieveError, metrics
from facesieve.report import plots
from facesieve.report.tables import comparison_table
from facesieve.research.evaluation.methods import (
    MethodComparison,
    Rows,
    check_methods,
    score_method,
)


@pytest.fixture
def halves():
    X, y = blobs(each=20, spread=0.5)
    return Rows(X[::2], y[::2]), Rows(X[1::2], y[1::2])


@pytest.mark.parametrize(
    "method",
    [
        SelectKBest(k=4),
        StandardScaler(copy=False),
        FunctionTransformer(sparse.csr_array),
        make_pipeline(StandardScaler(), SelectKBest(k=4)).set_output(transform="pandas"),
    ],
)
def test_a_method_scores_as_its_pipeline_would_and_touches_nothing(method, halves):
    train, probes = halves
    before = train.X.copy()
    hits = score_method("mine", method, train, train, probes)
    assert not hasattr(method, "n_features_in_")
    np.testing.assert_array_equal(train.X, before)
    pipeline = make_pipeline(method, KNeighborsClassifier(1)).fit(*train)
    np.testing.assert_array_equal(hits, pipeline.predict(probes.X) == probes.people)


def test_the_seed_fixes_a_random_method(halves):
    train, probes = halves
    method = make_pipeline(GaussianRandomProjection(2))
    first, again, other = (
        score_method("mine", method, train, train, probes, seed).tolist() for seed in (0, 0, 1)
    )
    assert first == again != other


@pytest.mark.parametrize(
    ("methods", "cause"),
    [
        ([SelectKBest()], "has no names"),
        ({1: SelectKBest()}, "not text"),
        ({"all": SelectKBest()}, "built-in row"),
        ({"mine": SelectKBest}, "pass an instance"),
        ({"mine": KNeighborsClassifier()}, "fit and transform"),
    ],
)
def test_what_is_no_method_is_refused(methods, cause):
    with pytest.raises(FacesieveError, match=cause):
        check_methods(methods, taken=["all"])


@pytest.mark.parametrize(
    ("method", "cause"),
    [
        (SelectKBest(k=-1), "'mine' cannot learn from 60 rows of 12 columns"),
        (FunctionTransformer(lambda X: X[:, :0]), "at least one column"),
        (FunctionTransformer(lambda X: X * np.nan), "'mine' gave NaN"),
    ],
)
def test_a_failing_method_is_named(method, cause, halves):
    train, probes = halves
    with pytest.raises(FacesieveError, match=cause):
        score_method("mine", method, train, train, probes)


def test_gains_are_paired_and_the_plots_draw_them():
    people = np.arange(200) // 4
    base = (people % 2).astype(float)
    better = np.maximum(base, people % 10 == 0)
    name = r"$\frac{$"
    hits = {"all": [base, base], name: [better, base]}
    comparison = MethodComparison([people, people], hits, "all")
    assert comparison.rounds(name).tolist() == [60, 50]
    gain = comparison.gain(name)
    assert 0 < gain.low < gain.mean == 5 < gain.high < 12  # unpaired, it would hold zero
    assert comparison.gain("all", over=name).mean == -5
    assert comparison_table("", {"Rank-1": comparison}).rows[1][:2] == [name, "55.0 ±7.1"]

    figure = Figure()
    left, right = figure.subplots(2)
    assert plots.plot_rounds(comparison, left).lines[0].get_xdata() == pytest.approx([50, 55])
    bar = plots.plot_gains(comparison, ax=right).collections[0].get_segments()[0]
    assert bar[:, 0].tolist() == [gain.low, gain.high]
    figure.draw_without_rendering()


def test_a_flawless_rate_is_bounded_by_its_people_and_not_its_probes():
    def interval(hits, n_people):
        return metrics.rate_interval(hits, np.arange(len(hits)) % n_people)

    assert interval(np.ones(600), 2).low == pytest.approx(0.158, abs=0.001)
    assert interval(np.zeros(600), 2).high == pytest.approx(0.842, abs=0.001)
    assert interval(np.ones(600), 40) == interval(np.ones(40), 40)
    one_miss = np.r_[0, np.ones(599)]
    assert interval(one_miss, 40).low <= interval(np.ones(600), 40).low
