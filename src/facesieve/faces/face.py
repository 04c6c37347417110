"""The record of one face, which every step after the pipeline takes."""

import math
import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from facesieve.arrays import Bytes, Floats, Ints
from facesieve.errors import FacesieveError
from facesieve.faces.quality import Flaw
from facesieve.features.graph import FIDUCIALS
from facesieve.photos.digest import DIGEST_SIZE, NO_DIGEST
from facesieve.photos.photo import Box as Box

LANDMARKS = ("left_eye", "right_eye", "nose_tip", "left_mouth_corner", "right_mouth_corner")
LANDMARK_ROWS = [list(FIDUCIALS).index(name) for name in LANDMARKS]
FINGERPRINT_SIZE = 8

_MAGIC = b"fsF1"
# Magic, fingerprint, digest, box, landmarks, flaw, n_landmarks, is_subject, the embedding's length.
_HEADER = struct.Struct(f"<4s{FINGERPRINT_SIZE}s{DIGEST_SIZE}s4i40sBB?I")
_CHECKSUM = struct.Struct("<I")
_FLAWS = (None, *Flaw)

_no_vector = partial(np.zeros, 0, np.float32)


@dataclass(frozen=True, eq=False)
class Crop:
    """A face's picture, as a model reads it.

    Attributes
    ----------
    pixels : array of uint8
        In the framing's shape.
    nodes : (rows, columns, 2) array
        Where an even grid over the picture lies in the photo, as (x, y).
    graph : (30, 2) array or None
        The fiducial points as (row, col) in the picture, if the framing asks for them.
    """

    pixels: Bytes
    nodes: Floats
    graph: Ints | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Face:
    """One face in one photo. `Recognizer.faces` makes them.

    Attributes
    ----------
    box : tuple of int
        The (x, y, width, height) in the upright photo.
    landmarks : (5, 2) array
        The eyes, the tip of the nose and the corners of the mouth as (x, y), or NaN if not known.
    embedding : (length,) array of float32
        A unit vector.
    reason : str or None
        Why the face cannot be judged, if so.
    path : str or None
        The photo's file, if it has one.
    page : int or None
        The picture's number from 0, in a file of several.
    digest : bytes
        The same for all faces of one photo, and for copies of its file.
    is_subject : bool
        Whether the photo is clearly of this face, and anyone else in it a bystander.

    Examples
    --------
    >>> (face,) = recognizer.faces(orl.images[5])
    >>> recognizer.identify(Face.from_bytes(face.to_bytes()))[0].person
    's1'
    """

    box: Box = (0, 0, 0, 0)
    landmarks: Floats = field(default_factory=lambda: np.full((len(LANDMARKS), 2), np.nan))
    embedding: Floats = field(default_factory=_no_vector)
    path: str | None = None
    page: int | None = None
    digest: bytes = NO_DIGEST
    is_subject: bool = True
    flaw: Flaw | None = None
    n_landmarks: int = 0  # that gave the crop's pose, or 0 if a mesh did or it needs none
    ranking: Floats = field(default_factory=_no_vector)  # the vector of the model's ranker
    fingerprint: bytes = b""  # of the way in which it was cropped and embedded
    crop: Crop | None = None  # until it is embedded

    def __repr__(self) -> str:
        return f"Face(path={self.path!r}, box={self.box}, reason={self.reason!r})"

    @property
    def reason(self) -> str | None:
        return self.flaw.value if self.flaw else None

    def to_bytes(self) -> bytes:
        """Pack the face for your own database, without its path and page.

        Returns
        -------
        bytes
            One byte for each value of the embedding, and about 100 more. This is biometric data.

        Examples
        --------
        >>> len(recognizer.faces(orl.images[5])[0].to_bytes()) < 2100
        True
        """
        levels = np.rint(self.embedding * (127 / np.abs(self.embedding).max(initial=1e-12)))
        origin = (self.fingerprint, self.digest, *self.box, self.landmarks.astype("<f4").tobytes())
        state = (_FLAWS.index(self.flaw), self.n_landmarks, self.is_subject)
        header = _HEADER.pack(_MAGIC, *origin, *state, len(levels))
        body: bytes = (
            header + levels.astype(np.int8).tobytes() + self.ranking.astype("<f4").tobytes()
        )
        return body + _CHECKSUM.pack(zlib.crc32(body))

    @classmethod
    def from_bytes(cls, content: bytes) -> "Face":
        """Unpack a face. Only a model that embeds as the face's own did will take it.

        Parameters
        ----------
        content : bytes
            What `to_bytes` gave.

        Returns
        -------
        Face

        Examples
        --------
        >>> (face,) = recognizer.faces(orl.images[5])
        >>> Face.from_bytes(face.to_bytes()).box == face.box
        True
        """
        body, checksum = content[: -_CHECKSUM.size], content[-_CHECKSUM.size :]
        is_ours = len(body) >= _HEADER.size and body[: len(_MAGIC)] == _MAGIC
        if not is_ours or checksum != _CHECKSUM.pack(zlib.crc32(body)):
            raise FacesieveError(
                f"These {len(content):,} bytes are no face, or a damaged one: "
                "pass what Face.to_bytes gave."
            )
        _, fingerprint, digest, *box, landmarks, flaw, n_landmarks, is_subject, length = (
            _HEADER.unpack_from(body)
        )
        levels = np.frombuffer(body, np.int8, length, _HEADER.size).astype(np.float32)
        return cls(
            box=tuple(box),
            landmarks=np.frombuffer(landmarks, "<f4").reshape(-1, 2),
            embedding=levels / math.sqrt(max(float(levels @ levels), 1)),
            digest=digest,
            is_subject=is_subject,
            flaw=_FLAWS[flaw],
            n_landmarks=n_landmarks,
            ranking=np.frombuffer(body[_HEADER.size + length :], "<f4"),
            fingerprint=fingerprint,
        )


def embeddings_of(faces: Sequence[Face]) -> Floats:
    """The embeddings as one array (n, length)."""
    return np.array([face.embedding for face in faces], dtype=np.float32)


def packed_embeddings(packed: Sequence[bytes]) -> Floats:
    """The same, straight from what `to_bytes` gave for faces of one model."""
    length = _HEADER.unpack_from(packed[0])[-1]
    rows = np.frombuffer(b"".join(packed), np.int8).reshape(len(packed), -1)
    levels = rows[:, _HEADER.size : _HEADER.size + length].astype(np.float32)
    levels *= 1 / np.sqrt(np.maximum(np.vecdot(levels, levels), 1))[:, None]
    return levels


def crop_of(face: Face) -> Crop:
    """The crop of a face that is not yet embedded."""
    assert face.crop is not None
    return face.crop


def pixels_of(faces: Sequence[Face]) -> Bytes:
    """The crops of faces that are not yet embedded, as one array."""
    return np.array([crop_of(face).pixels for face in faces], dtype=np.uint8)
