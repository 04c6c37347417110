"""Frames from a video file, a stream or a camera, and frames to a video file. All are RGB."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path

import cv2
import numpy as np

from facesieve.arrays import Bytes
from facesieve.errors import FacesieveError, PhotoError
from facesieve.files import replacing
from facesieve.photos.containers import is_cut_short

_SUFFIX = re.compile(
    r"\.(3gp|avi|flv|m2ts|m4v|mkv|mov|mp4|mpe?g|mts|ogv|ts|webm|wmv)", re.IGNORECASE
)
_UNDECODED_BYTE = re.compile(r"[\ud800-\udfff]")
USUAL_FRAME_RATE = 25.0
_MAX_FRAME_RATE = 600  # a higher figure is the container's clock, and not a rate
_MAX_DAMAGED_FRAMES = 1000  # in a row, after which a file is taken to have ended
_OPEN_TIMEOUT, _READ_TIMEOUT = 10_000, 5_000  # milliseconds for which a stream may be silent
_MAX_STRETCH = 4  # of a pixel; standard ones reach about 3, and more is a damaged header
_FFMPEG_QUIET = "-8"


def is_video(path: Path) -> bool:
    """Whether this is a file with a video's extension."""
    return bool(_SUFFIX.fullmatch(path.suffix)) and path.is_file()


class VideoReader:
    """The frames of a video, upright and with square pixels, which can be iterated once.

    Parameters
    ----------
    source : Path, int or str
        A file, a camera's number, or a stream's address.

    Attributes
    ----------
    frame_rate : float
        Frames a second, or 25 if the source does not say.
    n_frames : int or None
        The container's estimate, which is good only for a progress bar.
    is_recording : bool
        Whether it has an end, as a file on a disk or a web server has.

    Raises
    ------
    PhotoError
        While iterating, if no frame can be read, and after the last frame of a damaged file.
    """

    def __init__(self, source: Path | int | str) -> None:
        self._file = source if isinstance(source, Path) else None
        self._capture = _open(source)
        self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # OpenCV 4.11 leaves it off
        rate = self._capture.get(cv2.CAP_PROP_FPS)
        count = self._capture.get(cv2.CAP_PROP_FRAME_COUNT)
        self.frame_rate = rate if 0 < rate <= _MAX_FRAME_RATE else USUAL_FRAME_RATE
        self.n_frames = int(count) if 1 <= count < 2**31 else None
        self._pixel_aspect = _pixel_aspect(self._capture)
        is_on_the_web = isinstance(source, str) and source.lower().startswith("http")
        # A live MP4 claims a frame count too, but a bit rate needs the size of the whole.
        has_an_end = self.n_frames and self._capture.get(cv2.CAP_PROP_BITRATE) > 0
        self.is_recording = bool(self._file or (is_on_the_web and has_an_end))

    def __iter__(self) -> Iterator[Bytes]:
        return (frame for _, frame in self.timed())

    def timed(self) -> Iterator[tuple[float, Bytes]]:
        """Each frame with its time in seconds, which starts at 0 and never goes back.

        A recording gives its own time stamps. Other frames are timed as they are read.
        """
        try:
            start, seconds = None, -1 / self.frame_rate
            for frame in self._frames():
                stamp = self._stamp()
                start = stamp if start is None else start
                if stamp - start <= seconds:  # the file has no stamps, or they start again
                    start = stamp - (seconds + 1 / self.frame_rate)
                seconds = stamp - start
                yield seconds, self._as_shown(frame)
        finally:
            self._capture.release()

    def _as_shown(self, frame: cv2.typing.MatLike) -> Bytes:
        """The frame in RGB. A pixel's longer side is stretched, so that no detail is lost."""
        if self._pixel_aspect != 1:
            across, down = max(self._pixel_aspect, 1), max(1 / self._pixel_aspect, 1)
            frame = cv2.resize(frame, None, fx=across, fy=down, interpolation=cv2.INTER_CUBIC)
        return np.asarray(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))

    def _stamp(self) -> float:
        if self.is_recording:
            return self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        return time.monotonic()

    def _frames(self) -> Iterator[cv2.typing.MatLike]:
        """OpenCV fails alike at the end and at a damaged frame, so a file is read on to tell."""
        n_read = n_damaged = n_failures = 0
        while n_failures <= (_MAX_DAMAGED_FRAMES if self._file else 0):
            found, frame = self._capture.read()
            if found:
                n_read, n_damaged, n_failures = n_read + 1, n_damaged + n_failures, 0
                yield frame
            else:
                n_failures += 1
        if not n_read:
            raise PhotoError("no frame can be read from it")
        if self._file and is_cut_short(self._file):
            raise PhotoError(f"it is truncated, and ends after {n_read} frames")
        if n_damaged:
            raise PhotoError(f"{n_damaged} of its frames are damaged")


