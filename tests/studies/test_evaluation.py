import json
import os
import threading
import time

import cv2
import numpy as np
import pytest
from joblib import parallel_config
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from synthetic import face, faces, save, write_folder

from facesieve import FacesieveError, Recognizer, pipeline
from facesieve.embedders.trunks import Trunk
from facesieve.evaluation import evaluate
from facesieve.faces.align import Frame
from facesieve.faces.framing import Framing
from facesieve.photos.photo import Photo
from facesieve.photos.sources import labelled
from facesieve.report.plots import plot_gains
from facesieve.research.evaluation.splits import random_splits
from facesieve.training.train import RECIPES

QUICK = {"recipe": "spots", "align": "none"}
BLANK = np.zeros((80, 70), np.uint8)


def with_roles(*parts):
    return [
        Photo(image, name, role)
        for role, people, shots in parts
        for image, name in zip(*faces(people, shots), strict=True)
    ]


@pytest.mark.parametrize("recipe", [name for name in RECIPES if name != "deep"])
def test_shuffled_names_score_at_chance(recipe):
    images, names = faces(10, 8)
    shuffled = evaluate(
        images, np.random.default_rng(0).permutation(names), recipe=recipe, align="none", splits=1
    )
    assert shuffled.summary()["rank1"] <= 25  # chance is 10 to 12.5, on 32 to 40 probes


def test_a_budget_of_the_sweep_ranks_as_a_model_of_that_budget_does():
    images, names = faces(12, 4)
    photos = images, np.random.default_rng(0).permutation(names)  # so that any change shows
    swept, own = (
        evaluate(*photos, splits=1, **QUICK, **b) for b in ({"budgets": [2]}, {"budget": 2})
    )
    assert 0 < np.mean(own.ranks == 1) < 1
    assert np.array_equal(swept.hits(2, "learned"), own.ranks == 1)


def test_a_network_sees_each_photo_once(networks, monkeypatch):
    seen, lattices = [], Trunk.lattices
    monkeypatch.setattr(Trunk, "lattices", lambda *a: seen.extend(a[1]) or lattices(*a))
    with parallel_config(n_jobs=1):
        evaluate(*faces(3, 2), network="mfn", align="none", splits=3)
    assert len(seen) == 6


def test_roles_give_the_recognizers_own_answers_and_a_faceless_probe_is_a_miss(caplog):
    photos = with_roles(
        ("train", 8, 2),
        ("gallery", range(8, 12), 1),
        ("probe", range(8, 12), [1, 2]),
        ("stranger", [20], 3),
    )
    extra = [
        Photo(BLANK, "p8", "probe"),
        Photo(BLANK, "p20", "stranger"),
        Photo(face(9, 0), "p9", "probe"),
    ]
    summary, recognizer = (
        evaluate(photos + extra, budgets=[8], **QUICK).summary(),
        Recognizer.train(photos, **QUICK),
    )
    named = sum(
        recognizer.identify(photo)[0].person == photo.person
        for photo in photos
        if photo.role == "probe"
    )
    assert "Left out 1 test photo" in caplog.text
    assert (summary["probes"], summary["strangers"], summary["people"]) == (9, 3, 4)
    assert summary["rank1"] == summary["cmc"][-1] == pytest.approx(800 / 9, abs=0.01)
    assert summary["open_set"]["rightly_named"] == pytest.approx(100 * named / 9, abs=0.01)
    assert summary["open_set"]["threshold"] == pytest.approx(
        recognizer.info()["threshold"], abs=1e-3
    )
    assert [row["grid"]["locations"] for row in summary["sweep"]] == [8, 32]
    assert summary["skipped"] == [{"path": None, "reason": "blank"}] * 2
    json.dumps(summary, allow_nan=False)


def test_every_file_is_accounted_for_and_only_photos_move_the_figures(tmp_path):
    folder = write_folder(tmp_path, 6, 4)
    clean = evaluate(folder, splits=3, **QUICK).summary()
    for name in ("p0/broken.jpg", "p1/notes.txt", "p1/.hidden.jpg"):
        (folder / name).write_text("no image")
    save(face(2, 0), folder / "p2/copy.png")
    save(face(9, 0), folder / "loose.png")
    save(face(8, 0), folder / "unknown/someone.png")
    summary = evaluate(folder, splits=3, **QUICK).summary()
    assert [summary[key] for key in ("probes", "rank1", "open_set")] == [
        clean[key] for key in ("probes", "rank1", "open_set")
    ]

    files = summary["files"]
    reasons = {each["path"]: each["reason"] for each in files["left_out"]}
    assert list(reasons) == ["loose.png", "p0/broken.jpg", "p2/copy.png", "unknown/someone.png"]
    assert reasons["p2/copy.png"] == "it is a copy of p2/8.png"
    assert files["not_photos"] == ["p1/.hidden.jpg", "p1/notes.txt"]
    assert files["tested"] + files["never_tested"] == 24
    assert files["total"] == sum(path.is_file() for path in folder.rglob("*")) == 30


