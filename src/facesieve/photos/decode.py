"""From any photo file or image array to upright 8-bit pixels."""

import bz2
import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TypeVar, cast

import cv2
import numpy as np
from PIL import ExifTags, Image, TiffImagePlugin, UnidentifiedImageError

from facesieve.arrays import Bytes
from facesieve.errors import FacesieveError, PhotoError
from facesieve.photos.metadata import (
    JPEG,
    PNG,
    can_split,
    declared_pixels,
    is_stereo,
    split_metadata,
    upright,
)
from facesieve.photos.photo import File, Page, Source
from facesieve.photos.pixels import from_array, from_pillow
from facesieve.photos.raw import RawImage, is_raw

T = TypeVar("T")

MAX_MEGAPIXELS = 150
MAX_ANIMATION_FRAMES = 50  # each is decoded from the start of its file

_FORMATS = ("PPM", "JPEG", "PNG", "BMP", "GIF", "AVIF", "TIFF", "WEBP")
_TOO_LARGE = f"larger than the limit of {MAX_MEGAPIXELS} megapixels"
_NO_IMAGE = "not a JPEG, PNG, PGM, PPM, TIFF, BMP, WebP, GIF, AVIF or HEIC image"
_UNREAD_FORMATS = {
    "JPEG XL": rb"\xff\x0a|\0\0\0\x0cJXL ",
    "JPEG 2000": rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  ",
    "JPEG XR": rb"II\xbc",
    "Photoshop": rb"8BPS",
    "GIMP": rb"gimp xcf",
    "OpenEXR": rb"v/1\x01",
}
_PREVIEW_OR_MASK = 0b101  # bits of a TIFF page's NewSubfileType
_DECODER_BYTES_A_PIXEL = 16  # more than any decoder's working memory


def read_image(source: Source) -> Bytes:
    """Read a photo as a viewer would show it: upright, and white where it is transparent.

    Parameters
    ----------
    source : Path, bytes, Page or array
        A file, its content, one of its pages, or pixels. The content decides the format.

    Returns
    -------
    (height, width) or (height, width, 3) array of uint8
        Grey or RGB pixels.

    Raises
    ------
    PhotoError
        If the file is no image, or is damaged or too large.

    Examples
    --------
    >>> read_image(b"P5 2 1 255 \\x00\\xff")
    array([[  0, 255]], dtype=uint8)
    """
    return read_reduced(source, None)[0]


def read_reduced(source: Source, least_side: int | None) -> tuple[Bytes, int]:
    """`read_image`, and the factor by which the image is smaller than the photo.

    A JPEG is decoded at a half, a quarter or an eighth, if its longer side keeps `least_side`
    pixels. Nothing else is reduced, and nor is a pipe, which could not be read again whole.
    """
    if not isinstance(source, Path | bytes | Page):
        return from_array(source), 1
    file, page = (source.file, source.number) if isinstance(source, Page) else (source, None)
    with _plain_errors(file), _stream(file) as stream:
        if isinstance(file, Path) and not file.is_file():
            least_side = None
        try:
            return _decode(stream, page, least_side)
        except (MemoryError, PhotoError, Image.DecompressionBombError):
            raise
        except Exception:  # each decoder raises its own kinds
            if not can_split(_header(stream)):
                raise
        bare, exif = split_metadata(stream.read())  # the fault may lie only in the metadata
        return _decode(io.BytesIO(bare), page, least_side, exif)


def page_numbers(file: File) -> list[int]:
    """The pictures that count in a file of several. A plain or unreadable file gives none."""
    numbers = []
    with suppress(PhotoError), _plain_errors(file):
        if isinstance(file, Path) and (file.suffix == ".bz2" or not file.is_file()):
            return []  # too slow to open twice, or a pipe, which can be read only once
        with _stream(file) as stream:
            # The further pictures of these are only previews.
            if not (_header(stream).startswith(JPEG) or is_raw(stream)):
                numbers = _pages_in(stream)
    return [] if numbers == [0] else numbers


def has_image_header(path: Path) -> bool:
    """Whether the file starts as a photo does, even one that cannot be read."""
    try:
        with _plain_errors(path), _stream(path) as stream:
            header = _header(stream)
            is_known = header.startswith((JPEG, PNG)) or _unread_format(header) or is_raw(stream)
            return bool(is_known or _open(stream))
    except PhotoError as error:
        return str(error) == _TOO_LARGE


def format_and_pixels(file: File) -> tuple[str, int]:
    """The format, as Pillow names it, and the first picture's size. Nothing is decoded."""
    with _plain_errors(file), _stream(file) as stream:
        header = _header(stream)
        if n_pixels := declared_pixels(header):
            return "PNG" if header.startswith(PNG) else "WEBP", n_pixels
        try:
            return _measure(stream)
        except Exception:  # as `read_image` would, try again without the metadata
            if not can_split(header):
                raise
        stream.seek(0)
        bare, _ = split_metadata(stream.read())
        return _measure(io.BytesIO(bare))


def described(file: File, describe: Callable[[Image.Image], T]) -> T:
    """What a function makes of the file's first picture, of which only the header is read."""
    with _plain_errors(file), _stream(file) as stream:
        try:
            return describe(_open(stream))
        except Exception:  # as `read_image` would, try again with only the EXIF block
            if not can_split(_header(stream)):
                raise
        bare, exif = split_metadata(stream.read())
        image = _open(io.BytesIO(bare))
        if exif:
            image.info["exif"] = exif
        return describe(image)


def to_grey(image: Bytes) -> Bytes:
    """Grey pixels from grey or RGB ones."""
    return image if image.ndim == 2 else np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))


