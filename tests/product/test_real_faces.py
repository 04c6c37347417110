"""Floors under the documented figures, on real faces. Each leaves room for a few more misses."""

from dataclasses import replace
from functools import cache
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
import pytest
import spoil

from facesieve import Recognizer, pipeline
from facesieve.faces.detect import find_faces
from facesieve.faces.quality import Flaw
from facesieve.photos.decode import read_image, to_grey
from facesieve.photos.sources import labelled
from facesieve.photos.video import VideoReader
from facesieve.store.format import to_bytes
from facesieve.training.train import untrained


def answers(recognizer, photos):
    """Whose each photo is, whom it is closest to, and the name it is given or ""."""
    results = [faces[0] for faces in recognizer.identify_each(photos)]
    closest = np.array([result.closest or "" for result in results])
    given = np.array([result.person or "" for result in results])
    return np.array([photo.person for photo in photos]), closest, given


def with_role(listing, role):
    return [photo for photo in labelled(listing) if photo.role == role]


def rank1(recognizer, listing, step=1):
    truth, closest, _ = answers(recognizer, with_role(listing, "probe")[::step])
    return 100 * np.mean(closest == truth)


@cache
def muct(data, cameras="abd"):
    """The people of muct-unseen whom no default was set on, an album each, light by light."""
    albums = {}
    for photo in sorted(labelled(data / "protocols/muct-unseen.csv"), key=lambda each: each.path):
        if photo.role != "train" and photo.source.name[5] in cameras:
            albums.setdefault(photo.person, []).append(replace(photo, role=None))
    return list(albums.values())


def test_choi2012_on_orls_own_crops(data):
    listing = data / "protocols/orl.csv"
    assert rank1(Recognizer.train(listing, recipe="choi2012", align="none"), listing) >= 83


@pytest.mark.parametrize(
    ("recipe", "least", "size"), [("jets", 98, 600_000), ("spots", 96, 56_000)]
)
def test_orl(data, trained_on_orl, recipe, least, size):
    assert rank1(trained_on_orl(recipe), data / "protocols/orl.csv") >= least
    assert len(to_bytes(trained_on_orl(recipe).model)) <= size
    assert trained_on_orl(recipe).info()["template_bytes"] <= 512


@pytest.mark.parametrize(
    ("recipe", "protocol", "least"),
    [("jets", "yaleb-light", 97), ("jets", "yaleb-unseen", 97.5), ("spots", "yaleb-light", 86)],
)
def test_harsh_light(data, recipe, protocol, least):
    listing = data / f"protocols/{protocol}.csv"
    assert rank1(Recognizer.train(listing, recipe=recipe, align="none"), listing) >= least


@pytest.mark.parametrize("recipe", ["jets", "spots"])
def test_learning_from_a_tenth_person_costs_unaligned_crops_few_names(data, recipe):
    listing = data / "protocols/orl.csv"
    photos, probes = with_role(listing, "train")[:50], with_role(listing, "probe")[:50]
    trained = Recognizer.train(photos, recipe=recipe, align="none")
    grown = Recognizer.train(photos[:5], recipe=recipe, align="none")
    grown.enroll(photos[5:])
    named = [np.sum(answers(each, probes)[2] != "") for each in (trained, grown)]
    assert named[0] >= {"jets": named[1] - 3, "spots": 0.7 * named[1]}[recipe]
    assert named[1] > 25


def test_a_small_household_of_format_1_loses_the_mean_face_and_keeps_strangers_out(data):
    recognizer = Recognizer.load(Path(__file__).parents[1] / "model/format-1/household.model")
    vectors = recognizer.embed(with_role(data / "protocols/orl.csv", "train")[::5])
    pairs = np.triu_indices(len(vectors), 1)
    scores = recognizer.model.calibration.normaliser.pair_scores(vectors, vectors)[pairs]
    assert np.mean((vectors @ vectors.T)[pairs]) < 0.25
    assert np.mean(scores > recognizer.info()["verify_threshold"]) <= 0.01


