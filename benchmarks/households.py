"""Three people enrolled from a few photos each: how many of their other photos get their name."""

import logging
from functools import cache

import cv2
import numpy as np
from common import arguments, duration, seconds, show
from dlib_peer import TOLERANCES, encodings
from face_sets import encoded, held_out
from spoil import spoilt
from threadpoolctl import threadpool_limits

from facesieve import Recognizer
from facesieve.features.graph import uniform_subset
from facesieve.model import Settings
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
    for budget in (8, 16, 32, 50, 100):
        models = (untrained(budget=budget), on_a_grid(budget))
        cells = [
            rates(faces, households(faces, n), with_model(m, faces)) for n in (3, 1) for m in models
        ]
        rows.append((budget, *cells))
    header = ("Jets", "Learned, 3 photos", "Grid", "Learned, 1 photo", "Grid")
    show("LFW households by budget", header, rows)


def covered(data):
    model, clear, rows = untrained(), spoilt(data), []
    for kind in ("Masked", "In a checked scarf", "In sunglasses", "Dark", "Tiny"):
        poor, drawn = spoilt(data, kind), households(clear, 2)
        cells = [rates(clear, drawn, with_model(model, own, poor)) for own in (clear, poor)]
        rows.append((kind, *cells))
    show("MUCT households, from two photos", ("Probes", "Enrolled clear", "Enrolled alike"), rows)


def a_dozen(data):
    """Trained on ten to forty people, beside a model of one that was grown to them."""
    rows = []
    recipes = ("jets", "spots", "choi2012", "gokberk2003")
    for name, size, recipe, align in [
        *(("MUCT", 12, recipe, "detect") for recipe in recipes),
        *((name, 40, recipe, "detect") for name in ("MUCT", "LFW") for recipe in recipes[:2]),
        *(("ORL", size, recipe, "none") for size in (10, 30) for recipe in recipes[:2]),
    ]:
        faces = held_out(data, name)

        def name_them(enrolled, tested, first, faces=faces, recipe=recipe, align=align):
            photos = [faces.photos[row] for row in enrolled]
            recognizer = Recognizer.train(photos[:first], recipe=recipe, align=align)
            if photos[first:]:
                recognizer.enroll(photos[first:])
            results = recognizer.identify_each([faces.photos[row] for row in tested])
            return np.array([each[0].person or "" for each in results])

        drawn = households(faces, 3, size, number=5 if size <= 12 else 2)
        firsts = (3 * size, 3 if recipe in recipes[:2] else 12)
        cells = [rates(faces, drawn, lambda e, t, n=n: name_them(e, t, n)) for n in firsts]
        rows.append((name, size, recipe, align, *cells))
    header = ("Set", "People", "Recipe", "--align", "Trained", "Grown by enroll")
    show("Three photos each", header, rows)


if __name__ == "__main__":
    logging.getLogger("facesieve").setLevel(logging.ERROR)
    folder = arguments(__doc__).data
    for table in (beside_dlib, by_budget, covered, a_dozen, from_photo_to_name):
        table(folder)
