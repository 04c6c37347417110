"""Where a fixed camera's picture has changed, told from a thumbnail."""

import cv2
import numpy as np

from facesieve.arrays import Bools, Bytes
from facesieve.faces.face import Box

_CELLS_ACROSS = 80  # about; a cell is 16 pixels wide at 720p, which averages sensor noise away
_CHANGE = 6  # grey levels in a cell's mean; noise and compression in the door clips give up to 2
_MARGIN = 5  # cells around a change, so that a face of which only a part has moved is seen whole


class Thumbnail:
    """A grey frame's mean in each cell of a coarse grid."""

    def __init__(self, grey: Bytes) -> None:
        self._cell = max(1, min(max(grey.shape) // _CELLS_ACROSS, min(grey.shape)))
        rows, columns = (extent // self._cell for extent in grey.shape)
        whole_cells = grey[: rows * self._cell, : columns * self._cell]
        self._means = cv2.resize(whole_cells, (columns, rows), interpolation=cv2.INTER_AREA)

    def differs_in(self, box: Box, earlier: "Thumbnail") -> bool:
        """Whether anything in a box has changed since an earlier frame."""
        return bool(self._changes(earlier)[self._cells(box)].any())

    def changed_areas(self, earlier: "Thumbnail", ignored: list[Box]) -> list[Box]:
        """A box around each group of changes since an earlier frame, outside the ignored boxes."""
        changes = self._changes(earlier)
        for box in ignored:
            changes[self._cells(box)] = False
        reach = np.ones((2 * _MARGIN + 1, 2 * _MARGIN + 1), np.uint8)
        widened = cv2.dilate(changes.view(np.uint8), reach)
        outlines, _ = cv2.findContours(widened, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        in_pixels = (np.multiply(cv2.boundingRect(outline), self._cell) for outline in outlines)
        return [tuple(box.tolist()) for box in in_pixels]

    def _changes(self, earlier: "Thumbnail") -> Bools:
        return np.asarray(cv2.absdiff(self._means, earlier._means) > _CHANGE)

    def _cells(self, box: Box) -> tuple[slice, slice]:
        x, y, width, height = box
        edges = np.maximum([x, y, x + width, y + height], 0) // self._cell
        left, top, right, bottom = edges.tolist()
        return slice(top, bottom + 1), slice(left, right + 1)
