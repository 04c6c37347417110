"""Python, C and ONNX give the same vectors and the same decisions, refusals included."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
from device import CROP, EYES, LANDMARKS, RGB888, SCENE, Device, request
from harness import CHECKED, FPU, CortexM4
from synthetic import embedded, faces

from facesieve import Recognizer, datasets
from facesieve.export import export_onnx
from facesieve.export.tables import FLAWS
from facesieve.faces.align import resize
from facesieve.faces.detect import find_faces
from facesieve.faces.face import LANDMARK_ROWS
from facesieve.faces.face import LANDMARKS as FIVE_LANDMARKS
from facesieve.faces.quality import Flaw, is_blank
from facesieve.features.gabor import unit
from facesieve.photos.decode import read_image, to_grey
from facesieve.photos.photo import Photo

RECIPES = ["jets", "spots", "choi2012", "gokberk2003"]
FORMAT_1 = Path(__file__).parents[1] / "model/format-1"
OLD_FILES = sorted(set(FORMAT_1.glob("*.model")) - {FORMAT_1 / "graph.model"})  # which is refused

# How far a score may stray. Resampling rounds some pixels the other way, and the mesh is rounded.
FROM_CROP, RESAMPLED, FROM_FINDER = 0.002, 0.02, 0.08
IN_8_BITS = 0.05  # in which C stores a network's activations


def spoilt(crop):
    """A crop that is flat, noise, a shaded wall, blurred, and covered."""
    height, width = crop.shape
    noise = np.random.default_rng(0).integers(256, size=crop.shape, dtype=np.uint8)
    wall = (np.add.outer(np.arange(height), np.arange(width)) / 2 + noise / 40).astype(np.uint8)
    blurred = cv2.resize(noise[:8, :5], (width, height), interpolation=cv2.INTER_LANCZOS4)
    covered = crop.copy()
    covered[int(0.3 * height) : int(0.4 * height)] = 30
    covered[int(0.6 * height) :] = 200
    return [np.full_like(crop, 90), noise, wall, blurred, covered]


def judged(model, crops):
    """Python's results. It turns a blank crop away before the model sees it."""
    pairs = zip(crops, embedded(model, crops), strict=True)
    found = [
        replace(face, flaw=Flaw.FEATURELESS) if is_blank(to_grey(crop)) else face
        for crop, face in pairs
    ]
    return Recognizer(model).identify(found)


def assert_same_decisions(model, replies, expected, tolerance):
    people = [*model.gallery.people, None]
    assert [FLAWS[flaw] for flaw in replies.flaw] == [each.reason for each in expected]
    np.testing.assert_allclose(replies.threshold, model.matcher.threshold, atol=1e-5)
    for reply, judgement in zip(replies, expected, strict=True):
        if judgement.reason:  # its flat parts have no direction but that of rounding
            assert not reply.known
            assert (reply.closest == -1) == (judgement.closest is None)
            continue
        is_borderline = abs(judgement.score - model.matcher.threshold) < tolerance
        assert reply.known == bool(judgement.person) or is_borderline
        if judgement.person or tolerance == FROM_CROP:
            assert people[reply.closest] == judgement.closest
        if people[reply.closest] == judgement.closest:
            assert reply.score == pytest.approx(judgement.score, abs=tolerance)


def assert_same_vectors(model, crops, vectors, templates, tolerance):
    expected = unit(model.embedder(crops))
    assert np.linalg.norm(vectors - expected, axis=1).max() < tolerance
    # A value on the border of two levels may fall either way.
    assert np.mean(templates != model.codec.pack(np.array(vectors))) < 0.002


