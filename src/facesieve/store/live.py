"""A model that follows its file, for programs that run while people are enrolled and forgotten."""

import logging
import threading
from pathlib import Path

from facesieve.errors import ModelFileError
from facesieve.model import Model
from facesieve.store import storage

log = logging.getLogger(__name__)


class LiveModel:
    """The latest model that a file has held. Threads may share one.

    Parameters
    ----------
    path : Path
        The model file, which must be readable now. If it later is not, the last good model
        stays in use and a warning is logged.

    Examples
    --------
    >>> live = LiveModel(model_path)
    >>> recognizer.forget("s2")
    >>> recognizer.save(model_path)
    >>> list(live.current().gallery.people)
    ['s1']
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._state = self._file_state()  # taken first, so that a change during the load is seen
        self._model, self._checksum = storage.load(path)

    def current(self) -> Model:
        """The model, which is the same object until the file's content changes."""
        with self._lock:
            state = self._file_state()
            if state != self._state:
                self._state = state
                self._reload()
            return self._model

    def _reload(self) -> None:
        try:
            model, checksum = storage.load(self._path)
        except ModelFileError as error:
            log.warning("%s The model that was last read stays in use.", error)
            return
        if checksum != self._checksum:
            self._model, self._checksum = model, checksum

    def _file_state(self) -> tuple[int, ...]:
        """What changes when the file is replaced, rewritten or given other permissions."""
        try:
            status = self._path.stat()
        except OSError:
            return ()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
