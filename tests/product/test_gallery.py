"""Enrolling with care, and repairing a gallery."""

import pickle
from dataclasses import replace
from datetime import date
from pathlib import Path

import cv2
import numpy as np
import pytest
from synthetic import face, faces, save

from facesieve import EnrolledPhoto, FacesieveError, Recognizer


def covered(image):
    hidden = image.copy()
    hidden[20:36], hidden[44:] = 10, 200
    return hidden


POOR = {
    "too blurred": cv2.GaussianBlur(face(1, 5), (0, 0), 3),
    "too small": cv2.resize(face(1, 5), (18, 20), interpolation=cv2.INTER_AREA),
    "is covered": covered(face(1, 5)),
}


@pytest.mark.parametrize("reason", POOR)
def test_a_face_that_cannot_be_judged_is_unknown_skipped_and_not_compared(
    reason, run, model_file, tmp_path
):
    poor, good = save(POOR[reason], tmp_path / "poor.png"), save(face(1, 6), tmp_path / "good.png")
    (line,) = run("identify", model_file, poor, "--json").lines
    assert (line["status"], line["person"]) == ("unknown", None)
    assert reason in line["reason"]
    assert reason in run("identify", model_file, poor).stdout
    assert reason in run("verify", model_file, good, poor, status=2).stderr
    enrolled = run("enroll", model_file, "--name", "p1", good, poor)
    assert reason in enrolled.stderr
    assert "Added 1 new photo." in enrolled.stdout


