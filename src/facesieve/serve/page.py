"""What the page asks of the server beyond DeepStack's API. These endpoints may change."""

import base64
import io

import PIL.Image

from facesieve import pipeline
from facesieve.arrays import Bytes
from facesieve.faces.face import Crop, Face, crop_of
from facesieve.faces.pose import in_photo
from facesieve.matching.matcher import Match
from facesieve.model import Model
from facesieve.photos.photo import Photo
from facesieve.pipeline import Reading
from facesieve.serve.deepstack import corners
from facesieve.serve.forms import Form
from facesieve.serve.replies import Reply, RequestError
from facesieve.serve.service import (
    Service,
    check_new_name,
    decoded,
    enrol,
    faces_in,
)
from facesieve.tasks.repair import would_merge

_PREVIEW_SIDE = 1600  # pixels


def look(service: Service, form: Form) -> Reply:
    """A photo's size and faces. A `preview` shows it as the server read it, in any browser."""
    image = decoded(form.image())
    model = service.model
    found = faces_in(image, model)
    matches = model.matcher.match(pipeline.embed(found, model))
    faces = [
        _describe(face, match, model) | corners(face, image)
        for face, match in zip(found, matches, strict=True)
    ]
    height, width = image.shape[:2]
    preview = _preview(image) if form.flag("preview") else None
    return {"width": width, "height": height, "faces": faces, "preview": preview}


def name_face(service: Service, form: Form) -> Reply:
    """Enrol one of a photo's faces, chosen by its place in what `look` gave."""
    image = decoded(form.image())
    name = form.name("userid")
    with service.editing() as recognizer:
        faces = faces_in(image, recognizer.model)
        by_place = {str(place): face for place, face in enumerate(faces)}
        chosen = by_place.get(form.fields.get("face", ""))
        if chosen is None:
            raise RequestError(f"The photo has {len(faces)} faces: give one's place, from 0.")
        alone = Reading(Photo(image), pipeline.embed([chosen], recognizer.model), number=1)
        enrol(recognizer, name, [alone], form.flag("force"))
    return {"name": recognizer.model.gallery.spelling(name)}


def people(service: Service, form: Form) -> Reply:
    """Everyone, with their number of photos."""
    gallery = service.model.gallery
    counted = zip(gallery.people, gallery.counts.tolist(), strict=True)
    return {"people": [{"name": name, "photos": count} for name, count in counted]}


def rename(service: Service, form: Form) -> Reply:
    """Rename a person. Joining two people cannot be undone, so that needs `force`."""
    old, new = form.name("userid"), form.name("name")
    check_new_name(new)
    with service.editing() as recognizer:
        if old not in recognizer.model.gallery:
            raise RequestError(f"{old} is not enrolled.")
        if would_merge(recognizer.model.gallery, old, new) and not form.flag("force"):
            raise RequestError(f"{new} is already enrolled.", can_force=True)
        recognizer.rename(old, new)
    return {"name": recognizer.model.gallery.spelling(new)}


def _describe(face: Face, match: Match, model: Model) -> Reply:
    return {
        "person": match.person,
        "score": match.score,
        "threshold": match.threshold,
        "flaw": face.reason,
        "locations": _locations(crop_of(face), model),
    }


def _locations(crop: Crop, model: Model) -> list[list[float]]:
    """The (x, y) in the photo of each location that the model selected."""
    locations = model.selection.locations
    if crop.graph is not None:  # the model reads copies of the windows around the graph's points
        is_same_place = (locations[:, None] == model.framing.window_centres).all(axis=2)
        locations = crop.graph[is_same_place.argmax(axis=1)]
    points = in_photo(locations, crop.nodes, model.framing.frame.shape)
    return [[round(x, 1), round(y, 1)] for x, y in points.tolist()]


def _preview(image: Bytes) -> str:
    """The image as a JPEG in a data URL."""
    picture = PIL.Image.fromarray(image)
    picture.thumbnail((_PREVIEW_SIDE, _PREVIEW_SIDE))
    picture.save(jpeg := io.BytesIO(), "JPEG", quality=90)
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
