import hashlib
import json
import struct
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from synthetic import embedded, face, faces, listed

from facesieve import Recognizer
from facesieve.errors import ModelFileError
from facesieve.features.weights import compact
from facesieve.matching.codec import Codec
from facesieve.store import schema
from facesieve.store.format import MAGIC, from_bytes, to_bytes

HERE = Path(__file__).parent
RECIPES = ["jets", "spots", "choi2012", "gokberk2003"]
FIXTURES = sorted(HERE.glob("format-*/*.model"))
EVERY_FIXTURE = pytest.mark.parametrize("path", FIXTURES, ids=lambda p: f"{p.parent.name}-{p.stem}")


def parts(content):
    version, size = struct.unpack("<II", content[8:16])
    return version, json.loads(content[24 : 24 + size]), bytearray(content[24 + size : -32])


def sealed(version, header, payload=b""):
    """A file with a good checksum around any contents."""
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    sizes = struct.pack("<IIQ", version, len(text), 24 + len(text) + len(payload) + 32)
    body = MAGIC + sizes + text + bytes(payload)
    return body + hashlib.sha256(body).digest()


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_saved_model_gives_the_same_answers(trained, recipe, tmp_path):
    recognizer, probes = trained(recipe), faces(14, [5])[0]
    recognizer.save(tmp_path / "m")
    loaded = Recognizer.load(tmp_path / "m")
    for ours, theirs in zip(loaded.identify(probes), recognizer.identify(probes), strict=True):
        assert ours == replace(theirs, score=pytest.approx(theirs.score, abs=1e-5))
    assert loaded.info() == recognizer.info()
    assert to_bytes(loaded.model) == to_bytes(recognizer.model)


def test_arrays_of_wider_types_save_and_load(trained):
    model = trained().model
    wide = replace(model.embedder, offset=model.embedder.offset.astype(np.float64))
    assert to_bytes(from_bytes(to_bytes(replace(model, embedder=wide)), "m")) == to_bytes(model)


@EVERY_FIXTURE
def test_files_of_every_format_keep_their_people_and_know_other_photos_of_them(path):
    recognizer, expected = Recognizer.load(path), json.loads(path.with_suffix(".json").read_text())
    assert recognizer.people == expected["people"]
    assert recognizer.info()["templates"] == expected["templates"]
    images, names = faces(4, [7])
    assert [result.closest for result in recognizer.identify(listed(images))] == names
    assert not any(result.person for result in recognizer.identify(listed(faces([40, 50], 1)[0])))


@pytest.mark.parametrize("path", sorted(HERE.glob("format-2/*.model")), ids=lambda path: path.stem)
def test_files_of_format_2_rank_as_their_release_did_and_name_members_alone(path):
    recognizer, expected = Recognizer.load(path), json.loads(path.with_suffix(".json").read_text())
    results = recognizer.identify(listed(faces(6, [7])[0]))
    assert [result.closest for result in results] == expected["closest"]
    are_named = np.array([result.person is not None for result in results])
    assert are_named[:4].any()
    assert not are_named[4:].any()


@pytest.mark.parametrize("path", sorted(HERE.glob("format-3/*.model")), ids=lambda path: path.stem)
def test_files_of_format_3_score_as_when_they_were_saved(path):
    recognizer, expected = Recognizer.load(path), json.loads(path.with_suffix(".json").read_text())
    results = recognizer.identify(faces(6, [7])[0])
    assert [result.score for result in results] == pytest.approx(expected["scores"], abs=2e-3)
    assert recognizer.info()["threshold"] == pytest.approx(expected["threshold"], abs=1e-4)


@EVERY_FIXTURE
def test_each_template_keeps_its_own_id_through_changes_and_saving(path):
    def ids(recognizer):
        return {name: [photo.id for photo in album] for name, album in recognizer.photos.items()}

    recognizer = Recognizer.load(path)
    before = ids(recognizer)
    recognizer.forget("p0")
    recognizer.rename("p1", "p2")
    after = ids(Recognizer(from_bytes(to_bytes(recognizer.model), "m")))
    assert after["p2"] == before["p1"] + before["p2"]
    assert len(set(after["p2"])) == len(after["p2"])


