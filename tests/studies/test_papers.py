"""FERET, PIE and AR can only be tested on mock trees."""

from functools import partial

import numpy as np
import pytest
from scipy.io import savemat
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.preprocessing import FunctionTransformer
from synthetic import face, save

from facesieve import FacesieveError, SequentialSelector
from facesieve.faces import detect
from facesieve.papers import choi2012, gokberk2003
from facesieve.research.evaluation.methods import FittedMethod, MethodComparison, nearest_hits
from facesieve.research.papers import claims, data
from facesieve.research.papers.choi2012 import occlusion, published, scoring, tabular, toy
from facesieve.research.papers.choi2012.protocols import FRAME, PROTOCOLS, SHAPE, Round, read_people
from facesieve.research.papers.gokberk2003 import (
    experiments,
    future_work,
    protocol,
    regions,
    searches,
)
from facesieve.selection.genetic import Evolution

LIGHTS = [(0, 0), *((5, e) for e in range(1, 20)), (40, 0), (70, 0), (120, 0)]
TREES = {
    "feret": (12, lambda p: [f"{p:05}{pose}010_930831.tif" for pose in ("fa", "fb", "hl")]),
    "muct": (12, lambda p: [f"i{p:03}{light}{cam}-fn.jpg" for light in "qrs" for cam in "ad"]),
    "yale_b": (
        8,
        lambda p: [f"yaleB{p:02}/yaleB{p:02}_P00A{a:+04}E{e:+03}.pgm" for a, e in LIGHTS],
    ),
    "pie": (5, lambda p: [f"nov/{p:05}/ILLUM/27_{n:02}.ppm" for n in (0, 2, 6, 7, 8, 11, 20)]),
    "ar": (4, lambda p: [f"m-{p:03}-{shot}.bmp" for shot in range(1, 27)]),
    "orl": (8, lambda p: [f"s{p + 1}/{shot}.pgm" for shot in range(1, 6)]),
}
EYES = [[20, 28], [50, 28]]


@pytest.fixture
def tree(tmp_path, monkeypatch):
    """Makes a mock tree, whose patterns a stand-in for the detector takes for faces."""
    points = np.vstack([EYES, np.random.default_rng(0).uniform(10, 60, (28, 2))])
    monkeypatch.setattr(detect, "find_faces", lambda *_, **__: [detect.face_from_eyes(points)])
    monkeypatch.setattr(toy, "_DRAWS", 2)
    monkeypatch.setattr(searches, "RANDOM_DRAWS", 2)
    monkeypatch.setattr(future_work, "RANDOM_DRAWS", 2)
    monkeypatch.setattr(experiments, "run_jobs", lambda call, jobs, *_, **__: map(call, jobs))

    def make(layout, picture=face):
        people, names = TREES[layout]
        for person in range(people):
            for shot, name in enumerate(names(person)):
                save(picture(person, shot), tmp_path / layout / name)
        return tmp_path / layout

    return make


def people_in(samples):
    return {sample.person for sample in samples}


@pytest.mark.parametrize(
    ("layout", "sizes"),
    [
        ("feret", (6, 7, 7)),
        ("muct", (6, 7, 7)),
        ("yale_b", (36, 2, None)),
        ("pie", (9, 3, 6)),
        ("ar", (10, 10, 42)),
        ("orl", (12, 12, 18)),
    ],
)
def test_chois_protocols_keep_probes_out_of_everything(tree, layout, sizes):
    dataset = data.recognise(tree(layout), PROTOCOLS)
    people = read_people(dataset)
    train, gallery, tests = PROTOCOLS[layout].draw(people.tested, np.random.default_rng(0))
    probes = next(iter(tests.values()))
    assert dataset.layout == layout
    assert (len(train), len(gallery), sizes[2] and len(probes)) == sizes
    assert not set(probes) & {*train, *gallery}
    assert people_in(probes) == people_in(gallery)
    assert not people_in(probes) & people_in(data.joined(people.mask))


def known_by_the_middle(person, shot, cluttered):
    """A face whose identity lies in the middle rows, with black or random clutter outside them."""
    clutter = 255 * (face(100 + person + 1000 * shot, 0) > 120)
    rows = np.arange(len(clutter))[:, None]
    is_middle = (rows > 14) & (rows < 60)
    blended = face(person, shot) // 2 + face(99, 0) // 2
    return np.where(is_middle, blended, clutter * cluttered).astype(np.uint8)


