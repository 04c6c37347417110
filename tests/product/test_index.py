"""The index: what it spares, what it erases, and what it survives. And `find`, which uses it."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from synthetic import face, save, write_folder

from facesieve import FacesieveError, pipeline
from facesieve.faces import detect
from facesieve.matching.search import Search
from facesieve.store import index as store


@pytest.fixture
def heap(tmp_path):
    """Three new photos each of p1, p2 and a stranger."""
    return write_folder(tmp_path / "heap", [1, 2, 40], range(5, 8))


@pytest.fixture
def index(tmp_path):
    return tmp_path / "heap.index"


@pytest.fixture
def decoded(monkeypatch):
    """A function that gives the names of the files that were decoded since its last call."""
    names, read_image = [], pipeline.read_image

    def spy(source):
        names.append(getattr(getattr(source, "file", source), "name", "in memory"))
        return read_image(source)

    def take():
        taken, names[:] = sorted(names), []
        return taken

    monkeypatch.setattr(pipeline, "read_image", spy)
    return take


def rows(index, table):
    with closing(sqlite3.connect(index)) as database:
        return database.execute(f"SELECT * FROM {table}").fetchall()


def assert_agree(some, others):
    assert some == [replace(each, score=pytest.approx(each.score, abs=5e-3)) for each in others]


def test_a_second_run_decodes_nothing_and_says_the_same(trained, heap, index, decoded):
    save(np.full((80, 70), 9, np.uint8), heap / "blank.png")
    first, second = (Image.fromarray(face(person, 9)) for person in (3, 4))
    first.save(heap / "pages.tif", save_all=True, append_images=[second])
    (heap / "broken.jpg").write_bytes(b"no photo")
    shutil.copy(heap / "broken.jpg", heap / "broken too.jpg")
    recognizer, photos = trained(), [heap, face(5, 9), heap / "missing.png"]

    results = recognizer.identify(photos, index=index)
    assert_agree(results, recognizer.identify(photos))
    assert {each.status for each in results} == {"match", "unknown", "no_face", "unreadable"}
    decoded()
    assert recognizer.identify(photos, index=index) == results
    assert decoded() == ["broken too.jpg", "broken.jpg", "in memory", "missing.png"]
    assert index.stat().st_mode & 0o777 == 0o600


def test_only_new_content_is_decoded(trained, heap, index, decoded):
    recognizer = trained()
    for shot in range(2):
        save(face(shot, 9), heap / f"{shot}.pgm")
    recognizer.identify(heap, index=index)
    decoded()

    (heap / "p1").rename(heap / "moved")
    one, other = heap / "p2/3.png", heap / "p2/4.png"
    one.rename(heap / "aside"), other.rename(one), (heap / "aside").rename(other)
    os.utime(heap / "p2/5.png", (0, 0))
    before = (heap / "0.pgm").stat()  # an edit that keeps the size and the date
    os.utime(save(face(7, 9), heap / "0.pgm"), ns=(before.st_atime_ns, before.st_mtime_ns))
    shutil.copy(save(face(8, 9), heap / "new.png"), heap / "same.png")

    results = recognizer.identify(heap, index=index)
    assert decoded() == ["0.pgm", "new.png"]
    assert_agree(results, recognizer.identify(heap))


def test_a_photo_that_changes_while_it_is_read_is_read_again(trained, tmp_path, index, monkeypatch):
    photo, read_image = save(face(1, 9), tmp_path / "a.png"), pipeline.read_image
    with monkeypatch.context() as patch:
        overtaken = lambda path: (read_image(path), save(face(2, 9), path))[0]  # noqa: E731
        patch.setattr(pipeline, "read_image", overtaken)
        assert trained().identify(photo, index=index)[0].person == "p1"
    assert trained().identify(photo, index=index)[0].person == "p2"


def test_another_embedder_or_detector_reads_again(trained, heap, index, decoded, monkeypatch):
    spots, jets = trained("spots"), trained("jets")
    spots.identify(heap, index=index)
    assert_agree(jets.find("p1", heap, index=index), jets.find("p1", heap))
    decoded()
    spots.identify(heap, index=index)
    assert not decoded()
    monkeypatch.setattr(detect, "VERSION", detect.VERSION + 1)
    spots.identify(heap, index=index)
    assert len(decoded()) == 9


def test_no_trace_stays_of_photos_that_are_gone(trained, heap, index, tmp_path):
    recognizer = trained()
    recognizer.identify(heap / "p2/../p1", index=index)
    secrets = [packed for _, packed in rows(index, "faces")]
    elsewhere = write_folder(tmp_path / "heap on a stick", [3], 1)
    recognizer.identify([heap, elsewhere], index=index)
    assert all(secret in index.read_bytes() for secret in secrets)

    shutil.rmtree(heap / "p1"), shutil.rmtree(elsewhere)
    recognizer.identify(heap, index=index)
    assert not any(secret in index.read_bytes() for secret in [*secrets, b"/p1/"])
    assert len(rows(index, "faces")) == 7  # a disk that is only unplugged loses nothing


def test_no_other_file_is_taken_for_an_index(run, model_file, heap, tmp_path):
    with closing(sqlite3.connect(theirs := tmp_path / "digikam4.db")) as database:
        database.execute("CREATE TABLE files (name)")
    run("identify", model_file, heap, "--index", cut := tmp_path / "cut")
    cut.write_bytes(cut.read_bytes()[:20_000])
    for path in (model_file, theirs, cut):
        before = path.read_bytes()
        result = run("identify", model_file, heap, "--index", path, status=2)
        assert "not an index" in result.stderr
        assert path.read_bytes() == before
    assert "not a file" in run("identify", model_file, heap, "--index", heap, status=2).stderr


# Saves after every photo, and kills itself in the middle of the given save.
DYING = """
import os, sqlite3, sys
from facesieve.cli import main
from facesieve.store import index

