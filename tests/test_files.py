import errno
import os
import sys

import numpy as np
import pytest

from facesieve.errors import FacesieveError
from facesieve.files import write_file
from facesieve.report.annotate import AnnotatedVideo, Copies

fcntl = pytest.importorskip("fcntl")


@pytest.mark.parametrize(
    ("fault", "calls"),
    [(0, ["full"] * 2), (errno.ENOTSUP, ["full", "plain"] * 2), (errno.EIO, ["full"])],
)
def test_a_save_on_macos_empties_the_disks_cache(fault, calls, tmp_path, monkeypatch):
    def control(descriptor, command):
        made.append(command)
        if fault:
            raise OSError(fault, os.strerror(fault))

    made = []
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", "full", raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    monkeypatch.setattr(os, "fsync", lambda descriptor: made.append("plain"))
    if fault == errno.EIO:
        with pytest.raises(FacesieveError, match="Cannot write"):
            write_file(b"model", tmp_path / "a")
    else:
        write_file(b"model", tmp_path / "a")
    assert made == calls


def test_annotated_copies_are_private(tmp_path):
    frame, copies = np.zeros((48, 64, 3), np.uint8), Copies(tmp_path)
    copies.write_photo("a.png", frame, [])
    with AnnotatedVideo(copies.unused("a.avi", ".mp4"), 10) as video:
        video.show(0, frame, [])
    modes = {path.name: path.stat().st_mode & 0o777 for path in tmp_path.iterdir()}
    assert modes == {"a.jpg": 0o600, "a.mp4": 0o600}
