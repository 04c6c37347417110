"""From a photo to its faces: read, detect, crop and embed, each once."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import NamedTuple, TypeAlias, cast

import numpy as np

from facesieve.arrays import Bytes
from facesieve.errors import FacesieveError, NoFaceError, PhotoError
from facesieve.faces import detect
from facesieve.faces.cropping import cropped_face, whole_face
from facesieve.faces.detect import Detection
from facesieve.faces.face import Face, pixels_of
from facesieve.faces.framing import Framing
from facesieve.faces.listed import listed_face
from facesieve.faces.locate import in_photo, locate
from facesieve.features.gabor import unit
from facesieve.model import Model
from facesieve.parallel import run_jobs
from facesieve.photos.decode import read_image
from facesieve.photos.digest import NO_DIGEST, photo_digest
from facesieve.photos.photo import Photo
from facesieve.photos.regions import marked_by
from facesieve.photos.sources import Image, Photos
from facesieve.store.fields import fingerprint_of

PhotosOrFaces: TypeAlias = Image | Face | Iterable[Image | Face]
Found: TypeAlias = Mapping[Photo, list[Detection]]

_BATCH = 32  # faces


@dataclass(frozen=True, eq=False)
class Reading:
    """A photo's faces, the most prominent first, and why it shows no one clear face, if so."""

    photo: Photo
    faces: Sequence[Face] = ()
    problem: PhotoError | None = None
    number: int = 0  # its place among the photos that were read with it
    digest: bytes = NO_DIGEST  # of the photo, if it could be decoded

    @property
    def face(self) -> Face:
        return self.faces[0]

    @property
    def is_unreadable(self) -> bool:
        return not self.faces and not isinstance(self.problem, NoFaceError)

    @property
    def label(self) -> str:
        """What messages call the photo."""
        return self.photo.path or f"image {self.number}"


class Opened(NamedTuple):
    """A photo's pixels, how many times smaller they are than the photo, and any faces found yet."""

    image: Bytes
    found: list[Detection] | None
    reduction: int


def read(photo: Photo, model: Model) -> Reading:
    """A photo's faces, embedded."""
    if isinstance(photo, _Embedded):
        return Reading(photo, [_checked(photo.face, model)])
    reading = crop(photo, model.framing)
    return replace(reading, faces=embed(reading.faces, model))


def open_photo(photo: Photo, framing: Framing, found: list[Detection] | None = None) -> Opened:
    """The first step of `crop`, for a caller that needs the pixels too."""
    if framing.align == "detect" and found is None and "left_eye" not in photo.points:
        return Opened(*locate(photo.source))
    return Opened(read_image(photo.source), found, 1)


def crop(
    photo: Photo,
    framing: Framing,
    found: list[Detection] | None = None,
    opened: Opened | None = None,
) -> Reading:
    """A photo's faces with their crops. `found` spares the detector, if it has seen the photo."""
    digest = NO_DIGEST
    try:
        image, found, reduction = opened or open_photo(photo, framing, found)
        digest = photo_digest(photo.source, image)
        if framing.align == "none":
            detection = _detect(image, photo, framing)[0] if framing.graph else None
            faces, has_subject = [whole_face(framing.source(image), detection, framing)], True
        else:
            detections, source = _detect(image, photo, framing, found), framing.source(image)
            faces = [cropped_face(source, detection, framing) for detection in detections]
            faces = [in_photo(face, reduction) for face in faces]
            has_subject = detect.first_dominates(detections, image)
    except PhotoError as error:
        without_traceback = type(error)(str(error))  # which would hold on to the image
        return Reading(photo, problem=without_traceback, digest=digest)

    of_photo = partial(replace, path=photo.path, page=photo.page, digest=digest)
    faces = [of_photo(face, is_subject=has_subject and face is faces[0]) for face in faces]
    crowded = f"{len(faces)} faces, and none clearly dominates; crop it to one person"
    return Reading(photo, faces, None if has_subject else PhotoError(crowded), digest=digest)


