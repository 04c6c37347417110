"""The one tag that matters, the orientation, and ways round all the others when they are bad."""

import re
import struct
from contextlib import suppress

from PIL import ExifTags, Image

_TURN_FOR_ORIENTATION = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_PNG = b"\x89PNG\r\n\x1a\n"
_PNG_PICTURE_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")
_JPEG = b"\xff\xd8"
_JPEG_SEGMENT = re.compile(rb"\xff+([^\xda\xff])(..)", re.DOTALL)  # any but the start of the scan
# Comments, and all application segments but JFIF's and Adobe's, which tell the colour space.
_JPEG_METADATA = {*range(0xE1, 0xEE), 0xEF, 0xFE}


def upright(image: Image.Image) -> Image.Image:
    """A loaded image, turned as its orientation tag says. An unreadable tag says nothing."""
    turn = None
    with suppress(Exception):  # the tag parser raises many kinds
        orientation = int(image.getexif()[ExifTags.Base.Orientation])
        turn = _TURN_FOR_ORIENTATION.get(orientation)
    return image if turn is None else image.transpose(turn)


def split_metadata(content: bytes) -> tuple[bytes, bytes]:
    """A PNG or JPEG file without its metadata, and its EXIF block. Others stay as they are."""
    if content.startswith(_PNG):
        return _split_png(content)
    return _split_jpeg(content) if content.startswith(_JPEG) else (content, b"")


def _split_png(content: bytes) -> tuple[bytes, bytes]:
    kept, exif, start = [_PNG], b"", len(_PNG)
    while start + 8 <= len(content):
        length, kind = struct.unpack_from(">I4s", content, start)
        end = start + 8 + length + 4  # a checksum follows the data
        if kind in _PNG_PICTURE_CHUNKS:
            kept.append(content[start:end])
        elif kind == b"eXIf":
            exif = content[start + 8 : end - 4]
        start = end
    return b"".join(kept), exif


def _split_jpeg(content: bytes) -> tuple[bytes, bytes]:
    kept, exif, start = [_JPEG], b"", len(_JPEG)
    while segment := _JPEG_SEGMENT.match(content, start):
        end = segment.start(2) + int.from_bytes(segment[2])
        if ord(segment[1]) not in _JPEG_METADATA:
            kept.append(content[start:end])
        elif content.startswith(b"Exif\0\0", segment.end()):
            exif = exif or content[segment.end() : end]
        start = end
    return b"".join([*kept, content[start:]]), exif
