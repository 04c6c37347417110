"""Floors under the documented figures, on the real protocols."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from facesieve import Recognizer
from facesieve.model.format import to_bytes
from facesieve.model.gallery import Gallery
from facesieve.photos.sources import labelled


def answers(recognizer, listing, role):
    photos = [photo for photo in labelled(listing) if photo.role == role]
    return [
        (photo.person, results[0])
        for photo, results in zip(photos, recognizer.identify_each(photos), strict=True)
    ]


def rank1(recognizer, listing):
    return 100 * np.mean(
        [result.closest == person for person, result in answers(recognizer, listing, "probe")]
    )


def test_choi2012_on_orls_own_crops(data):
    listing = data / "protocols/orl.csv"
    assert rank1(Recognizer.train(listing, recipe="choi2012", align="none"), listing) >= 84


@pytest.mark.parametrize(
    ("recipe", "least", "size"), [("jets", 99, 3_000_000), ("spots", 95, 40_000)]
)
def test_orl(data, trained_on_orl, recipe, least, size):
    assert rank1(trained_on_orl(recipe), data / "protocols/orl.csv") >= least
    assert len(to_bytes(trained_on_orl(recipe).model)) <= size
    assert trained_on_orl(recipe).info()["template_bytes"] <= 512


@pytest.mark.parametrize(("protocol", "least"), [("yaleb-light", 97), ("yaleb-unseen", 98.5)])
def test_jets_in_harsh_light(data, protocol, least):
    listing = data / f"protocols/{protocol}.csv"
    assert rank1(Recognizer.train(listing, align="none"), listing) >= least


def test_unseen_people_are_named_and_strangers_are_not(data, downloads):
    listing = data / "protocols/muct-unseen.csv"
    recognizer = Recognizer.train(listing)
    assert (
        np.mean(
            [result.person == person for person, result in answers(recognizer, listing, "probe")]
        )
        >= 0.9
    )
    assert (
        np.mean(
            [result.status == "match" for _, result in answers(recognizer, listing, "stranger")]
        )
        <= 0.02
    )


@pytest.mark.parametrize("recipe", ["jets", "spots"])
def test_smooth_noise_and_ramps_are_not_named(data, recipe):
    recognizer, rng = (
        Recognizer.train(data / "protocols/orl.csv", recipe=recipe, align="none"),
        np.random.default_rng(0),
    )
    fields = [
        cv2.GaussianBlur(rng.normal(size=(112, 92)), (0, 0), sigma)
        for sigma in (0.7, 1, 2, 4, 8) * 40
    ]
    fields += [np.tensordot(rng.normal(size=2), np.indices((112, 92)), 1) for _ in range(40)]
    results = recognizer.identify([(field - field.min()) / np.ptp(field) for field in fields])
    assert {result.status for result in results} == {"unknown", "no_face"}


def test_the_face_graph_follows_each_face(data, downloads, tmp_path):
    photos = [
        photo
        for photo in labelled(data / "protocols/orl.csv")
        if photo.person in ("s1", "s2", "s3", "s4", "s5")
    ]
    Recognizer.train(photos, recipe="gokberk2003", sampling="graph").save(tmp_path / "m")
    probes = [photo for photo in photos if photo.role == "probe"]
    results = Recognizer.load(tmp_path / "m").identify(probes)
    assert (
        np.mean(
            [result.closest == photo.person for result, photo in zip(results, probes, strict=True)]
        )
        >= 0.9
    )


def test_people_from_another_camera_do_not_let_its_strangers_in(data, trained_on_orl):
    recognizer, photos = (
        Recognizer(trained_on_orl("jets").model),
        sorted(data.glob("yaleb/*/*A+000E+00.pgm")),
    )
    recognizer.enroll(photos[:3], ["a", "b", "c"])
    assert sum(result.status == "match" for result in recognizer.identify(photos[3:])) <= 2
    assert sum(bool(recognizer.verify(photos[0], photo)) for photo in photos[1:]) <= 2
    assert recognizer.identify(data / "yaleb/yaleB01/yaleB01_P00A+010E+00.pgm")[0].person == "a"


@pytest.mark.parametrize("recipe", ["jets", "spots"])
def test_an_empty_model_serves_people_from_another_camera(data, trained_on_orl, recipe):
    model, photos = trained_on_orl(recipe).model, labelled(data / "muct")[:500]
    recognizer = Recognizer(replace(model, gallery=Gallery.empty(model.encoder.codec.n_bytes)))
    recognizer.enroll([photo for photo in photos[:90] if photo.conditions["light"] == "q"])
    probes = [photo for photo in photos if photo.conditions["light"] != "q"]
    names = [
        (photo.person, faces[0].person)
        for photo, faces in zip(probes, recognizer.identify_each(probes), strict=True)
    ]
    assert np.mean([name == person for person, name in names if person in recognizer.people]) >= 0.5
    assert (
        np.mean([name is not None for person, name in names if person not in recognizer.people])
        <= 0.02
    )
