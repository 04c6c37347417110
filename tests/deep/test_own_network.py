"""`--network FILE.onnx`, with tiny generated networks."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper
from synthetic import face, faces, save, write_folder

from facesieve import FacesieveError, Recognizer
from facesieve.export import export_onnx

RAW = [("Sub", 127.5), ("Mul", 1 / 128)]  # as SFace begins
FRACTIONS = [("Sub", 0.5), ("Div", 0.5)]


def network(path, first=(), shape=(1, 3, 112, 112), seed=0, shared=0.0, flat=True, opset=11):
    """Random filters that ignore brightness, on tiles of 14 pixels. `shared` is added to all."""
    filters = np.random.default_rng(seed).normal(size=(4, 3, 14, 14))
    filters -= filters.mean(axis=(1, 2, 3), keepdims=True)
    steps = [(operator, [np.float32(value)], {}) for operator, value in first]
    if shape[-1] == 3:
        steps.append(("Transpose", [], {"perm": [0, 3, 1, 2]}))
    steps.append(("Conv", [filters, np.full(4, shared)], {"strides": [14, 14]}))
    steps += [("Flatten", [], {})] if flat else []
    nodes, constants = [], []
    for number, (operator, values, attributes) in enumerate(steps):
        names = [f"c{number}{place}" for place in range(len(values))]
        constants += map(
            numpy_helper.from_array, (np.asarray(x, np.float32) for x in values), names
        )
        inputs, outputs = [f"x{number}", *names], [f"x{number + 1}"]
        nodes.append(helper.make_node(operator, inputs, outputs, **attributes))
    source = helper.make_tensor_value_info("x0", TensorProto.FLOAT, shape)
    result = helper.make_tensor_value_info(outputs[0], TensorProto.FLOAT, [1, 256])
    graph = helper.make_graph(nodes, "tiny", [source], [result], constants)
    opsets = [helper.make_opsetid("", opset)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=7), path)
    return path


def trained_with(path, people=2):
    return Recognizer.train(*faces(people, 1), network=path, align="none")


@pytest.mark.parametrize(
    "options", [{"first": RAW}, {"first": FRACTIONS}, {"shape": ("n", 112, 112, 3)}]
)
def test_the_input_scaling_and_layout_are_found_from_the_graph(options, tmp_path):
    plain, other = (
        trained_with(network(tmp_path / f"{number}.onnx", shared=1.0, **each))
        for number, each in enumerate([{}, options])
    )
    assert np.vecdot(plain.embed(face(5, 0)), other.embed(face(5, 0))) > 0.999


def test_a_household_is_named_and_told_that_its_rate_is_unmeasured(run, tmp_path):
    photos, model = write_folder(tmp_path / "photos", 2, 1), tmp_path / "m.sieve"
    options = ["--network", network(tmp_path / "net.onnx"), "--align", "none"]
    assert "unmeasured" in run("train", photos, "-o", model, *options).stderr
    assert "unmeasured" in run("info", model).stdout
    facts = run("info", model, "--json").lines[0]
    assert (facts["recipe"], facts["network"], facts["template_bytes"]) == ("deep", "net.onnx", 256)
    probes = [save(face(person, 3), tmp_path / f"{person}.png") for person in (0, 1, 7)]
    lines = run("identify", model, *probes, "--json").lines
    assert [line["person"] for line in lines] == ["p0", "p1", None]


@pytest.mark.parametrize("people", [3, 12])
def test_the_photos_raise_the_threshold_of_a_network_whose_strangers_are_alike(people, tmp_path):
    recognizer = trained_with(network(tmp_path / "net.onnx", shared=8.0), people)
    strangers = faces(range(100, 200), 1)[0]
    assert np.median(recognizer.embed(strangers) @ recognizer.embed(face(0, 0)).T) > 0.7
    assert recognizer.info()["calibrated_on"] == (12 if people == 12 else 0)
    assert sum(bool(result.person) for result in recognizer.identify(strangers)) <= 2
    assert recognizer.identify(face(1, 4))[0].person == "p1"


def test_a_model_never_runs_with_another_network(run, tmp_path, monkeypatch):
    path, probe = network(tmp_path / "net.onnx", seed=11), save(face(0, 1), tmp_path / "a.png")
    trained_with(path).save(model := tmp_path / "m.sieve")
    monkeypatch.setattr("facesieve.embedders.onnx_network._local", type("Fresh", (), {})())
    (tmp_path / "moved").mkdir()
    path.rename(tmp_path / "moved/net.onnx")
    assert "is missing" in run("identify", model, probe, status=2).stderr
    network(path, seed=12)
    assert "is another" in run("identify", model, probe, status=2).stderr
    monkeypatch.setenv("FACESIEVE_ASSETS", str(tmp_path / "moved"))
    assert "p0" in run("identify", model, probe).stdout


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: None, "Cannot read"),
        (lambda path: path.write_text("text"), "no ONNX file"),
        (lambda path: network(path, shape=(1, 3, 224, 224)), "takes the shape 1×3×224×224"),
        (lambda path: network(path, flat=False), "gives the shape 1×4×8×8"),
        (lambda path: network(path, shared=np.nan), "gives NaN"),
    ],
)
def test_a_network_that_does_not_fit_is_refused_with_its_cause(make, message, tmp_path):
    make(path := tmp_path / "net.onnx")
    with pytest.raises(FacesieveError, match=message):
        trained_with(path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": 1}, "used whole"),
        ({"recipe": "jets"}, "takes no network"),
        ({"prior": "none"}, "leave out --prior"),
    ],
)
def test_options_that_do_not_go_with_it_are_refused(options, message, tmp_path):
    with pytest.raises(FacesieveError, match=message):
        Recognizer.train(*faces(2, 1), network=network(tmp_path / "net.onnx"), **options)


@pytest.mark.parametrize("shape", [(1, 3, 112, 112), (1, 112, 112, 3)])
def test_its_onnx_export_takes_crops_as_every_other_does(shape, tmp_path):
    recognizer = trained_with(network(tmp_path / "net.onnx", first=RAW, shape=shape))
    session = onnxruntime.InferenceSession(export_onnx(recognizer, tmp_path / "out.onnx"))
    (vector,) = session.run(["vector"], {"crop": recognizer.crops(face(4, 0))})
    np.testing.assert_allclose(vector, recognizer.embed(face(4, 0)), atol=1e-4)