def _decode(
    stream: IO[bytes], page: int | None, least_side: int | None, exif: bytes = b""
) -> tuple[Bytes, int]:
    image = _open(stream)
    if page is not None:
        image.seek(page)
    n_pixels = image.width * image.height
    if n_pixels > MAX_MEGAPIXELS * 1e6:
        raise PhotoError(_TOO_LARGE)
    if exif:
        image.info["exif"] = exif
    reduction = _reduce(image, least_side) if least_side else 1
    try:
        image.load()
    except Exception:
        _check_memory(n_pixels)
        raise
    return from_pillow(upright(image)), reduction


def _reduce(image: Image.Image, least_side: int) -> int:
    """Have a JPEG's decoder skip the detail that is not needed, and give the factor."""
    if image.format not in ("JPEG", "MPO"):
        return 1
    longer_side = max(image.size)
    width, height = (max(1, side * least_side // longer_side) for side in image.size)
    image.draft(None, (width, height))
    return round(longer_side / max(image.size))


def _measure(stream: IO[bytes]) -> tuple[str, int]:
    image = _open(stream)
    if image.format == "TIFF":  # whose first page may be a preview
        stream.seek(0)
        image.seek(min(_pages_in(stream), default=0))
    return str(image.format), image.width * image.height


def _check_memory(n_pixels: int) -> None:
    """Decoders call a want of memory "broken data". If that was the cause, raise MemoryError."""
    np.empty(n_pixels * _DECODER_BYTES_A_PIXEL, np.uint8)


def _open(stream: IO[bytes]) -> Image.Image:
    """The image, with only its header read."""
    header = _header(stream)
    if declared_pixels(header) > MAX_MEGAPIXELS * 1e6:
        raise PhotoError(_TOO_LARGE)
    if kind := _unread_format(header):
        raise PhotoError(f"in the {kind} format, which facesieve does not read; export a JPEG")
    if is_raw(stream):
        return RawImage(stream)
    try:
        image = Image.open(stream, formats=_FORMATS)
    except UnidentifiedImageError:
        if _header(stream)[4:8] != b"ftyp":
            raise
        with suppress(SyntaxError):
            return _open_heic(stream)
        raise
    except OSError:  # WebP's decoder takes its memory on opening
        _check_memory(declared_pixels(header))
        raise
    if 0 < declared_pixels(header) < image.width * image.height:
        raise PhotoError("damaged (it is larger than its header says)")
    return image


def _open_heic(stream: IO[bytes]) -> Image.Image:
    try:
        import pillow_heif  # used directly, since registering it would change Pillow for everyone
    except ModuleNotFoundError:  # some leave it out for its licence
        raise PhotoError("in the HEIC format; install pillow-heif, or export a JPEG") from None
    return pillow_heif.HeifImageFile(stream)


def _unread_format(header: bytes) -> str | None:
    return next((name for name, start in _UNREAD_FORMATS.items() if re.match(start, header)), None)


def _pages_in(stream: IO[bytes]) -> list[int]:
    if _header(stream).startswith((b"II", b"MM")):
        numbers, is_complete = _tiff_pages(stream)
        if not is_complete and can_split(_header(stream)):
            bare, _ = split_metadata(stream.read())
            numbers, _ = _tiff_pages(io.BytesIO(bare))
        return numbers
    image = _open(stream)
    n_frames = getattr(image, "n_frames", 1)
    if image.format == "HEIF" and n_frames > 1 and is_stereo(stream):
        return []  # one scene, of which the primary picture is read
    n_taken = n_frames if image.format == "HEIF" else min(n_frames, MAX_ANIMATION_FRAMES)
    return [round(number) for number in np.linspace(0, n_frames - 1, n_taken)]


def _tiff_pages(stream: IO[bytes]) -> tuple[list[int], bool]:
    """The full pictures, and whether all were reached. One that was not counts, to be reported."""
    numbers, number = [], 0
    try:
        image = TiffImagePlugin.TiffImageFile(stream)
        while True:
            image.seek(number)
            kind = image.tag_v2.get(ExifTags.Base.NewSubfileType)
            if not (isinstance(kind, int) and kind & _PREVIEW_OR_MASK):
                numbers.append(number)
            number += 1
    except EOFError:
        return numbers, True
    except (KeyError, OSError, SyntaxError, TypeError, ValueError):
        return [*numbers, number], False


def _stream(file: File) -> IO[bytes]:
    if isinstance(file, bytes):
        return io.BytesIO(file)
    if file.suffix == ".bz2":  # as FERET ships
        return cast(IO[bytes], bz2.open(file))
    return file.open("rb") if file.is_file() else io.BytesIO(file.read_bytes())  # or a pipe


def _header(stream: IO[bytes]) -> bytes:
    """The first bytes. The stream is left at its start."""
    stream.seek(0)
    start = stream.read(32)
    stream.seek(0)
    return start


@contextmanager
def _plain_errors(file: File) -> Iterator[None]:
    """Turn whatever a decoder raises into a PhotoError, unless the file is not at fault."""
    try:
        yield
    except MemoryError as error:
        raise MemoryError(f"reading {file if isinstance(file, Path) else 'an image'}") from error
    except Image.DecompressionBombError as error:
        raise PhotoError(_TOO_LARGE) from error
    except UnidentifiedImageError as error:
        raise PhotoError(_NO_IMAGE) from error
    except FacesieveError as error:
        raise PhotoError(str(error)) from error
    except cv2.error:
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or f"damaged or truncated ({str(error).strip()})"
        raise PhotoError(cause) from error