def embed(faces: Sequence[Face], model: Model) -> list[Face]:
    """The faces with embeddings in place of their crops."""
    if not faces:
        return []
    crops, fingerprint = pixels_of(faces), fingerprint_of(model)
    embeddings = unit(model.embedder(crops))
    rankings = model.ranker(crops) if model.ranker else embeddings[:, :0]
    return [
        replace(face, embedding=embedding, ranking=ranking, fingerprint=fingerprint, crop=None)
        for face, embedding, ranking in zip(faces, embeddings, rankings, strict=True)
    ]


def embed_first(readings: Sequence[Reading], model: Model) -> list[Reading]:
    """The readings with only their most prominent face, embedded on every core."""
    faces = [reading.face for reading in readings]
    batches = [faces[start : start + _BATCH] for start in range(0, len(faces), _BATCH)]
    done = run_jobs(partial(embed, model=model.emptied), batches, "Embedding", prefer="threads")
    embedded = zip(readings, chain.from_iterable(done), strict=True)
    return [replace(reading, faces=[face]) for reading, face in embedded]


def read_each(
    photos: Sequence[Photo], model: Model, task: str = "Reading photos"
) -> Iterator[Reading]:
    """`read`, on every core. A worker elsewhere is sent none of the model's people."""
    sent = [photo.with_absolute_path() for photo in photos]
    readings = run_jobs(partial(read, model=model.emptied), sent, task, prefer="threads")
    for number, (photo, reading) in enumerate(zip(photos, readings, strict=True)):
        faces = [replace(face, path=photo.path) for face in reading.faces]
        yield Reading(photo, faces, reading.problem, number, reading.digest)


def crop_all(
    photos: Sequence[Photo], framing: Framing, found: Found | None = None
) -> list[Reading]:
    """`crop`, on every core. A photo with a region keeps only the face that this marks."""
    keys = [photo.path if photo.region and photo.path else photo for photo in photos]
    distinct = dict(zip(keys, photos, strict=True))  # the regions of one file share its reading
    jobs = [(photo, framing, (found or {}).get(photo)) for photo in distinct.values()]
    done = run_jobs(_crop_job, jobs, "Reading photos", prefer="threads")
    readings = dict(zip(distinct, done, strict=True))
    return [
        _within_region(replace(readings[key], photo=photo, number=number))
        for number, (key, photo) in enumerate(zip(keys, photos, strict=True))
    ]


def as_photos(given: PhotosOrFaces) -> Photos:
    """What a caller gave, with each `Face` as a photo that shows it alone and is already read."""
    if isinstance(given, Face):
        return _Embedded(np.zeros(0), face=given)
    if isinstance(given, list | tuple | Iterator) and not hasattr(given, "read"):
        return [cast(Image, as_photos(each) if isinstance(each, Face) else each) for each in given]
    return cast(Photos, given)


@dataclass(frozen=True, eq=False)
class _Embedded(Photo):
    face: Face = field(kw_only=True)

    @property
    def path(self) -> str | None:
        return self.face.path

    @property
    def page(self) -> int | None:
        return self.face.page


def _checked(face: Face, model: Model) -> Face:
    if face.fingerprint != fingerprint_of(model):
        raise FacesieveError(
            "This face was embedded by another model, whose vectors mean nothing to this one: "
            "give its photo instead."
        )
    return face


def _detect(
    image: Bytes, photo: Photo, framing: Framing, found: list[Detection] | None = None
) -> list[Detection]:
    if "left_eye" in photo.points:
        return [listed_face(image, photo.points, framing)]
    detections = detect.find_faces(image) if found is None else found
    if not detections:
        raise NoFaceError(detect.NO_FACE)
    return [detect.completed(image, face) for face in detections] if framing.graph else detections


def _within_region(reading: Reading) -> Reading:
    if not reading.photo.region or not reading.faces:
        return reading
    row = marked_by(reading.photo.region, [face.box for face in reading.faces])
    if row is None:
        problem = NoFaceError(f"no face found where {reading.photo.person} is tagged")
        return replace(reading, faces=(), problem=problem)
    return replace(reading, faces=[replace(reading.faces[row], is_subject=True)], problem=None)


def _crop_job(job: tuple[Photo, Framing, list[Detection] | None]) -> Reading:
    return crop(*job)
