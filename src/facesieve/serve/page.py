"""What the page reads beyond DeepStack's API. These endpoints may change.

The server keeps nothing of a photo. `look` gives each face to the page as a `record`, which the
page sends back to have it judged again or enrolled. So a face is detected and embedded once.
"""

import base64
import io
import json
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import PIL.Image

from facesieve import pipeline
from facesieve.faces.face import Box, Crop, Face, crop_of
from facesieve.faces.pose import in_photo
from facesieve.model import Model
from facesieve.recognizer import Recognizer
from facesieve.serve.deepstack import corners
from facesieve.serve.forms import MAX_REQUEST_BYTES, Form
from facesieve.serve.replies import Reply, RequestError
from facesieve.serve.service import Service, is_embedded_by, read_upload
from facesieve.serve.undo import UNDO_SECONDS
from facesieve.store.fields import fingerprint_of
from facesieve.tasks.enrolment import Oddity, review
from facesieve.tasks.repair import rows_of_face

_PREVIEW_SIDE, _THUMBNAIL_SIDE = 1600, 144  # pixels
_MAX_FILE_NAME = 255  # characters

_WARNINGS = {
    Oddity.LIKE_ANOTHER: "This face also matches {other}: check its name.",
    Oddity.UNLIKE_THE_REST: "This face is unlike the other photos of {person}: check its name.",
    Oddity.NEVER_NAMED: "The model would not name {person} even here: add clearer photos.",
}


def look(service: Service, form: Form) -> Reply:
    """A photo's size and faces. A `preview` shows it as the server read it, in any browser."""
    return seen_in(form.image(), service.model, form.flag("preview"))


def judge(service: Service, form: Form) -> Reply:
    """What the model now makes of the faces that the page holds. Another model's get None."""
    model, faces = service.model, held_faces(form)
    fit = [face for face in faces if is_embedded_by(model, face)]
    verdicts = dict(zip(fit, _verdicts(fit, model), strict=True))
    return {"verdicts": [verdicts.get(face) for face in faces]}


def people(service: Service, form: Form) -> Reply:
    """Everyone, with their number of photos, unless the page has this `version` already."""
    model = service.model
    gallery, version = model.gallery, _version(model)
    limits = {"max_bytes": MAX_REQUEST_BYTES, "undo_seconds": UNDO_SECONDS}
    reply: Reply = {"version": version, "limits": limits}
    if version != form.fields.get("version"):
        counted = zip(gallery.people, gallery.counts.tolist(), strict=True)
        reply["people"] = [{"name": name, "photos": count} for name, count in counted]
    return reply


def photos(service: Service, form: Form) -> Reply:
    """One person's enrolled photos, the newest first. Someone who is gone has none."""
    model = service.model
    album = Recognizer(model).photos.get(model.gallery.spelling(form.name("person")), [])
    listed = [
        {"id": photo.id, "file": photo.file, "date": photo.enrolled and photo.enrolled.isoformat()}
        for photo in reversed(album)
    ]
    return {"photos": sorted(listed, key=lambda photo: str(photo["date"] or ""), reverse=True)}


def held_faces(form: Form) -> list[Face]:
    """The faces in the form's one file, which is JSON: a `record` and a `file` name for each."""
    try:
        (upload,) = form.files
        return [_unpacked(each["record"], each["file"]) for each in json.loads(upload.content)]
    except (ValueError, TypeError, KeyError):
        raise RequestError("The faces cannot be read: load the page again.") from None


def seen_in(content: bytes, model: Model, with_preview: bool) -> Reply:
    """An image file's size and faces, each with all that its card needs."""
    reading, opened = read_upload(content, model)
    picture, found = PIL.Image.fromarray(opened.image), reading.faces
    width, height = (side * opened.reduction for side in picture.size)
    embedded = pipeline.embed(found, model)
    faces = [
        {
            **corners(face, opened),
            "locations": _locations(crop_of(cropped), model),
            "thumbnail": _as_url(
                picture.crop(_square(face.box, opened.reduction)), _THUMBNAIL_SIDE
            ),
            "record": base64.b64encode(face.to_bytes()).decode(),
            "is_subject": face.is_subject,
            "flaw": face.reason,
            "verdict": verdict,
        }
        for cropped, face, verdict in zip(found, embedded, _verdicts(embedded, model), strict=True)
    ]
    preview = _as_url(picture, _PREVIEW_SIDE) if with_preview else None
    return {"width": width, "height": height, "faces": faces, "preview": preview}


def _unpacked(record: str, file: str) -> Face:
    face = Face.from_bytes(base64.b64decode(record))
    return replace(face, path=str(file)[-_MAX_FILE_NAME:])


def _verdicts(faces: Sequence[Face], model: Model) -> list[Reply]:
    """For each face: whom it is taken for, whom it is enrolled as, and what is odd about that."""
    gallery = model.gallery
    rows = [np.flatnonzero(rows_of_face(model, face)) for face in faces]
    enrolled = {
        face: {"name": gallery.people[gallery.owners[own[0]]], "id": int(gallery.ids[own[0]])}
        for face, own in zip(faces, rows, strict=True)
        if len(own)
    }
    reviewed = list(enrolled)
    warnings: dict[Face, list[str]] = {face: [] for face in faces}
    for doubt in review(model, [enrolled[face]["name"] for face in reviewed], reviewed):
        warnings[reviewed[doubt.place]].append(_WARNINGS[doubt.oddity].format(**doubt._asdict()))
    return [
        {
            "person": match.person,
            "closest": match.closest,
            "enrolled": enrolled.get(face),
            "warnings": warnings[face],
        }
        for face, match in zip(faces, model.matcher.match(faces), strict=True)
    ]


def _version(model: Model) -> str:
    """Text that changes whenever a verdict may."""
    gallery = model.gallery
    rows = gallery.people, gallery.counts.tobytes(), gallery.ids.tobytes()
    return str(hash((rows, model.matcher.threshold, fingerprint_of(model))))


def _locations(crop: Crop, model: Model) -> list[list[float]]:
    """The (x, y) in the photo of each location that the model selected."""
    locations = model.selection.locations
    if crop.graph is not None:  # the model reads copies of the windows around the graph's points
        is_same_place = (locations[:, None] == model.framing.window_centres).all(axis=2)
        locations = crop.graph[is_same_place.argmax(axis=1)]
    points = in_photo(locations, crop.nodes, model.framing.frame.shape)
    return [[round(x, 1), round(y, 1)] for x, y in points.tolist()]


def _square(box: Box, reduction: int) -> tuple[int, int, int, int]:
    """The left, top, right and bottom of the largest square in a box, in a reduced image."""
    x, y, width, height = (length // reduction for length in box)
    side = min(width, height)
    left, top = x + (width - side) // 2, y + (height - side) // 2
    return left, top, left + side, top + side


def _as_url(picture: PIL.Image.Image, side: int) -> str:
    """The picture as a JPEG in a data URL. It is shrunk in place, to fit a square of this side."""
    picture.thumbnail((side, side))
    picture.save(jpeg := io.BytesIO(), "JPEG", quality=85)
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
