"""`deep` with its real networks, on real faces."""

from itertools import combinations

import cv2
import numpy as np
import onnxruntime
import pytest
import spoil
from synthetic import save

from facesieve import Recognizer
from facesieve.embedders.trunks import NETWORKS, trunk_of
from facesieve.evaluation import evaluate
from facesieve.export import export_onnx
from facesieve.faces.detect import find_faces
from facesieve.photos.decode import read_image, to_grey
from facesieve.photos.sources import labelled


@pytest.fixture
def deep(networks, downloads):
    return Recognizer(recipe="deep")


def albums(folder, pattern, n_people):
    return {each.name: sorted(each.glob(pattern)) for each in sorted(folder.iterdir())[:n_people]}


def test_the_table_of_layers_gives_what_the_float_network_gives(deep, networks, data):
    crops = deep.crops(data / "orl/s1/1.pgm")
    trunk = trunk_of(NETWORKS["mbf"].sha256)
    head = trunk.table.head
    ours = head.terms(trunk.lattices(crops)).sum(axis=1) + head.biases
    theirs = Recognizer(network=networks / "mbf.onnx").model.embedder(crops)
    np.testing.assert_allclose(ours, theirs, atol=1e-3)


@pytest.mark.parametrize("options", [["--recipe", "deep"], ["--network", "mfn", "--budget", 24]])
def test_one_everyday_photo_each_names_a_household_and_no_stranger(
    options, deep, data, run, tmp_path
):
    people = list(albums(data / "lfw", "*", 12).items())
    for name, album in people[:3]:
        save(read_image(album[0]), tmp_path / "photos" / name / "1.png")
    run("train", tmp_path / "photos", "-o", model := tmp_path / "m.sieve", *options)
    recognizer = Recognizer.load(model)
    assert recognizer.info()["template_bytes"] <= 256
    assert recognizer.info()["learned_from"] == 0
    given = [
        [faces[0].person for faces in recognizer.identify_each(album[1:6])] for _, album in people
    ]
    assert sum(names.count(name) for names, (name, _) in zip(given[:3], people, strict=False)) >= 12
    assert not any(name for names in given[3:] for name in names)


def test_a_real_mask_hides_the_first_view_and_the_face_is_still_named(deep, data):
    bare, masked = (albums(data / "masks", f"{kind}_*", 10) for kind in ("bare", "mask"))
    deep.enroll([album[0] for album in bare.values()], list(bare))
    faces = [deep.faces(album[0])[0] for album in masked.values()]
    assert sum(not face.embedding[:256].any() for face in faces) >= 8
    given = [result.person for result in deep.identify(faces)]
    assert sum(a == b for a, b in zip(given, masked, strict=True)) >= 3
    assert all(a in (None, b) for a, b in zip(given, masked, strict=True))


def test_children_are_not_taken_for_each_other(deep, data):
    children = albums(data / "fgnet", "*A0*", 30)
    faces = [deep.faces(album[0])[0] for album in children.values() if album]
    faces = [face for face in faces if not face.reason]
    verdicts = [deep.verify(a, b).same for n, a in enumerate(faces) for b in faces[:n]]
    assert len(verdicts) > 200
    assert np.mean(verdicts) <= 0.03  # these are each one's youngest, and so the hardest


def test_strangers_in_the_dark_of_the_enrolled_photos_are_not_named(deep, data):
    images = [to_grey(read_image(path)) for path in sorted(data.glob("muct/jpg/i2*ua-*"))[:36]]
    found = deep.faces([spoil.dark(image, find_faces(image)[0]) for image in images])
    faces, are_named = [face for face in found if not face.reason], []
    for start in range(0, len(faces) - 2, 3):
        household = deep.model.enrolling("abc", faces[start : start + 3]).matcher
        strangers = faces[:start] + faces[start + 3 :]
        are_named += [match.person is not None for match in household.match(strangers)]
    assert len(are_named) > 200
    assert np.mean(are_named) <= 0.03
    assert np.mean([deep.verify(*pair).same for pair in combinations(faces, 2)]) <= 0.03


def test_colour_is_used_and_grey_photos_and_ready_made_crops_work(deep, data):
    first, second = map(read_image, next(iter(albums(data / "lfw", "*", 1).values()))[:2])
    crops = np.array([deep.crops(each)[0] for each in (first, second, to_grey(second))])
    assert crops.shape == (3, 112, 112, 3)
    assert [bool(np.ptp(crop, axis=2).any()) for crop in crops] == [True, True, False]
    whole = Recognizer.train(crops[0], "a", recipe="deep", align="none")
    assert [result.person for result in whole.identify(crops[1:])] == ["a", "a"]
    assert np.vecdot(whole.embed(crops[0])[0], deep.embed(first)[0]) > 0.999


def test_it_judges_a_face_that_is_too_blurred_for_jets(deep, data):
    sharp = read_image(data / "orl/s2/1.pgm")
    blurred = cv2.GaussianBlur(read_image(data / "orl/s2/3.pgm"), (0, 0), 2.4)
    assert Recognizer().faces(blurred)[0].reason
    assert deep.verify(sharp, blurred)


def test_a_budget_drops_the_other_locations_weights_from_the_export(deep, data, tmp_path):
    few = Recognizer(recipe="deep", budget=15)
    whole, part = (export_onnx(x, tmp_path / f"{n}.onnx") for n, x in enumerate([deep, few]))
    assert part.stat().st_size < 0.72 * whole.stat().st_size
    photo = data / "orl/s1/1.pgm"
    (vector,) = onnxruntime.InferenceSession(part).run(["vector"], {"crop": few.crops(photo)})
    np.testing.assert_allclose(vector, few.embed(photo), atol=1e-3)


def test_watching_and_evaluating_take_it(deep, data):
    photos = labelled(data / "orl")
    deep.enroll(photos[0])
    events = deep.watch([read_image(photos[1].source)] * 25)
    assert [event.person for event in events] == [photos[0].person] * 2
    summary = evaluate(photos[:40:3], recipe="deep", splits=1, budgets=[8]).summary()
    assert summary["rank1"] == 100
    assert [row["budget"] for row in summary["sweep"]] == [8, 49]