def test_a_mask_carried_from_feret_to_ar_finds_the_identity(tree, run, tmp_path):
    feret = tree("feret", partial(known_by_the_middle, cluttered=False))
    ar = tree("ar", partial(known_by_the_middle, cluttered=True))
    options = ["--mask-from", feret, "--rounds", 2, "--report", tmp_path / "choi.html", "--json"]
    found = run("reproduce", "choi2012", ar, *options).lines[0]
    assert list(found["rank1"]) == ["AR test 1", "AR test 2"]
    assert found["rank1"]["AR test 2"]["proposed"]["ERE"]["published"] == 77.7
    dcv = {image: row["DCV"]["ours"] for image, row in found["rank1"]["AR test 1"].items()}
    assert dcv["proposed"] > 90
    assert max(dcv["random"], dcv["full"]) < 70
    for claim in ("They beat all, with DCV", "They beat a random half"):
        assert found["claims"]["faces"][claim]["verdict"] == "Held"
    page = (tmp_path / "choi.html").read_text(encoding="utf-8")
    assert all(f"<figcaption>Fig. {number}." in page for number in range(3, 13))


@pytest.mark.parametrize("layouts", [("yale_b", "muct"), ("muct", "yale_b")])
def test_a_carried_mask_is_learned_in_the_tested_frame(tree, layouts):
    def dots_for_eyes(places, person, shot):
        image = face(person, shot) // 2
        for x, y in places:
            image[y - 1 : y + 2, x - 1 : x + 2] = 255
        return image

    def eyes_of(albums):
        bright = np.argwhere(data.crops_of(data.joined(albums)).mean(axis=0) > 200)
        is_left = bright[:, 1] < SHAPE[1] / 2
        return [bright[is_left].mean(axis=0), bright[~is_left].mean(axis=0)]

    eyes = {"yale_b": [[14, 19], [55, 19]], "muct": EYES}
    folders = [tree(layout, partial(dots_for_eyes, eyes[layout])) for layout in layouts]
    people = read_people(*(data.recognise(folder, PROTOCOLS) for folder in folders))
    np.testing.assert_allclose(eyes_of(people.mask), eyes_of(people.tested), atol=1)


def noise_samples(n_people, each, shape, seed=0):
    rng = np.random.default_rng(seed)
    return [
        data.Sample(f"p{person}", {}, rng.integers(256, size=shape, dtype=np.uint8))
        for person in range(n_people)
        for _ in range(each)
    ]


@pytest.mark.parametrize("n_columns", [10, 500])
def test_scoring_in_the_training_span_changes_no_answer(n_columns):
    train, gallery, probes = (noise_samples(6, each, SHAPE, each) for each in (4, 1, 30))
    keep = FittedMethod("first", FunctionTransformer(lambda X: X[:, :n_columns]))
    dimensions = dict.fromkeys(scoring.EXTRACTORS, 0.6)
    (hits,) = scoring.score_rounds(keep, [Round(train, gallery, {"test": probes})], dimensions)
    train, gallery, probes = (keep(scoring.pixels(part)) for part in (train, gallery, probes))
    for name, extractor in scoring.EXTRACTORS.items():
        extract = FittedMethod.of(name, extractor(3), train)
        expected = nearest_hits(extract(gallery), extract(probes))
        np.testing.assert_array_equal(hits["test", name], expected)


def test_painted_covers_hide_the_eyes_or_the_mouth_of_every_probe():
    train, gallery, probes = (noise_samples(20, each, SHAPE, each) for each in (5, 1, 2))
    bare = Round(train, gallery, {"test": probes})
    (covered,) = occlusion.occluded_rounds([bare], FRAME, np.random.default_rng(0))
    (x, y), mouth_row = FRAME.eyes[0].round().astype(int), 95
    for cover, hidden, seen in (("sunglasses", y, mouth_row), ("scarf", mouth_row, y)):
        changed = (data.crops_of(covered.probes[cover]) != data.crops_of(probes)).mean(axis=0)
        assert changed[hidden, x] > 0.9
        assert changed[seen, x] == 0
    assert covered.gallery == gallery
    assert 40 < len(set(covered.train) & set(train)) < 70


def test_own_methods_join_chois_tables_and_see_only_the_masks_people(tree):
    class Spy(FunctionTransformer):
        def fit(self, X, y):
            shapes.append((*X.shape, len(set(y))))
            return self

    shapes = []
    first_pixel = FunctionTransformer(lambda X: X[:, :1])
    methods = {"same": Spy(), "one pixel": first_pixel, "PCA": PCA(5)}
    study = choi2012.reproduce(tree("orl"), methods=methods, rounds=2)
    assert shapes == [(10, 12000, 2)]
    for name in ("Fisherface", "DCV", "ERE", "sunglasses", "scarf"):
        assert study.comparisons[name].gain("same") == (0, 0, 0)
    assert study.comparisons["DCV"].gain("one pixel").high < 0
    rounds = study.comparisons["DCV"].rounds("PCA")
    assert study.figures["rank1"]["ORL"]["PCA"]["DCV"]["rounds"] == rounds.round(2).tolist()
    assert len(rounds) == 2
    assert [row[0] for row in study.tables[3].rows[-3:]] == list(methods)
    grouped, budgets = study.comparisons["grouping, DCV"], study.comparisons["budget"]
    assert grouped.rank1("5×5 box") == budgets.rank1("50%")


