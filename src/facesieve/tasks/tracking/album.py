"""Keeping the best picture of each visit in a folder of snapshots."""

import logging
import math
import time
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from facesieve.errors import FacesieveError
from facesieve.store import snapshots
from facesieve.tasks.tracking.watcher import Notice

_PRUNE_EVERY = 3600  # seconds, so that pictures expire even while nobody comes

log = logging.getLogger(__name__)


class Album:
    """A picture is written as its visitor arrives, and again, perhaps a better one, as they leave.

    A disk that fails is warned of, and never stops the camera.
    """

    def __init__(self, folder: Path) -> None:
        snapshots.prepare(folder)
        self._folder = folder.absolute()
        self._starts: dict[int, datetime] = {}  # of the open visits, by number
        self._next_prune = -math.inf

    def keep(self, notice: Notice) -> Notice:
        """The notice, with the path of its picture. A recording's visits count as made now."""
        event = notice.event
        if event.event == "arrived":
            start = event.time if isinstance(event.time, datetime) else datetime.now().astimezone()
            self._starts[event.visit] = start
        else:
            start = self._starts.pop(event.visit)
        path = snapshots.path_for(self._folder, start, event.visit)
        snapshot = snapshots.Snapshot(path, start, event.camera or "", event.status, event.person)
        try:
            snapshots.prepare(self._folder)  # someone may have cleared it away
            snapshots.save(snapshot, notice.head.picture())
        except FacesieveError as error:
            log.warning("%s", error)
            return notice
        finally:
            self._prune()
        return notice._replace(event=replace(event, snapshot=str(path)))

    def tidy(self) -> None:
        """Delete the pictures that have expired, if that has not lately been done."""
        if time.monotonic() >= self._next_prune:
            self._prune()

    def _prune(self) -> None:
        self._next_prune = time.monotonic() + _PRUNE_EVERY
        try:
            snapshots.prune(self._folder)
        except OSError as error:
            log.warning("Cannot delete old snapshots in %s (%s).", self._folder, error.strerror)
