import itertools
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GroupKFold, LeaveOneOut, ShuffleSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from synthetic import blobs

import facesieve as fs
from facesieve.features import threads
from facesieve.selection import queries, searches
from facesieve.selection.genetic import genetic_search, spaced_sites

KNN = KNeighborsClassifier(
    1, algorithm="kd_tree"
)  # which takes differences, and so survives an offset
SMALL_GA = fs.Evolution(population=30, generations=8)
EVERY_SEARCH = [
    fs.SequentialSelector(4),
    fs.SequentialSelector(4, floating=True),
    fs.SequentialSelector(4, direction="backward"),
    fs.SequentialSelector(4, direction="backward", floating=True),
    fs.BestIndividualSelector(4),
    fs.PlusMinusSelector(4, plus=3, minus=2),
    fs.PlusMinusSelector(4, plus=1, minus=3),
    fs.TabuSelector(4, n_iter=5),
    fs.GeneticSelector(4, evolution=SMALL_GA, random_state=0),
]


def naive_margin(X, y):
    distances = cdist(X, X, "sqeuclidean") + np.diag(np.full(len(X), np.inf))
    same, other = (
        np.where(kind, distances, np.inf).min(axis=1) for kind in (y[:, None] == y, y[:, None] != y)
    )
    return np.mean(1 / (1 + (same / other)[np.isfinite(same)] ** 2))


class Table:
    """A criterion from any function of a set."""

    def __init__(self, function):
        self.scores = lambda subsets: np.array(
            [function(set(subset)) for subset in subsets], dtype=float
        )
        self.added = lambda subset, candidates: self.scores([(*subset, c) for c in candidates])
        self.removed = lambda subset: self.scores([set(subset) - {member} for member in subset])


@given(
    seed=st.integers(0, 999),
    offset=st.sampled_from([0, 1e9]),
    decades=st.sampled_from([0, 4]),
    groups=st.sampled_from([None, [3, 3, 0, 8, 8, 8, 1, 0]]),
    cv=st.sampled_from([None, 3, ShuffleSplit(2, test_size=5, random_state=0)]),
    forward=st.booleans(),
)
def test_every_pick_is_a_best_one_by_brute_force(seed, offset, decades, groups, cv, forward):
    X, y = blobs(3, 4, 8, seed)
    X, y = X[:-1] * np.logspace(-decades, decades, 8) + offset, y[:-1]
    direction, of = "forward" if forward else "backward", np.array(groups or range(8))
    size = 2 if forward else len(set(of)) - 2
    selector = fs.SequentialSelector(
        size,
        direction=direction,
        groups=groups,
        criterion="accuracy",
        cv=cv,
        standardize=False,
        class_weight=None,
    ).fit(X, y)

    def accuracy(subset):
        return cross_val_score(
            KNN, X[:, np.isin(of, list(subset))], y, cv=cv or LeaveOneOut()
        ).mean()

    path = (
        [set(), *map(set, selector.subsets_.values())]
        if forward
        else [*map(set, selector.subsets_.values())][::-1]
    )
    for before, after in itertools.pairwise(path):
        rivals = [before ^ {group} for group in (set(of) - before if forward else before)]
        assert after in rivals
        assert accuracy(after) == pytest.approx(max(map(accuracy, rivals)))


