"""The page's changes to the gallery. Each reply says what did change, and how to `undo` it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from facesieve.arrays import Bools
from facesieve.model import Model
from facesieve.photos.photo import Photo, person_name
from facesieve.pipeline import Reading
from facesieve.serve.forms import Form
from facesieve.serve.page import held_faces
from facesieve.serve.replies import Reply, RequestError
from facesieve.serve.service import (
    Service,
    can_force,
    check_embedded_by,
    check_new_name,
    screened,
    why_skipped,
)
from facesieve.tasks import repair


def enrol(service: Service, form: Form) -> Reply:
    """Enrol faces under one name. One that is enrolled under another name moves."""
    name, faces = _typed_name(form), held_faces(form)
    photos = [
        Reading(Photo(Path(face.path or "")), [face], number=place)
        for place, face in enumerate(faces)
    ]
    with service.editing() as recognizer:
        before, gallery = recognizer.model, recognizer.model.gallery
        check_embedded_by(before, faces)
        is_own = gallery.rows_named(name) if name in gallery else np.zeros(len(gallery), dtype=bool)
        rows = [repair.rows_of_face(before, face) for face in faces]

        def of_others(some: Sequence[Reading]) -> Bools:
            return np.asarray(np.any([rows[each.number] for each in some], axis=0) & ~is_own)

        # A face that is to move must not count as proof that it shows its present owner.
        judged = screened(_without(before, of_others(photos)), name, photos, form.flag("force"))
        fit = [each for each in judged if not each.problem]
        new = [each.face for each in fit if not (rows[each.number] & is_own).any()]
        is_moved = of_others(fit)
        rest = _without(before, is_moved)
        after = rest.enrolling([name] * len(new), new) if new else rest
        recognizer.model = after
    n_added = len(after.gallery) - len(rest.gallery)
    return {
        "name": after.gallery.spelling(name),
        "added": n_added,
        "moved_from": [gallery.people[owner] for owner in np.unique(gallery.owners[is_moved])],
        "refused": [_refusal(each) for each in judged if each.problem],
        "undo": service.history.record(before, after) if n_added or is_moved.any() else None,
    }


def rename(service: Service, form: Form) -> Reply:
    """Rename a person. Making two people one needs `force`."""
    old, new = form.name("person"), _typed_name(form)
    with service.editing() as recognizer:
        before = recognizer.model
        _rows_of(old, before)
        if repair.would_merge(before.gallery, old, new) and not form.flag("force"):
            taken = before.gallery.spelling(new)
            raise RequestError(f"{taken} is already enrolled.", can_force=True)
        recognizer.rename(old, new)
    after = recognizer.model
    return {"name": after.gallery.spelling(new), "undo": service.history.record(before, after)}


def forget(service: Service, form: Form) -> Reply:
    """Forget a person, or only their photo that has this `id`."""
    with service.editing() as recognizer:
        before = recognizer.model
        rows = _rows_of(person := form.name("person"), before)
        if "id" in form.fields:
            rows = rows & (before.gallery.ids.astype(str) == form.fields["id"])
        if not rows.any():
            raise RequestError(f"{person} no longer has that photo.")
        after = recognizer.model = _without(before, rows)
    return {
        "is_forgotten": person not in after.gallery,
        "traces": repair.traces_left(before, rows),
        "undo": service.history.record(before, after),
    }


def undo(service: Service, form: Form) -> Reply:
    """Take back one change, once."""
    token = form.fields.get("undo", "")
    change = service.history.get(token)
    with service.editing() as recognizer:
        recognizer.model = change.undone(recognizer.model)
    service.history.drop(token)  # only now, so that a failed write can be tried again
    return {}


def _typed_name(form: Form) -> str:
    name = person_name(form.fields.get("name"))
    if not name:
        raise RequestError("Type a name first.")
    check_new_name(name)
    return name


def _rows_of(person: str, model: Model) -> Bools:
    if person not in model.gallery:
        raise RequestError(f"{person} is no longer enrolled.")
    return model.gallery.rows_named(person)


def _without(model: Model, rows: Bools) -> Model:
    return replace(model, gallery=model.gallery.without(rows)) if rows.any() else model


def _refusal(photo: Reading) -> Reply:
    return {"place": photo.number, "reason": why_skipped(photo), "can_force": can_force(photo)}
