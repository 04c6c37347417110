"""Sorting out the photos that can teach or be enrolled, and telling the user of the rest."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from facesieve.crops import CroppedPhoto
from facesieve.errors import FacesieveError, PhotoError
from facesieve.faces.detect import NO_FACE
from facesieve.faces.framing import Framing
from facesieve.photos.photo import Photo

_MAX_STRETCH = 1.25  # between the proportions of two photos that are resized to one frame
_NAMELESS = "it is in no person's subfolder; move it, or enrol it with --name"

log = logging.getLogger(__name__)


def usable(photos: Sequence[CroppedPhoto]) -> list[CroppedPhoto]:
    """The photos that show one named person. Every other is logged with its cause, and counted."""
    kept = []
    for cropped in photos:
        if cropped.problem or not cropped.photo.person:
            log.warning("Skipped %s: %s.", cropped.label, cropped.problem or _NAMELESS)
        else:
            kept.append(cropped)
    remaining = Counter(cropped.photo.person for cropped in kept)
    for person in dict.fromkeys(cropped.photo.person for cropped in photos):
        if person and not remaining[person]:
            log.warning("%s is left with no usable photo.", person)
    hint = crop_hint([str(cropped.problem) for cropped in photos])
    if not kept:
        raise FacesieveError(f"None of the {len(photos)} photo(s) can be used. {hint}".strip())
    if len(kept) < len(photos):
        n_skipped = len(photos) - len(kept)
        log.warning("%s", f"Skipped {n_skipped} of {len(photos)} photos. {hint}".strip())
    return kept


def judged(cropped: CroppedPhoto, framing: Framing) -> CroppedPhoto:
    """The photo, with its face's flaw as its problem if that face cannot be judged."""
    if cropped.problem:
        return cropped
    crop = cropped.crops[0]
    flaw = framing.flaw(crop.pixels, crop.is_small)
    return replace(cropped, problem=PhotoError(flaw.value)) if flaw else cropped


def under_one_name(photos: Sequence[CroppedPhoto]) -> list[CroppedPhoto]:
    """The photos, without those that an earlier one already shows under another name."""
    firsts: dict[bytes, Photo] = {}
    kept = []
    for cropped in photos:
        first = firsts.setdefault(cropped.crops[0].pixels.tobytes(), cropped.photo)
        if first.person == cropped.photo.person:
            kept.append(cropped)
        else:
            people = (first.person, cropped.photo.person)
            log.warning("%s and %s have the same photo, %s.", *people, first.path or "an image")
    return kept


def crop_hint(reasons: Sequence[str | None]) -> str:
    """Advice, given why each photo of a batch was or was not used."""
    hint = "Most show no face: if they are already cropped to the face, train with --align none."
    return hint if reasons.count(NO_FACE) > len(reasons) / 2 else ""


def common_proportion(photos: Sequence[CroppedPhoto], expected: float | None = None) -> float:
    """The boxes' usual width over height. Crops that stray far from it cannot share a frame."""
    boxes = [(cropped.photo, *cropped.crops[0].box[2:]) for cropped in photos if cropped.crops]
    common = expected or float(np.median([width / height for _, width, height in boxes]))
    for photo, width, height in boxes:
        if not 1 / _MAX_STRETCH <= width / height / common <= _MAX_STRETCH:
            raise FacesieveError(
                f"{photo.path or 'An image'} is {width}×{height}, but the other crops are "
                f"{common:.2f} times as wide as high: crop all faces alike, or train with "
                "--align detect."
            )
    return common
