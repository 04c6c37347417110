"""Watching footage from its first frame to its last."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import cast

from facesieve.errors import FacesieveError
from facesieve.model import Model
from facesieve.photos.footage import Footage
from facesieve.photos.sources import Image
from facesieve.results import Event
from facesieve.tasks.tracking.album import Album
from facesieve.tasks.tracking.watcher import Notice, Watcher


class Lookout:
    """One camera's footage under watch.

    Parameters
    ----------
    footage : Footage
    watcher : Watcher
    current_model : callable
        Gives the model to use, which may change at any frame.
    camera : str, optional
        What events call the source.
    snapshots : Path, optional
        The folder in which to keep each visit's picture.
    """

    def __init__(
        self,
        footage: Footage,
        watcher: Watcher,
        current_model: Callable[[], Model],
        camera: str | None = None,
        snapshots: Path | None = None,
    ) -> None:
        self._footage = footage
        self._watcher = watcher
        self._current_model = current_model
        self._album = Album(snapshots) if snapshots else None
        self.camera = camera or Path(footage.name).stem

    def events(self) -> Generator[Event, None, None]:
        """Every arrival and departure."""
        with closing(self.notices()) as notices:
            for notice in notices:
                yield notice.event

    def notices(
        self, after_frame: Callable[[float, Image | None], None] = lambda time, frame: None
    ) -> Generator[Notice, None, None]:
        """The same with their pictures. Open visits are ended even by an error or Ctrl-C.

        `after_frame` is also called, with None, twice a second while a live source is silent.
        """
        try:
            with closing(self._footage.timed()) as frames:
                for time, frame in frames:
                    self._watcher.use(self._current_model())
                    yield from self._completed(self._watcher.see(time, frame))
                    after_frame(time, frame)
        except (FacesieveError, KeyboardInterrupt):
            yield from self._completed(self._watcher.finish())
            raise
        self._watcher.use(self._current_model())
        yield from self._completed(self._watcher.finish())

    def _completed(self, notices: list[Notice]) -> Iterator[Notice]:
        if self._album:
            self._album.tidy()
        for event, head in notices:
            time = self._footage.clock(cast(float, event.time))
            notice = Notice(replace(event, time=time, camera=self.camera), head)
            yield self._album.keep(notice) if self._album else notice
