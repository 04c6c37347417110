"""The part of a frame around one face, which is all of the frame that need be kept for it."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from facesieve.arrays import Bytes
from facesieve.faces.face import Box

_MARGIN = 0.6  # of the face's size on each side, which takes in the hair, and any model's crop
_MAX_SIDE = 512  # pixels of a picture
_GREY = 128


@dataclass(frozen=True, eq=False)
class Head:
    """`pixels` start at `corner` of the frame. The boxes are in the frame's pixels."""

    pixels: Bytes
    corner: tuple[int, int]
    box: Box
    neighbours: list[Box]

    @classmethod
    def cut_from(cls, frame: Bytes, box: Box, neighbours: list[Box]) -> "Head":
        x, y, width, height = box
        margin = round(_MARGIN * width)
        rows, columns = _slices((x - margin, y - margin, width + 2 * margin, height + 2 * margin))
        return cls(frame[rows, columns].copy(), (columns.start, rows.start), box, neighbours)

    def in_place(self) -> Bytes:
        """An otherwise black image in which the head lies where it lay in its frame."""
        left, top = self.corner
        return np.pad(self.pixels, [(top, 0), (left, 0), (0, 0)][: self.pixels.ndim])

    def picture(self) -> Image.Image:
        """The head with any other faces painted out, so that it is plain whom it shows."""
        pixels = self.pixels.copy()
        for neighbour in self.neighbours:
            pixels[_slices(neighbour, self.corner)] = _GREY
        own = _slices(self.box, self.corner)
        pixels[own] = self.pixels[own]
        picture = Image.fromarray(pixels)
        picture.thumbnail((_MAX_SIDE, _MAX_SIDE))
        return picture


def _slices(box: Box, corner: tuple[int, int] = (0, 0)) -> tuple[slice, slice]:
    """The rows and columns of a box, in an image that starts at the corner."""
    x, y, width, height = box
    left, top = x - corner[0], y - corner[1]
    return slice(max(top, 0), max(top + height, 0)), slice(max(left, 0), max(left + width, 0))
