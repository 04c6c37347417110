"""Enrolling with care, and repairing a gallery."""

import os
import pickle
import subprocess
import sys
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
    assert (
        "Merged p2 (3 photos) into ANN (3 photos)" in run("rename", model_file, "p2", "ann").stdout
    )
    assert "strangers are called" in run("rename", model_file, "p3", "Unknown ", status=2).stderr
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


def test_a_near_twin_of_a_photo_does_not_forget_it_but_the_file_saved_again_does(tmp_path):
    paths = [save(face(1, shot), tmp_path / f"{shot}.png") for shot in range(2)]
    recognizer = Recognizer.train(paths, "p1", align="none")
    twin = face(1, 0).copy()
    twin[40, 40] += 1
    with pytest.raises(FacesieveError, match="has no photo"):
        recognizer.forget("p1", photo=save(twin, tmp_path / "twin.png"))
    recognizer.forget("p1", photo=save(face(1, 0), paths[0], compress_level=1))
    assert [photo.file for photo in recognizer.photos["p1"]] == ["1.png"]


@pytest.mark.parametrize("shot", [1, 9], ids=["another enrolled photo", "a photo never enrolled"])
def test_a_name_and_a_file_that_disagree_forget_nothing(
    shot, model_file, run, tmp_path, monkeypatch
):
    paths = [tmp_path / "album" / name for name in ("a.png", "b.png")]
    run("enroll", model_file, "--name", "x", *map(save, faces([50], 2)[0], paths))
    save(face(50, shot), tmp_path / "a.png")
    monkeypatch.chdir(tmp_path)
    before = model_file.read_bytes()
    assert "is not the photo" in run("forget", model_file, "x", "--photo", "a.png", status=2).stderr
    assert model_file.read_bytes() == before

    first, second = Recognizer.load(model_file).photos["x"]
    assert f"a.png  (id {first.id})" in run("info", model_file).stdout
    assert (
        "no photo with the id" in run("forget", model_file, "p1", "--id", first.id, status=2).stderr
    )
    run("forget", model_file, "x", "--id", first.id)
    assert [photo.id for photo in Recognizer.load(model_file).photos["x"]] == [second.id]


def test_forgetting_says_when_the_model_was_trained_on_the_person(trained, caplog):
    recognizer, household = trained(), Recognizer.train(*faces(2, 1), align="none")
    recognizer.enroll(face(50, 0), "later")
    caplog.clear()
    recognizer.forget("later")
    household.forget("p1")
    assert not caplog.text
    recognizer.rename("p1", "Ann")
    recognizer.forget("Ann")
    assert "was also trained on Ann" in caplog.text
    Recognizer.load(Path(__file__).parents[1] / "model/format-2/choi2012.model").forget("p1")
    assert "may also have been trained on p1" in caplog.text


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("answer", "status", "n_people"), [(b"\n", 2, 12), (b"y\n", 0, 11)])
def test_a_merge_is_asked_for_on_a_terminal(model_file, answer, status, n_people):
    keyboard, terminal = os.openpty()
    os.write(keyboard, answer)
    command = [sys.executable, "-m", "facesieve", "rename", model_file, "p1", "p2"]
    done = subprocess.run(command, stdin=terminal, capture_output=True, text=True, check=False)
    os.close(keyboard)
    os.close(terminal)
    assert "Merge p1 (3 photos) into p2 (3 photos) for good?" in done.stderr
    assert (done.returncode, len(Recognizer.load(model_file).people)) == (status, n_people)


def test_nobody_is_enrolled_as_unknown(caplog):
    assert Recognizer.train(faces(2, 1)[0], ["Ann", "Unknown"], align="none").people == ["Ann"]
    assert "what strangers are called" in caplog.text


def test_a_face_that_cannot_be_judged_teaches_nothing():
    images, names = faces(4, 2)
    options = {"recipe": "choi2012", "align": "none"}
    recognizer = Recognizer.train([*images, POOR["too blurred"]], [*names, "blur"], **options)
    assert recognizer.info()["learned_from"] == len(recognizer.people) == 4


def test_a_recognizer_that_has_been_used_can_be_pickled(trained):
    recognizer = trained()
    results = recognizer.identify(face(1, 5))
    assert pickle.loads(pickle.dumps(recognizer)).identify(face(1, 5)) == results