def connect(*arguments, real=sqlite3.connect, left=[int(sys.argv.pop())], **options):
    def count(statement):
        left[0] -= statement.startswith("INSERT INTO faces")
        if not left[0]:
            os.kill(os.getpid(), 9)
    connection = real(*arguments, **options)
    connection.set_trace_callback(count)
    return connection

index._SAVE_EVERY, sqlite3.connect = 0, connect
main()
"""


def test_it_survives_a_kill_and_serves_two_at_once(trained, model_file, heap, index, decoded):
    command = [sys.executable, "-c", DYING, "identify", model_file, heap, "--index", index]
    assert subprocess.run([*command, "5"], capture_output=True).returncode == -signal.SIGKILL
    results = trained().identify(heap, index=index)
    assert len(decoded()) == 5
    assert_agree(results, trained().identify(heap))

    index.unlink()
    both = [subprocess.Popen([*command, "-1"], stdout=subprocess.PIPE) for _ in range(2)]
    assert both[0].communicate() == both[1].communicate()
    assert [each.returncode for each in both] == [0, 0]
    assert len(rows(index, "faces")) == 9


def test_a_run_that_waits_holds_up_no_other(trained, heap, index, monkeypatch):
    monkeypatch.setattr(store, "_PATIENCE", 0)
    waiting = trained().identify_each(heap, index=index)
    first = next(waiting)
    results = trained().identify(heap, index=index)
    assert [first, *waiting] == [[each] for each in results]
    assert len(rows(index, "faces")) == 9


def test_find_lists_a_persons_photos_the_surest_first(run, model_file, heap, index, tmp_path):
    shutil.copy(heap / "p1/0.png", heap / "p2" / os.fsdecode(b"caf\xe9.png"))
    shutil.copy(heap / "p1/1.png", heap / "p40/0.png")
    plain = run("find", model_file, " P1", heap, "--json").lines
    assert {Path(line["path"]).stem for line in plain} == {"0", "1", "2", "caf\udce9"}
    assert [line["score"] for line in plain] == sorted(line["score"] for line in plain)[::-1]
    for _ in range(2):
        result = run("find", model_file, "p1", heap, "--index", index)
        assert result.stdout.splitlines() == [ascii(line["path"])[1:-1] for line in plain]
        assert "in 5 photos, among 11 faces" in result.stderr

    run("find", model_file, "p1", heap, "-o", out := tmp_path / "found")
    assert {path.stem for path in out.iterdir()} == {"0", "0-2", "1", "2", "caf-"}
    assert "in use" in run("find", model_file, "p1", heap, "-o", out, status=2).stderr
    assert "not enrolled" in run("find", model_file, "Ada", heap, status=2).stderr


def test_a_larger_search_asks_more_of_a_face(trained, heap):
    recognizer = trained()
    small = Search(recognizer.model.calibration, 12, 1, 0.5, n_faces=120)
    large = replace(small, n_faces=100_000)
    assert (small.expected_wrong, large.expected_wrong) == pytest.approx((0.1, 0.5))
    match = recognizer.model.matcher.match(recognizer.faces(face(1, 9)))[0]
    marginal = match._replace(score=match.threshold + 1e-6)
    assert small.accepts(marginal)
    assert not large.accepts(marginal)
    assert not recognizer.find("p1", heap, max_wrong=1e-30)
    with pytest.raises(FacesieveError, match="above 0"):
        recognizer.find("p1", heap, max_wrong=0)


@pytest.mark.parametrize("recipe", ["jets", "spots"])
def test_the_shortlist_loses_no_face_that_would_be_named(recipe, trained):
    recognizer = trained(recipe)
    model, noise = recognizer.model, np.random.default_rng(0).normal
    (own,) = recognizer.faces(face(0, 9))
    vectors = own.embedding + np.geomspace(0.01, 2, 300)[:, None] * noise(
        size=(300, len(own.embedding))
    )
    vectors = (vectors / np.linalg.norm(vectors, axis=1)[:, None]).astype(np.float32)
    matches = model.matcher.match([replace(own, embedding=vector) for vector in vectors])
    search = Search(model.calibration, 12, 1, 0.5, n_faces=300)
    is_named = np.array([search.accepts(match) and match.person == "p0" for match in matches])
    is_listed = search.shortlist(model.matcher, 0, vectors)
    assert is_named.any()
    assert is_listed[is_named].all()
    assert not is_listed.all()
