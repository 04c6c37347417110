"""The faces in each frame of a video, for a small part of the cost of searching every frame.

A face that is already known is followed by the mesh alone, and not even by that while it is still.
Where the mesh loses it, as in profile or behind a mask, the detector looks again in that place.
New faces are searched for a few times a second, and only where the picture has changed.
"""

import itertools
import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from facesieve.arrays import Bytes, Floats
from facesieve.faces.align import resize
from facesieve.faces.detect import Detection, find_faces, measure
from facesieve.faces.face import Box
from facesieve.faces.motion import Thumbnail
from facesieve.faces.neighbours import Neighbours

_SEARCH_EVERY = 0.35  # seconds, while the picture changes
_SEARCH_BESIDE_EVERY = 0.75  # while a face is followed, since its body keeps changing the picture
_SEARCH_ALL_EVERY = 10.0  # seconds, in case a search missed a face that has since kept still
_FINDABLE = 27  # pixels; the search finds faces from about 20 up

_STILL_A_FACE = 5.0  # the mesh's logit; clear faces score 12 to 35
_REACH = 1.5  # face sizes from its centre, within which a face that the mesh has lost is sought
_CENTRED = 0.06  # of a face's size: a pass that moves it less was centred well enough
_MAX_PASSES = 3
_SAME_PLACE = 0.4  # of a face's size, between the centres of two finds of one face
_CHEST, _CHEST_SIDE = 2.0, 2.5  # in face sizes: how far below a face it lies, and how large it is

_track_numbers = itertools.count(1)


class Sighting(NamedTuple):
    face: Detection
    logit: float  # how sure the mesh is that it sees a face; at most 5 if only the detector does
    track: int = 0  # the same for as long as the face is followed without a break


@dataclass(frozen=True, eq=False)
class _Track:
    seen: Sighting
    velocity: Floats  # pixels a second
    time: float
    thumbnail: Thumbnail  # of the frame in which the face was last measured

    @property
    def face(self) -> Detection:
        return self.seen.face


class Follower:
    """Finds the faces in one frame after another. All frames must have the same size.

    Parameters
    ----------
    min_face : int
        Faces that are fewer pixels high are left out.
    """

    def __init__(self, min_face: int = 0) -> None:
        self._min_face = min_face
        self._tracks: Neighbours[_Track] = Neighbours((1, 1))
        self._searched: Thumbnail | None = None
        self._last_search = self._next_full_search = -math.inf

    def faces(self, time: float, frame: Bytes, grey: Bytes) -> list[Sighting]:
        """The faces in a frame, which is also given in grey. `time` is in seconds."""
        thumbnail = Thumbnail(grey)
        earlier, self._tracks = self._tracks.all, Neighbours(grey.shape)
        for track in earlier:
            if not thumbnail.differs_in(track.face.box, track.thumbnail):
                self._keep(_Track(track.seen, np.zeros(2), time, track.thumbnail))
                continue
            elapsed = time - track.time
            if seen := _sighted(frame, _moved(track.face, track.velocity * elapsed)):
                velocity = (seen.face.centre - track.face.centre) / elapsed
                seen = seen._replace(track=track.seen.track)
                self._keep(_Track(seen, velocity, time, thumbnail))
        for area in self._areas_to_search(time, thumbnail, grey):
            for guess in self._search(frame, area):
                if self._is_new(guess) and (seen := _sighted(frame, guess)):
                    seen = seen._replace(track=next(_track_numbers))
                    self._keep(_Track(seen, np.zeros(2), time, thumbnail))
        self._drop_prints(grey.shape)
        return [track.seen for track in self._tracks.all]

    def _areas_to_search(self, time: float, thumbnail: Thumbnail, grey: Bytes) -> list[Box]:
        if time < self._last_search + (_SEARCH_BESIDE_EVERY if self._tracks.all else _SEARCH_EVERY):
            return []
        if self._searched is None or time >= self._next_full_search:
            self._next_full_search = time + _SEARCH_ALL_EVERY
            areas = [(0, 0, grey.shape[1], grey.shape[0])]
        else:
            followed = [track.face.box for track in self._tracks.all]
            areas = thumbnail.changed_areas(self._searched, ignored=followed)
        if areas:
            self._searched, self._last_search = thumbnail, time
        return areas

    def _search(self, frame: Bytes, area: Box) -> list[Detection]:
        """Roughly where the faces in an area lie. It is shrunk if small ones are unwanted."""
        x, y, width, height = area
        shrinkage = max(1, self._min_face / _FINDABLE)
        shape = math.ceil(height / shrinkage), math.ceil(width / shrinkage)
        part = resize(frame[y : y + height, x : x + width], shape)
        return [_moved(face, np.array([x, y]), shrinkage) for face in find_faces(part)]

    def _drop_prints(self, shape: tuple[int, ...]) -> None:
        """A doubtful face on someone's chest is a print on their clothes, or their hands."""
        chests = Neighbours[tuple[Floats, float]](shape)
        for face in (track.face for track in self._tracks.all):
            chest = face.centre + np.array([0, _CHEST * face.size]), _CHEST_SIDE * face.size
            chests.add(chest, *chest)
        tracks, self._tracks = self._tracks.all, Neighbours(shape)
        for track in tracks:
            place = track.face.centre
            near = chests.near(place) if track.face.is_doubtful else []
            if not any(np.abs(place - centre).max() < side / 2 for centre, side in near):
                self._tracks.add(track, place, track.face.size)

    def _keep(self, track: _Track) -> None:
        if track.face.size >= self._min_face and self._is_new(track.face):
            self._tracks.add(track, track.face.centre, track.face.size)

    def _is_new(self, face: Detection) -> bool:
        near = self._tracks.near(face.centre, face.size)
        return all(separation(face, track.face) > _SAME_PLACE for track in near)


def separation(one: Detection, other: Detection) -> float:
    """The distance between two faces' centres, as a share of their mean size."""
    return 2 * math.dist(one.centre, other.centre) / (one.size + other.size)


def _moved(face: Detection, shift: Floats, scale: float = 1) -> Detection:
    points, centre = scale * face.points + shift, scale * face.centre + shift
    mesh = None if face.mesh is None else scale * face.mesh + np.append(shift, 0)
    return replace(face, points=points, centre=centre, size=scale * face.size, mesh=mesh)


def _sighted(frame: Bytes, guess: Detection) -> Sighting | None:
    """The face near a guess, if there is one."""
    return _measured(frame, guess) or _found_again(frame, guess)


def _found_again(frame: Bytes, guess: Detection) -> Sighting | None:
    edges = guess.centre + _REACH * guess.size * np.array([[-1], [1]])
    (left, top), (right, bottom) = np.clip(edges, 0, frame.shape[1::-1]).astype(int)
    if left == right or top == bottom:
        return None
    for found in find_faces(frame[top:bottom, left:right]):
        face = _moved(found, np.array([left, top]))
        if separation(face, guess) < _SAME_PLACE:
            return Sighting(face, _STILL_A_FACE)
    return None


def _measured(frame: Bytes, guess: Detection) -> Sighting | None:
    for _ in range(_MAX_PASSES):
        face, logit = measure(frame, guess)
        if separation(face, guess) < _CENTRED:
            break
        guess = face
    return Sighting(face, logit) if logit > _STILL_A_FACE else None