class VideoWriter(AbstractContextManager["VideoWriter"]):
    """An MP4 file, which takes its size from the first frame.

    The file appears when the `with` block ends, even by an exception, and only if all its frames
    can be read back. Otherwise a FacesieveError says so.

    Parameters
    ----------
    path : Path
        The file to write.
    frame_rate : float
        Frames a second.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     with VideoWriter(Path(folder, "clip.mp4"), 10) as writer:
    ...         for _ in range(3):
    ...             writer.write(np.zeros((48, 64, 3), np.uint8))
    ...     [round(time, 1) for time, _ in VideoReader(Path(folder, "clip.mp4")).timed()]
    [0.0, 0.1, 0.2]
    """

    def __init__(self, path: Path, frame_rate: float) -> None:
        self._path = path
        self._frame_rate = round(frame_rate, 2)  # MPEG-4 keeps it as a ratio of 16-bit numbers
        _silence_ffmpeg()
        self._writer = cv2.VideoWriter()
        self._closing = ExitStack()
        self._draft: Path | None = None
        self._n_written = 0

    def write(self, frame: Bytes) -> None:
        """Add one RGB frame."""
        if self._draft is None:
            self._draft = self._closing.enter_context(
                replacing(self._path, private=True, suffix=".mp4")
            )
            codec = cv2.VideoWriter.fourcc(*"mp4v")
            height, width = frame.shape[:2]
            self._writer.open(_name(self._draft), codec, self._frame_rate, (width, height))
        if not self._writer.isOpened():
            self.__exit__()
        self._writer.write(cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))
        self._n_written += 1

    def __exit__(self, *exception: object) -> None:
        draft, self._draft = self._draft, None
        with self._closing:
            self._writer.release()
            if draft and not self._is_whole(draft):  # OpenCV reports no failed write
                raise OSError("the disk is full, or the frames do not suit MP4")

    def _is_whole(self, draft: Path) -> bool:
        """MP4 keeps its index of frames last. Ctrl-C may have come before one was counted."""
        n_indexed = VideoReader(draft).n_frames
        return n_indexed is not None and n_indexed >= self._n_written and not is_cut_short(draft)


def _open(source: Path | int | str) -> cv2.VideoCapture:
    _silence_ffmpeg()
    if not isinstance(source, str):
        return cv2.VideoCapture(_name(source) if isinstance(source, Path) else source)
    if _UNDECODED_BYTE.search(source):
        raise FacesieveError("The stream's address is not UTF-8 text: percent-encode it.")
    scheme, colon, rest = source.partition(":")
    timeouts = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, _OPEN_TIMEOUT]
    timeouts += [cv2.CAP_PROP_READ_TIMEOUT_MSEC, _READ_TIMEOUT]
    backend = cv2.CAP_FFMPEG  # the others would print the address as they failed
    return cv2.VideoCapture(scheme.lower() + colon + rest, backend, timeouts)


def _pixel_aspect(capture: cv2.VideoCapture) -> float:
    """A pixel's width over its height in the upright frame, or 1 if the source does not say."""
    width, height = capture.get(cv2.CAP_PROP_SAR_NUM), capture.get(cv2.CAP_PROP_SAR_DEN)
    if not (height > 0 and 1 / _MAX_STRETCH <= width / height <= _MAX_STRETCH):
        return 1
    is_on_its_side = capture.get(cv2.CAP_PROP_ORIENTATION_META) % 180 == 90
    return height / width if is_on_its_side else width / height


def _silence_ffmpeg() -> None:
    """Its messages can hold a stream's password. OpenCV reads this once, at its first video."""
    os.environ["OPENCV_FFMPEG_LOGLEVEL"] = _FFMPEG_QUIET


def _name(path: Path) -> str:
    """The path for OpenCV, which crashes on text that is not UTF-8."""
    name = str(path.absolute())
    if _UNDECODED_BYTE.search(name):
        raise FacesieveError(f"The path of the video {path} is not UTF-8 text: rename it.")
    return name
