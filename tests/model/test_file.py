import errno
import hashlib
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from synthetic import face, faces, save

from facesieve import FacesieveError, Recognizer
from facesieve.errors import ModelFileError
from facesieve.model.format import from_bytes, to_bytes
from facesieve.model.templates import Codec

RECIPES = ["jets", "spots", "choi2012", "gokberk2003"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and signals")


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


@posix
def test_the_file_is_private_and_a_link_stays_a_link(model_file, run):
    (link := model_file.with_name("link")).symlink_to(model_file)
    run("forget", link, "p1")
    assert link.is_symlink()
    assert "p1" not in Recognizer.load(model_file).people
    assert model_file.stat().st_mode & 0o777 == 0o600


def test_forget_leaves_no_trace_in_the_folder(model_file, run):
    with Recognizer.edit(model_file) as recognizer:
        recognizer.enroll(face(50, 0), "to be forgotten")
    traces = [b"to be forgotten", recognizer.model.gallery.templates[-1].tobytes()]
    assert all(trace in model_file.read_bytes() for trace in traces)
    model_file.with_name(f".{model_file.name}.part").write_bytes(
        model_file.read_bytes()
    )  # as a kill leaves it
    run("forget", model_file, "to be forgotten")
    assert not any(
        trace in path.read_bytes() for trace in traces for path in model_file.parent.iterdir()
    )


def test_a_full_disk_leaves_the_old_file(model_file, run, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = model_file.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in run("forget", model_file, "p1", status=2).stderr
    assert model_file.read_bytes() == before
    assert not list(model_file.parent.glob("*.part"))


@posix
def test_a_kill_while_saving_leaves_the_old_file_and_no_stale_lock(model_file, run):
    before = model_file.read_bytes()
    script = "import os; os.fsync = lambda _: os.kill(os.getpid(), 9); from facesieve.cli import main; main()"
    assert (
        subprocess.run(
            [sys.executable, "-c", script, "forget", model_file, "p1"], check=False
        ).returncode
        == -9
    )
    assert model_file.read_bytes() == before
    run("forget", model_file, "p1")


def test_eight_enrolments_at_once_lose_nobody(model_file, tmp_path):
    command = [sys.executable, "-m", "facesieve", "enroll", model_file, "--name"]
    jobs = [
        subprocess.Popen([*command, f"new{i}", save(face(20 + i, 0), tmp_path / f"{i}.png")])
        for i in range(8)
    ]
    assert [job.wait() for job in jobs] == [0] * 8
    assert len(Recognizer.load(model_file).people) == 12 + 8


def test_saving_never_drops_what_another_writer_added(model_file, trained):
    first, second = Recognizer.load(model_file), Recognizer.load(model_file)
    for name in ("one", "two"):
        first.enroll(face(30, len(name)), name)
        first.save(model_file)
    for stale, message in (
        (second, "changed since"),
        (trained(), "14 enrolled people, who would be lost"),
    ):
        with pytest.raises(FacesieveError, match=message):
            stale.save(model_file)
    second.save(model_file, overwrite=True)
    assert len(Recognizer.load(model_file).people) == 12


def test_a_stale_save_cannot_bring_back_the_last_person(tmp_path):
    (stale := Recognizer.train(face(0, 0), "only", align="none")).save(path := tmp_path / "m")
    with Recognizer.edit(path) as recognizer:
        recognizer.forget("only")
    with pytest.raises(FacesieveError, match="changed since"):
        stale.save(path)