def test_a_number_that_changes_a_decision_comes_from_the_file(trained):
    version, header, payload = parts(to_bytes(trained("jets").model))
    probes = faces(3, [5])[0]
    usual = trained("jets").identify(probes)
    for name, value in {
        "normaliser.cohort_weight": 1,
        "calibration.tail_slope": 9,
        "quality.min_sharpness": 9,
        "embedder.contrast.knee": 1,
    }.items():
        changed = header | {"values": header["values"] | {name: value}}
        model = from_bytes(sealed(version, changed, payload), "m")
        assert Recognizer(model).identify(probes) != usual, name


@EVERY_FIXTURE
def test_files_of_every_format_name_their_people_and_take_new_ones(path, tmp_path, caplog):
    recognizer = Recognizer.load(path)
    recognizer.enroll(listed([face(60, 0)]), "new", force=True)
    recognizer.save(tmp_path / "m")
    results = Recognizer.load(tmp_path / "m").identify(listed(faces([0, 1, 2, 3, 60], [0])[0]))
    assert [result.closest for result in results] == ["p0", "p1", "p2", "p3", "new"]
    assert sum(result.status == "match" for result in results[:4]) >= 2
    assert (results[4].person == "new") != ("would not name" in caplog.text)


@EVERY_FIXTURE
def test_files_of_every_format_score_alike_once_saved_again(path):
    model = Recognizer.load(path).model
    probes = Recognizer(model).faces(listed(faces(6, [7])[0]))
    again = from_bytes(to_bytes(model), "m")
    scores = [
        [result.score for result in Recognizer(each).identify(probes)] for each in (model, again)
    ]
    assert scores[0] == pytest.approx(scores[1], abs=1e-5)


@pytest.mark.parametrize("name", ["spots", "choi2012"])
def test_only_the_people_that_a_format_1_file_was_trained_on_give_offset_back(name, tmp_path):
    recognizer = Recognizer.load(Path(__file__).parent / f"format-1/{name}.model")
    recognizer.enroll(listed([face(60, 0)]), "new", force=True)
    recognizer.rename("p0", "first")
    recognizer.save(tmp_path / "m")
    gallery = Recognizer.load(tmp_path / "m").model.gallery
    assert (gallery.offsets[gallery.rows_named("first")] < 0).all()
    assert (gallery.offsets[gallery.rows_named("new")] == 0).all()


@given(place=st.floats(0, 1, exclude_max=True), bit=st.integers(0, 7))
def test_any_flipped_bit_or_cut_is_refused(trained, place, bit):
    content = bytearray(to_bytes(trained().model))
    at = 1 + int(place**4 * (len(content) - 1))  # the prefix and header get their share
    with pytest.raises(ModelFileError, match="truncated"):
        from_bytes(bytes(content[:at]), "m")
    content[at] ^= 1 << bit
    with pytest.raises(ModelFileError, match="damaged" if at >= 8 else "not a facesieve model"):
        from_bytes(bytes(content), "m")


@pytest.mark.parametrize(
    ("version", "header", "message"),
    [
        (4, b"{}", "newer format 4"),
        (0, b"{}", "no format 0"),
        (2, b"[" * 200_000, "nested too deeply"),
        (1, b'{"a":' * 200_000, "nested too deeply"),
        (2, b"[" + b"[]," * 2_000_000 + b"0]", "too many items"),
        (2, b"\xff\xfe\xfd", "not JSON"),
        (2, b"[]", "lacks a field"),
    ],
    ids=range(7),
)
def test_absurd_headers_are_refused_with_their_cause(version, header, message):
    with pytest.raises(ModelFileError, match=message):
        from_bytes(sealed(version, header), "m")


@pytest.mark.parametrize(
    ("kind", "name", "change", "message"),
    [
        ("values", "framing.height", 10**6, "framing.height is outside"),
        ("values", "normaliser.spread", float("nan"), "normaliser.spread is outside"),
        ("values", "embedder.sampler", "Popen", "embedder.sampler is none of"),
        ("values", "codec.bits", 8, "templates do not fit"),
        ("values", "framing.height", 40, "locations lie outside"),
        ("values", "surprise", 1, "unknown field"),
        ("arrays", "embedder.offset", {"shape": [10**9, 10**9]}, "larger than the file"),
        ("arrays", "embedder.offset", {"shape": [-1, 8]}, "no valid shape"),
        ("arrays", "embedder.offset", {"shape": [8, 32]}, "fits no other"),
        ("arrays", "embedder.offset", {"dtype": "|O8"}, "no known type"),
    ],
)
def test_absurd_fields_are_refused_with_their_cause(trained, kind, name, change, message):
    version, header, payload = parts(to_bytes(trained().model))
    header[kind][name] = header[kind][name] | change if kind == "arrays" else change
    with pytest.raises(ModelFileError, match=message):
        from_bytes(sealed(version, header, payload), "m")


