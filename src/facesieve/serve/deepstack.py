"""DeepStack's face API: its endpoints, fields and errors, and its scale of confidence."""

import math

import numpy as np

from facesieve.arrays import Bytes
from facesieve.crops import Crop, pixels_of
from facesieve.errors import NoFaceError
from facesieve.model import Judgement, Model
from facesieve.serve.forms import Form
from facesieve.serve.replies import Reply, RequestError
from facesieve.serve.service import (
    STRANGER,
    Service,
    decoded,
    enrol,
    faces_in,
    is_enrolled,
    judged,
    portrait,
    why_skipped,
)

# Clients' default limits run from 0.4 (Double Take's for showing a name) to 0.8 (Home Assistant's).
# No confidence falls between the two, so each of those limits gives the model's own decision.
MOST_IF_DIFFERENT, LEAST_IF_SAME = 0.39, 0.8


def confidence(score: float, threshold: float) -> float:
    """A score from -1 to 1 on DeepStack's scale, which is from 0 to 1.

    Examples
    --------
    >>> [confidence(score, threshold=0.2) for score in (-1, 0.2, 0.21, 0.6, 1)]
    [0.0, 0.39, 0.8025, 0.9, 1.0]
    """
    if score > threshold:
        scaled = np.interp(score, [threshold, 1], [LEAST_IF_SAME, 1])
    else:
        scaled = np.interp(score, [-1, threshold], [0, MOST_IF_DIFFERENT])
    return round(float(scaled), 4)


def detect(service: Service, form: Form) -> Reply:
    """Every face's box. The detector confirms a face or drops it, so each confidence is 1."""
    content = form.image()
    _min_confidence(form)  # checked, though every face passes it
    image = decoded(content)
    crops = faces_in(image, service.model)
    return {"predictions": [{"confidence": 1.0, **corners(crop, image)} for crop in crops]}


def recognize(service: Service, form: Form) -> Reply:
    """Every face's box and name."""
    content = form.image()
    least = _min_confidence(form)
    image = decoded(content)
    model = service.model
    crops = faces_in(image, model)
    predictions = [
        _identity(judgement, model.threshold, least) | corners(crop, image)
        for crop, judgement in zip(crops, judged(crops, model), strict=True)
    ]
    return {"predictions": predictions}


def register(service: Service, form: Form) -> Reply:
    """Add photos to a person, who keeps those that they had."""
    uploads = form.images()
    name = form.name("userid")
    with service.editing() as recognizer:
        model = recognizer.model
        numbered = enumerate(uploads, start=1)
        photos = [portrait(upload.content, model, number) for number, upload in numbered]
        skipped = enrol(recognizer, name, photos, form.flag("force"))
    reply: Reply = {"message": "face updated" if is_enrolled(name, model) else "face added"}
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
    first = _only_crop(uploads[0].content, model, 1)
    second = _only_crop(uploads[1].content, model, 2)
    score = model.compare(pixels_of([first, second]), [first.cut, second.cut])
    return {"similarity": confidence(score, model.verify_threshold)}


def list_faces(service: Service, form: Form) -> Reply:
    return {"faces": list(service.model.gallery.people)}


def delete(service: Service, form: Form) -> Reply:
    """Forget a person. As in DeepStack, it is no error if they are not enrolled."""
    name = form.name("userid")
    with service.editing() as recognizer:
        if is_enrolled(name, recognizer.model):
            recognizer.forget(name)
    return {}


def corners(crop: Crop, image: Bytes) -> dict[str, int]:
    """The part of a face's box that lies inside the image, since clients cut it out."""
    x, y, width, height = crop.box
    x_min, x_max = np.clip([x, x + width], 0, image.shape[1]).tolist()
    y_min, y_max = np.clip([y, y + height], 0, image.shape[0]).tolist()
    return {"x_min": x_min, "y_min": y_min, "x_max": x_max, "y_max": y_max}


def _identity(judgement: Judgement, threshold: float, least: float) -> Reply:
    """A client's limit can take a name away, but never gives one that the model withheld."""
    closest, score, is_match, flaw = judgement
    if flaw:
        return {"userid": STRANGER, "confidence": 0, "reason": flaw.value}
    if is_match and score is not None and confidence(score, threshold) >= least:
        return {"userid": closest, "confidence": confidence(score, threshold)}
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


def _only_crop(content: bytes, model: Model, number: int) -> Crop:
    """The crop of the one clear face in an upload."""
    photo = portrait(content, model, number)
    if isinstance(photo.problem, NoFaceError):
        raise RequestError("no face found", reason=f"{photo.label} shows none")
    problem = photo.problem or model.framing.flaw(photo.crops[0].pixels, photo.crops[0].is_small)
    if problem:
        raise RequestError(f"Cannot compare {photo.label}: {problem}.")
    return photo.crops[0]
