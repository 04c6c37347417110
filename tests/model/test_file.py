import hashlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from synthetic import faces

from facesieve import Recognizer
from facesieve.errors import ModelFileError
from facesieve.model.format import from_bytes, to_bytes
from facesieve.model.templates import Codec

RECIPES = ["jets", "spots", "choi2012", "gokberk2003"]


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_saved_model_gives_the_same_answers(trained, recipe, tmp_path):
    recognizer, probes = trained(recipe), faces(14, [5])[0]
    recognizer.save(tmp_path / "m")
    loaded = Recognizer.load(tmp_path / "m")
    assert loaded.identify(probes) == recognizer.identify(probes)
    assert loaded.info() == recognizer.info()


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parent.glob("format-*/*.model")), ids=lambda path: path.stem
)
def test_files_of_every_released_format_still_name_their_people(path):
    results = Recognizer.load(path).identify(faces(4, [0])[0])
    assert [result.person for result in results] == ["p0", "p1", "p2", "p3"]
    expected = np.loadtxt(path.with_suffix(".scores"))
    np.testing.assert_allclose(
        [r.score for r in Recognizer.load(path).identify(faces(6, [7])[0])], expected, atol=2e-3
    )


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
    ("old", "new", "message"),
    [
        (b"\n\x01\x00", b"\n\x02\x00", "newer format 2"),
        (b'"Frame"', b'"Popen"', "did not write"),
        (b'"<f4"', b'"|O8"', "did not write"),
    ],
)
def test_newer_and_forged_files_are_refused(trained, old, new, message):
    body = to_bytes(trained().model)[:-32].replace(old, new, 1)
    with pytest.raises(ModelFileError, match=message):
        from_bytes(body + hashlib.sha256(body).digest(), "m")


@pytest.mark.parametrize(
    ("bits", "length", "least"), [(2, 2000, 0.93), (4, 101, 0.98), (8, 64, 0.999), (32, 9, 0.99999)]
)
def test_templates_keep_the_direction(bits, length, least):
    codec, vectors = (
        Codec(length, bits),
        np.random.default_rng(0).normal(0, 7, (5, length)).astype(np.float32),
    )
    assert codec.pack(vectors).shape == (5, -(-length * bits // 8))
    assert np.diag(codec.scores(vectors, codec.unpack(codec.pack(vectors)))).min() > least


def test_float_scores_rank_as_euclidean_distance_does():
    probes, stored = np.random.default_rng(0).normal(size=(2, 20, 5))
    distances = np.linalg.norm(probes[:, None] - stored, axis=2)
    np.testing.assert_array_equal(
        np.argsort(-Codec(5, 32).scores(probes, stored)), np.argsort(distances)
    )
