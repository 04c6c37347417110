"""DeepStack's face API: its endpoints, fields and errors, and its scale of confidence."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from facesieve import pipeline
from facesieve.errors import NoFaceError
from facesieve.faces.face import Face
from facesieve.matching.matcher import Match
from facesieve.model import Model
from facesieve.names import STRANGER
from facesieve.pipeline import Opened, Reading
from facesieve.serve.forms import Form
from facesieve.serve.replies import Reply, RequestError
from facesieve.serve.service import (
    Service,
    can_force,
    read_upload,
    screened,
    why_skipped,
)
from facesieve.tasks import enrolment

# Clients' default limits run from 0.4 (Double Take's for showing a name) to 0.8 (Home Assistant's).
# No confidence falls between the two, so each of those limits gives the model's own decision.
MOST_IF_DIFFERENT, LEAST_IF_SAME = 0.39, 0.8

log = logging.getLogger(__name__)


def confidence(score: float, threshold: float, is_same: bool) -> float:
    """A score from -1 to 1 on DeepStack's scale, which is from 0 to 1.

    Examples
    --------
    >>> [confidence(score, 0.2, score > 0.2) for score in (-1, 0.2, 0.21, 0.6, 1)]
    [0.0, 0.39, 0.8025, 0.9, 1.0]
    """
    if is_same:
        scaled = np.interp(score, [threshold, 1], [LEAST_IF_SAME, 1])
    else:
        scaled = np.interp(score, [-1, threshold], [0, MOST_IF_DIFFERENT])
    return round(float(scaled), 4)


def detect(service: Service, form: Form) -> Reply:
    """Every face's box. The detector confirms a face or drops it, so each confidence is 1."""
    content = form.image()
    _min_confidence(form)  # checked, though every face passes it
    reading, opened = read_upload(content, service.model)
    return {"predictions": [{"confidence": 1.0, **corners(face, opened)} for face in reading.faces]}


def recognize(service: Service, form: Form) -> Reply:
    """Every face's box and name."""
    content = form.image()
    least = _min_confidence(form)
    model = service.model
    reading, opened = read_upload(content, model)
    faces = pipeline.embed(reading.faces, model)
    predictions = [
        _identity(face, match, least) | corners(face, opened)
        for face, match in zip(faces, model.matcher.match(faces), strict=True)
    ]
    return {"predictions": predictions}


def register(service: Service, form: Form) -> Reply:
    """Add photos to a person, who keeps those that they had."""
    uploads = form.images()
    name = form.name("userid")
    model, numbered = service.model, enumerate(uploads, start=1)
    photos = [_portrait(upload.content, model, number) for number, upload in numbered]
    with service.editing() as recognizer:
        is_known = name in recognizer.model.gallery
        photos = screened(recognizer.model, name, photos, form.flag("force"))
        fit = [each for each in photos if not each.problem]
        skipped = [each for each in photos if each.problem]
        for each in skipped:  # some clients show their users only the status
            log.warning("Did not enrol a photo of %s: %s.", name, why_skipped(each))
        if not fit:
            raise _refusal(skipped)
        recognizer.model = enrolment.enrol(recognizer.model, fit, force=True)  # as it is screened
    reply: Reply = {"message": "face updated" if is_known else "face added"}
    if skipped:
        reply["skipped"] = [{"image": each.number, "reason": why_skipped(each)} for each in skipped]
    return reply


def match(service: Service, form: Form) -> Reply:
    """How alike the faces in two photos are."""
    uploads = form.images()
    if len(uploads) == 1:
        raise RequestError("expected two image files, only one found")
    if len(uploads) > 2:
        raise RequestError("only two images allowed")
    model = service.model
    first = _only_face(uploads[0].content, model, 1)
    second = _only_face(uploads[1].content, model, 2)
    verdict = model.matcher.verify(first, second)
    return {"similarity": confidence(verdict.score, verdict.threshold, verdict.same)}


def list_faces(service: Service, form: Form) -> Reply:
    return {"faces": list(service.model.gallery.people)}


def delete(service: Service, form: Form) -> Reply:
    """Forget a person. As in DeepStack, it is no error if they are not enrolled."""
    name = form.name("userid")
    with service.editing() as recognizer:
        if name in recognizer.model.gallery:
            recognizer.forget(name)
    return {}


def corners(face: Face, opened: Opened) -> dict[str, int]:
    """The part of a face's box that lies inside the image, since clients cut it out."""
    x, y, width, height = face.box
    # A reduced image's last row and column may each stand for as little as one of the photo's.
    bottom, right = ((side - 1) * opened.reduction + 1 for side in opened.image.shape[:2])
    x_min, x_max = np.clip([x, x + width], 0, right).tolist()
    y_min, y_max = np.clip([y, y + height], 0, bottom).tolist()
    return {"x_min": x_min, "y_min": y_min, "x_max": x_max, "y_max": y_max}


def _identity(face: Face, match: Match, least: float) -> Reply:
    """A client's limit can take a name away, but never gives one that the model withheld."""
    if face.reason and match.person is None:
        return {"userid": STRANGER, "confidence": 0, "reason": face.reason}
    if match.person is not None and match.score is not None:
        sureness = confidence(match.score, match.threshold, is_same=True)
        if sureness >= least:
            return {"userid": match.person, "confidence": sureness}
    return {"userid": STRANGER, "confidence": 0}


def _min_confidence(form: Form) -> float:
    try:
        least = float(form.fields.get("min_confidence") or 0)
    except ValueError:
        least = math.nan
    if math.isnan(least):
        raise RequestError("Invalid value for min_confidence")
    if least > 1:
        raise RequestError("min_confidence cannot be greater than 1")
    return least


def _portrait(content: bytes, model: Model, number: int) -> Reading:
    """An upload that should show one clear face, counted from 1. Its pixels are let go."""
    reading, _ = read_upload(content, model)
    return replace(reading, faces=pipeline.embed(reading.faces[:1], model), number=number)


def _refusal(skipped: Sequence[Reading]) -> RequestError:
    """Why nothing was enrolled: the fault of the first photo that has a face, if any has."""
    for photo in skipped:
        if not isinstance(photo.problem, NoFaceError):
            return RequestError(f"Not enrolled: {why_skipped(photo)}.", can_force=can_force(photo))
    return RequestError("no face detected")


def _only_face(content: bytes, model: Model, number: int) -> Face:
    """The one clear face in an upload."""
    photo = _portrait(content, model, number)
    if isinstance(photo.problem, NoFaceError):
        raise RequestError("no face found", reason=f"{photo.label} shows none")
    problem = photo.problem or photo.face.reason
    if problem:
        raise RequestError(f"Cannot compare {photo.label}: {problem}.")
    return photo.face
