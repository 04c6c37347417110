"""The index: an SQLite file of the faces in each photo, so that no photo is read twice.

A file is known by its path, size and times, and its content by its digest. Faces are filed under
the content and the *reader*, which names the detector and the embedder that made them. Every
change is one short transaction, so a kill or a second process finds the file whole.
"""

import json
import os
import sqlite3
import stat
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import compress, islice
from pathlib import Path
from typing import NamedTuple

from facesieve.arrays import Bools, Floats
from facesieve.errors import FacesieveError
from facesieve.faces.face import Face, packed_embeddings
from facesieve.files import check_replaceable, real_path
from facesieve.parallel import run_jobs
from facesieve.photos.digest import file_digest

_KIND = int.from_bytes(b"fsIx"), 1  # SQLite's application_id and user_version
_SCHEMA = (
    f"PRAGMA application_id = {_KIND[0]}",
    f"PRAGMA user_version = {_KIND[1]}",
    """CREATE TABLE files (path BLOB, stamp TEXT, size INTEGER, digest BLOB,
        PRIMARY KEY (path, stamp)) WITHOUT ROWID""",
    """CREATE TABLE contents (id INTEGER PRIMARY KEY AUTOINCREMENT, digest BLOB, reader TEXT,
        n_faces INTEGER, pictures TEXT, UNIQUE (digest, reader))""",
    "CREATE TABLE faces (content INTEGER REFERENCES contents ON DELETE CASCADE, face BLOB)",
    """CREATE TABLE groups (digest BLOB, place TEXT, number INTEGER,
        PRIMARY KEY (digest, place)) WITHOUT ROWID""",
    "CREATE INDEX files_by_digest ON files (digest)",
    "CREATE INDEX faces_by_content ON faces (content)",
    """CREATE TRIGGER last_copy_gone AFTER DELETE ON files
        WHEN NOT EXISTS (SELECT 1 FROM files WHERE digest = old.digest) BEGIN
            DELETE FROM contents WHERE digest = old.digest;
            DELETE FROM groups WHERE digest = old.digest;
        END""",
)
_SETTINGS = "PRAGMA page_size = 16384; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON"

_SAVE_EVERY = 1.0  # seconds, which is all the work that a kill can lose
_PATIENCE = 600  # seconds to wait for another process's transaction
_LAST = b"\xff" * 8  # sorts after any file's name
_SCAN = 64  # faces at a time, so that their vectors stay in the cache

Mark = tuple[bytes, str]  # a face, by its file's digest and its place in that file


class Entry(NamedTuple):
    """A file as it is now. Its digest is None if its size already shows that it is new."""

    path: bytes
    stamp: str
    size: int
    digest: bytes | None = None


class Picture(NamedTuple):
    """What was found in a file, or in one of its pages."""

    page: int | None
    faces: Sequence[Face]
    problem: str  # why it shows no one clear face, or ""


@contextmanager
def open_index(path: Path, reader: str) -> Iterator["Index"]:
    """The index at this path, which is made if there is none. Only its owner can read a new one."""
    check_replaceable(path)
    if not path.exists():
        real_path(path).touch(0o600)
    try:
        connection = sqlite3.connect(
            path.absolute(), _PATIENCE, isolation_level=None, check_same_thread=False
        )
        with closing(connection), closing(Index(connection, reader)) as index:
            yield index
    except sqlite3.OperationalError as error:
        raise FacesieveError(
            f"Cannot use the index {path} ({error}): check its folder and disk."
        ) from error
    except sqlite3.DatabaseError as error:
        raise FacesieveError(
            f"{path} is not an index of this release, or is damaged ({error}): give another name."
        ) from error


