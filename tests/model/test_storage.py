"""Saving and locking model files."""

import errno
import os
import stat
import subprocess
import sys

import pytest
from synthetic import face, save

from facesieve import FacesieveError, Recognizer
from facesieve.files import write_file

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and signals")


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
    left_by_a_kill = model_file.with_name(f".{model_file.name}.part")
    left_by_a_kill.write_bytes(model_file.read_bytes())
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
    script = "import os, facesieve.cli as c; os.fsync = lambda _: os.kill(os.getpid(), 9); c.main()"
    killed = subprocess.run([sys.executable, "-c", script, "forget", model_file, "p1"], check=False)
    assert killed.returncode == -9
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
    for person, name in enumerate(("one", "two"), start=30):
        first.enroll(face(person, 0), name)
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


@posix
def test_saving_keeps_the_owner_and_mode_and_shuts_nobody_out(model_file, run):
    owner = (1234, 5678) if os.getuid() == 0 else (os.getuid(), os.getgid())
    os.chown(model_file, *owner)
    model_file.chmod(0o640)
    os.utime(model_file, (0, 0))
    run("forget", model_file, "p1")
    status = model_file.stat()
    assert (status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode)) == (*owner, 0o640)
    assert status.st_mtime > 0
    (lock,) = model_file.parent.glob(".*.lock")
    assert lock.stat().st_mode & stat.S_IWOTH


def test_a_read_only_model_is_not_rewritten(model_file, run):
    before = model_file.read_bytes()
    model_file.chmod(0o444)
    assert "read-only" in run("forget", model_file, "p1", status=2).stderr
    assert model_file.read_bytes() == before


@posix
def test_the_file_and_then_its_folder_are_synced(tmp_path, monkeypatch):
    path, synced = tmp_path / "file", []

    def note(descriptor):
        synced.append((stat.S_ISDIR(os.fstat(descriptor).st_mode), path.exists()))

    monkeypatch.setattr(os, "fsync", note)
    write_file(b"new", path)
    assert synced == [(False, False), (True, True)]


def test_saving_waits_for_a_reader_as_on_windows(tmp_path, monkeypatch):
    refusals, replace = [PermissionError(errno.EACCES, "in use")] * 3, os.replace

    def replace_when_free(old, new):
        if refusals:
            raise refusals.pop()
        replace(old, new)

    monkeypatch.setattr(os, "replace", replace_when_free)
    write_file(b"new", tmp_path / "file")
    assert (refusals, (tmp_path / "file").read_bytes()) == ([], b"new")


@posix
def test_only_plain_files_are_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "link").symlink_to("pipe")
    (tmp_path / "loop").symlink_to("loop")
    for name, message in (("link", "not a file"), ("loop", "symbolic links"), ("", "not a file")):
        with pytest.raises(FacesieveError, match=message):
            write_file(b"new", tmp_path / name)
    assert (tmp_path / "pipe").is_fifo()
