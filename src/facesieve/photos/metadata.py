"""The one tag that matters, the orientation, and ways round all the others when they are bad."""

import re
import struct
from contextlib import suppress
from typing import IO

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
_AVIF_AND_HEIC = (b"ftypavif", b"ftypheic", b"ftypheix", b"ftypmif1")
_TIFF = (b"II*\0", b"MM\0*")
_TAG_VALUE_SIZES = {3: 2, 4: 4, 5: 8, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 13: 4}  # bytes, by type
PNG = b"\x89PNG\r\n\x1a\n"
_PNG_PICTURE_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")
JPEG = b"\xff\xd8"
_JPEG_SEGMENT = re.compile(rb"\xff+([^\xda\xff])(..)", re.DOTALL)  # any but the start of the scan
# Comments, and all application segments but JFIF's and Adobe's, which tell the colour space.
_JPEG_METADATA = {*range(0xE1, 0xEE), 0xEF, 0xFE}
# Where AVIF and HEIC declare an item as EXIF or XMP. They keep their orientation elsewhere.
_METADATA_ITEM = re.compile(rb"(infe\x02.{7}|infe\x03.{9})(?:Exif|mime)", re.DOTALL)
# The box in which HEIC groups two pictures as the left and the right eye's.
_STEREO_PAIR = re.compile(rb"\0\0\0\x1cster\0{4}.{4}\0\0\0\x02", re.DOTALL)


def upright(image: Image.Image) -> Image.Image:
    """A loaded image, turned as its orientation tag says."""
    turn = _TURN_FOR_ORIENTATION.get(orientation_of(image))
    return image if turn is None else image.transpose(turn)


def orientation_of(image: Image.Image) -> int:
    """The EXIF orientation. Without a readable tag it is 1, which is upright."""
    with suppress(Exception):  # the tag parser raises many kinds
        return int(_exif(image)[ExifTags.Base.Orientation])
    return 1


def can_split(header: bytes) -> bool:
    """Whether `split_metadata` knows the file that starts with these bytes."""
    return header.startswith((JPEG, PNG, *_TIFF)) or header[4:12] in _AVIF_AND_HEIC


def split_metadata(content: bytes) -> tuple[bytes, bytes]:
    """The file without the metadata that may be bad, and any EXIF block that was taken out."""
    if content[4:12] in _AVIF_AND_HEIC:
        return _METADATA_ITEM.sub(rb"\1skip", content), b""
    if content.startswith(_TIFF):
        return _sound_tags(content), b""
    return _split_png(content) if content.startswith(PNG) else _split_jpeg(content)


def is_stereo(heic: IO[bytes]) -> bool:
    """Whether a HEIC file holds a scene once for each eye, as Apple's spatial photos do."""
    heic.seek(0)
    return bool(_STEREO_PAIR.search(heic.read()))


def declared_pixels(header: bytes) -> int:
    """The size that a PNG or WebP file's first 30 bytes give. Any other file gives 0.

    Merely opening one of these, Pillow may take memory for all its pixels.
    """
    match header[8:16]:
        case b"\0\0\0\x0dIHDR":
            return int.from_bytes(header[16:20]) * int.from_bytes(header[20:24])
        case b"WEBPVP8 ":
            sides, n_bits, step, least = header[26:30], 14, 16, 0
        case b"WEBPVP8L":
            sides, n_bits, step, least = header[21:25], 14, 14, 1
        case b"WEBPVP8X":
            sides, n_bits, step, least = header[24:30], 24, 24, 1
        case _:
            return 0
    packed, mask = int.from_bytes(sides, "little"), (1 << n_bits) - 1
    return ((packed & mask) + least) * ((packed >> step & mask) + least)


def _exif(image: Image.Image) -> Image.Exif:
    """The tags. Pillow stops at one that points nowhere, so those after it need a second try."""
    exif = image.getexif()
    if ExifTags.Base.Orientation not in exif and "exif" in image.info:
        exif = Image.Exif()
        exif.load(_sound_tags(image.info["exif"].removeprefix(b"Exif\0\0")))
    return exif


def _sound_tags(tiff: bytes) -> bytes:
    """A TIFF file or EXIF block without XMP, and without tags whose values lie outside it."""
    order = "<" if tiff.startswith(b"II") else ">"
    mended, seen = bytearray(tiff), {0}
    (start,) = struct.unpack_from(f"{order}I", tiff, 4)
    while start not in seen and start + 2 <= len(tiff):  # each page has a directory of tags
        seen.add(start)
        (n_tags,) = struct.unpack_from(f"{order}H", tiff, start)
        end = start + 2 + 12 * n_tags
        tags = [tiff[place : place + 12] for place in range(start + 2, end, 12)]
        kept = [tag for tag in tags if len(tag) == 12 and _is_sound(tag, order, len(tiff))]
        link = tiff[end : end + 4].ljust(4, b"\0")
        directory = struct.pack(f"{order}H", len(kept)) + b"".join(kept) + link
        mended[start : start + len(directory)] = directory
        (start,) = struct.unpack(f"{order}I", link)
    return bytes(mended)


def _is_sound(tag: bytes, order: str, file_size: int) -> bool:
    number, kind, count, offset = struct.unpack(f"{order}HHII", tag)
    n_bytes = count * _TAG_VALUE_SIZES.get(kind, 1)
    is_inside = n_bytes <= 4 or offset + n_bytes <= file_size
    return bool(is_inside and number != ExifTags.Base.XMLPacket)


def _split_png(content: bytes) -> tuple[bytes, bytes]:
    kept, exif, start = [PNG], b"", len(PNG)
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
    kept, exif, start = [JPEG], b"", len(JPEG)
    while segment := _JPEG_SEGMENT.match(content, start):
        end = segment.start(2) + int.from_bytes(segment[2])
        if ord(segment[1]) not in _JPEG_METADATA:
            kept.append(content[start:end])
        elif content.startswith(b"Exif\0\0", segment.end()):
            exif = exif or content[segment.end() : end]
        start = end
    return b"".join([*kept, content[start:]]), exif
