"""The pipeline for many files: with an index, only those that are new or changed are read."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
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
from facesieve.store.index import Entry, Index, Picture, open_index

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
        self._files, self._folders = sources.files(photos), sources.folders_among(photos)
        self._entries: dict[Photo, Entry] = {}
        self._n_faces: dict[bytes | None, int] = {}

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Open the index, and see which of the files it knows."""
        if self._index_path is None:
            yield
            return
        reader = f"{fingerprint_of(self.model).hex()} {detect.VERSION}"
        with open_index(Path(self._index_path), reader) as self.index:
            # Listed landmarks make other faces of a file than the detector does.
            files = [each for each in self._files if isinstance(each.source, Path)]
            plain = [file for file in files if not file.points]
            entries = self.index.survey([str(file.source) for file in plain], self._folders)
            self._entries = {file: each for file, each in zip(plain, entries, strict=True) if each}
            self._n_faces = self.index.face_counts()
            if not self._n_faces and self.index.has_other_readers():
                log.warning("The index's faces are another model's, so the photos are read again.")
            yield

    @property
    def n_indexed_faces(self) -> int:
        return sum(self._n_faces.get(entry.digest, 0) for entry in self._entries.values())

    def narrow(self, is_wanted: Callable[[Floats], Bools]) -> None:
        """Leave out the indexed photos in which no face has a wanted embedding."""
        if self.index:
            unwanted = self._n_faces.keys() - self.index.showing(is_wanted)
            left_out = {file for file, entry in self._entries.items() if entry.digest in unwanted}
            self._files = [file for file in self._files if file not in left_out]
            self._entries = {file: self._entries[file] for file in self._entries.keys() - left_out}

    def read(self, task: str = "Reading photos") -> Iterator[Reading]:
        """A reading for each picture, in order."""
        for number, reading in enumerate(self._readings(task)):
            yield Reading(reading.photo, reading.faces, reading.problem, number, reading.digest)

    def _readings(self, task: str) -> Iterator[Reading]:
        unread = list(self._unread_pages())
        fresh = pipeline.read_each([page for each in unread for page in each], self.model, task)
        for file, pages in zip(self._files, unread, strict=True):
            if pages:
                yield from self._stored(file, list(islice(fresh, len(pages))))
            else:  # if it is a copy of an unreadable file, it is not in the index after all
                yield from self._recalled(file) or self._read_now(file)
        next(fresh, None)  # which ends its progress bar

    def _unread_pages(self) -> Iterator[list[Photo]]:
        """Each file's pictures, or none if the index will have them when the file's turn comes."""
        coming = set()
        for file in self._files:
            digest = self._entries[file].digest if file in self._entries else None
            is_read = digest and (digest in self._n_faces or digest in coming)
            coming.add(digest)
            yield [] if is_read else sources.pages(file)

    def _read_now(self, file: Photo) -> list[Reading]:
        return self._stored(file, [pipeline.read(page, self.model) for page in sources.pages(file)])

    def _stored(self, file: Photo, readings: list[Reading]) -> list[Reading]:
        """The readings as later runs will have them. What could not be read is tried again then."""
        entry = self._entries.get(file)
        if not self.index or not entry or any(each.is_unreadable for each in readings):
            return readings
        has_pages = readings[0].photo.page is not None  # whose digests are those of their pixels
        digest = file_digest(Path(os.fsdecode(entry.path))) if has_pages else readings[0].digest
        pictures = [
            Picture(each.photo.page, each.faces, str(each.problem or "")) for each in readings
        ]
        return _readings_of(file, digest, self.index.add(entry, digest, pictures))

    def _recalled(self, file: Photo) -> list[Reading]:
        digest = self._entries[file].digest
        assert self.index
        assert digest
        return _readings_of(file, digest, self.index.pictures(digest))


def _readings_of(file: Photo, digest: bytes, pictures: Iterable[Picture]) -> list[Reading]:
    assert isinstance(file.source, Path)
    readings = []
    for page, faces, problem in pictures:
        photo = file if page is None else replace(file, source=Page(file.source, page))
        placed = [replace(face, path=file.path, page=page) for face in faces]
        error = PhotoError if faces else NoFaceError
        readings.append(Reading(photo, placed, error(problem) if problem else None, 0, digest))
    return readings
