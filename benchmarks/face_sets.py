"""The photos that the recognition benchmarks share, apart from those that defaults were set on."""

import csv
import pickle
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
from common import HERE

from facesieve import Face, pipeline
from facesieve.faces.detect import find_faces
from facesieve.faces.face import Crop, embeddings_of
from facesieve.faces.quality import Flaw
from facesieve.parallel import run_jobs
from facesieve.photos.decode import read_image
from facesieve.photos.photo import Photo
from facesieve.photos.sources import labelled
from facesieve.photos.video import VideoReader

ALIGNMENTS = {"ORL": "detect", "MUCT": "detect", "Yale B": "none", "LFW": "detect"}
CHILDREN = ("0-2", "3-9")  # FairFace's ages
UNDER_20 = (*CHILDREN, "10-19")
OVER_50 = ("50-59", "60-69", "more than 70")
OLDEST_CHILD = 12  # in FG-NET
LOOK_ALIKES = {"429": "088"}  # two of MUCT's development people, who seem to be one
CONTACT_SHEET = "hendrix1-bigger.jpg"  # the one group photo that repeats its people
CACHE = HERE.parent / "build" / "detections"  # delete it after changing the detector


@dataclass(frozen=True, eq=False)
class FaceSet:
    """One face a photo. `sittings` tell which of a person's photos share a light."""

    photos: list
    names: np.ndarray
    sittings: np.ndarray
    can_enrol: np.ndarray
    can_probe: np.ndarray
    key: str

    @classmethod
    def of(cls, key, photos, can_enrol, can_probe):
        names = np.array([photo.person for photo in photos])
        lights = [
            each.conditions.get("light", each.conditions.get("subset", "")) for each in photos
        ]
        marks = [np.broadcast_to(mark, len(photos)) for mark in (can_enrol, can_probe)]
        return cls(photos, names, np.array(lights), *marks, key)

    def albums(self, count, rng, usable=True):
        """For each person, the rows of up to `count` photos to enrol, of one sitting first."""
        albums = {}
        for name in np.unique(self.names[self.can_enrol & usable]):
            rows = rng.permutation(np.flatnonzero((self.names == name) & self.can_enrol & usable))
            elsewhere = self.sittings[rows] != self.sittings[rows[0]]
            albums[name] = rows[np.argsort(elsewhere, kind="stable")][:count]
        return albums


@dataclass(frozen=True, eq=False)
class Encoded:
    """A face set as one model sees it. A photo with no face has a featureless one."""

    faces: np.ndarray
    vectors: np.ndarray
    usable: np.ndarray


@cache
def encoded(faces, model):
    embedded = pipeline.embed(cropped(faces, model.framing), model)
    usable = [not face.flaw for face in embedded]
    return Encoded(np.array(embedded), embeddings_of(embedded), np.array(usable))


@cache
def held_out(data, name):
    """The probes are photos that no default was set on. In MUCT and Yale B, so are the people."""
    photos, is_development = _photos(data, name)
    if name in ("ORL", "LFW"):
        return FaceSet.of(name, photos, is_development, ~is_development)
    tuned_on = {photo.person for photo, is_in in zip(photos, is_development, strict=True) if is_in}
    others = [photo for photo in photos if photo.person not in tuned_on]
    is_lit = np.array([photo.conditions.get("subset", 1) <= 3 for photo in others])
    return FaceSet.of(name, others, is_lit, True)


@cache
def development(data, name):
    photos, is_development = _photos(data, name)
    chosen = [photo for photo, is_in in zip(photos, is_development, strict=True) if is_in]
    return FaceSet.of(f"{name} development", chosen, True, True)


@cache
def whole(data, folder, part=""):
    """A folder of people's folders, or those of its photos whose names start with `part`."""
    photos = [photo for photo in labelled(data / folder) if photo.source.name.startswith(part)]
    return FaceSet.of(f"{folder} {part}".strip(), photos, True, True)