def test_a_method_that_keeps_nothing_is_named():
    samples = noise_samples(3, 2, SHAPE)
    blank = FittedMethod("blank", FunctionTransformer(np.zeros_like))
    with pytest.raises(FacesieveError, match="'blank' gives every photo the same"):
        scoring.score_rounds(blank, [Round(samples, samples, {"test": samples})], {"DCV": 1})


def test_the_toy_holds_the_pixels_that_the_paper_missed():
    example = toy.make_toy()
    white = example.white.reshape(toy.SHAPE)
    assert all(white[row - 1, col - 1] for col, row in published.TOY_MISSED[20])
    assert example.without_noise().missed(20) == []
    kept = example.mask(20).reshape(toy.SHAPE)
    missed = example.missed(20)
    assert len(missed) == 20 - example.table_row(20)[0] > 0
    assert all(white[row - 1, col - 1] and not kept[row - 1, col - 1] for col, row in missed)


def test_a_verdict_follows_from_the_interval():
    people = np.arange(200)
    hits = {"all": people >= 20, "best": people >= 0, "close": people >= 19, "worst": people >= 60}
    comparison = MethodComparison([people], {name: [1.0 * hits[name]] for name in hits}, "all")
    over_all = {name: claims.gain([comparison], [name], ["all"]) for name in hits}
    verdicts = [over_all[name].verdict for name in ("best", "close", "worst")]
    assert verdicts == ["Held", "Inconclusive", "Failed"]
    assert over_all["close"]._replace(bar=-claims.AS_WELL_MARGIN).verdict == "Held"
    assert claims.least([over_all["best"], over_all["close"]]).verdict == "Inconclusive"
    assert claims.gain([comparison], ["best", "worst"], ["all"]).interval.mean == pytest.approx(-5)


def test_a_region_wins_where_the_identity_is_planted():
    rng = np.random.default_rng(0)
    graph = np.column_stack([np.full(30, 120), np.linspace(10, 120, 30).astype(int)])
    graph[regions.points_of("Eyebrows"), 0] = 30
    faces = noise_samples(10, 1, protocol.FRAME.shape)

    def samples():
        crops = data.crops_of(faces)
        crops[:, 75:] = rng.integers(256, size=crops[:, 75:].shape)
        return [data.Sample(f"p{person}", {}, crop, graph) for person, crop in enumerate(crops)]

    hits = regions.score_regions(protocol.Round(samples(), samples()), 0)
    assert hits["Eyebrows"].mean() == hits[regions.UPPER].mean() == 1
    for name in (regions.elsewhere("Eyebrows"), "Outline of the face", regions.LOWER):
        assert hits[name].mean() < 0.5


def test_on_tables_selection_stays_inside_the_folds(tmp_path, monkeypatch):
    monkeypatch.setattr(tabular, "_BUNDLED", {})
    noise, y = np.random.default_rng(0).normal(size=(60, 1000)), np.arange(60) % 2
    savemat(tmp_path / "noise.mat", {"X": noise, "Y": y})
    savemat(tmp_path / "planted.mat", {"X": noise + 2 * np.outer(y, np.arange(1000) < 20), "Y": y})
    study = choi2012.reproduce_on_tables(tmp_path, methods={"mine": SelectKBest(k=20)})
    noise, planted = study.comparisons["noise.mat"], study.comparisons["planted.mat"]
    assert max(noise.rank1(name) for name in noise.hits) < 70
    assert planted.gain("Proposed, tenth", over="Random, tenth").low > 10
    assert planted.rank1("mine") == 100


def test_gokberk_on_a_mock_muct(tree, run, tmp_path, monkeypatch):
    short = partial(searches.evolve_jet_locations, evolution=Evolution(population=8, generations=2))
    monkeypatch.setattr(searches, "evolve_jet_locations", short)
    options = ["--rounds", 1, "--report", tmp_path / "page.html"]
    said = run("reproduce", "gokberk2003", tree("muct"), *options).stdout
    lines = [line for line in said.splitlines() if line.startswith("|")]
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines[:14])
    assert header[-1] == "Selected on test (leak)"
    assert rows[-1][:3] == ["Any pixel", "GA", "96.5"]
    assert [row[1] for row in rows].count("random") == 3
    assert min(float(cell) for row in rows for cell in row[3:]) > 80
    assert "Held out, frontal probes" in header
    assert "Camera d's choice beats all points" in said
    assert "15 chosen for d" in said
    assert (tmp_path / "page.html").read_text(encoding="utf-8").count("<figcaption>") == 6


