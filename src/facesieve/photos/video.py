"""Frames from a video file or a camera, and frames to a video file. All are RGB."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path

import cv2
import numpy as np

from facesieve.arrays import Bytes
from facesieve.errors import FacesieveError, PhotoError

_SUFFIXES = {
    "3gp",
    "avi",
    "flv",
    "m2ts",
    "m4v",
    "mkv",
    "mov",
    "mp4",
    "mpeg",
    "mpg",
    "mts",
    "ogv",
    "ts",
    "webm",
    "wmv",
}


def is_video(path: Path) -> bool:
    return path.suffix[1:].lower() in _SUFFIXES and path.is_file()


class VideoReader:
    """The frames of a file, or of the camera with that number."""

    def __init__(self, source: Path | int) -> None:
        self._capture = cv2.VideoCapture(
            source if isinstance(source, int) else str(source.absolute())
        )
        self.frame_rate = self._capture.get(cv2.CAP_PROP_FPS) or 25.0
        self.n_frames = max(0, int(self._capture.get(cv2.CAP_PROP_FRAME_COUNT))) or None

    def __iter__(self) -> Iterator[Bytes]:
        try:
            found, frame = self._capture.read()
            if not found:
                raise PhotoError("no frame can be read from it")
            count = 0
            while found:
                count += 1
                yield np.asarray(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))
                found, frame = self._capture.read()
            if count < 0.9 * (self.n_frames or 0):  # containers only estimate their length
                raise PhotoError(f"it ends after {count} of its {self.n_frames} frames")
        finally:
            self._capture.release()


class VideoWriter(AbstractContextManager["VideoWriter"]):
    """An MP4 file, which takes its size from the first frame."""

    def __init__(self, path: Path, frame_rate: float) -> None:
        self._path, self._frame_rate, self._writer = path, frame_rate, cv2.VideoWriter()

    def write(self, frame: Bytes) -> None:
        codec, size = cv2.VideoWriter.fourcc(*"mp4v"), frame.shape[1::-1]
        if not (
            self._writer.isOpened()
            or self._writer.open(str(self._path.absolute()), codec, self._frame_rate, size)
        ):
            raise FacesieveError(f"Cannot write the video {self._path}: choose another folder.")
        self._writer.write(cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))

    def __exit__(self, *exception: object) -> None:
        self._writer.release()