def assert_conforms_on_crops(recognizer, device, probes, folder):
    model = recognizer.model
    crops = np.array([*probes, *spoilt(probes[0])])
    replies, expected = device.ask(request(CROP, crop) for crop in crops), judged(model, crops)
    assert {each.reason for each in expected} == set(FLAWS) - {Flaw.SMALL}
    is_resampled = model.embedder.view is not None
    assert_same_decisions(model, replies, expected, RESAMPLED if is_resampled else FROM_CROP)
    sound = replies[: len(probes)]
    assert_same_vectors(model, probes, sound.vector, sound.template, 0.08 if is_resampled else 0.03)
    if model.ranker:
        return
    path = export_onnx(recognizer, folder / "model.onnx")
    onnx.checker.check_model(path, full_check=True)
    outputs = onnxruntime.InferenceSession(path).run(["vector", "template"], {"crop": probes})
    assert_same_vectors(model, probes, *outputs, 0.002)


def in_frame(model, images):
    return np.array([resize(image, model.framing.shape) for image in images])


@pytest.mark.parametrize("kind", [*RECIPES, *OLD_FILES], ids=lambda kind: Path(kind).name)
def test_ready_made_crops(trained, program, kind, tmp_path):
    program("cc")
    recognizer = Recognizer.load(kind) if kind in OLD_FILES else trained(kind)
    probes = in_frame(recognizer.model, faces([0, 1, 2, 3, 20, 21], [6])[0])
    assert_conforms_on_crops(
        recognizer, Device(recognizer, tmp_path, flags=CHECKED), probes, tmp_path
    )


@pytest.fixture(scope="module")
def orl(downloads):
    return datasets.fetch_orl().images.reshape(40, 10, 112, 92)


@pytest.fixture(scope="module")
def on_orl(orl):
    @cache
    def train(recipe):
        photos, names = np.concatenate(orl[:4, :3]), np.repeat(list("abcd"), 3)
        quick = {"jets": {"budget": 32}, "gokberk2003": {"search": "bif"}}.get(recipe, {})
        rate = 0.1 if recipe == "spots" else 0.01  # or two eyes alone would get nobody a name
        return Recognizer(
            Recognizer.train(photos, names, recipe=recipe, **quick).model.at_rate(rate)
        )

    return train


@pytest.fixture(scope="module")
def frames(orl):
    """Members and strangers, and then a member who is far away, with each one's five landmarks."""
    near = [resize(photo, (224, 184)) for photo in (*orl[:3, 4], *orl[:3, 0])] + list(orl[3:6, 4])
    pairs = [(frame, find_faces(frame)[0].points[LANDMARK_ROWS]) for frame in near]
    return [*pairs, (resize(near[0], (17, 14)), (pairs[0][1] + 0.5) / 13 - 0.5)]


def cut_by_python(model, frames, n_points):
    photos = []
    for frame, points in frames:
        listed = dict(zip(FIVE_LANDMARKS[:n_points], map(tuple, points), strict=False))
        photos.append(Photo(frame, points=listed))
    return Recognizer(model).identify(photos)


def assert_conforms_on_frames(model, device, frames, tolerance=RESAMPLED):
    for action, n_points in ((EYES, 2), (LANDMARKS, 5)):
        replies = device.ask(request(action, frame, points[:n_points]) for frame, points in frames)
        expected = cut_by_python(model, frames, n_points)
        assert any(each.person for each in expected)
        assert not expected[-2].person
        assert expected[-1].reason == Flaw.SMALL
        assert_same_decisions(model, replies, expected, tolerance)


@pytest.mark.parametrize("recipe", RECIPES)
def test_detected_faces(on_orl, orl, frames, program, recipe, tmp_path):
    program("cc")
    recognizer = on_orl(recipe)
    device = Device(recognizer, tmp_path, flags=CHECKED)
    assert_conforms_on_crops(recognizer, device, recognizer.crops(orl[:6, 4]), tmp_path)
    assert_conforms_on_frames(recognizer.model, device, frames)