@cache
def children(data):
    """FG-NET's photos of children. 002A03.jpg is of person 002 at the age of 3."""
    photos = [
        each for each in labelled(data / "fgnet") if int(each.source.name[4:6]) <= OLDEST_CHILD
    ]
    return FaceSet.of("FG-NET children", photos, True, True)


@cache
def clips(data):
    """Every tenth frame of five people under one lamp. Each clip is one sitting."""
    photos = [
        Photo(frame, path.parent.name, conditions={"light": path.stem})
        for path in sorted(data.glob("clips/*/*.mkv"))
        for frame in islice(VideoReader(path), 0, None, 10)
    ]
    return FaceSet.of("Clips", photos, True, True)


@cache
def in_group_photos(data):
    """Each marked face is of another person. Those of one photo share its camera and light."""
    with (data / "groups/boxes.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["photo"] != CONTACT_SHEET]
    photos = []
    for number, row in enumerate(rows):
        left, top, right, bottom = (int(row[edge]) for edge in ("x1", "y1", "x2", "y2"))
        path, region = data / "groups" / row["photo"], (left, top, right - left, bottom - top)
        photos.append(Photo(path, f"face {number}", conditions={"light": path.stem}, region=region))
    return FaceSet.of("Group photos", photos, True, True)


def fairface_photos(data, split):
    """One photo a person, with its makers' labels as conditions."""
    with (data / "fairface/labels.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["path"].startswith(split)]
    return [Photo(data / "fairface" / row["path"], row["path"], conditions=row) for row in rows]


@cache
def fairface_groups(data):
    """FairFace's development photos by age, gender and origin."""
    groups = {}
    for photo in fairface_photos(data, "dev"):
        age, gender, origin = (photo.conditions[label] for label in ("age", "gender", "origin"))
        bands = {"Under 10": CHILDREN, "10 to 19": UNDER_20, "Over 50": OVER_50, "20 to 49": (age,)}
        band = next(name for name, ages in bands.items() if age in ages)
        for label in (band, gender, origin.replace("_Hispanic", "")):
            groups.setdefault(label, []).append(photo)
    return {name: FaceSet.of(f"FairFace {name}", each, True, True) for name, each in groups.items()}


def _photos(data, name):
    """A data set's photos without their listed landmarks, and which are development photos."""
    folder = {"ORL": "orl", "MUCT": "muct", "Yale B": "yaleb", "LFW": "lfw"}[name]
    photos = [replace(photo, points={}) for photo in labelled(data / folder)]
    if name == "Yale B":
        marks = [int(each.person[-2:]) <= 21 and each.conditions["subset"] <= 3 for each in photos]
        return photos, np.array(marks)
    protocol = labelled(data / "protocols" / f"{'muct-unseen' if name == 'MUCT' else folder}.csv")
    training = {Path(photo.path).resolve() for photo in protocol if photo.role == "train"}
    return photos, np.array([Path(photo.path).resolve() in training for photo in photos])


@cache
def cropped(faces, framing):
    found = {}
    if framing.align == "detect" and not faces.photos[0].region:
        pairs = zip(faces.photos, detections(faces), strict=True)
        found = {photo: [face] if face else [] for photo, face in pairs}
    black = framing.in_channels(np.zeros(framing.shape, np.uint8))
    blank = Face(flaw=Flaw.FEATURELESS, crop=Crop(black, None))
    readings = pipeline.crop_all(faces.photos, framing, found)
    return [reading.face if reading.faces else blank for reading in readings]


@cache
def detections(faces):
    """Each photo's most prominent face, or None."""
    path = CACHE / f"{faces.key}.pickle"
    if not path.exists():
        found = list(run_jobs(_first_face, faces.photos, "Finding faces", prefer="threads"))
        CACHE.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(found))
    return pickle.loads(path.read_bytes())


def _first_face(photo: Photo):
    return next(iter(find_faces(read_image(photo.source))), None)
