"""How commands end when they are stopped, or when the machine fails them."""

import os
import signal
import subprocess
import sys

import cv2
import numpy as np
import pytest
from synthetic import face, save

from facesieve import Recognizer
from facesieve.photos.video import VideoReader, VideoWriter

resource = pytest.importorskip("resource", reason="needs POSIX signals and limits")


def start(*arguments, **options):
    command = [sys.executable, "-m", "facesieve", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, **pipes | options)


def write_clip(path, n_frames):
    frame = cv2.resize(np.dstack([face(1, 4)] * 3), (280, 320))
    with VideoWriter(path, 10) as writer:
        for _ in range(n_frames):
            writer.write(frame)
    return path


@pytest.mark.parametrize("status", [130, 141], ids=["Ctrl-C", "head"])
def test_stopping_is_quiet(model_file, tmp_path, status):
    photo = save(cv2.resize(face(1, 4), (1400, 1600)), tmp_path / "a.jpg")
    with start("identify", model_file, *[photo] * 2000) as job:
        job.stdout.readline()
        if status == 130:
            job.send_signal(signal.SIGINT)
        else:
            job.stdout.close()
        assert (job.wait(), job.stderr.read()) == (status, b"")


def test_ctrl_c_leaves_a_playable_video(model_file, tmp_path):
    clip = write_clip(tmp_path / "clip.mp4", 1000)
    with start("identify", model_file, clip, "--annotate", tmp_path / "out") as job:
        job.stdout.readline()
        job.send_signal(signal.SIGINT)
        job.communicate()
    assert job.returncode == 130
    assert 0 < len(list(VideoReader(tmp_path / "out/clip.mp4"))) < 1000


@pytest.mark.parametrize("name", ["clip.mp4", "photo.png"])
def test_a_full_disk_fails_and_leaves_no_broken_copy(model_file, tmp_path, name):
    write_clip(tmp_path / "clip.mp4", 20)
    save(face(1, 4), tmp_path / "photo.png")
    job = start(
        *("identify", model_file, tmp_path / name, "--annotate", tmp_path / "out"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert b"Cannot write" in job.communicate()[1]
    assert (job.returncode, list((tmp_path / "out").iterdir())) == (2, [])


def test_output_that_cannot_be_written_is_a_failure(model_file, tmp_path):
    photo = save(face(1, 4), tmp_path / "a.png")
    with photo.open("rb") as unwritable:
        job = start("verify", model_file, photo, photo, stdout=unwritable, stderr=unwritable)
    assert job.wait() == 2


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (MemoryError(), "Ran out of memory"),
        (cv2.error("(-4:Insufficient memory) Failed to allocate"), "Ran out of memory"),
        (KeyError("x"), "Unexpected KeyError"),
    ],
)
def test_no_failure_looks_like_different_people(run, model_file, monkeypatch, error, message):
    def fail(*arguments):
        raise error

    monkeypatch.setattr(Recognizer, "verify", fail)
    assert message in run("verify", model_file, "a", "b", status=2).stderr


@pytest.mark.parametrize(
    "arguments",
    ["train . -o loop", "export people.sieve --to c -o loop/c", "evaluate . --report loop"],
)
def test_a_loop_of_links_as_output(run, model_file, monkeypatch, arguments):
    monkeypatch.chdir(model_file.parent)
    model_file.with_name("loop").symlink_to("loop")
    assert "symbolic links" in run(*arguments.split(), status=2).stderr
