"""Sorting out the photos that can teach or be enrolled, and telling the user of the rest."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from facesieve.errors import FacesieveError, PhotoError
from facesieve.faces.detect import NO_FACE
from facesieve.faces.face import crop_of
from facesieve.names import STRANGER, name_key
from facesieve.photos.photo import Photo
from facesieve.pipeline import Reading

_MAX_STRETCH = 1.25  # between the proportions of two photos that are resized to one frame
_NAMELESS = "it is in no person's subfolder; move it, or enrol it with --name"
_RESERVED = f"{STRANGER!r} is what strangers are called; give its person another name"

log = logging.getLogger(__name__)


def usable(readings: Sequence[Reading]) -> list[Reading]:
    """The photos that show one named person. Every other is logged with its cause, and counted."""
    kept = []
    for reading in readings:
        if reading.problem or not reading.photo.person:
            log.warning("Skipped %s: %s.", reading.label, reading.problem or _NAMELESS)
        else:
            kept.append(reading)
    remaining = Counter(reading.photo.person for reading in kept)
    for person in dict.fromkeys(reading.photo.person for reading in readings):
        if person and not remaining[person]:
            log.warning("%s is left with no usable photo.", person)
    hint = crop_hint([str(reading.problem) for reading in readings])
    if not kept:
        raise FacesieveError(f"None of the {len(readings)} photo(s) can be used. {hint}".strip())
    if len(kept) < len(readings):
        n_skipped = len(readings) - len(kept)
        log.warning("%s", f"Skipped {n_skipped} of {len(readings)} photos. {hint}".strip())
    return kept


def judged(reading: Reading) -> Reading:
    """The reading, with a problem if its face cannot be judged or its name cannot be given."""
    if reading.problem:
        return reading
    is_reserved = name_key(reading.photo.person) == STRANGER
    reason = _RESERVED if is_reserved else reading.face.reason
    return replace(reading, problem=PhotoError(reason)) if reason else reading


def under_one_name(readings: Sequence[Reading]) -> list[Reading]:
    """The photos, without those that an earlier one already shows under another name."""
    firsts: dict[bytes, Photo] = {}
    kept = []
    for reading in readings:
        first = firsts.setdefault(crop_of(reading.face).pixels.tobytes(), reading.photo)
        if first.person == reading.photo.person:
            kept.append(reading)
        else:
            people = (first.person, reading.photo.person)
            log.warning("%s and %s have the same photo, %s.", *people, first.path or "an image")
    return kept


def crop_hint(reasons: Sequence[str | None]) -> str:
    """Advice, given why each photo of a batch was or was not used."""
    hint = "Most show no face: if they are already cropped to the face, train with --align none."
    return hint if reasons.count(NO_FACE) > len(reasons) / 2 else ""


def common_proportion(readings: Sequence[Reading], expected: float | None = None) -> float:
    """The boxes' usual width over height. Crops that stray far from it cannot share a frame."""
    boxes = [(reading.photo, *reading.face.box[2:]) for reading in readings if reading.faces]
    common = expected or float(np.median([width / height for _, width, height in boxes]))
    for photo, width, height in boxes:
        if not 1 / _MAX_STRETCH <= width / height / common <= _MAX_STRETCH:
            raise FacesieveError(
                f"{photo.path or 'An image'} is {width}×{height}, but the other crops are "
                f"{common:.2f} times as wide as high: crop all faces alike, or train with "
                "--align detect."
            )
    return common
