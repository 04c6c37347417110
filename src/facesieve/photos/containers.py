"""Whether a video file is shorter than its container says.

A container's frame count is only an estimate, but the lengths of its parts are exact.
"""

import struct
from pathlib import Path
from typing import BinaryIO

_MP4_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free")
_MATROSKA = b"\x1a\x45\xdf\xa3"


def is_cut_short(path: Path) -> bool:
    """Whether an MP4, QuickTime, Matroska, WebM or AVI file lacks its end. Others cannot tell."""
    size = path.stat().st_size
    with path.open("rb") as file:
        start = file.read(8)
        if start[4:] in _MP4_FIRST_BOXES:
            return _mp4_length(file, size) > size
        if start.startswith(_MATROSKA):
            return _matroska_length(file) > size
    if start.startswith(b"RIFF"):
        length = int.from_bytes(start[4:], "little")
        return size < 8 + length and length != 0xFFFFFFFF  # which a streamed file leaves there
    return False


def _mp4_length(file: BinaryIO, size: int) -> int:
    """The sum of the top-level boxes' lengths, up to whatever is no box."""
    end = 0
    while end + 16 <= size:
        file.seek(end)
        length, kind, long_length = struct.unpack(">I4sQ", file.read(16))
        length = long_length if length == 1 else length
        if length < 8 or not kind.isalpha():  # it runs to the end, or is a camera's own trailer
            break
        end += length
    return end


def _matroska_length(file: BinaryIO) -> int:
    """Where the segment that follows the header ends."""
    end = 0
    for _ in ("header", "segment"):
        file.seek(end + 4)  # past the element's name
        length = _matroska_number(file)
        end = file.tell() + length
    return end


def _matroska_number(file: BinaryIO) -> int:
    """A number whose leading zeros count its further bytes. "Unknown", all ones, gives 0."""
    first = file.read(1)
    n_bytes = 9 - int.from_bytes(first).bit_length()
    all_ones = 2 ** (7 * n_bytes) - 1
    number = int.from_bytes(first + file.read(n_bytes - 1)) & all_ones
    return 0 if number == all_ones else number
