"""Crops to enrol where there is a choice: a few frames of a video, or one face of a group photo."""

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

from facesieve.arrays import Floats
from facesieve.crops import Crop, CroppedPhoto, Cropper
from facesieve.errors import FacesieveError, PhotoError
from facesieve.model import Model
from facesieve.photos.footage import Footage
from facesieve.photos.photo import Photo
from facesieve.photos.video import is_video
from facesieve.tasks.tracking.looks import Lookout, check_finds_faces
from facesieve.tasks.tracking.visits import Visit, assign

LIVE_SECONDS = 10.0  # for which a camera or stream is read
MAX_PORTRAITS = 5

_GOOD = 0.7  # of the best look's quality
# The cosine to a kept frame above which another is left out. The scorer asks more of a person whose
# templates are alike, so such frames lose names. Set on clips of MUCT's training people.
_ALIKE = 0.7
_DOMINANT = 3  # times anyone else's face area, summed over the frames
_MAX_CANDIDATES = 100  # for each person

log = logging.getLogger(__name__)


class _Candidate(NamedTuple):
    time: float
    quality: float
    is_clear: bool
    crop: Crop
    vector: Floats


def of_photos(model: Model, photos: Sequence[Photo], face: int | None) -> list[CroppedPhoto]:
    """The crops of named photos and videos. `face` picks one in each photo, from 1 on the left."""
    videos = {photo: Path(photo.path) for photo in photos if photo.path}
    videos = {photo: path for photo, path in videos.items() if is_video(path)}
    if face is not None and (face < 1 or videos):
        raise FacesieveError(
            f"Cannot pick face {face}: faces are counted from 1, and only in photos."
        )
    stills = Cropper(model.framing).read_all([photo for photo in photos if photo not in videos])
    cropped = [_with_one_face(still, face) for still in stills]
    for video, path in videos.items():
        cropped += of_footage(model, Footage(path), video.person)
    return cropped


def of_footage(
    model: Model, footage: Footage, person: str, seconds: float | None = None
) -> list[CroppedPhoto]:
    """A few good and varied crops of the one person whom the footage is clearly of."""
    check_finds_faces(model)
    if not person:
        raise FacesieveError("The name is empty: give each person a name.")
    if seconds is None:
        seconds = LIVE_SECONDS if footage.is_live else math.inf
    try:
        candidates = _main_person(model, footage, seconds)
    except PhotoError as problem:
        return [CroppedPhoto(Photo(Path(footage.name), person), problem=problem)]
    return [
        CroppedPhoto(Photo(_frame_name(footage, chosen.time), person), [chosen.crop])
        for chosen in _varied(candidates)
    ]


def _with_one_face(cropped: CroppedPhoto, face: int | None) -> CroppedPhoto:
    if not cropped.crops or (face is None and not cropped.problem):
        return cropped
    if face is None:
        remedy = "or pick one with --face N, counting from the left (face=N in Python)"
        return replace(cropped, problem=PhotoError(f"{cropped.problem}, {remedy}"))
    if face > len(cropped.crops):
        problem = PhotoError(f"it has no face {face}, since the last is {len(cropped.crops)}")
        return replace(cropped, problem=problem)
    from_the_left = sorted(cropped.crops, key=lambda crop: crop.box[0] + crop.box[2] / 2)
    return replace(cropped, crops=[from_the_left[face - 1]], problem=None)


def _main_person(model: Model, footage: Footage, seconds: float) -> list[_Candidate]:
    """The usable looks at whoever fills the footage."""
    lookout, flaws = Lookout(), Counter[str]()
    presence = defaultdict[Visit, float](float)
    candidates = defaultdict[Visit, list[_Candidate]](list)
    with closing(footage.timed()) as frames:
        for time, frame in frames:
            if time > seconds:
                break
            looks = [] if frame is None else lookout.looks(model, time, frame) or []
            flaws.update(look.flaw for look in looks if look.flaw)
            for look, visit in assign([look for look in looks if not look.flaw], presence).items():
                if not visit.is_latest_evidence:
                    continue
                presence[visit] += look.face.size**2
                candidate = _Candidate(time, look.quality, look.is_clear, look.crop, look.vector)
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
    """The best look, and then each time the good one that is least like those already chosen."""
    best = max(candidates, key=lambda candidate: candidate.quality)
    good = [candidate for candidate in candidates if candidate.quality >= _GOOD * best.quality]
    vectors = np.array([candidate.vector for candidate in good])
    chosen = [best]
    to_nearest_chosen = vectors @ best.vector
    while len(chosen) < MAX_PORTRAITS and to_nearest_chosen.min() < _ALIKE:
        chosen.append(good[to_nearest_chosen.argmin()])
        to_nearest_chosen = np.maximum(to_nearest_chosen, vectors @ chosen[-1].vector)
    return chosen


def _frame_name(footage: Footage, seconds: float) -> Path:
    """What `info` lists and `forget --photo` takes, such as door.mp4#t=1.2."""
    time = footage.clock(seconds)
    stamp = f"{time:%Y-%m-%dT%H:%M:%S.%f}"[:-5] if isinstance(time, datetime) else f"{time:.1f}"
    return Path(f"{footage.name}#t={stamp}")
