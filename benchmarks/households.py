"""Three people enrolled from a few photos each: how many of their other photos get their name."""

import logging
from dataclasses import replace
from functools import cache
from itertools import product

import cv2
import numpy as np
from common import arguments, duration, seconds, show
from dlib_peer import TOLERANCES, encodings
from face_sets import children, clips, encoded, held_out, whole
from threadpoolctl import threadpool_limits

from facesieve import Recognizer
from facesieve.features.graph import uniform_subset
from facesieve.model import Settings
from facesieve.photos.decode import read_image
from facesieve.training.recipe import LabelledCrops
from facesieve.training.train import recipe_for, untrained

SETS = ("LFW", "ORL", "MUCT")
COUNT = 500
STRANGERS = 30


@cache
def households(faces, count, size=3, number=COUNT):
    """Each one's rows to enrol, its members' other photos, and strangers' photos.

    Where a set has sittings, the members' other photos are from other sittings.
    """
    rng, drawn = np.random.default_rng(0), []
    for _ in range(number):
        albums = faces.albums(count, rng)
        members = rng.choice(list(albums), size, replace=False)
        enrolled = np.concatenate([albums[member] for member in members])
        is_member = np.isin(faces.names, members)
        seen = {(faces.names[row], faces.sittings[row]) for row in enrolled if faces.sittings[row]}
        probes = [
            row
            for row in np.flatnonzero(is_member & faces.can_probe)
            if row not in enrolled and (faces.names[row], faces.sittings[row]) not in seen
        ]
        others = rng.choice(np.flatnonzero(~is_member & faces.can_probe), STRANGERS, replace=False)
        drawn.append((enrolled, np.array(probes, dtype=int), others))
    return drawn


def rates(faces, drawn, name_them):
    """The percentages of members' photos that get their name, and of strangers' that get any."""
    members, strangers = [], []
    for enrolled, probes, others in drawn:
        given = name_them(enrolled, np.concatenate([probes, others]))
        members.extend(given[: len(probes)] == faces.names[probes])
        strangers.extend(given[len(probes) :] != "")
    return f"{100 * np.mean(members):.1f} / {100 * np.mean(strangers):.1f}"


def with_model(model, faces, probed=None):
    """Names by the model's matcher, from vectors that are worked out only once."""
    read, other = encoded(faces, model), encoded(probed or faces, model)

    def name_them(enrolled, tested):
        rows = enrolled[read.usable[enrolled]]
        if not len(rows):
            return np.full(len(tested), "")
        matcher = model.enrolling(faces.names[rows], read.faces[rows]).matcher
        return np.array([match.person or "" for match in matcher.match(other.faces[tested])])

    return name_them


def with_dlib(faces, tolerance):
    """The nearest enrolled photo's name, if it is within the tolerance."""
    vectors = encodings(faces)["vectors"]

    def name_them(enrolled, tested):
        distances = np.linalg.norm(vectors[tested][:, None] - vectors[enrolled], axis=2)
        distances = np.nan_to_num(distances, nan=np.inf)
        nearest = faces.names[enrolled][distances.argmin(axis=1)]
        return np.where(distances.min(axis=1) <= tolerance, nearest, "")

    return name_them


def on_a_grid(budget):
    recipe = recipe_for(Settings("jets", budget), "detect")
    study = recipe.study(LabelledCrops(np.zeros(0), np.zeros(0)), recipe.prior.framing)
    return study.model(uniform_subset(study.candidates, budget))


def beside_dlib(data):
    models = {recipe: untrained(recipe) for recipe in ("jets", "spots")}
    rows = []
    for name in SETS:
        faces = held_out(data, name)
        namers = [with_model(model, faces) for model in models.values()]
        namers += [with_dlib(faces, tolerance) for tolerance in TOLERANCES]
        for count in (3, 1):
            drawn = households(faces, count)
            rows.append((name, count, *(rates(faces, drawn, namer) for namer in namers)))
    peers = [f"face_recognition at {tolerance}" for tolerance in TOLERANCES]
    show("Members named / strangers named, in percent", ("Set", "Photos", *models, *peers), rows)


def from_photo_to_name(data):
    cv2.setNumThreads(1)
    rows = []
    for name in SETS:
        faces = held_out(data, name)
        recognizer = Recognizer.train(faces.photos[::40][:9])
        paths = [photo.path for photo in faces.photos[:50]]
        with threadpool_limits(1):
            ours = seconds(lambda r=recognizer, p=paths: list(map(r.identify, p)), 3, min) / 50
        theirs = encodings(faces, timed=50)["seconds"]
        rows.append((name, duration(ours), duration(theirs), f"{theirs / ours:.1f}×"))
    show("From a photo to a name", ("Set", "jets", "face_recognition", "Ratio"), rows)


def by_budget(data):
    faces, rows = held_out(data, "LFW"), []
    for budget in (8, 32, 100):
        models = (untrained(budget=budget), on_a_grid(budget))
        cells = [
            rates(faces, households(faces, n), with_model(m, faces)) for n in (3, 1) for m in models
        ]
        rows.append((budget, *cells))
    header = ("Jets", "Learned, 3 photos", "Grid", "Learned, 1 photo", "Grid")
    show("LFW households by budget", header, rows)


def real_faces(data):
    models = {recipe: untrained(recipe) for recipe in ("jets", "spots")}
    frontal, masks, orl = whole(data, "cfp", "frontal"), whole(data, "masks"), held_out(data, "ORL")
    is_bare = np.array([photo.source.name.startswith("bare") for photo in masks.photos])
    in_masks = replace(masks, can_enrol=is_bare, can_probe=~is_bare)
    mirrored = [
        replace(each, source=read_image(each.source)[:, ::-1].copy()) for each in orl.photos
    ]
    cases = {  # the set, its probes, and the photos a person
        "Children": (children(data), None, 3),
        "CFP": (frontal, None, 1),
        "Real masks": (in_masks, None, 3),
        "ORL, mirrored": (orl, replace(orl, photos=mirrored, key="ORL mirrored"), 3),
        "Clips": (clips(data), None, 3),
    }
    rows = []
    for name, (faces, probed, count) in cases.items():
        namers = [with_model(model, faces, probed) for model in models.values()]
        rows.append((name, count, *(rates(faces, households(faces, count), n) for n in namers)))
    show("Members named / strangers named, in percent", ("Set", "Photos", *models), rows)


def one_person(data):
    """With one photo, this is `verify`."""
    models = {recipe: untrained(recipe) for recipe in ("jets", "spots")}
    sets = {name: held_out(data, name) for name in ("LFW", "ORL")} | {"Clips": clips(data)}
    rows = []
    for (name, faces), count in product(sets.items(), (3, 1)):
        drawn = households(faces, count, size=1)
        cells = [rates(faces, drawn, with_model(model, faces)) for model in models.values()]
        rows.append((name, count, *cells))
    show("One person enrolled", ("Set", "Photos", *models), rows)


if __name__ == "__main__":
    logging.getLogger("facesieve").setLevel(logging.ERROR)
    folder = arguments(__doc__).data
    for table in (beside_dlib, real_faces, one_person, by_budget, from_photo_to_name):
        table(folder)