def test_a_face_that_train_would_skip_is_never_enrolled():
    images, names = faces(6, 4)
    blurred = [cv2.GaussianBlur(face(person, 9), (0, 0), 6) for person in range(6)]
    assert all(each.reason for each in Recognizer(**QUICK).faces(blurred))
    photos = [*images, *blurred], [*names, *names[::4]]
    splits = evaluate(*photos, splits=3, **QUICK).ledger.splits
    assert all(
        each.number < len(images) for split in splits for each in split.train + split.gallery
    )
    assert any(each.number >= len(images) for split in splits for each in split.probes)


def test_each_mistake_names_its_photo():
    photos = with_roles(("train", 6, 2), ("probe", 6, [5]))
    wrong = [(face(1, 6), "p0", "probe"), (BLANK, "p2", "probe"), (face(3, 6), "x", "stranger")]
    summary = evaluate(photos + [Photo(*each) for each in wrong], **QUICK).summary()
    keys = ("path", "person", "outcome", "taken_for", "reason")
    assert [tuple(map(each.get, keys)) for each in summary["mistakes"]] == [
        ("image 18", "p0", "misnamed", "p1", None),
        ("image 20", "x", "stranger named", "p3", None),
        ("image 19", "p2", "missed", None, "blank"),
    ]
    assert summary["open_set"]["rightly_named"] == 75


def test_ones_own_methods_are_fitted_inside_each_split():
    methods = {"PCA": PCA(8), "one pixel": SelectKBest(k=1)}
    evaluation = evaluate(*faces(8, 4), splits=2, methods=methods, **QUICK)
    comparison = evaluation.methods
    assert (comparison.rounds("PCA") > 85).tolist() == [True, True]
    assert comparison.gain("PCA", over="one pixel").low > 0
    assert evaluation.summary()["methods"]["learned"]["rank1"] == evaluation.summary()["rank1"]
    assert plot_gains(comparison, ax=Figure().subplots()).has_data()


def test_probes_steer_nothing():
    one, other = (
        evaluate(with_roles(("train", 12, 2), ("probe", 12, [shot])), **QUICK) for shot in (5, 6)
    )
    np.testing.assert_array_equal(
        one.comparisons[0].locations[32], other.comparisons[0].locations[32]
    )
    assert one.assessments[0].threshold == other.assessments[0].threshold


@pytest.mark.parametrize("hold_out_people", [False, True])
def test_random_splits_keep_the_sides_apart(hold_out_people):
    photos = labelled(*faces(20, [0, 1, 2, 2, 0])) + labelled(face(30, 0), "alone")
    splits = random_splits(
        pipeline.crop_all(photos, Framing(Frame((80, 70)), "none")), 4, hold_out_people, 4, seed=0
    )
    assert len({tuple(split.probes) for split in splits}) == 4
    for split in splits:
        train, gallery, probes, strangers = ({r.photo.person for r in side} for side in split)
        assert probes == gallery - {"alone"}
        assert strangers
        assert not strangers & (train | gallery)
        assert train.isdisjoint(gallery) == hold_out_people
        seen = {r.face.crop.pixels.tobytes() for r in split.train + split.gallery}
        assert not any(r.face.crop.pixels.tobytes() in seen for r in split.probes + split.strangers)


@pytest.mark.parametrize(
    ("photos", "options", "message"),
    [
        (labelled(*faces(8, 1)), {}, "2 people with two different photos"),
        (labelled(*faces(5, 2)), {"hold_out_people": True, "prior": "none"}, "at least 6 people"),
        (with_roles(("train", 6, 1)), {}, "no 'probe' rows"),
        (with_roles(("train", 6, 1), ("probe", [9], 1)), {}, "never enrolled"),
        (
            with_roles(("train", 6, 1), ("probe", 1, [1]), ("stranger", 1, [2])),
            {},
            "both enrolled and a stranger",
        ),
        (with_roles(("train", 6, 1), ("probe", 1, [1])), {"splits": 3}, "already fixes the split"),
    ],
)
def test_refusals(photos, options, message):
    with pytest.raises(FacesieveError, match=message):
        evaluate(photos, **QUICK, **options)


def test_a_cluster_gives_the_same_results_even_if_a_worker_is_lost(run, tmp_path):
    from distributed import Client, LocalCluster

    command = [
        "evaluate",
        write_folder(tmp_path, 8, 4),
        "--recipe",
        "spots",
        "--align",
        "none",
        "--splits",
        3,
        "--json",
    ]
    with (
        LocalCluster(
            n_workers=2, host="127.0.0.1", threads_per_worker=1, dashboard_address=None
        ) as cluster,
        Client(cluster) as client,
    ):
        workers, killed = client.run(os.getpid), []

        def kill_one_at_work():
            for _ in range(3000):
                for address, tasks in client.processing().items():
                    if any("one_thread" in str(task) for task in tasks):
                        os.kill(workers[address], 9)
                        killed.append(address)
                        return
                time.sleep(0.02)

        (killer := threading.Thread(target=kill_one_at_work)).start()
        remote = run(*command, "--scheduler", cluster.scheduler_address).lines
        killer.join()
    assert killed
    assert remote == run(*command).lines
