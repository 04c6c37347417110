"""Face regions, which are measured on the picture as its file stores it, before any turn."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from PIL import ExifTags, Image, TiffImagePlugin

from facesieve.photos.decode import described
from facesieve.photos.metadata import orientation_of
from facesieve.photos.photo import Box
from facesieve.photos.raw import RawImage

# The EXIF orientations in which the stored x and y swap places, and then run backwards.
_SWAPPED, _X_REVERSED, _Y_REVERSED = (5, 6, 7, 8), (2, 3, 7, 8), (3, 4, 6, 7)


class Area(NamedTuple):
    """A rectangle's centre and size, as shares of the stored picture."""

    x: float
    y: float
    w: float
    h: float


class StoredPicture(NamedTuple):
    """A picture's size before it is turned upright, its EXIF orientation, and its XMP packet."""

    width: int
    height: int
    orientation: int = 1
    xmp: bytes = b""

    @classmethod
    def of(cls, path: Path) -> "StoredPicture":
        return described(path, _stored)

    def area_of(self, box: Box) -> Area:
        """The part of a box in the upright photo that lies inside it."""
        width, height = self._upright_size
        left, right = (min(max(x / width, 0), 1) for x in (box[0], box[0] + box[2]))
        top, bottom = (min(max(y / height, 0), 1) for y in (box[1], box[1] + box[3]))
        area = Area((left + right) / 2, (top + bottom) / 2, right - left, bottom - top)
        return self._reversed(self._swapped(area))

    def box_of(self, area: Area) -> Box:
        """The area as (x, y, width, height) in the upright photo."""
        width, height = self._upright_size
        x, y, w, h = self._swapped(self._reversed(area))
        left, top = (x - w / 2) * width, (y - h / 2) * height
        return round(left), round(top), round(w * width), round(h * height)

    @property
    def _upright_size(self) -> tuple[int, int]:
        size = self.width, self.height
        return size[::-1] if self.orientation in _SWAPPED else size

    def _swapped(self, area: Area) -> Area:
        return Area(area.y, area.x, area.h, area.w) if self.orientation in _SWAPPED else area

    def _reversed(self, area: Area) -> Area:
        x = 1 - area.x if self.orientation in _X_REVERSED else area.x
        y = 1 - area.y if self.orientation in _Y_REVERSED else area.y
        return area._replace(x=x, y=y)


def marked_by(region: Box, boxes: Sequence[Box]) -> int | None:
    """Which box a region marks, however tightly it is drawn: each holds the other's centre."""
    marked = [row for row, box in enumerate(boxes) if _holds(box, region) and _holds(region, box)]
    centre = _centre(region)
    return min(marked, key=lambda row: math.dist(_centre(boxes[row]), centre), default=None)


def _centre(box: Box) -> tuple[float, float]:
    return box[0] + box[2] / 2, box[1] + box[3] / 2


def _holds(box: Box, other: Box) -> bool:
    x, y = _centre(other)
    return box[0] <= x <= box[0] + box[2] and box[1] <= y <= box[1] + box[3]


def _stored(image: Image.Image) -> StoredPicture:
    if image.format == "PNG":  # whose tags may follow its pixels
        image.load()
    xmp = image.info.get("xmp") or b""
    size, orientation = image.size, orientation_of(image)
    if isinstance(image, RawImage):
        orientation = image.orientation
    elif isinstance(image, TiffImagePlugin.TiffImageFile):
        size = image.tag_v2[ExifTags.Base.ImageWidth], image.tag_v2[ExifTags.Base.ImageLength]
    elif image.format == "HEIF":  # which is opened upright
        orientation = image.info.get("original_orientation") or 1
        size = size[::-1] if orientation in _SWAPPED else size
    return StoredPicture(*size, orientation, xmp.encode() if isinstance(xmp, str) else bytes(xmp))
