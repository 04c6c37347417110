"""The newest frame of a camera or stream, which a thread of its own keeps reading."""

import logging
import queue
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from facesieve.arrays import Bytes
from facesieve.errors import FacesieveError, PhotoError
from facesieve.photos.video import VideoReader

_TICK = 0.5  # seconds without a frame, after which the reader is told so
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 10.0  # seconds between tries to reconnect, which double

log = logging.getLogger(__name__)


class LiveReader:
    """A camera or a stream. Frames that come while its reader is busy are dropped.

    Parameters
    ----------
    source : int or str
        A camera's number or a stream's address.
    connection : VideoReader, optional
        The source, if it is already open.
    wait : bool
        Whether to keep trying, instead of raising, if the source gives no picture.

    Raises
    ------
    FacesieveError
        While iterating, if the source never gives a picture, or if a camera stops. A stream that
        stops is tried again for as long as it takes.
    """

    def __init__(
        self, source: int | str, connection: VideoReader | None = None, wait: bool = False
    ) -> None:
        self._source = source
        self._name = f"Camera {source}" if isinstance(source, int) else "The stream"
        self._wait = wait
        self._connection = connection or VideoReader(source)
        self.frame_rate = self._connection.frame_rate
        self._start = time.monotonic()
        self._newest = queue.Queue[tuple[float, Bytes] | Exception](maxsize=1)
        self._stopping = threading.Event()

    def timed(self) -> Iterator[tuple[float, Bytes | None]]:
        """The newest frame after its time in seconds, or None twice a second if there is none."""
        thread = threading.Thread(target=self._read, name="facesieve-frames", daemon=True)
        thread.start()
        try:
            while True:
                try:
                    item = self._newest.get(timeout=_TICK)
                except queue.Empty:
                    yield self._now(), None
                    continue
                if isinstance(item, Exception):
                    raise item
                yield item
        finally:
            self._stopping.set()
            thread.join()  # Python would abort if it ended with the thread inside OpenCV

    def clock(self, seconds: float) -> datetime:
        """The local time of day of a frame, even if the system's clock was set meanwhile."""
        age = self._now() - seconds
        return datetime.fromtimestamp(time.time() - age).astimezone()

    def _now(self) -> float:
        return time.monotonic() - self._start

    def _read(self) -> None:
        try:
            has_worked = self._relay()
            is_dropped_stream = has_worked and isinstance(self._source, str)
            if not (self._wait or is_dropped_stream):
                raise FacesieveError(self._problem(has_worked))
            if not has_worked:
                log.warning("%s Waiting for it.", self._problem(has_worked))
            self._keep_reconnecting(has_worked)
        except Exception as error:
            self._offer(error)

    def _problem(self, has_worked: bool) -> str:
        problem = "has stopped giving pictures" if has_worked else "gives no picture"
        is_camera = isinstance(self._source, int)
        remedy = (
            "that it is connected and free" if is_camera else "its address, user name and password"
        )
        return f"{self._name} {problem}: check {remedy}."

    def _keep_reconnecting(self, has_worked: bool) -> None:
        pause = _FIRST_PAUSE
        while not self._stopping.is_set():
            if has_worked:
                log.warning("%s has dropped: reconnecting.", self._name)
            if self._stopping.wait(pause):
                return
            self._connection = VideoReader(self._source)
            has_worked = self._relay(announcement=f"{self._name} is back.")
            pause = _FIRST_PAUSE if has_worked else min(2 * pause, _LONGEST_PAUSE)

    def _relay(self, announcement: str = "") -> bool:
        """Pass on the connection's frames until it ends, and say whether it gave any."""
        has_worked = False
        with suppress(PhotoError):
            for frame in self._connection:
                if announcement and not has_worked:
                    log.warning(announcement)
                has_worked = True
                self._offer((self._now(), frame))
                if self._stopping.is_set():
                    break
        return has_worked

    def _offer(self, item: tuple[float, Bytes] | Exception) -> None:
        with suppress(queue.Empty):
            self._newest.get_nowait()
        self._newest.put(item)