def test_an_own_copy_of_gokberks_search_scores_as_it_does(tree):
    def noisy(person, shot):
        return face(person, shot) // 3 + face(50 + person + 100 * shot, 0) // 2

    groups = np.arange(30 * 40) // 40
    methods = {"copy": SequentialSelector(15, groups=groups, criterion="margin", standardize=False)}
    study = gokberk2003.reproduce(
        tree("orl", noisy), methods=methods, sampling="graph", rounds=2, genetic=False
    )
    comparison = study.comparisons["held_out_margin"]
    assert comparison.gain("copy", over="Face graph, SFS") == (0, 0, 0)
    assert comparison.rank1("copy") < 90
    assert len(comparison.rounds("copy")) == 2
    assert "copy" not in study.comparisons["leaked"].hits


def test_only_the_leaked_column_sees_the_test_photos():
    drawn = protocol.Round(*(noise_samples(16, 2, protocol.FRAME.shape, seed) for seed in (0, 1)))
    search = searches.Search("lattice", "sffs")
    assert searches.run_search(search, "held_out", drawn, 0).hits.mean() < 0.2
    assert searches.run_search(search, "leaked", drawn, 0).hits.mean() > 0.3


def muct_albums(picture, n_people=10):
    return [
        [
            data.Sample(f"p{person}", {"light": light, "camera": camera}, picture(person, camera))
            for light in "qrs"
            for camera in "abd"
        ]
        for person in range(n_people)
    ]


def test_every_round_tests_a_light_that_did_not_train():
    albums = muct_albums(lambda person, camera: None)
    tested = []
    for number in range(protocol.MAX_ROUNDS):
        train, test = protocol.draw_round("muct", albums, number)
        lights = [{sample.conditions["light"] for sample in part} for part in (train, test)]
        assert lights[0] ^ lights[1] == set("qrs")
        tested += lights[1]
    assert sorted(tested) == list("qrs")


def test_each_pose_gets_the_locations_that_it_can_see():
    rng = np.random.default_rng(0)
    faces = [sample.crop for sample in noise_samples(10, 1, protocol.FRAME.shape)]
    hidden = {"a": np.s_[:0], "b": np.s_[:, :65], "d": np.s_[:, 65:]}

    def picture(person, camera):
        crop = faces[person].copy()
        crop[hidden[camera]] = rng.integers(256, size=crop[hidden[camera]].shape)
        return crop

    outcome = future_work.select_for_poses(muct_albums(picture), "lattice", 0)
    assert outcome.locations["b"][:, 1].min() > 65 > outcome.locations["d"][:, 1].max()
    assert outcome.hits["b"]["15 chosen for b"].mean() == 1
    assert outcome.hits["b"]["15 chosen for d"].mean() < 0.5


def test_kernel_selection_finds_the_orientation_that_tells_people_apart():
    rng = np.random.default_rng(0)
    height, width = protocol.FRAME.shape
    upright_stripes = rng.normal(0, 20, (12, 1, width))

    def samples():
        crops = 128 + upright_stripes + rng.normal(0, 20, (12, height, 1))
        crops = np.clip(crops, 0, 255).astype(np.uint8)
        return [data.Sample(f"p{person}", {}, crop) for person, crop in enumerate(crops)]

    outcome = future_work.select_kernels(protocol.Round(samples() + samples(), samples()), 0)
    assert 4 not in outcome.chosen["4 of 8 orientations"]
    assert outcome.hits["4 of 8 orientations"].mean() > outcome.hits["All 40 kernels"].mean()


@pytest.mark.parametrize(
    ("reproduce", "options", "cause"),
    [
        (choi2012.reproduce, {"methods": {"proposed": PCA()}}, "built-in row"),
        (choi2012.reproduce, {"rounds": 0}, "at least 1"),
        (choi2012.reproduce_on_tables, {}, "holds no .mat file"),
        (gokberk2003.reproduce, {"rounds": 4}, "1 to 3"),
        (gokberk2003.reproduce, {"sampling": "dense"}, "'lattice' or 'graph'"),
    ],
)
def test_bad_requests_are_refused_before_any_work(reproduce, options, cause, tmp_path):
    with pytest.raises(FacesieveError, match=cause):
        reproduce(tmp_path, **options)
