import subprocess

import cv2
import numpy as np
import pytest
from synthetic import face

from facesieve.errors import FacesieveError, PhotoError
from facesieve.photos.video import VideoReader, VideoWriter


@pytest.fixture
def clip(tmp_path):
    """Four seconds at 10 frames a second."""
    with VideoWriter(path := tmp_path / "clip.mp4", 10) as writer:
        for shot in range(40):
            writer.write(np.dstack([face(0, shot)] * 3))
    return path


@pytest.fixture
def convert(clip, program):
    def ffmpeg(name, before="", after=""):
        path = clip.with_name(name)
        options = ["-v", "error", *before.split(), "-i", clip, *after.split(), path]
        subprocess.run([program("ffmpeg"), *options], check=True)
        return path

    return ffmpeg


def test_a_trimmed_video_is_whole(convert):
    reader = VideoReader(convert("trimmed.mp4", "-ss 2.2", "-c copy"))
    assert len(list(reader)) == 18 < reader.n_frames


def test_frames_of_a_variable_rate_have_their_own_times(convert):
    path = convert("uneven.mkv", after=r"-vf select=lt(n\,3)+eq(n\,30) -fps_mode vfr")
    times = [time for time, _ in VideoReader(path).timed()]
    assert times == pytest.approx([0, 0.1, 0.2, 3])


@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", "-movflags faststart"), ("a.mkv", ""), ("a.avi", "")]
)
def test_a_truncated_video_is_reported(convert, name, options):
    path = convert(name, after=f"-c copy {options}")
    assert len(list(VideoReader(path))) == 40
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(PhotoError, match="truncated"):
        list(VideoReader(path))


def test_frames_after_a_damaged_stretch_are_read(clip):
    content = bytearray(clip.read_bytes())
    start, length = len(content) // 3, len(content) // 6
    content[start : start + length] = bytes(length)
    clip.write_bytes(content)
    times = []
    with pytest.raises(PhotoError, match="damaged"):
        times.extend(time for time, _ in VideoReader(clip).timed())
    assert times[-1] == pytest.approx(3.9)


def tag_as_turned_clockwise(clip):
    content, one = clip.read_bytes(), 0x10000
    identity, clockwise = (
        np.array(matrix, ">i4").tobytes() for matrix in ([one, 0, 0, 0, one], [0, one, 0, -one, 0])
    )
    track = content.index(b"tkhd")
    clip.write_bytes(content[:track] + content[track:].replace(identity, clockwise, 1))


def test_a_rotation_tag_applies(clip):
    upright = next(iter(VideoReader(clip)))
    tag_as_turned_clockwise(clip)
    np.testing.assert_array_equal(next(iter(VideoReader(clip))), np.rot90(upright, -1))


@pytest.mark.parametrize(("squeeze", "turns"), [("iw/2:ih", 0), ("iw:ih/2", 0), ("iw/2:ih", 1)])
def test_pixels_that_are_not_square_are_made_so(clip, convert, squeeze, turns):
    shown = np.rot90(next(iter(VideoReader(clip))), -turns)
    path = convert("squeezed.mp4", after=f"-vf scale={squeeze} -c:v mpeg4 -q:v 1")
    if turns:
        tag_as_turned_clockwise(path)
    frame = next(iter(VideoReader(path)))
    assert frame.shape == shown.shape
    assert np.corrcoef(frame.ravel(), shown.ravel())[0, 1] > 0.9


@pytest.mark.parametrize("unknown", [-1, 0, float("nan"), 90_000])
def test_an_unknown_frame_rate(clip, unknown, monkeypatch):
    class Vague:
        def __init__(self, name, capture=cv2.VideoCapture):
            real = capture(name)
            self.read, self.set, self.release = real.read, real.set, real.release

        def get(self, property):
            return 0 if property == cv2.CAP_PROP_POS_MSEC else unknown

    monkeypatch.setattr(cv2, "VideoCapture", Vague)
    times = [time for time, _ in VideoReader(clip).timed()]
    assert times == pytest.approx(np.arange(40) / 25)


def test_a_name_that_would_crash_opencv_is_refused(tmp_path):
    with pytest.raises(FacesieveError, match="not UTF-8"):
        VideoReader(tmp_path / "caf\udce9.mp4")