def test_everyday_photos_of_three_people_name_them_and_no_stranger(data, downloads):
    listing = data / "protocols/lfw.csv"
    enrollable, probes = with_role(listing, "train"), with_role(listing, "probe")
    members, strangers = [], []
    for first in range(0, 300, 15):
        own = [photo for start in (0, 5, 10) for photo in enrollable[first + start :][:3]]
        recognizer = Recognizer.train(own)
        truth, _, given = answers(recognizer, probes[first : first + 15])
        members.extend(given == truth)
        strangers.extend(answers(recognizer, probes[400 + first :][:15])[2] != "")
    assert np.mean(members) >= 0.78
    assert np.mean(strangers) <= 0.015


@pytest.mark.parametrize(
    ("recipe", "least"), [("jets", 0.9), ("spots", 0.75), ("choi2012", 0.5), ("gokberk2003", 0.5)]
)
def test_a_dozen_people_of_one_sitting_are_named_and_its_strangers_are_not(
    data, downloads, recipe, least
):
    members = [album for album in muct(data) if len(album) >= 6][:12]
    recognizer = Recognizer.train([each for album in members for each in album[:3]], recipe=recipe)
    truth, _, given = answers(recognizer, [each for album in members for each in album[3:]])
    assert np.mean(given == truth) >= least
    others = [album[0] for album in muct(data) if album[0].person not in recognizer.people]
    assert np.sum(answers(recognizer, others)[2] != "") <= 1


@cache
def poor_photos(data, kind):
    images = [to_grey(read_image(album[0].source)) for album in muct(data)[:60]]
    return [spoil.KINDS[kind](image, find_faces(image)[0]) for image in images]


@pytest.mark.parametrize("kind", spoil.KINDS)
@pytest.mark.parametrize("recipe", ["jets", "spots"])
def test_poor_photos_on_both_sides_let_no_strangers_in(data, downloads, kind, recipe):
    recognizer = Recognizer(recipe=recipe)
    found = recognizer.faces(poor_photos(data, kind))
    judged = [face for face in found if not face.reason]
    assert sum(bool(recognizer.verify(*pair)) for pair in combinations(judged, 2)) <= 53  # 3% of 60
    if kind == "Blurred":
        assert {face.flaw for face in found} - {None} == {Flaw.BLURRED}
    else:
        assert len(judged) >= 40  # the detector doubts some of the most covered


@pytest.mark.parametrize("recipe", ["jets", "spots"])
def test_a_few_locations_name_a_person_from_one_photo(data, downloads, recipe):
    recognizer = Recognizer(recipe=recipe, budget=8)
    firsts = [recognizer.faces(path)[0] for path in sorted(data.glob("orl/*/1.pgm"))]
    assert np.mean([recognizer.verify(face, face).same for face in firsts]) >= 0.9


