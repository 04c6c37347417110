import io
import subprocess
from dataclasses import replace
from pathlib import Path

import cortex_m4
import numpy as np
import onnx
import onnxruntime
import pytest
from synthetic import face, faces, save

from facesieve import FacesieveError, Recognizer
from facesieve.export import export_c, export_onnx
from facesieve.faces.align import align, resize
from facesieve.faces.detect import find_faces
from facesieve.model.gallery import Gallery
from facesieve.photos.decode import read_image
from facesieve.photos.sources import labelled

DRIVER = Path(__file__).with_name("driver.c")
STRICT = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror"]
SANITIZED = ["-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
RECIPES = ["jets", "spots", "choi2012", "gokberk2003"]


@pytest.fixture
def build(program, tmp_path):
    def compile_export(recognizer, flags=SANITIZED, main=DRIVER):
        export_c(recognizer, tmp_path)
        sources = [tmp_path / "facesieve.c", tmp_path / main]
        subprocess.run(
            [
                program("cc"),
                *STRICT,
                *flags,
                "-I",
                tmp_path,
                *sources,
                "-lm",
                "-o",
                tmp_path / "run",
            ],
            check=True,
        )
        return tmp_path / "run"

    return compile_export


def ask(binary, images, eyes=None, people=None):
    """Rows of (known, closest, score, threshold, enrolled, *template)."""
    eyes = np.full((len(images), 4), -1) if eyes is None else np.reshape(eyes, (-1, 4))
    heads = np.column_stack(
        [people or [-1] * len(images), [image.shape[::-1] for image in images], eyes]
    )
    records = b"".join(
        head.astype(np.float32).tobytes() + image.tobytes()
        for head, image in zip(heads, images, strict=True)
    )
    return np.loadtxt(
        io.BytesIO(
            subprocess.run([binary], input=records, stdout=subprocess.PIPE, check=True).stdout
        ),
        ndmin=2,
    )


def assert_decides_as_python(model, crops, rows, tolerance=2e-4):
    scores = model.matcher(crops)
    np.testing.assert_allclose(rows[:, 2], scores.max(axis=1), atol=tolerance)
    np.testing.assert_allclose(rows[:, 3], model.threshold, atol=1e-5)
    np.testing.assert_array_equal(rows[:, 1], scores.argmax(axis=1))
    np.testing.assert_array_equal(rows[:, 0], scores.max(axis=1) > model.threshold)


def assert_same_templates(model, crops, templates):
    codec, expected = model.encoder.codec, model.encoder.templates(crops)
    if codec.bits == 32:
        np.testing.assert_allclose(
            codec.levels(templates),
            codec.levels(expected),
            atol=1e-4 * np.ptp(codec.levels(expected)),
        )
    else:  # a value on the border of two levels may fall either way
        assert np.abs(codec.levels(templates) - codec.levels(expected)).max() <= 1
        assert np.mean(templates != expected) < 0.003


def in_frame(model, images):
    return np.array([resize(image, model.frame.shape) for image in images])


@pytest.mark.parametrize(
    ("recipe", "budget"), [*((recipe, None) for recipe in RECIPES), ("jets", 33), ("spots", 5)]
)
def test_c_under_the_sanitizers(trained, build, recipe, budget):
    recognizer = trained(recipe, budget=budget) if budget else trained(recipe)
    model, binary = recognizer.model, build(recognizer)
    crops = in_frame(model, faces(15, [6])[0])
    rows = ask(binary, crops)
    assert_decides_as_python(model, crops, rows)
    assert_same_templates(model, crops, rows[:, 5:].astype(np.uint8))

    junk = [
        np.zeros_like(crops[0]),
        np.random.default_rng(0).integers(256, size=crops[0].shape, dtype=np.uint8),
    ]
    assert ask(binary, junk, people=[50, 50])[:, [0, 2, 4]].tolist() == [[0, -1, 0]] * 2
    absurd = [[np.nan, 1, 9, 1], [5, 5, 5, 5], [0, 0, 1e30, 0], [-9, 0, 30, 0]]
    assert ask(binary, crops[:4], absurd)[:, 2].tolist() == [-1] * 4

    frame, eyes = resize(face(3, 6), (240, 210)), np.array([[150.0, 80.5], [55.5, 95]])
    crop = align(frame, eyes[::-1], model.frame)
    assert ask(binary, [frame], eyes)[0, 2] == pytest.approx(
        model.matcher(crop[None]).max(), abs=0.02
    )


@pytest.mark.parametrize("recipe", ["spots", "gokberk2003"])
@pytest.mark.parametrize("built_in", [True, False])
def test_enrolling_on_the_device(trained, build, recipe, built_in):
    model = trained(recipe).model
    if not built_in:
        model = replace(model, gallery=Gallery.empty(model.encoder.codec.n_bytes))
    first, binary = len(model.gallery.people), build(Recognizer(model), ["-O2"])
    order = [0, 1, 0, 2, 1, 0, 2, 2, 2]  # one more than the driver has room for
    photos = in_frame(model, [face(30 + person, shot) for shot, person in enumerate(order)])
    probes = in_frame(model, faces(range(30, 34), [20])[0])
    rows = ask(
        binary,
        [*photos, *probes, probes[0]],
        people=[first + p for p in order] + [-1] * 4 + [-2 - first],
    )
    assert rows[:9, 4].tolist() == [1] * 8 + [0]
    assert_decides_as_python(
        model.enrolling([f"new{p}" for p in order[:8]], photos[:8]), probes, rows[9:13], 2e-3
    )
    assert rows[9, 1] == first != rows[13, 1]


def test_the_example_prints_any_name_as_it_is(trained, build, tmp_path):
    recognizer, name = trained(), '"; */ ??/ \\ %s%n Zoë 名1'
    recognizer.enroll(face(40, 0), name)
    binary, photo = (
        build(recognizer, ["-O3"], "example.c"),
        save(face(40, 0), tmp_path / "face.pgm"),
    )
    for eyes in ([], recognizer.model.frame.eyes.ravel().astype(str).tolist()):
        assert (
            subprocess.check_output([binary, photo, *eyes]).decode().startswith(f"{name} (score ")
        )
    assert subprocess.run([binary, binary], check=False).returncode == 2


def test_an_edited_file_is_not_replaced(run, model_file, tmp_path):
    run("export", model_file, "--to", "c", "-o", tmp_path / "out")
    (tmp_path / "out/example.c").write_text("int main(void) { return 0; }")
    assert (
        "would be lost"
        in run("export", model_file, "--to", "c", "-o", tmp_path / "out", status=2).stderr
    )


def test_what_cannot_be_exported_is_refused(trained, tmp_path):
    model = trained("gokberk2003").model
    with pytest.raises(FacesieveError, match="face graph"):
        export_c(
            Recognizer(replace(model, settings=replace(model.settings, sampling="graph"))), tmp_path
        )
    with pytest.raises(FacesieveError, match="covers jets and spots"):
        export_onnx(Recognizer(model), tmp_path / "m.onnx")


def run_onnx(recognizer, crops, folder):
    onnx.checker.check_model(path := export_onnx(recognizer, folder / "m.onnx"), full_check=True)
    vectors, templates = onnxruntime.InferenceSession(path).run(
        ["vector", "template"], {"crop": crops}
    )
    assert_same_templates(recognizer.model, crops, templates)
    matcher = recognizer.model.matcher
    scores = matcher.by_person(vectors @ matcher.stored.T)
    best, threshold = scores.max(axis=1), np.full(len(crops), recognizer.model.threshold)
    return np.column_stack([best > threshold, scores.argmax(axis=1), best, threshold])


@pytest.mark.parametrize("recipe", ["jets", "spots", "household"])
def test_onnx(trained, recipe, tmp_path):
    recognizer = (
        Recognizer.train(*faces(2, 1), align="none") if recipe == "household" else trained(recipe)
    )
    crops = in_frame(recognizer.model, faces(15, [6])[0])
    assert_decides_as_python(recognizer.model, crops, run_onnx(recognizer, crops, tmp_path))


@pytest.fixture(scope="module")
def orl_probes(data, downloads):
    images = [
        read_image(photo.source)
        for photo in labelled(data / "protocols/orl.csv")
        if photo.role == "probe"
    ]
    return images, [find_faces(image)[0].eyes for image in images]


@pytest.mark.parametrize("recipe", RECIPES)
def test_pythons_decisions_on_orls_probes(trained_on_orl, orl_probes, build, recipe, tmp_path):
    recognizer, (images, eyes) = trained_on_orl(recipe), orl_probes
    model, binary = recognizer.model, build(recognizer, ["-O2"])
    crops = np.array(
        [align(image, pair, model.frame) for image, pair in zip(images, eyes, strict=True)]
    )
    rows = ask(binary, crops)
    assert_decides_as_python(model, crops, rows)
    assert (
        np.mean(ask(binary, images, eyes)[:, :2] == rows[:, :2]) >= 0.99
    )  # its own warp rounds a little differently
    if recipe in ("jets", "spots"):
        assert_decides_as_python(model, crops, run_onnx(recognizer, crops, tmp_path))


def test_spots_fit_a_cortex_m4(trained, program):
    program("arm-none-eabi-gcc")
    model = trained().model
    recognizer = Recognizer(replace(model, gallery=Gallery.empty(64)))
    recognizer.enroll(*faces(40, 1))
    flash, static, stack = cortex_m4.sizes(recognizer)
    assert flash <= 32 * 1024
    assert static + stack <= 2 * 1024
