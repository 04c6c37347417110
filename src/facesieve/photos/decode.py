"""From any photo file or image array to upright 8-bit pixels."""

import bz2
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from facesieve.arrays import Array, Bytes
from facesieve.errors import FacesieveError, PhotoError

MAX_MEGAPIXELS = 150
_FORMATS = ("PPM", "JPEG", "PNG", "BMP", "GIF", "AVIF", "HEIF", "TIFF", "WEBP")
_TOO_LARGE = f"larger than the limit of {MAX_MEGAPIXELS} megapixels"

pillow_heif.register_heif_opener()
warnings.filterwarnings(
    "ignore", category=Image.DecompressionBombWarning
)  # it starts below our limit


def read_image(source: Path | Array) -> Bytes:
    """Grey (h, w) or RGB (h, w, 3) pixels. A file's content decides its format, never its extension."""
    if not isinstance(source, Path):
        return _from_array(source)
    with _opened(source) as image:
        if image.width * image.height > MAX_MEGAPIXELS * 1e6:
            raise PhotoError(_TOO_LARGE)
        ImageOps.exif_transpose(image, in_place=True)
        return _from_array(pixels_of(image))


def pixels_of(image: Image.Image) -> Array:
    """Grey or RGB(A) values, whatever the image's mode."""
    as_it_is = image.mode in ("L", "RGB", "F") or image.mode.startswith("I")
    return np.asarray(image if as_it_is else image.convert("RGBA"))


def has_image_header(path: Path) -> bool:
    """Whether the file starts as a photo does."""
    try:
        with _opened(path):
            return True
    except PhotoError as error:
        return str(error) == _TOO_LARGE


def to_grey(image: Bytes) -> Bytes:
    return image if image.ndim == 2 else np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with (
            bz2.open(path)
            if path.suffix == ".bz2"
            else path.open("rb") as file,  # as colour FERET ships
            Image.open(file, formats=_FORMATS) as image,
        ):
            yield image
    except Image.DecompressionBombError as error:
        raise PhotoError(_TOO_LARGE) from error
    except UnidentifiedImageError as error:
        raise PhotoError(
            "not a JPEG, PNG, PGM, PPM, TIFF, BMP, WebP, GIF, AVIF or HEIC image"
        ) from error
    except FacesieveError as error:
        raise PhotoError(str(error)) from error
    except Exception as error:  # each decoder raises its own kinds on a damaged file
        cause = getattr(error, "strerror", None) or f"damaged or truncated ({str(error).strip()})"
        raise PhotoError(cause) from error


def _from_array(pixels: Array) -> Bytes:
    channels = pixels.shape[2] if pixels.ndim == 3 else 1
    if (
        pixels.ndim not in (2, 3)
        or channels > 4
        or not pixels.size
        or pixels.dtype.kind not in "uif"
    ):
        raise FacesieveError(
            f"An image must hold numbers in the shape (height, width) or (height, width, 3), "
            f"but this one holds {pixels.dtype} in the shape {pixels.shape}."
        )
    if pixels.ndim == 3:
        pixels = pixels[..., :3] if channels >= 3 else pixels[..., 0]
    if pixels.dtype != np.uint8:
        pixels = np.clip(np.rint(pixels.astype(np.float32) * (255 / _full_scale(pixels))), 0, 255)
    return np.ascontiguousarray(pixels, dtype=np.uint8)


def _full_scale(pixels: Array) -> int:
    """The value of white: the smallest usual one that holds the pixels, give or take a filter's overshoot."""
    low, high = float(pixels.min()), float(pixels.max())
    if not np.isfinite([low, high]).all():
        raise FacesieveError("An image holds NaN or infinite pixels: replace them with numbers.")
    for white in (1, 255, 4095, 65535):
        if -high / 4 <= low and high <= 1.25 * white + 0.75:
            return white
    raise FacesieveError(
        f"An image's pixels run from {low:g} to {high:g}: scale them to 0-1 or 0-255."
    )