class Index:
    """One reader's view of an open index."""

    def __init__(self, connection: sqlite3.Connection, reader: str) -> None:
        self._db = connection
        self._reader = reader
        self._unsaved_files: list[Entry] = []
        self._unsaved: dict[bytes, tuple[str, list[bytes]]] = {}
        self._saved_at = time.monotonic()
        self._db.executescript(_SETTINGS)
        if self._kind() != _KIND:
            self._create()

    def close(self) -> None:
        self._save()

    def survey(self, files: Sequence[str | None], folders: Sequence[str]) -> list[Entry | None]:
        """An entry for each plain file. What has changed, or has left these folders, is erased."""
        here = os.fsencode(os.path.join(os.getcwd(), ""))
        paths = [_absolute(file, here) if file else None for file in files]
        roots = tuple(os.path.join(bytes(Path(folder).absolute()), b"") for folder in folders)
        unmet = self._files_between([*filter(None, paths), *roots, *(r + _LAST for r in roots)])
        by_path = {path: _entry(path, unmet) for path in dict.fromkeys(paths) if path}
        unknown = [entry for entry in by_path.values() if entry and not entry.digest]
        if unknown:
            by_path |= self._digested(unknown)

        changed = {entry.path for entry in unknown}
        self._erase(
            (path, stamp, digest)
            for (path, stamp), digest in unmet.items()
            if path in changed or (path.startswith(roots) and _is_gone(path))
        )
        return [by_path[path] if path else None for path in paths]

    def face_counts(self) -> dict[bytes | None, int]:
        """The number of faces in each content that this reader has read, by its digest."""
        query = "SELECT digest, n_faces FROM contents WHERE reader = ?"
        return dict(self._db.execute(query, [self._reader]))

    def has_other_readers(self) -> bool:
        query = "SELECT 1 FROM contents WHERE reader != ? LIMIT 1"
        return bool(self._db.execute(query, [self._reader]).fetchall())

    def showing(self, is_wanted: Callable[[Floats], Bools]) -> set[bytes]:
        """The digests of the contents with a wanted embedding. No `Face` is built."""
        # CROSS makes SQLite read the faces in the file's order, which is four times as quick.
        query = "SELECT digest, face FROM faces CROSS JOIN contents ON id = content AND reader = ?"
        rows, found = self._db.execute(query, [self._reader]), set[bytes]()
        while batch := rows.fetchmany(_SCAN):
            digests, packed = zip(*batch, strict=True)
            found.update(compress(digests, is_wanted(packed_embeddings(packed))))
        return found

    def pictures(self, digest: bytes) -> list[Picture]:
        """What was found in this content, or nothing if it is not here."""
        if digest in self._unsaved:
            return _unpacked(*self._unsaved[digest])
        query = """SELECT pictures, face FROM contents LEFT JOIN faces ON id = content
            WHERE digest = ? AND reader = ? ORDER BY faces.rowid"""
        rows = self._db.execute(query, [digest, self._reader]).fetchall()
        return _unpacked(rows[0][0], [face for _, face in rows]) if rows else []

    def add(self, entry: Entry, digest: bytes, pictures: Sequence[Picture]) -> list[Picture]:
        """Keep what was found in a file, unless that changed meanwhile, and give it as kept."""
        outline = json.dumps([(each.page, len(each.faces), each.problem) for each in pictures])
        packed = [face.to_bytes() for each in pictures for face in each.faces]
        if _entry(entry.path, {}) == entry._replace(digest=None):
            self._unsaved[digest] = outline, packed
            self._note(entry._replace(digest=digest))
        return _unpacked(outline, packed)

    @contextmanager
    def group_numbers(self) -> Iterator[dict[Mark, int]]:
        """The number of each face's last group. What the block changes in it is saved."""
        self._save()
        with self._transaction():
            rows = self._db.execute("SELECT digest, place, number FROM groups")
            before = {(digest, place): number for digest, place, number in rows}
            yield (numbers := dict(before))
            changes = [(*mark, number) for mark, number in numbers.items() - before.items()]
            self._db.executemany("REPLACE INTO groups VALUES (?, ?, ?)", changes)

    def _kind(self) -> tuple[int, int]:
        [kind] = self._db.execute("SELECT * FROM pragma_application_id, pragma_user_version")
        return kind[0], kind[1]

    def _create(self) -> None:
        with self._transaction():
            if not self._db.execute("SELECT 1 FROM sqlite_master").fetchall():
                for statement in _SCHEMA:
                    self._db.execute(statement)
            elif self._kind() != _KIND:
                raise sqlite3.DatabaseError("it holds other tables")

    def _files_between(self, paths: Sequence[bytes]) -> dict[tuple[bytes, str], bytes]:
        """The digests, by path and stamp, of the files that sort among these paths."""
        first, last = min(paths, default=b""), max(paths, default=b"")
        query = "SELECT path, stamp, digest FROM files WHERE path BETWEEN ? AND ?"
        rows = self._db.execute(query, [first, last])
        return {(path, stamp): digest for path, stamp, digest in rows}

    def _digested(self, unknown: Sequence[Entry]) -> dict[bytes, Entry]:
        """Those that may be moved photos or copies, since another file has their size."""
        sizes = Counter(entry.size for entry in unknown)
        sizes.update(size for (size,) in self._db.execute("SELECT DISTINCT size FROM files"))
        suspects = [entry for entry in unknown if sizes[entry.size] > 1]
        digested = {}
        for entry in run_jobs(_with_digest, suspects, "Looking for known photos", "threads"):
            if entry.digest:
                digested[entry.path] = entry
                self._note(entry)
        self._save()
        return digested

    def _erase(self, files: Iterable[tuple[bytes, str, bytes]]) -> None:
        """Drop these rows, and those of their copies that are gone too, wherever they lay."""
        if not (rows := list(files)):
            return
        self._db.create_function("is_gone", 1, _is_gone)
        query = """DELETE FROM files WHERE (path = ? AND stamp = ?)
            OR (digest = ? AND is_gone(path))"""
        with self._transaction():
            self._db.executemany(query, rows)

    def _note(self, entry: Entry) -> None:
        self._unsaved_files.append(entry)
        if time.monotonic() > self._saved_at + _SAVE_EVERY:
            self._save()

    def _save(self) -> None:
        if not self._unsaved_files:
            return
        add_content = "INSERT OR IGNORE INTO contents VALUES (NULL, ?, ?, ?, ?)"
        with self._transaction():
            self._db.executemany(
                "INSERT OR IGNORE INTO files VALUES (?, ?, ?, ?)", self._unsaved_files
            )
            for digest, (outline, packed) in self._unsaved.items():
                added = self._db.execute(add_content, [digest, self._reader, len(packed), outline])
                if added.rowcount:  # or another process was first
                    faces = [(added.lastrowid, face) for face in packed]
                    self._db.executemany("INSERT INTO faces VALUES (?, ?)", faces)
        self._unsaved_files, self._unsaved, self._saved_at = [], {}, time.monotonic()

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield


def _absolute(file: str, here: bytes) -> bytes:
    path = os.fsencode(file)
    return path if os.path.isabs(path) else here + path


def _entry(path: bytes, unmet: dict[tuple[bytes, str], bytes]) -> Entry | None:
    """The file as it is now, with its digest if that is among the `unmet`, which it leaves."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    # With the time of the last change too, since editors may put the date back.
    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return Entry(path, stamp, status.st_size, unmet.pop((path, stamp), None))


def _with_digest(entry: Entry) -> Entry:
    try:
        return entry._replace(digest=file_digest(Path(os.fsdecode(entry.path))))
    except OSError:  # which reading the photo will report
        return entry


def _is_gone(path: bytes) -> bool:
    return not os.path.exists(path)


def _unpacked(outline: str, packed: Sequence[bytes]) -> list[Picture]:
    try:
        faces = map(Face.from_bytes, packed)
        return [
            Picture(page, list(islice(faces, n_faces)), problem)
            for page, n_faces, problem in json.loads(outline)
        ]
    except (ValueError, TypeError) as error:
        raise sqlite3.DatabaseError("a photo's record cannot be read") from error