@pytest.mark.parametrize("recipe", ["jets", "spots"])
def test_a_cortex_m4_gets_pythons_decisions(on_orl, orl, frames, program, recipe, tmp_path):
    program("arm-none-eabi-gcc")
    program("qemu-system-arm")
    recognizer = on_orl(recipe)
    device = Device(recognizer, tmp_path, CortexM4, ("-Os", *FPU))
    assert_conforms_on_crops(recognizer, device, recognizer.crops(orl[:6, 4]), tmp_path)
    assert_conforms_on_frames(recognizer.model, device, frames)


@pytest.mark.parametrize("follows_pose", [True, False])
def test_whole_frames(on_orl, orl, program, follows_pose, tmp_path):
    program("cc")
    model = on_orl("jets").model
    if not follows_pose:  # as the papers' recipes and format-1 files do not
        level = Recognizer(replace(model, framing=replace(model.framing, mean_face=None)))
        level.enroll(orl[[0, 2], 4], ["a", "c"])
        model = level.model
    frame = np.hstack([orl[0, 4], orl[7, 4], orl[2, 4]])
    flags = ("-O1", *CHECKED[1:]) if follows_pose else ("-O1",)
    device = Device(Recognizer(model), tmp_path, flags=flags, finder=True)
    replies = device.ask([request(SCENE, frame), request(SCENE, np.zeros_like(frame))])

    crops = Recognizer(model).crops(frame)
    cosines = replies.vector @ unit(model.embedder(crops)).T
    assert len(replies) == 3
    assert cosines.max(axis=0).min() > 0.9
    expected = judged(model, crops)
    assert sorted(each.closest for each in expected if each.person) == ["a", "c"]
    assert_same_decisions(model, replies[cosines.argmax(axis=0)], expected, FROM_FINDER)


@pytest.mark.parametrize(("network", "budget", "finder"), [("mbf", 15, False), ("mfn", 49, True)])
def test_deep(networks, data, orl, frames, program, network, budget, finder, tmp_path):
    program("cc")
    people = sorted((data / "masks").iterdir())[:4]
    albums = [sorted(person.glob("bare_*"))[:2] for person in people]
    recognizer = Recognizer.train(orl[:3, 0], list("abc"), network=network, budget=budget)
    recognizer.enroll([album[0] for album in albums[:3]], list("def"))
    model = recognizer.model
    flags = ("-O2", "-march=native")
    device = Device(recognizer, tmp_path, flags=flags, finder=finder)
    assert "Copyright (c) 2021 Espressif" in (tmp_path / "LICENSE-network.txt").read_text()

    photos = [album[1] for album in albums] + [min(person.glob("mask_*")) for person in people]
    probes = np.array([recognizer.crops(photo)[0] for photo in photos])
    probes[0] //= 8  # so that it is brightened
    crops = np.array([*probes, *map(model.framing.in_channels, spoilt(to_grey(probes[0])))])
    replies = device.ask(request(CROP, crop) for crop in crops)
    assert_same_decisions(model, replies, judged(model, crops), IN_8_BITS)
    vectors, ours = unit(model.embedder(probes)), replies.vector[: len(probes)]
    assert set(vectors[:, 0] == 0) == {False, True}  # a mask hides the first view
    assert np.vecdot(ours, vectors).min() > 0.95
    assert_conforms_on_frames(model, device, frames, IN_8_BITS)

    # A masked photo that is enrolled on the device is compared by its upper view alone.
    asked = [request(CROP, probes[-1], person=6, force=True), request(CROP, probes[3])]
    grown = model.enrolling(["g"], embedded(model, probes[-1:]))
    assert_same_decisions(grown, device.ask(asked)[1:], judged(grown, probes[3:4]), IN_8_BITS)

    if finder:
        scene = [request(SCENE, read_image(photo), pixel_format=RGB888) for photo in photos[:4]]
        replies = device.ask(scene)
        assert_same_decisions(model, replies, judged(model, probes[:4]), FROM_FINDER)
        assert np.vecdot(replies.vector, vectors[:4]).min() > 0.9
