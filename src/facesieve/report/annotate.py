"""Copies of photos and frames, with the results drawn on."""

import io
import math
import os
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from facesieve.arrays import Bytes
from facesieve.faces.face import Box
from facesieve.files import write_file
from facesieve.photos.video import VideoWriter
from facesieve.report import fonts
from facesieve.results import Result

_NAMED, _UNKNOWN, _UNDECIDED = "#0b7a53", "#b3401f", "#6b7280"
_MAX_LABEL = 100  # characters
_MAX_STEM = 200  # bytes, which leaves a file name room for a number and a draft's ending

Face = tuple[Box, str | None, bool]  # its place, its name, and whether that is decided yet


def annotated(pixels: Bytes, results: Sequence[Result]) -> Image.Image:
    """Draw a box and a name for each face.

    Parameters
    ----------
    pixels : (height, width) or (height, width, 3) array of uint8
        The upright photo.
    results : sequence of Result
        What `Recognizer.identify` gave for it.

    Returns
    -------
    PIL.Image.Image
        A copy in RGB.

    Examples
    --------
    >>> import numpy as np
    >>> face = Result(None, "match", "s1", box=(20, 30, 50, 50))
    >>> annotated(np.zeros((100, 100), np.uint8), [face]).getpixel((20, 60))
    (11, 122, 83)
    """
    return _with_faces(pixels, [(face.box, face.person, True) for face in results if face.box])


class AnnotatedVideo(AbstractContextManager["AnnotatedVideo"]):
    """An MP4 copy that keeps the pace of its original, even where frames of that were dropped."""

    def __init__(self, path: Path, frame_rate: float) -> None:
        self._writer = VideoWriter(path, frame_rate)
        self._frame_rate = frame_rate
        self._size: tuple[int, int] | None = None  # a stream may come back with another
        self._next_number = 0

    def show(self, time: float, frame: Bytes, faces: Iterable[Face]) -> None:
        """Draw the faces on a frame, and hold that until its time in seconds, or for a second."""
        n_due = round(time * self._frame_rate) + 1 - self._next_number
        if n_due < 1:
            return
        self._next_number += n_due
        self._size = self._size or (frame.shape[1], frame.shape[0])
        drawn = np.asarray(_with_faces(frame, faces).resize(self._size))
        for _ in range(min(n_due, math.ceil(self._frame_rate))):
            self._writer.write(drawn)

    def __exit__(self, *exception: object) -> None:
        self._writer.__exit__(*exception)


class Copies:
    """A folder of annotated copies, in which no file is ever replaced, least of all an original.

    Only their owner may read the copies, since any original may be that private.
    """

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._n_tried = Counter[tuple[str, str]]()

    def write_photo(self, original: str, pixels: Bytes, results: Sequence[Result]) -> None:
        """Write a JPEG that is named after the original."""
        jpeg = io.BytesIO()  # writing to a file, Pillow can miss a last write that falls short
        annotated(pixels, results).save(jpeg, "JPEG", quality=90)
        write_file(jpeg.getvalue(), self.unused(original, ".jpg"), private=True, durable=False)

    def unused(self, original: str, suffix: str) -> Path:
        """The original's name with this suffix, and with -2, -3 and so on if that is taken."""
        stem = Path(original).stem
        while len(os.fsencode(stem)) > _MAX_STEM:
            stem = stem[:-1]
        while True:
            self._n_tried[stem, suffix] += 1
            number = self._n_tried[stem, suffix]
            path = self._folder / (f"{stem}-{number}{suffix}" if number > 1 else stem + suffix)
            if not os.path.lexists(path):
                return path


def _with_faces(pixels: Bytes, faces: Iterable[Face]) -> Image.Image:
    image = Image.fromarray(pixels).convert("RGB")
    draw = ImageDraw.Draw(image)
    for (x, y, width, height), person, is_decided in faces:
        colour = _NAMED if person else _UNKNOWN if is_decided else _UNDECIDED
        corners = x, y, x + width - 1, y + height - 1
        draw.rectangle(corners, outline=colour, width=max(2, width // 60))
        if is_decided:
            _draw_label(draw, person or "unknown", (x, y), max(11, width // 8), colour)
    return image


def _draw_label(
    draw: ImageDraw.ImageDraw, name: str, corner: tuple[int, int], size: int, colour: str
) -> None:
    """Write the name on a strip above the corner, or as near as the image's edge allows."""
    pieces = [(text, fonts.font(path, size)) for text, path in fonts.runs(_one_line(name))]
    lengths = [font.getlength(text) for text, font in pieces]
    margin, height = 0.3 * size, 1.3 * size
    left, top = float(max(0, corner[0])), max(0, corner[1] - height)
    draw.rectangle((left, top, left + sum(lengths) + 2 * margin, top + height), fill=colour)
    for (text, font), length in zip(pieces, lengths, strict=True):
        draw.text((left + margin, top + size), text, fill="white", font=font, anchor="ls")
        left += length


def _one_line(name: str) -> str:
    """The name with a space for each control character or line break."""
    spaced = (" " if unicodedata.category(char) in ("Cc", "Cs") else char for char in name)
    return " ".join("".join(spaced).split())[:_MAX_LABEL]
