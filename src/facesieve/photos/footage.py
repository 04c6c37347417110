"""Timed frames from whatever a caller has: a file, a camera, a stream, or frames in memory."""

import math
import os
from collections.abc import Generator, Iterable
from datetime import datetime
from numbers import Real
from pathlib import Path
from typing import TypeAlias, cast

import numpy as np

from facesieve.errors import FacesieveError, PhotoError
from facesieve.photos.addresses import check_is_no_address, is_address
from facesieve.photos.live import LiveReader
from facesieve.photos.sources import Image, PathLike, one_photo
from facesieve.photos.video import USUAL_FRAME_RATE, VideoReader

Frames: TypeAlias = PathLike | int | Iterable[Image] | Iterable[tuple[float, Image]]
Timed: TypeAlias = Generator[tuple[float, Image | None], None, None]


class Footage:
    """Frames with their times, which can be read once.

    Parameters
    ----------
    source : path, int, str or iterable
        A video file, a camera's number, a stream's address, or frames. Each frame is a photo, or
        a pair of a time in seconds and a photo.
    frame_rate : float
        Frames a second, for frames that come without times.
    wait : bool
        Whether a camera or stream that gives no picture is waited for, instead of being an error.

    Attributes
    ----------
    name : str
        What messages and copies call it. It holds no part of an address.
    is_live : bool
        Whether it goes on without waiting for its reader.
    n_frames : int or None
        An estimate, for a progress bar.
    """

    def __init__(
        self, source: Frames, frame_rate: float = USUAL_FRAME_RATE, wait: bool = False
    ) -> None:
        self._reader: VideoReader | LiveReader | None = None
        self._frames: Iterable[object] = ()
        if isinstance(source, int):
            self.name, self._reader = f"camera-{source}", LiveReader(source, wait=wait)
        elif isinstance(source, str) and is_address(source):
            self.name, self._reader = "stream", _stream_reader(source, wait)
        elif isinstance(source, str | os.PathLike):
            self.name, self._reader = os.fspath(source), _file_reader(Path(source))
        else:
            self.name, self._frames = "frames", _checked(source, frame_rate)
        self.is_live = isinstance(self._reader, LiveReader)
        self.frame_rate = self._reader.frame_rate if self._reader else frame_rate
        self.n_frames = self._reader.n_frames if isinstance(self._reader, VideoReader) else None

    def timed(self) -> Timed:
        """Each frame after its time in seconds. A live source without a picture gives None."""
        if self._reader:
            yield from self._reader.timed()
        previous = -math.inf
        for number, item in enumerate(self._frames):
            is_pair = isinstance(item, tuple) and len(item) == 2 and isinstance(item[0], Real)
            pair = item if is_pair else (number / self.frame_rate, item)
            time, frame = cast(tuple[float, Image], pair)
            if not previous <= time < math.inf:
                raise FacesieveError(
                    f"Frame {number} has the time {time}: give seconds that never go back."
                )
            previous = time
            yield float(time), one_photo(frame)

    def clock(self, seconds: float) -> float | datetime:
        """A frame's time as users are given it, which for a live source is the time of day."""
        return self._reader.clock(seconds) if isinstance(self._reader, LiveReader) else seconds


def _file_reader(path: Path) -> VideoReader:
    check_is_no_address(path)
    if not os.path.lexists(path):
        raise FacesieveError(f"{path} does not exist: check its name.")
    return VideoReader(path)


def _stream_reader(address: str, wait: bool) -> VideoReader | LiveReader:
    """A file on a web server has a length. It is read like any file, whole and once."""
    reader = VideoReader(address)
    return reader if reader.is_recording else LiveReader(address, reader, wait)


def _checked(frames: Iterable[object], frame_rate: float) -> Iterable[object]:
    if not 0 < frame_rate < math.inf:
        raise FacesieveError(f"A frame rate of {frame_rate} is not above 0: give, say, 25.")
    is_array = isinstance(frames, np.ndarray)
    shape = np.shape(cast(np.ndarray, frames)) if is_array else ()
    is_one_picture = len(shape) == 2 or (len(shape) == 3 and shape[2] <= 4)
    if is_one_picture or isinstance(frames, bytes) or not isinstance(frames, Iterable):
        raise PhotoError("This is not a sequence of frames: for one photo, use `identify`.")
    return frames
