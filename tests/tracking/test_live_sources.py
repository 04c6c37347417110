import http.server
import itertools
import json
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import partial

import cameras
import cv2
import door
import numpy as np
import pytest

from facesieve import Recognizer
from facesieve.cli import watch
from facesieve.photos.live import LiveReader
from facesieve.photos.video import VideoReader
from facesieve.store import snapshots

SHAPE = (192, 256)


@pytest.fixture
def picture(visitor):
    def of(person):
        standing = visitor(person, (0, 128, 96, 100), (1, 128, 96, 100))
        return next(door.frames([standing], 1, shape=SHAPE))[1]

    return of


@pytest.fixture
def plug_in(monkeypatch):
    """Put a made-up camera in place of every real one. It goes away after its frames."""

    def camera(frames):
        frames = iter(frames)

        class Capture:
            set = release = __init__ = lambda *arguments: None

            def get(self, property):
                return -1

            def read(self):
                time.sleep(0.01)
                frame = next(frames, None)
                return frame is not None, frame

        monkeypatch.setattr(cv2, "VideoCapture", Capture)

    return camera


@pytest.mark.parametrize("protocol", [cameras.Mjpeg, cameras.Rtsp])
def test_a_stream_that_drops_is_picked_up_again(household, picture, protocol, caplog):
    scenes = [(picture("s2"), 0.3), (picture("s2"), 0), (picture("s5"), 60)]
    with cameras.serving(protocol, scenes) as address, closing(household.watch(address)) as events:
        arrival = next(event for event in events if event.person == "s5")
    assert abs(arrival.time - datetime.now(UTC)) < timedelta(seconds=30)
    assert caplog.messages == ["The stream has dropped: reconnecting.", "The stream is back."]
    assert "facesieve-frames" not in [thread.name for thread in threading.enumerate()]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP])
def test_the_command_follows_its_model_and_ends_well_when_stopped(
    household_file, picture, tmp_path, stop
):
    with cameras.serving(cameras.Mjpeg, [(picture("s2"), 60)]) as address:
        options = ["watch", household_file, address, "--json", "--annotate", tmp_path / "named"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [sys.executable, "-m", "facesieve", *options]
        heeding = partial(signal.signal, stop, signal.SIG_DFL)  # the tests may run under nohup
        with subprocess.Popen(command, preexec_fn=heeding, **pipes) as process:
            arrival = json.loads(process.stdout.readline())
            household_file.write_text("damaged")
            warning = process.stderr.readline()
            process.send_signal(stop)
            output, errors = process.communicate()
    assert (arrival["event"], arrival["person"]) == ("arrived", "s2")
    assert datetime.fromisoformat(arrival["time"]).tzinfo
    assert "last read stays in use" in warning
    assert (json.loads(output)["event"], errors, process.returncode) == ("left", "", 130)
    assert next(iter(VideoReader(tmp_path / "named/stream.mp4"))).shape[:2] == SHAPE


class Playlist(http.server.BaseHTTPRequestHandler):
    """Its one segment is missing, and FFmpeg's message about that holds the whole address."""

    scheme = "http"
    content = b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\ngone.ts\n#EXT-X-ENDLIST\n"

    def do_GET(self):
        if self.path.endswith(".ts"):
            self.send_error(404)
            return
        start, length = int(self.headers["Range"].strip("bytes=-")), len(self.content)
        self.send_response(206)
        self.send_header("Content-Range", f"bytes {start}-{length - 1}/{length}")
        self.end_headers()
        self.wfile.write(self.content[start:])

    def log_message(self, *arguments):
        pass


@pytest.mark.parametrize(
    "arguments",
    [
        "watch {address} {model}",
        "watch {model} door.mp4 {address}",
        "watch {model} admin:hunter2@127.0.0.1/live",
        "enroll {model} --name s9 {address}",
        "enroll {address} --name s9 {model}",
        "identify {model} {address}",
        "info {address}",
        "train {address} -o {model}.new",
    ],
)
def test_a_password_is_never_printed(run, household_file, arguments, capfd):
    with cameras.serving(Playlist) as address:
        result = run(*arguments.format(model=household_file, address=address).split(), status=2)
    assert "Error" in result.stderr
    assert "hunter2" not in result.output + "".join(capfd.readouterr())


def test_ffmpeg_prints_no_password_either(household_file):
    with cameras.serving(Playlist) as address:
        command = [sys.executable, "-m", "facesieve", "watch", household_file, f"{address}.m3u8"]
        result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.splitlines() == [
        "Error: The stream gives no picture: check its address, user name and password."
    ]


def test_a_file_on_a_web_server_is_read_whole_and_once(household, visitor, tmp_path):
    standing = visitor("s2", (1, 128, 96, 100), (2, 128, 96, 100))
    clip = door.write_clip(tmp_path / "door.mp4", [standing], 3, shape=SHAPE)
    handler = type("File", (Playlist,), {"content": clip.read_bytes()})
    with cameras.serving(handler) as address:
        assert list(household.watch(address, camera="door")) == list(household.watch(clip)) != []

    class Endless(handler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + self.content)

    with cameras.serving(Endless) as address:
        reader = VideoReader(address)
    assert (reader.n_frames, reader.is_recording) == (30, False)


def test_a_slow_reader_gets_the_newest_frame(plug_in):
    has_sent_ten, is_done = threading.Event(), threading.Event()

    def frames():
        yield from (np.full((8, 8, 3), number, np.uint8) for number in range(10))
        has_sent_ten.set()
        is_done.wait()

    plug_in(frames())
    with closing(LiveReader(0).timed()) as timed:
        next(timed)
        has_sent_ten.wait()
        _, newest = next(timed)
        is_done.set()
    assert newest.max() == 9


def test_a_camera_that_goes_away_ends_its_visits_and_fails(run, household_file, picture, plug_in):
    plug_in([picture("s2")] * 150)
    result = run("watch", household_file, 0, status=2)
    assert [line.split("  ")[-1] for line in result.stdout.splitlines()] == [
        "s2 arrived",
        "s2 left",
    ]
    assert "Camera 0 has stopped" in result.stderr


def test_a_missing_camera_is_an_error(run, household_file, plug_in):
    plug_in([])
    assert "Camera 3 gives no picture" in run("watch", household_file, 3, status=2).stderr


def test_a_service_waits_for_its_camera(run, household_file, picture, tmp_path, monkeypatch):
    monkeypatch.setattr(watch, "_print", lambda *given: signal.raise_signal(signal.SIGINT))
    with cameras.serving(cameras.Mjpeg, [(picture("s2"), 0), (picture("s2"), 60)]) as address:
        result = run("watch", household_file, address, "--snapshots", tmp_path, status=130)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    assert "Waiting for it" in result.stderr
    assert [each.person for each in snapshots.recent(tmp_path)] == ["s2"]


def test_enrolling_from_a_camera(run, household_file, picture, orl, plug_in):
    plug_in(itertools.repeat(picture("s9")))
    run("enroll", household_file, "--name", "s9", "--camera", 0, "--seconds", 0.5)
    recognizer = Recognizer.load(household_file)
    assert recognizer.identify(orl["s9"][0])[0].person == "s9"
    assert recognizer.photos["s9"][0].file.startswith(f"camera-0#t={datetime.now():%Y}")