@pytest.mark.parametrize("zone", [-1, 3])
def test_a_zone_that_no_face_has_is_refused(zone):
    version, header, payload = parts((Path(__file__).parent / "format-2/jets.model").read_bytes())
    start = header["arrays"]["encoder.covers.zones"]["start"]
    spoilt = payload[:start] + np.array(zone, "<i4").tobytes() + payload[start + 4 :]
    with pytest.raises(ModelFileError, match="occlusion"):
        from_bytes(sealed(version, header, spoilt), "m")


@EVERY_FIXTURE
def test_nan_is_refused_in_every_array_of_floats(path):
    def float_arrays(node):
        if isinstance(node, dict):
            if node.get("dtype") in ("<f2", "<f4") and 0 not in node["shape"]:
                yield node
            for key, child in node.items():
                yield from float_arrays(child if key != "drift" else None)  # which is not read

    version, header, payload = parts(path.read_bytes())
    entries = list(float_arrays(header))
    assert entries or path.stem in ("gokberk2003", "graph")  # format 1 kept those as bytes
    for entry in entries:
        nan = np.array(np.nan, entry["dtype"]).tobytes()
        spoilt = payload[: entry["start"]] + nan + payload[entry["start"] + len(nan) :]
        with pytest.raises(ModelFileError, match="NaN"):
            from_bytes(sealed(version, header, spoilt), "m")


@given(path=st.sampled_from(FIXTURES), data=st.data())
def test_any_one_absurd_value_is_refused_or_harmless(path, data):
    version, header, payload = parts(path.read_bytes())
    node, key = header, None
    while key is None or (isinstance(node[key], dict | list) and node[key]):
        node = node if key is None else node[key]
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
    node[key] = data.draw(st.sampled_from([10**12, -1, 0, float("inf"), "x", None, [], {}]))
    try:
        model = from_bytes(sealed(version, header, payload), "m")
    except ModelFileError:
        return
    crops = np.resize(face(0, 0), (1, *model.framing.shape))
    assert -1 <= model.matcher.match(embedded(model, crops))[0].score <= 1


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
def test_a_huge_frame_in_format_1_exits_2_under_a_memory_cap(tmp_path):
    version, header, payload = parts((HERE / "format-1/jets.model").read_bytes())
    header["frame"]["shape"] = [100_000, 100_000]
    (tmp_path / "m").write_bytes(sealed(version, header, payload))
    capped = f'ulimit -v 2000000; exec "{sys.executable}" -m facesieve info "{tmp_path / "m"}"'
    done = subprocess.run(["sh", "-c", capped], capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert "framing.height is outside" in done.stderr


def test_the_manual_names_every_group_of_fields():
    page = (HERE.parents[1] / "docs/model-file.md").read_text(encoding="utf-8")
    assert [name for name in schema.SCHEMA if f"`{name.split('.')[0]}.`" not in page] == []


@pytest.mark.parametrize(
    ("bits", "length", "least"), [(2, 2000, 0.93), (4, 101, 0.98), (8, 64, 0.999)]
)
def test_templates_keep_the_direction_and_the_signs(bits, length, least):
    codec = Codec.of(length, bits)
    vectors = np.random.default_rng(0).normal(0, 7, (5, length)).astype(np.float32)
    templates = codec.pack(vectors)
    assert templates.shape == (5, -(-length * bits // 8))
    cosines = np.vecdot(vectors, codec.unpack(templates)) / np.linalg.norm(vectors, axis=1)
    assert cosines.min() > least
    signs = codec.signs(templates)
    differing = np.bitwise_count(signs[0] ^ signs[1]).sum()
    assert differing == np.sum((vectors[0] < 0) != (vectors[1] < 0))


@given(scale=st.floats(1e-6, 1e3), seed=st.integers(0, 100))
def test_compact_weights_are_close_and_stay_as_they_are(scale, seed):
    weights = scale * np.random.default_rng(seed).normal(size=(4, 30)).astype(np.float32)
    assert np.abs(compact(weights) - weights).max() <= np.abs(weights).max() / 127
    np.testing.assert_array_equal(compact(compact(weights)), compact(weights))
