"""The mean 3-D face of some photos, for a model that starts from no prior."""

from collections.abc import Sequence

from facesieve.errors import PhotoError
from facesieve.faces import detect
from facesieve.faces.align import Frame
from facesieve.faces.pose import MeanFace
from facesieve.parallel import run_jobs
from facesieve.photos.decode import read_image
from facesieve.photos.photo import Photo
from facesieve.pipeline import Found

_ENOUGH_PHOTOS = 200


def detections_in(photos: Sequence[Photo]) -> Found:
    """The faces of an even sample of the photos. Those with listed eyes are left out."""
    unlisted = [photo for photo in photos if "left_eye" not in photo.points]
    sample = unlisted[:: 1 + len(unlisted) // _ENOUGH_PHOTOS]
    found = run_jobs(_detections, sample, "Measuring the mean face", prefer="threads")
    return dict(zip(sample, found, strict=True))


def mean_face_of(found: Found, frame: Frame) -> MeanFace | None:
    """From each photo's most prominent face."""
    meshes = [faces[0].mesh for faces in found.values() if faces and faces[0].mesh is not None]
    return MeanFace.of(meshes, frame) if meshes else None


def _detections(photo: Photo) -> list[detect.Detection]:
    try:
        return detect.find_faces(read_image(photo.source))
    except PhotoError:  # it is reported when the photos are cropped
        return []