def test_dim_light_is_no_reason(trained):
    assert trained().identify(face(1, 5) // 4)[0].reason is None


def test_a_photo_of_someone_else_is_skipped_unless_forced(trained, caplog):
    recognizer = trained("jets")
    assert recognizer.enroll([face(50, 0), face(1, 7)], "new") == 1
    assert "Skipped image 1: it shows p1" in caplog.text
    with pytest.raises(FacesieveError, match="None of the 1"):
        recognizer.enroll(face(1, 7), "p2")
    assert recognizer.enroll(face(1, 7), "P1") == 1
    assert recognizer.enroll(face(1, 8), "twin", force=True) == 1


def test_a_photo_unlike_the_rest_of_its_persons_is_pointed_out(trained, caplog):
    recognizer = trained("jets")
    recognizer.enroll(faces([1], [7, 8])[0], "p1")
    assert not caplog.text
    assert recognizer.enroll([face(1, 9), face(50, 0)], "p1") == 2
    assert caplog.text.count("is unlike") == 1
    assert "image 1 is unlike the other photos of p1" in caplog.text


def test_renaming_and_merging(model_file, run):
    assert "Renamed" in run("rename", model_file, "P1", "Ann").stdout
    run("rename", model_file, "ann", "ANN")
    assert "Merged" in run("rename", model_file, "p2", "ann").stdout
    assert "not enrolled" in run("rename", model_file, "p2", "x", status=2).stderr
    assert "empty" in run("rename", model_file, "p3", " ", status=2).stderr
    recognizer = Recognizer.load(model_file)
    assert recognizer.people[:3] == ["p0", "ANN", "p3"]
    assert len(recognizer.photos["ANN"]) == 6
    assert [each.closest for each in recognizer.identify(faces([1, 2], [5])[0])] == ["ANN"] * 2


def test_one_photo_is_listed_and_forgotten(model_file, run, tmp_path):
    paths = [tmp_path / name for name in ("a/1.png", "b/1.png", "2.png")]
    run("enroll", model_file, "--name", "x", *map(save, faces([50], 3)[0], paths))
    assert Recognizer.load(model_file).photos["x"][2] == EnrolledPhoto("2.png", date.today())
    assert f"{date.today()}  2.png" in run("info", model_file).stdout
    assert "give the path" in run("forget", model_file, "x", "--photo", "1.png", status=2).stderr
    assert "no photo" in run("forget", model_file, "p1", "--photo", paths[2], status=2).stderr

    for wrong in (save(face(51, 0), tmp_path / "c/2.png"), tmp_path / "gone/2.png"):
        assert "no photo" in run("forget", model_file, "x", "--photo", wrong, status=2).stderr

    run("forget", model_file, "x", "--photo", paths[1])
    run("forget", model_file, "x", "--photo", "2.png")
    recognizer = Recognizer.load(model_file)
    assert [
        photo["file"] for photo in run("info", model_file, "--json").lines[0]["photos"]["x"]
    ] == ["1.png"]
    assert recognizer.enroll(paths[0], "x") == 0  # that is the one which stayed
    recognizer.forget("x", photo="1.png")
    assert "x" not in recognizer.people


def test_spellings_join_but_a_stored_gallery_keeps_everyone(trained):
    model = trained().model
    people = ("Ann Lee", "ann  lee", *model.gallery.people[2:])
    recognizer = Recognizer(replace(model, gallery=replace(model.gallery, people=people)))
    recognizer.enroll([face(1, 7), face(50, 0), face(50, 1)], ["ann  lee", "Bo", "BO"])
    assert [len(recognizer.photos[name]) for name in ("Ann Lee", "ann  lee", "Bo")] == [3, 4, 2]
    recognizer.forget("ANN LEE")
    assert recognizer.people == [*people[2:], "Bo"]


def test_the_rate_changes_without_retraining(model_file, run):
    before = run("info", model_file, "--json").lines[0]
    run("set", model_file, "--false-match-rate", 0.001)
    after = run("info", model_file, "--json").lines[0]
    assert {key for key in before if before[key] != after[key]} == {
        "false_match_rate",
        "threshold",
        "verify_threshold",
    }
    assert after["threshold"] > before["threshold"]
    assert "give 0.01" in run("set", model_file, "--false-match-rate", 1, status=2).stderr


def test_embed_gives_a_unit_vector_for_each_face(trained):
    vectors = trained("jets").embed([face(1, 5), np.zeros((80, 70)), face(1, 6), face(2, 5)])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx([1, 1, 1])
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.3
    assert trained("jets").embed(np.zeros((80, 70))).shape == (0, 2000)


@pytest.mark.parametrize("recipe", ["household", "jets", "spots", "choi2012"])
def test_a_photo_in_a_file_of_format_1_is_forgotten_alone(recipe, tmp_path):
    recognizer = Recognizer.load(Path(__file__).parents[1] / f"model/format-1/{recipe}.model")
    before = recognizer.info()["templates"]
    with pytest.raises(FacesieveError, match="has no photo"):
        recognizer.forget("p1", photo=save(face(2, 0), tmp_path / "b.png"))
    recognizer.forget("p1", photo=save(face(1, 0), tmp_path / "a.png"))
    assert recognizer.enroll(face(60, 0), "new", force=True) == 1
    assert recognizer.info()["templates"] == before


def test_a_near_twin_forgets_a_converted_photo_only_in_a_household(tmp_path):
    model = Recognizer.train([face(1, 0), face(1, 1)], "p1", align="none").model
    undated = replace(model, gallery=replace(model.gallery, days=np.zeros(2, np.int32)))
    household = replace(undated, calibration=replace(model.calibration, people=0))
    grain = np.random.default_rng(0).normal(0, 3, face(1, 0).shape)
    twin = save(np.clip(face(1, 0) + grain, 0, 255).astype(np.uint8), tmp_path / "twin.png")
    with pytest.raises(FacesieveError, match="has no photo"):
        Recognizer(undated).forget("p1", photo=twin)
    recognizer = Recognizer(household)
    recognizer.forget("p1", photo=twin)
    assert recognizer.info()["templates"] == 1


def test_a_face_that_cannot_be_judged_teaches_nothing():
    images, names = faces(4, 2)
    options = {"recipe": "choi2012", "align": "none"}
    recognizer = Recognizer.train([*images, POOR["too blurred"]], [*names, "blur"], **options)
    assert recognizer.info()["learned_from"] == len(recognizer.people) == 4


def test_a_recognizer_that_has_been_used_can_be_pickled(trained):
    recognizer = trained()
    results = recognizer.identify(face(1, 5))
    assert pickle.loads(pickle.dumps(recognizer)).identify(face(1, 5)) == results