@pytest.mark.parametrize("selector", EVERY_SEARCH, ids=repr)
@pytest.mark.parametrize("groups", [None, np.arange(24) // 2])
def test_every_recorded_score_is_the_margin_of_its_subset(selector, groups):
    X, y = blobs(7, 2, 24)
    y[-1] = 99  # two people now have one photo, and serve only as impostors
    selector.set_params(groups=groups, standardize=False, class_weight=None).fit(X, y)
    assert len(set(selector.selected_)) == 4
    for size, subset in selector.subsets_.items():
        columns = np.isin(np.arange(24) if groups is None else groups, subset)
        assert selector.scores_[size] == pytest.approx(naive_margin(X[:, columns], y))
    assert selector.score_ == pytest.approx(naive_margin(selector.transform(X), y))


@pytest.mark.parametrize("criterion", ["margin", "accuracy"])
def test_tiles_and_groups_prune_to_the_same_scores(criterion):
    X, y = blobs(8, 5, 300)
    X = X.round()  # full of ties
    single = fs.SequentialSelector(5, criterion=criterion).fit(X, y)
    padded = fs.SequentialSelector(5, criterion=criterion, groups=np.arange(600) % 300).fit(
        np.hstack([X, 0 * X]), y
    )
    assert single.scores_ == padded.scores_
    assert single.selected_.tolist() == padded.selected_.tolist()


def test_ties_go_to_the_lowest_column():
    y = np.arange(12) % 2
    X = 9 * y[:, None] + np.random.default_rng(0).normal(0, 2, (12, 3))
    assert fs.SequentialSelector(2, criterion="accuracy").fit(X, y).selected_.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("class_weight", "expected"),
    [(None, (3 * 2 / 4 + 2 * 1 / 4) / 5), ("balanced", (2 / 4 + 1 / 4) / 2)],
)
def test_tied_neighbours_share_the_credit(class_weight, expected):
    selector = fs.SequentialSelector(2, criterion="accuracy", class_weight=class_weight)
    assert selector.fit(np.zeros((5, 3)), [0, 0, 0, 1, 1]).score_ == pytest.approx(expected)


def test_grouped_folds_and_an_estimator_agree_with_the_built_in_accuracy():
    (X, y), sessions = blobs(4, 6, 6), np.arange(24) % 3
    fast, slow = (
        fs.SequentialSelector(3, criterion=criterion, cv=GroupKFold(3), standardize=False).fit(
            X, y, groups=sessions
        )
        for criterion in ("accuracy", KNN)
    )
    assert fast.selected_.tolist() == slow.selected_.tolist()
    assert fast.scores_ == pytest.approx(slow.scores_)


def test_a_regressor_can_be_the_criterion():
    X = blobs()[0]
    selector = fs.SequentialSelector(
        2, criterion=LinearRegression(), scoring="neg_mean_squared_error", cv=3
    )
    assert selector.fit(X, 5 * X[:, 7] + X[:, 2]).selected_.tolist() == [7, 2]


def test_searches_that_can_go_back_escape_a_nesting_trap():
    trap = Table(lambda s: 0.6 * (0 in s) + 0.1 * len(s & {1, 2}) + ({1, 2} <= s) - 0.01 * len(s))

    def best_pair(steps):
        return set(searches.best_by_size(steps)[2].subset)

    assert best_pair(searches.plus_minus_search(trap, 6, 2, 1, 0)) == {0, 1}
    assert best_pair(searches.floating_search(trap, 6, 2)) == {1, 2}
    assert best_pair(searches.plus_minus_search(trap, 6, 2, 2, 1)) == {1, 2}
    assert best_pair(searches.tabu_search(trap, 6, 2, 5, 2)) == {1, 2}
    mirrored = Table(lambda s: trap.scores([set(range(6)) - s])[0])
    assert set(
        searches.best_by_size(searches.floating_search(mirrored, 6, 4, False))[4].subset
    ) == {0, 3, 4, 5}


def test_tabu_crosses_a_valley():
    values = {(0,): 1, (0, 1): 5, (1, 2): 4, (2, 3): 9}
    steps = list(searches.tabu_search(Table(lambda s: values.get(tuple(sorted(s)), 0)), 5, 2, 2, 3))
    assert [step.score for step in steps] == [1, 5, 4, 9]


def test_floating_search_escapes_a_trap_planted_in_data():
    rng = np.random.default_rng(0)
    X, y = rng.normal(0, 0.15, (80, 6)), np.arange(80) % 2
    X[:, 0] = 1.5 * y + rng.normal(size=80)  # the best alone
    X[:, 1] += rng.integers(2, size=80)  # and two that say nothing alone, but everything together
    X[:, 2] += X[:, 1].round() != y
    assert 0 in fs.SequentialSelector(2, standardize=False).fit(X, y).selected_
    assert set(fs.SequentialSelector(2, floating=True, standardize=False).fit(X, y).selected_) == {
        1,
        2,
    }


@given(seed=st.integers(0, 999), count=st.integers(1, 9), spacing=st.floats(0, 9))
def test_the_genetic_search_never_breaks_its_spacing(seed, count, spacing):
    def crowding_pays(subsets):
        points = np.stack(np.divmod(subsets, 20), axis=-1)
        assert ((points >= 0) & (points < (24, 20))).all()
        assert all(pdist(genes).min(initial=99) >= max(spacing, 1) for genes in points)
        return -points.std(axis=1).sum(axis=1)

    plan = fs.Evolution(spacing, population=12, generations=6, mutation=0.5)
    best = [step.score for step in genetic_search(crowding_pays, (24, 20), count, plan, seed)]
    assert best == sorted(best)  # elitism


def test_the_genetic_search_finds_planted_locations():
    X, y = blobs(12, 4, 30 * 30, spread=0)
    targets, pixels = np.array([[5, 6], [14, 24], [24, 9]]), np.indices((30, 30)).reshape(2, -1).T
    X += (
        6
        * np.random.default_rng(1).normal(size=(12, 3))[y]
        @ np.exp(-cdist(targets, pixels, "sqeuclidean") / 8)
    )
    plan = fs.Evolution(population=60, generations=25)
    selector = fs.GeneticSelector(3, image_shape=(30, 30), evolution=plan, random_state=0).fit(X, y)
    assert cdist(targets, selector.locations_).min(axis=1).max() < 3  # the width of a planted blob


def test_evolving_from_images_equals_evolving_on_the_dense_table():
    X, y = blobs(5, 3, 20 * 18)
    images = X.reshape(-1, 20, 18)
    jets = fs.dense_jets(images)
    table = (jets / np.linalg.norm(jets, axis=-1, keepdims=True)).reshape(15, -1)
    options = {
        "groups": np.arange(table.shape[1]) // 40,
        "image_shape": (20, 18),
        "evolution": SMALL_GA,
    }
    expected = (
        fs.GeneticSelector(2, random_state=1, standardize=False, **options).fit(table, y).locations_
    )
    found = fs.evolve_jet_locations(
        images, y, 2, evolution=SMALL_GA, seed=np.random.RandomState(1).randint(2**31)
    )
    np.testing.assert_array_equal(found, expected)


def test_an_impossible_spacing_names_what_fits():
    with pytest.raises(
        fs.FacesieveError, match=r"largest budget that fits is 9, and the largest spacing 6"
    ):
        fs.GeneticSelector(15, image_shape=(20, 20)).fit(*blobs(n_columns=400))
    assert pdist(spaced_sites((150, 130), 15, 9)).min() >= 9


@pytest.mark.parametrize(("by", "expected"), [("frequency", 3), ("orientation", 5), ("kernel", 29)])
def test_kernels_are_chosen_across_locations(by, expected):
    X, y = blobs(n_columns=120, spread=0)
    X[:, 29::40] += 9 * y[:, None]
    assert fs.KernelSelector(1, by=by).fit(X, y).selected_.tolist() == [expected]


@pytest.mark.parametrize("selector", EVERY_SEARCH, ids=repr)
def test_threads_and_blocks_change_nothing(selector, monkeypatch):
    X, y = blobs(20, 5, 10)
    expected = selector.set_params(groups=None).fit(X, y).scores_
    monkeypatch.setattr("facesieve.features.threads.get_num_threads", lambda: 5)
    monkeypatch.setattr(queries, "BLOCK_SIZE", 700)
    monkeypatch.setattr(queries, "_MAX_KEPT", 3000)
    assert selector.fit(X, y).scores_ == expected


def test_a_joblib_limit_holds_for_the_threads(monkeypatch):
    monkeypatch.setattr(threads, "get_num_threads", lambda: 5)
    assert threads.n_threads() == 5
    with joblib.parallel_config(n_jobs=2):
        assert threads.n_threads() == 2


def test_searches_can_run_side_by_side_in_threads():
    X, y = blobs(20, 5, 10)
    with ThreadPoolExecutor(4) as pool:
        assert (
            len(set(pool.map(lambda _: fs.SequentialSelector(4).fit(X, y).score_, range(8)))) == 1
        )


def test_memory_does_not_hold_a_matrix_for_each_candidate(monkeypatch):
    monkeypatch.setattr("facesieve.features.threads.get_num_threads", lambda: 2)
    X, y = blobs(400, 5, 60)
    tracemalloc.start()
    fs.SequentialSelector(2).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * 8 * 2000**2


class Interruptible(KNeighborsClassifier):
    fits, limit = 0, None

    def fit(self, X, y):
        if Interruptible.fits == Interruptible.limit:
            raise KeyboardInterrupt
        Interruptible.fits += 1
        return super().fit(X, y)


@pytest.mark.parametrize(
    "search",
    [fs.SequentialSelector(2, floating=True), fs.SequentialSelector(3, direction="backward")],
)
def test_an_interrupted_search_resumes_with_nothing_lost(search, tmp_path):
    X, y = blobs(3, 4, 5)
    Interruptible.fits, Interruptible.limit = 0, None
    expected = (
        search.set_params(criterion=Interruptible(1), cv=2, checkpoint=tmp_path / "whole")
        .fit(X, y)
        .scores_
    )
    needed, Interruptible.fits, Interruptible.limit = Interruptible.fits, 0, 14
    with pytest.raises(KeyboardInterrupt):
        search.set_params(checkpoint=tmp_path / "broken").fit(X, y)
    Interruptible.limit = None
    assert search.fit(X, y).scores_ == expected
    assert Interruptible.fits == needed


def test_a_checkpoint_keeps_an_unseeded_search_and_never_serves_other_data(tmp_path):
    search = fs.GeneticSelector(
        4, evolution=SMALL_GA, checkpoint=tmp_path / "work", standardize=False
    )
    first = search.fit(*blobs(n_columns=50)).history_
    np.testing.assert_array_equal(search.fit(*blobs(n_columns=50)).history_, first)
    X, y = blobs(n_columns=50, seed=1)
    assert search.fit(X, y).score_ == pytest.approx(naive_margin(search.transform(X), y))


def test_a_foreign_file_is_no_checkpoint(tmp_path):
    (path := tmp_path / "notes.txt").write_text("months of work")
    with pytest.raises(fs.FacesieveError, match="Cannot use"):
        fs.SequentialSelector(checkpoint=path).fit(*blobs())
    assert path.read_text() == "months of work"


@pytest.mark.parametrize(
    ("selector", "message"),
    [
        (fs.SequentialSelector(13), "largest that fits is 12"),
        (fs.SequentialSelector(direction="up"), "'forward' or 'backward'"),
        (fs.SequentialSelector(criterion="f1"), "'margin' or 'accuracy'"),
        (fs.SequentialSelector(scoring="f1"), "would be ignored"),
        (fs.SequentialSelector(groups=[0, 1]), "each column's group"),
        (fs.PlusMinusSelector(plus=2, minus=2), "go nowhere"),
        (fs.KernelSelector(), "whole jets of 40"),
    ],
)
def test_refusals(selector, message):
    with pytest.raises(fs.FacesieveError, match=message):
        selector.fit(*blobs())


def test_one_photo_each_cannot_be_scored():
    with pytest.raises(fs.FacesieveError, match="at least two"):
        fs.SequentialSelector().fit(*blobs(each=1))
