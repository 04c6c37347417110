"""The mean 3-D face of some photos, for a model that starts from no prior."""

from collections.abc import Sequence

from facesieve.arrays import Floats
from facesieve.errors import PhotoError
from facesieve.faces import detect
from facesieve.faces.align import Frame
from facesieve.faces.pose import MeanFace
from facesieve.parallel import run_jobs
from facesieve.photos.decode import read_image
from facesieve.photos.photo import Photo

_ENOUGH_PHOTOS = 200


def mean_face_of(photos: Sequence[Photo], frame: Frame) -> MeanFace | None:
    """From an even sample of the photos. Those with listed eyes are kept from the detector."""
    unlisted = [photo for photo in photos if "left_eye" not in photo.points]
    sample = unlisted[:: 1 + len(unlisted) // _ENOUGH_PHOTOS]
    found = run_jobs(_mesh_of, sample, "Measuring the mean face", prefer="threads")
    meshes = [mesh for mesh in found if mesh is not None]
    return MeanFace.of(meshes, frame) if meshes else None


def _mesh_of(photo: Photo) -> Floats | None:
    try:
        faces = detect.find_faces(read_image(photo.source))
    except PhotoError:  # it is reported when the photos are cropped
        return None
    return faces[0].mesh if faces else None
