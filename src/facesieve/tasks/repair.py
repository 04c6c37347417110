"""Mending a gallery: forgetting a person or one photo, and renaming."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from facesieve.arrays import Bools
from facesieve.errors import FacesieveError
from facesieve.faces.face import Face, embeddings_of
from facesieve.matching.gallery import Gallery
from facesieve.matching.matcher import decide
from facesieve.model import MARK_SIZE, Model
from facesieve.names import STRANGER, name_key

_BY_ID = "or the --id that `info` lists"

log = logging.getLogger(__name__)


def forgetting(model: Model, rows: Bools) -> Model:
    """The model without these rows of one person. It says if it still holds traces of them."""
    if warning := traces_left(model, rows):
        log.warning("%s", warning)
    return replace(model, gallery=model.gallery.without(rows))


def traces_left(model: Model, rows: Bools) -> str | None:
    """What to tell someone who forgets these rows, if training may have seen their photos."""
    gallery, provenance = model.gallery, model.provenance
    digests = gallery.digests[rows]
    was_taught = any(bytes(digest[:MARK_SIZE]) in provenance.photos for digest in digests)
    may_have_been = provenance.own_people and not digests.any(axis=1).all()
    if not (was_taught or may_have_been):
        return None
    verb = "was also" if was_taught else "may also have been"
    return (
        f"The model {verb} trained on {_owner(gallery, rows)}, and keeps faint traces of those "
        "photos. To remove them, train again without them."
    )


def renaming(model: Model, old: str, new: str) -> Model:
    if not new:
        raise FacesieveError("The new name is empty: give each person a name.")
    if name_key(new) == STRANGER:
        raise FacesieveError(f"{new!r} is what strangers are called: give another name.")
    return replace(model, gallery=model.gallery.renamed(old, new))


def would_merge(gallery: Gallery, old: str, new: str) -> bool:
    """Whether renaming would make two people one, which cannot be undone."""
    return old in gallery and new in gallery and name_key(new) != name_key(old)


def row_with_id(gallery: Gallery, rows: Bools, number: int) -> Bools:
    """The one of a person's rows that has this id."""
    row = np.asarray(rows & (gallery.ids == number))
    if not row.any():
        raise FacesieveError(
            f"{_owner(gallery, rows)} has no photo with the id {number}: see what `info` lists."
        )
    return row


def rows_of_photo(model: Model, rows: Bools, photo: Path, faces: Sequence[Face]) -> Bools:
    """Those of a person's rows that came from a file, which shows these faces if it exists.

    A bare file name may also be one that the gallery lists. If it is both, the two must agree.
    """
    gallery, person = model.gallery, _owner(model.gallery, rows)
    by_content = _rows_showing(model, rows, photo.name, faces)
    by_name = np.asarray(rows & [file == str(photo) for file in gallery.files])
    if by_name.any() and photo.exists() and not (by_name & by_content).any():
        raise FacesieveError(
            f"The file {photo} in this folder is not the photo that {person} has under that name, "
            f"so nothing was forgotten: give the full path of the one you mean, {_BY_ID}."
        )
    if by_content.any():
        return by_content
    if by_name.sum() > 1:
        raise FacesieveError(
            f"{person} has {by_name.sum()} photos named {photo}: give the path, {_BY_ID}."
        )
    if not by_name.any():
        raise FacesieveError(f"{person} has no photo {photo}: give a name that `info` lists.")
    return by_name


def rows_of_face(model: Model, face: Face) -> Bools:
    """The rows, whoever has them, that came from this face of this very photo."""
    gallery, codec = model.gallery, model.codec
    rows: Bools = (gallery.digests == np.frombuffer(face.digest, np.uint8)).all(axis=1)
    if rows.any():
        (own,) = codec.unpack(codec.pack(face.embedding[None]))
        cosines = codec.unpack(gallery.templates[rows]) @ own
        rows[rows.copy()] = decide(cosines, model.calibration.same_photo)
    return rows


def _rows_showing(model: Model, rows: Bools, file: str, faces: Sequence[Face]) -> Bools:
    """By the photo's digest. Failing that by its face, as in a file that was saved again."""
    gallery, digests = model.gallery, {face.digest for face in faces}
    exact = np.asarray(rows & [bytes(digest) in digests for digest in gallery.digests])
    has_no_digest = ~gallery.digests.any(axis=1)
    candidates = rows & (has_no_digest | np.array([name == file for name in gallery.files]))
    if exact.any() or not faces or not candidates.any():
        return exact
    of_file = model.codec.unpack(model.codec.pack(embeddings_of(faces)))
    cosines = np.full(len(gallery), -1.0)
    cosines[candidates] = (model.codec.unpack(gallery.templates[candidates]) @ of_file.T).max(
        axis=1
    )
    is_nearest = np.arange(len(gallery)) == cosines.argmax()
    return np.asarray(is_nearest & decide(cosines, model.calibration.same_photo))


def _owner(gallery: Gallery, rows: Bools) -> str:
    return str(gallery.people[gallery.owners[rows.argmax()]])
