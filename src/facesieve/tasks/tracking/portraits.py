"""Faces to enrol where there is a choice: a few frames of a video, or one face of a group photo."""

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from facesieve import pipeline
from facesieve.errors import FacesieveError, PhotoError
from facesieve.faces.face import Face, embeddings_of
from facesieve.model import Model
from facesieve.observations import Observer, check_finds_faces
from facesieve.photos.footage import Footage
from facesieve.photos.photo import Photo
from facesieve.photos.video import is_video
from facesieve.pipeline import Reading
from facesieve.tasks.tracking.visits import Visit, assign

LIVE_SECONDS = 10.0  # for which a camera or stream is read
MAX_PORTRAITS = 5

_GOOD = 0.7  # of the best observation's quality
# The cosine to a kept frame above which another is left out. The rule asks more of a person whose
# templates are alike, so such frames lose names. Set on clips of MUCT's training people.
_ALIKE = 0.7
_DOMINANT = 3  # times anyone else's face area, summed over the frames
_MAX_CANDIDATES = 100  # for each person

log = logging.getLogger(__name__)


class _Candidate(NamedTuple):
    time: float
    quality: float
    is_clear: bool
    face: Face


def of_photos(model: Model, photos: Sequence[Photo], face: int | None) -> list[Reading]:
    """The faces of named photos and videos. `face` picks one in each photo, from 1 on the left."""
    videos = {photo: Path(photo.path) for photo in photos if photo.path}
    videos = {photo: path for photo, path in videos.items() if is_video(path)}
    if face is not None and (face < 1 or videos):
        raise FacesieveError(
            f"Cannot pick face {face}: faces are counted from 1, and only in photos."
        )
    stills = pipeline.read_each([photo for photo in photos if photo not in videos], model)
    readings = [_with_one_face(still, face) for still in stills]
    for video, path in videos.items():
        readings += of_footage(model, Footage(path), video.person)
    return readings


def of_footage(
    model: Model, footage: Footage, person: str, seconds: float | None = None
) -> list[Reading]:
    """A few good and varied faces of the one person whom the footage is clearly of."""
    check_finds_faces(model)
    if not person:
        raise FacesieveError("The name is empty: give each person a name.")
    if seconds is None:
        seconds = LIVE_SECONDS if footage.is_live else math.inf
    try:
        candidates = _main_person(model, footage, seconds)
    except PhotoError as problem:
        return [Reading(Photo(Path(footage.name), person), problem=problem)]
    frames = [(_frame_name(footage, chosen.time), chosen.face) for chosen in _varied(candidates)]
    return [Reading(Photo(name, person), [replace(face, path=str(name))]) for name, face in frames]


def _with_one_face(reading: Reading, face: int | None) -> Reading:
    if not reading.faces or (face is None and not reading.problem):
        return reading
    if face is None:
        remedy = "or pick one with --face N, counting from the left (face=N in Python)"
        return replace(reading, problem=PhotoError(f"{reading.problem}, {remedy}"))
    if face > len(reading.faces):
        problem = PhotoError(f"it has no face {face}, since the last is {len(reading.faces)}")
        return replace(reading, problem=problem)
    from_the_left = sorted(reading.faces, key=lambda each: each.box[0] + each.box[2] / 2)
    return replace(reading, faces=[from_the_left[face - 1]], problem=None)


def _main_person(model: Model, footage: Footage, seconds: float) -> list[_Candidate]:
    """The usable observations of whoever fills the footage."""
    observer, flaws = Observer(), Counter[str]()
    presence = defaultdict[Visit, float](float)
    candidates = defaultdict[Visit, list[_Candidate]](list)
    with closing(footage.timed()) as frames:
        for time, frame in frames:
            if time > seconds:
                break
            in_frame = [] if frame is None else observer.observe(model, time, frame) or []
            flaws.update(seen.flaw for seen in in_frame if seen.flaw)
            evidence = [seen for seen in in_frame if not seen.flaw]
            for visit in assign(evidence, presence, model.matcher):
                seen = visit.latest
                presence[visit] += seen.detection.size**2
                if not visit.is_latest_evidence:
                    continue
                candidate = _Candidate(time, seen.quality, seen.is_clear, seen.face)
                candidates[visit].append(candidate)
                if len(candidates[visit]) > _MAX_CANDIDATES:
                    del candidates[visit][1::2]
    if not presence:
        raise PhotoError(flaws.most_common(1)[0][0] if flaws else "no face is seen in it")
    main, *others = sorted(presence, key=presence.__getitem__, reverse=True)
    if others and presence[main] < _DOMINANT * presence[others[0]]:
        raise PhotoError("it shows several people, and none clearly dominates; film one alone")
    if others:
        log.warning("Other faces are seen too: only the one that is most in view is enrolled.")
    return [each for each in candidates[main] if each.is_clear] or candidates[main]


def _varied(candidates: list[_Candidate]) -> list[_Candidate]:
    """The best one, and then each time the good one that is least like those already chosen."""
    best = max(candidates, key=lambda candidate: candidate.quality)
    good = [candidate for candidate in candidates if candidate.quality >= _GOOD * best.quality]
    vectors = embeddings_of([candidate.face for candidate in good])
    chosen = [best]
    to_nearest_chosen = vectors @ best.face.embedding
    while len(chosen) < MAX_PORTRAITS and to_nearest_chosen.min() < _ALIKE:
        chosen.append(good[to_nearest_chosen.argmin()])
        to_nearest_chosen = np.maximum(to_nearest_chosen, vectors @ chosen[-1].face.embedding)
    return chosen


def _frame_name(footage: Footage, seconds: float) -> Path:
    """What `info` lists and `forget --photo` takes, such as door.mp4#t=1.2."""
    time = footage.clock(seconds)
    stamp = f"{time:%Y-%m-%dT%H:%M:%S.%f}"[:-5] if isinstance(time, datetime) else f"{time:.1f}"
    return Path(f"{footage.name}#t={stamp}")
