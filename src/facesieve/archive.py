"""The pipeline for many files: with an index, only those that are new or changed are read."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from itertools import compress, islice
from pathlib import Path

from facesieve import pipeline
from facesieve.arrays import Bools, Floats
from facesieve.errors import NoFaceError, PhotoError
from facesieve.faces import detect
from facesieve.model import Model
from facesieve.photos import sources
from facesieve.photos.digest import file_digest
from facesieve.photos.photo import Page, Photo
from facesieve.photos.sources import PathLike
from facesieve.pipeline import PhotosOrFaces, Reading
from facesieve.store.fields import fingerprint_of
from facesieve.store.index import Entry, Index, Mark, Picture, open_index

log = logging.getLogger(__name__)


class Archive:
    """The photos that a caller gave, and the file of their index, if there is one.

    They are read inside `with archive.opened()`. Faces come from the index if it has them, and
    else go into it.
    """

    def __init__(self, given: PhotosOrFaces, model: Model, index: PathLike | None) -> None:
        photos = pipeline.as_photos(given)
        self.model = model
        self.index: Index | None = None
        self._index_path = index
        self._files, self._folders = sources.listed(photos), sources.folders_among(photos)
        self._entries: list[Entry | None] = [None] * len(self._files)  # of each file
        self._n_faces: dict[bytes | None, int] = {}  # by digest

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Open the index, and see which of the files it knows."""
        if self._index_path is None:
            yield
            return
        reader = f"{fingerprint_of(self.model).hex()} {detect.VERSION}"
        with open_index(Path(self._index_path), reader) as self.index:
            self._entries = self.index.survey(list(map(_path_of, self._files)), self._folders)
            self._n_faces = self.index.face_counts()
            if not self._n_faces and self.index.has_other_readers():
                log.warning("The index's faces are another model's, so the photos are read again.")
            yield

    @property
    def n_indexed_faces(self) -> int:
        return sum(self._n_faces.get(entry.digest, 0) for entry in self._entries if entry)

    def narrow(self, is_wanted: Callable[[Floats], Bools]) -> None:
        """Leave out the indexed photos in which no face has a wanted embedding."""
        if self.index:
            unwanted = self._n_faces.keys() - self.index.showing(is_wanted)
            is_kept = [not entry or entry.digest not in unwanted for entry in self._entries]
            self._files = list(compress(self._files, is_kept))
            self._entries = list(compress(self._entries, is_kept))

    def group_numbers(self) -> AbstractContextManager[dict[Mark, int]]:
        """Each face's last group, for a block to change. Without an index, none is kept."""
        return self.index.group_numbers() if self.index else nullcontext({})

    def read(self, task: str = "Reading photos") -> Iterator[Reading]:
        """A reading for each picture, in order."""
        for number, reading in enumerate(self._readings(task)):
            yield Reading(reading.photo, reading.faces, reading.problem, number, reading.digest)

    def _readings(self, task: str) -> Iterator[Reading]:
        files = [Photo(Path(each)) if isinstance(each, str) else each for each in self._files]
        unread = list(self._unread_pages(files))
        fresh = pipeline.read_each([page for each in unread for page in each], self.model, task)
        for file, entry, pages in zip(files, self._entries, unread, strict=True):
            if pages:
                yield from self._stored(file, entry, list(islice(fresh, len(pages))))
            else:
                yield from self._recalled(file, entry)
        next(fresh, None)  # which ends its progress bar

    def _unread_pages(self, files: Sequence[Photo]) -> Iterator[list[Photo]]:
        """Each file's pictures, or none if the index will have them when the file's turn comes."""
        coming = set()
        for file, entry in zip(files, self._entries, strict=True):
            digest = entry.digest if entry else None
            is_read = digest and (digest in self._n_faces or digest in coming)
            coming.add(digest)
            yield [] if is_read else sources.pages(file)

    def _stored(self, file: Photo, entry: Entry | None, readings: list[Reading]) -> list[Reading]:
        """The readings as later runs will have them. What could not be read is tried again then."""
        if not self.index or not entry or any(each.is_unreadable for each in readings):
            return readings
        has_pages = readings[0].photo.page is not None  # whose digests are those of their pixels
        digest = file_digest(Path(os.fsdecode(entry.path))) if has_pages else readings[0].digest
        pictures = [
            Picture(each.photo.page, each.faces, str(each.problem or "")) for each in readings
        ]
        return _readings_of(file, digest, self.index.add(entry, digest, pictures))

    def _recalled(self, file: Photo, entry: Entry | None) -> list[Reading]:
        """From the index, unless this is a copy of a file that turned out to be unreadable."""
        if self.index and entry and entry.digest and (known := self.index.pictures(entry.digest)):
            return _readings_of(file, entry.digest, known)
        readings = [pipeline.read(page, self.model) for page in sources.pages(file)]
        return self._stored(file, entry, readings)


def _path_of(file: Photo | str) -> str | None:
    """The path of a whole file whose faces the detector finds, and no list."""
    if isinstance(file, str):
        return file
    return file.path if isinstance(file.source, Path) and not file.points else None


def _readings_of(file: Photo, digest: bytes, pictures: Iterable[Picture]) -> list[Reading]:
    assert isinstance(file.source, Path)
    readings, path = [], file.path
    for page, faces, problem in pictures:
        photo = file if page is None else replace(file, source=Page(file.source, page))
        placed = [replace(face, path=path, page=page) for face in faces]
        error = PhotoError if faces else NoFaceError
        readings.append(Reading(photo, placed, error(problem) if problem else None, 0, digest))
    return readings