def test_spectacles_beards_dim_light_and_dark_skin_are_never_a_reason(data, trained_on_orl):
    photos = [album[-1] for album in muct(data)] + labelled(data / "orl")[::10]
    images = [read_image(photo.source) for photo in photos]
    results = trained_on_orl("spots").identify(
        [image // dim for image in images for dim in (1, 3, 6)]
    )
    assert {result.reason for result in results} == {None}


@pytest.mark.parametrize("recipe", ["jets", "spots"])
def test_smooth_noise_and_ramps_are_not_named(data, recipe):
    recognizer = Recognizer.train(data / "protocols/orl.csv", recipe=recipe, align="none")
    rng = np.random.default_rng(0)
    sigmas = (0.7, 1, 2, 4, 8) * 40
    fields = [cv2.GaussianBlur(rng.normal(size=(112, 92)), (0, 0), sigma) for sigma in sigmas]
    fields += [np.tensordot(rng.normal(size=2), np.indices((112, 92)), 1) for _ in range(40)]
    results = recognizer.identify([(field - field.min()) / np.ptp(field) for field in fields])
    assert {result.status for result in results} == {"unknown", "no_face"}


def test_the_face_graph_follows_each_face(data, downloads, tmp_path):
    five = ("s1", "s2", "s3", "s4", "s5")
    photos = [photo for photo in labelled(data / "protocols/orl.csv") if photo.person in five]
    Recognizer.train(photos, recipe="gokberk2003", sampling="graph").save(tmp_path / "m")
    probes = [photo for photo in photos if photo.role == "probe"]
    truth, closest, _ = answers(Recognizer.load(tmp_path / "m"), probes)
    assert np.mean(closest == truth) >= 0.85


def test_people_from_another_camera_do_not_let_its_strangers_in(data, trained_on_orl):
    recognizer = Recognizer(trained_on_orl("jets").model)
    photos = sorted(data.glob("yaleb/*/*A+000E+00.pgm"))
    recognizer.enroll(photos[:3], ["a", "b", "c"])
    assert sum(result.status == "match" for result in recognizer.identify(photos[3:])) <= 1
    assert sum(bool(recognizer.verify(photos[0], photo)) for photo in photos[1:]) <= 1
    assert recognizer.identify(data / "yaleb/yaleB01/yaleB01_P00A+010E+00.pgm")[0].person == "a"


def test_a_photo_of_the_other_person_of_two_is_pointed_out(data, downloads, caplog):
    first, second = muct(data)[:2]
    Recognizer.train([*first[:2], replace(first[2], person=second[0].person)])
    assert f"also matches {first[0].person}" in caplog.text


@pytest.mark.parametrize("recipe", ["jets", "spots"])
def test_children_are_not_taken_for_each_other(data, downloads, recipe):
    young = [each for each in labelled(data / "fgnet") if int(each.source.name[4:6]) <= 12]
    model, names = untrained(recipe), np.array([photo.person for photo in young])
    faces = np.array([pipeline.read(photo, model).face for photo in young])
    outcomes = []
    for household in np.array_split(np.unique(names), 13):
        rows = np.concatenate([np.flatnonzero(names == name)[::2][:3] for name in household])
        matcher = model.enrolling(names[rows], faces[rows]).matcher
        strangers = faces[~np.isin(names, household)]
        outcomes += [match.person is not None for match in matcher.match(strangers)]
    assert np.mean(outcomes) <= 0.02


@pytest.mark.parametrize("recipe", ["jets", "spots"])
def test_one_everyday_photo_seldom_makes_a_member_a_stranger(data, downloads, recipe):
    recognizer, are_ruled_out = Recognizer(recipe=recipe), []
    for folder in sorted((data / "lfw").iterdir())[:20]:
        first, *others = (recognizer.faces(path)[0] for path in sorted(folder.iterdir())[5:8])
        matcher = recognizer.model.enrolling("a", [first]).matcher
        are_ruled_out += [not matcher.may_be_enrolled([face]) for face in others]
    assert sum(are_ruled_out) <= 2


def test_mirrored_photos_are_named(data, trained_on_orl):
    probes = with_role(data / "protocols/orl.csv", "probe")[::5]
    mirrored = [replace(each, source=read_image(each.source)[:, ::-1].copy()) for each in probes]
    truth, _, given = answers(trained_on_orl("jets"), mirrored)
    assert np.mean(given == truth) >= 0.9


def test_strangers_under_the_lamp_of_the_enrolled_photos_are_not_named(data, downloads):
    """Three of the five people in the clips look alike there."""
    recognizer, seen = Recognizer(), {}
    for folder in sorted((data / "clips").iterdir()):
        frames = list(VideoReader(min(folder.iterdir())))[2::15]
        seen[folder.name] = [faces[0] for faces in map(recognizer.faces, frames) if faces]
    named = []
    for members in [*combinations(seen, 1), *combinations(seen, 3)]:
        household = Recognizer(recognizer.model)
        for name in members:
            household.enroll(seen[name][:3], name, force=True)
        strangers = [face for name in seen.keys() - members for face in seen[name]]
        named += [result.person is not None for result in household.identify(strangers)]
    assert len(named) > 100
    assert np.mean(named) < 0.05
