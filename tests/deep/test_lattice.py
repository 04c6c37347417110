"""A table of layers, its lattice and its rule, on a tiny generated network."""

from dataclasses import replace

import numpy as np
import onnxruntime
import pytest

from facesieve import Face, Recognizer, runtime
from facesieve.embedders import trunks
from facesieve.embedders.lattice import LatticeEmbedder
from facesieve.embedders.layers import Head, Layer, LayerTable
from facesieve.embedders.tflite import as_tflite
from facesieve.export import export_onnx
from facesieve.features.gabor import unit
from facesieve.features.weights import compact
from facesieve.matching.cosine import PlainCosine
from facesieve.matching.shortlist import ALL_AT_ONCE
from facesieve.store.format import from_bytes, to_bytes
from facesieve.store.priors import packaged

RNG = np.random.default_rng(0)
CROPS = RNG.integers(256, size=(6, 112, 112, 3), dtype=np.uint8)
CROPS[0] //= 8  # so that it is brightened


def normal(*shape):
    return RNG.standard_normal(shape, np.float32)


def layer(side, inputs, stride, **more):
    weights = RNG.integers(-100, 100, (8, side, side, inputs), dtype=np.int8)
    return Layer(weights, np.full(8, 2**-7, np.float32), normal(8) / 9, stride, 1, 1, **more)


TRUNK = (
    layer(3, 3, 2, slopes=normal(8)),
    *(layer(3, 1, 2, slopes=normal(8)) for _ in range(3)),
    layer(3, 1, 1),
    layer(1, 8, 1, shortcut=3),
)
TABLE = LayerTable(1, TRUNK, Head(normal(49, 8), normal(49, 8, 512), normal(512)))
MEANS, PROJECTION, MASK = (compact(normal(*shape)) for shape in [(49, 8), (256, 512), (49, 8)])


@pytest.fixture
def model(monkeypatch):
    """The packaged model around the tiny network. Some of the crops count as masked."""
    trunk = trunks.Trunk(TABLE, runtime.Network(as_tflite(TRUNK)))
    monkeypatch.setattr(trunks, "_load", lambda checksum: trunk)
    border = float(np.median(np.tensordot(trunk.lattices(CROPS) - MEANS, MASK)))
    embedder = LatticeEmbedder("tiny", np.array([24, 3, 40]), 4, MEANS, PROJECTION, MASK, border)
    return replace(packaged("deep", "mbf"), embedder=embedder)


def test_python_onnx_and_a_saved_file_give_the_same_vectors(model, tmp_path):
    vectors = unit(model.embedder(CROPS))
    assert np.sum(~vectors[:, :256].any(axis=1)) == 3
    session = onnxruntime.InferenceSession(export_onnx(Recognizer(model), tmp_path / "m.onnx"))
    np.testing.assert_allclose(session.run(["vector"], {"crop": CROPS})[0], vectors, atol=1e-4)
    np.testing.assert_allclose(unit(from_bytes(to_bytes(model), "m").embedder(CROPS)), vectors)


def test_only_the_chosen_cells_count_and_the_second_view_has_only_the_upper_ones(model):
    embedder = replace(model.embedder, mask_weights=0 * MASK, mask_bias=1)
    lattice = normal(1, 49, 8)

    def views_changed_by(cell):
        poked = lattice + (np.arange(49) == cell)[:, None]
        return (embedder.join(poked) != embedder.join(lattice + 0.0 * poked)).reshape(2, -1).any(1)

    changed = [views_changed_by(cell).tolist() for cell in (3, 40, 5)]
    assert changed == [[True, True], [True, False], [False, False]]
    assert embedder.head.matrices.shape == (3, 8, 512)
    assert embedder.locations.tolist() == [[56, 56], [8, 56], [88, 88]]


def test_a_dark_crop_gives_the_vector_of_one_that_is_less_dark(model):
    darker, dark = model.embedder(np.array([CROPS[0], 3 * CROPS[0]]))
    np.testing.assert_allclose(darker, dark, atol=1e-4)


def as_face(whole, upper):
    return Face(embedding=unit(np.concatenate([whole, upper])))


def test_faces_are_compared_in_the_first_view_that_both_show(model):
    model = replace(model, calibration=replace(model.calibration, rule=RULE))
    whole, upper, other = unit(normal(3, 256))
    hidden = np.zeros(256, np.float32)
    both = model.enrolling("aa", [as_face(whole, upper), as_face(hidden, upper)]).matcher
    masked = model.enrolling("a", [as_face(hidden, upper)]).matcher
    probes = [as_face(whole, other), as_face(other, upper), as_face(hidden, upper)]
    assert [each.score for each in both.match(probes)] == pytest.approx([1, 0, 0.8], abs=0.15)
    assert [each.score for each in masked.match(probes)] == pytest.approx([0, 0.8, 0.8], abs=0.15)
    assert both.verify(*probes[1:]).score == pytest.approx(0.8)


RULE = PlainCosine(0.1, np.float32([1, 0.8]))


def test_more_photos_of_a_person_do_not_raise_a_strangers_score(model):
    child, person = normal(2, 512)
    photos = [Face(embedding=unit(child + person + 2 * each)) for each in normal(10, 512)]
    strangers = [Face(embedding=unit(child + 2 * each)) for each in normal(200, 512)]
    few, many = (
        np.mean(
            [each.score for each in model.enrolling("a" * n, photos[:n]).matcher.match(strangers)]
        )
        for n in (1, 10)
    )
    assert 0.1 < many < few + 0.03


def test_what_a_lamp_adds_to_every_face_names_no_stranger(model):
    def lit(vectors):
        return [Face(embedding=unit(np.tile(each + 0.8 * lamp, 2))) for each in vectors]

    rule = replace(model.calibration.rule, gallery_weight=1.5)
    model = replace(model, calibration=replace(model.calibration, rule=rule))
    lamp, members = normal(256), normal(3, 256)
    matcher = model.enrolling("abc", lit(members)).matcher
    strangers = lit(normal(100, 256))
    assert np.mean(matcher.similarities(strangers).max(axis=1) > matcher.threshold) > 0.9
    assert not any(match.person for match in matcher.match(strangers))
    assert [match.person for match in matcher.match(lit(members))] == list("abc")


def test_a_large_gallery_finds_the_same_people_at_a_higher_threshold(model):
    people = unit(normal(ALL_AT_ONCE + 1, 512))
    names = [str(number) for number in range(len(people))]
    matcher = model.enrolling(names, [Face(embedding=each) for each in people]).matcher
    probes = [Face(embedding=unit(each + normal(512) / 60)) for each in people[::200]]
    assert [match.person for match in matcher.match(probes)] == names[::200]
    assert matcher.threshold > model.matcher.threshold
