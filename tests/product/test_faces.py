"""One `Face`: detected once, embedded once, stored as bytes, and shared between threads."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from synthetic import face, faces

from facesieve import Face, FacesieveError, Recognizer, group
from facesieve.datasets import fetch_orl
from facesieve.embedders.local import LocalEmbedder
from facesieve.faces import detect, follower
from facesieve.store.mean_faces import mean_faces


@pytest.fixture(scope="module")
def orl(downloads):
    return fetch_orl().images.reshape(40, 10, 112, 92)


@pytest.fixture
def work(monkeypatch):
    """How many images have been searched, and how many crops embedded."""
    calls, find, embed = [], detect.find_faces, LocalEmbedder.__call__

    def finding(image, *more, **options):
        calls.append("detected")
        return find(image, *more, **options)

    def embedding(embedder, crops):
        if not np.array_equal(crops, mean_faces()):  # which a new model embeds for its cohort
            calls.extend(["embedded"] * len(crops))
        return embed(embedder, crops)

    monkeypatch.setattr(detect, "find_faces", finding)
    monkeypatch.setattr(follower, "find_faces", finding)
    monkeypatch.setattr(LocalEmbedder, "__call__", embedding)
    return calls


TASKS = {
    "train": lambda _, photos: Recognizer.train(photos, ["a", "b"]),
    "enroll": lambda recognizer, photos: recognizer.enroll(photos, ["a", "b"]),
    "identify": Recognizer.identify,
    "verify": lambda recognizer, photos: recognizer.verify(*photos),
    "embed": Recognizer.embed,
    "group": lambda recognizer, photos: group(photos, recognizer),
    "faces, and then all that takes them": lambda recognizer, photos: [
        found := recognizer.faces(photos),
        recognizer.identify(found),
        recognizer.verify(*found),
        recognizer.enroll(found, ["a", "b"]),
    ],
}


@pytest.mark.parametrize("task", TASKS)
def test_each_face_is_detected_once_and_embedded_once(task, orl, work):
    recognizer = Recognizer()
    recognizer.enroll(orl[0, 0], "s1")
    work.clear()
    TASKS[task](recognizer, list(orl[1:3, 0]))
    assert Counter(work) == {"detected": 2, "embedded": 2}


@pytest.mark.parametrize("task", ["watch", "enroll_frames"])
def test_a_face_in_a_video_is_embedded_at_most_once_a_frame(task, orl, work):
    recognizer = Recognizer()
    recognizer.enroll(orl[1, 0], "s2")
    work.clear()
    frames = [(number / 10, np.roll(orl[1, 2], 2 * (number % 2), axis=1)) for number in range(12)]
    done = (
        list(recognizer.watch(frames))
        if task == "watch"
        else recognizer.enroll_frames(frames, "s2")
    )
    assert done
    assert 0 < work.count("embedded") <= len(frames)


def test_a_model_that_measures_its_own_mean_face_detects_once(orl, work):
    Recognizer.train(
        orl[:4, :2].reshape(8, 112, 92), list("aabbccdd"), recipe="spots", prior="none"
    )
    assert work.count("detected") == 8


def test_a_new_recognizer_knows_nobody_until_it_is_told(orl):
    recognizer, photos = Recognizer(), orl[0]
    assert recognizer.people == []
    assert recognizer.identify(photos[1])[0].status == "unknown"
    recognizer.enroll(photos[0], "Ada")
    assert recognizer.identify(photos[1])[0].person == "Ada"
    assert Recognizer(recipe="spots", align="none").info()["template_bytes"] == 64
    with pytest.raises(FacesieveError, match=r"Recognizer\.load"):
        Recognizer("people.sieve")


@pytest.mark.parametrize("recipe", ["jets", "spots", "choi2012"])
def test_a_stored_face_is_judged_as_its_photo_is(trained, recipe):
    recognizer, images = trained(recipe), [face(1, 7), face(50, 0), face(1, 5)[::5, ::5]]
    packed = [each.to_bytes() for each in recognizer.faces(images)]
    stored = [Face.from_bytes(content) for content in packed]
    assert [each.to_bytes() for each in stored] == packed
    assert len(packed[0]) < 150 + len(stored[0].embedding) + stored[0].ranking.nbytes
    for ours, theirs in zip(recognizer.identify(stored), recognizer.identify(images), strict=True):
        assert ours == replace(theirs, score=pytest.approx(theirs.score, abs=2e-3))
    assert recognizer.enroll(stored[1], "new") == 1
    assert recognizer.enroll(images[1], "new") == 0


def test_a_face_is_taken_only_by_a_model_that_embeds_alike(trained, model_file):
    (found,) = trained().faces(face(1, 7))
    assert Recognizer.load(model_file).identify(found)[0].closest == "p1"
    other = Recognizer(recipe="spots", align="none")
    for use in (other.identify, lambda x: other.enroll(x, "a"), lambda x: other.verify(x, x)):
        with pytest.raises(FacesieveError, match="another model"):
            use(Face.from_bytes(found.to_bytes()))


@given(place=st.floats(0, 1, exclude_max=True), bit=st.integers(0, 7))
def test_a_damaged_face_is_refused(trained, place, bit):
    content = bytearray(trained().faces(face(1, 7))[0].to_bytes())
    at = int(place * len(content))
    cut = bytes(content[:at])
    content[at] ^= 1 << bit
    for damaged in (cut, bytes(content)):
        with pytest.raises(FacesieveError, match="damaged"):
            Face.from_bytes(damaged)


def test_the_faces_of_a_group_photo_are_not_enrolled_as_one_person(orl):
    recognizer = Recognizer()
    left, right = sorted(recognizer.faces(np.hstack(orl[1:3, 0])), key=lambda each: each.box)
    assert left.landmarks[0, 0] < left.landmarks[1, 0] < 92 < right.landmarks[0, 0]
    with pytest.raises(FacesieveError, match="None of the 2"):
        recognizer.enroll([left, right], "Ada")
    assert recognizer.enroll([left, right], ["s2", "s3"]) == 2
    assert [each.person for each in recognizer.identify([orl[2, 1], left])] == ["s3", "s2"]


def test_threads_that_enrol_at_once_lose_nobody():
    recognizer = Recognizer(align="none")

    def use(person):
        recognizer.enroll(faces([person], 2)[0], f"p{person}")
        recognizer.rename(f"p{person}", f"q{person}")
        return recognizer.identify(face(person, 5))[0].closest

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(use, range(16))) == [f"q{person}" for person in range(16)]
    assert recognizer.info()["templates"] == 32
