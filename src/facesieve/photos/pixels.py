"""From an image in memory, of any mode or number type, to 8-bit grey or RGB pixels."""

import cv2
import numpy as np
from PIL import Image

from facesieve.arrays import Array, Bytes
from facesieve.errors import FacesieveError

_WHITES = (1, 255, 4095, 65535)
_OVERSHOOT = 0.25  # how far past black and white a sharpening or resizing filter may go
_BAND_PIXELS = 1 << 18  # converted at a time, so that the working copies stay in the cache


def from_pillow(image: Image.Image) -> Bytes:
    """The pixels as a viewer shows them."""
    if image.mode == "F" or image.mode.startswith("I"):  # `convert` would clip these to 8 bits
        values = np.asarray(image)
        hidden = values == image.info.get("transparency", np.nan)
        return np.where(hidden, np.uint8(255), from_array(values))
    is_plain = image.mode in ("L", "RGB") and not image.has_transparency_data
    width, height = image.size
    channels = () if is_plain and image.mode == "L" else (3,)
    pixels = np.empty((height, width, *channels), np.uint8)
    n_rows = max(_BAND_PIXELS // max(width, 1), 1)
    for top in range(0, height, n_rows):
        band = image.crop((0, top, width, min(top + n_rows, height)))
        values = np.asarray(band if is_plain else band.convert("RGBA"))
        pixels[top : top + n_rows] = from_array(values)
    return from_array(pixels)  # which refuses an empty image


def from_array(values: Array) -> Bytes:
    """Grey (h, w) or RGB (h, w, 3) pixels. A second or fourth channel is the opacity."""
    n_channels = values.shape[2] if values.ndim == 3 else 1
    is_shaped = values.ndim in (2, 3) and n_channels <= 4 and values.size > 0
    if not is_shaped or values.dtype.kind not in "uif":
        raise FacesieveError(
            f"An image must hold numbers in the shape (height, width) or (height, width, 3), "
            f"but this one holds {values.dtype} in the shape {values.shape}."
        )
    if values.ndim == 2:
        return _eight_bits(values)
    pixels = _eight_bits(values[..., :3] if n_channels >= 3 else values[..., 0])
    return _on_white(pixels, _eight_bits(values[..., -1])) if n_channels in (2, 4) else pixels


def _on_white(pixels: Bytes, opacity: Bytes) -> Bytes:
    if opacity.min() == 255:
        return pixels
    weights = opacity if pixels.ndim == 2 else np.dstack([opacity] * 3)
    ink = cv2.multiply(255 - pixels, weights, scale=1 / 255)
    return np.asarray(255 - ink, dtype=np.uint8).reshape(pixels.shape)


def _eight_bits(values: Array) -> Bytes:
    if values.dtype != np.uint8:
        scaled = values.astype(np.float32) * (255 / _white(values))
        values = np.clip(np.rint(scaled), 0, 255)
    return np.ascontiguousarray(values, dtype=np.uint8)


def _white(values: Array) -> int:
    """The value of white: the smallest usual one that holds the pixels."""
    low, high = float(values.min()), float(values.max())
    if not np.isfinite([low, high]).all():
        raise FacesieveError("An image holds NaN or infinite pixels: replace them with numbers.")
    for white in _WHITES:
        if -_OVERSHOOT * high <= low and high <= max((1 + _OVERSHOOT) * white, white + 1):
            return white
    raise FacesieveError(
        f"An image's pixels run from {low:g} to {high:g}: scale them to 0-1 or 0-255."
    )
