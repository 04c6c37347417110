"""What tells one photo from every other, whatever its file is called."""

import hashlib
from pathlib import Path

from facesieve.arrays import Bytes
from facesieve.photos.photo import Source

DIGEST_SIZE = 16
NO_DIGEST = bytes(DIGEST_SIZE)


def photo_digest(source: Source, pixels: Bytes) -> bytes:
    """The digest of a photo's file, or of its pixels if it has no whole file to read again."""
    if isinstance(source, Path) and source.is_file():
        return file_digest(source)
    return digest_of(source if isinstance(source, bytes) else pixels.tobytes())


def file_digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()[:DIGEST_SIZE]


def digest_of(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()[:DIGEST_SIZE]
