"""Watching footage from its first frame to its last."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace
from typing import cast

from facesieve.errors import FacesieveError
from facesieve.model import Model
from facesieve.photos.footage import Footage
from facesieve.photos.sources import Image
from facesieve.results import Event
from facesieve.tasks.tracking.watcher import Watcher


def events_in(
    footage: Footage,
    watcher: Watcher,
    current_model: Callable[[], Model],
    after_frame: Callable[[float, Image], None] = lambda time, frame: None,
) -> Generator[Event, None, None]:
    """Every arrival and departure. Open visits are ended even by an error or Ctrl-C."""

    def on_the_clock(events: list[Event]) -> list[Event]:
        return [replace(event, time=footage.clock(cast(float, event.time))) for event in events]

    try:
        with closing(footage.timed()) as frames:
            for time, frame in frames:
                yield from on_the_clock(watcher.see(current_model(), time, frame))
                if frame is not None:
                    after_frame(time, frame)
    except (FacesieveError, KeyboardInterrupt):
        yield from on_the_clock(watcher.finish())
        raise
    yield from on_the_clock(watcher.finish())
