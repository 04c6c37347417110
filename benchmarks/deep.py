"""The `deep` recipe in households of three: beside face_recognition, by group, and by budget."""

import csv
import logging
import time
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from common import arguments, duration, show
from dlib_peer import encodings
from face_sets import clips
from households import households as households_of
from households import rates, with_model
from joblib import parallel_config
from spoil import KINDS, spoilt
from threadpoolctl import threadpool_limits

from facesieve import Recognizer, pipeline
from facesieve.faces.face import embeddings_of
from facesieve.features.graph import uniform_subset
from facesieve.model import Settings
from facesieve.photos.photo import Photo
from facesieve.photos.sources import labelled
from facesieve.training.train import recipe_for

N_HOUSEHOLDS, N_STRANGERS = 500, 30
OLDEST_CHILD = 12
N_RANDOM = 5


class Photos(NamedTuple):
    key: str
    photos: tuple

    @property
    def names(self):
        return np.array([photo.person for photo in self.photos])

    def marked(self, start):
        """Which of the photos have a file name that starts so."""
        return np.array([photo.source.name.startswith(start) for photo in self.photos])


class Row(NamedTuple):
    """Whom to enrol from how many of which photos, and which to probe with."""

    photos: Photos
    count: int = 1
    enrolled: str = ""
    probed: str = ""


def rows_of(data):
    lfw, cfp, masks = (
        Photos(f"all {x}", tuple(labelled(data / x))) for x in ("lfw", "cfp", "masks")
    )
    young = [
        each for each in labelled(data / "fgnet") if int(each.source.name[4:6]) <= OLDEST_CHILD
    ]
    return {
        "LFW, one photo": Row(lfw),
        "LFW, three photos": Row(lfw, 3),
        "CFP frontal, one photo": Row(cfp, 1, "frontal", "frontal"),
        "CFP profiles, from one frontal photo": Row(cfp, 1, "frontal", "profile"),
        "FG-NET children, three photos": Row(Photos("children", tuple(young)), 3),
        "FG-NET children, one photo": Row(Photos("children", tuple(young))),
        "Real masks, from one bare photo": Row(masks, 1, "bare", "mask"),
        "Real masks on both sides": Row(masks, 1, "mask", "mask"),
    }


@cache
def households(row):
    """Each one's photos to enrol, its members' other photos, and strangers' photos."""
    rng, names = np.random.default_rng(0), row.photos.names
    can_enrol, can_probe = row.photos.marked(row.enrolled), row.photos.marked(row.probed)
    albums = {name: np.flatnonzero(can_enrol & (names == name)) for name in np.unique(names)}
    people = [name for name, album in albums.items() if len(album) >= row.count]
    drawn = []
    for _ in range(N_HOUSEHOLDS):
        members = rng.choice(people, 3, replace=False)
        enrolled = np.concatenate([rng.permutation(albums[name])[: row.count] for name in members])
        is_member = np.isin(names, members)
        probes = np.setdiff1d(np.flatnonzero(is_member & can_probe), enrolled)
        others = rng.permutation(np.flatnonzero(~is_member & can_probe))[:N_STRANGERS]
        drawn.append((enrolled, probes, others))
    return drawn


def margins(row, judge):
    """How far past the threshold members are rightly named, and strangers wrongly.

    `judge` gives the closest names and the margins of some photos, with others enrolled.
    """
    names, members, strangers = row.photos.names, [], []
    for enrolled, probes, others in households(row):
        closest, margin = judge(names[enrolled], enrolled, np.concatenate([probes, others]))
        members += [
            np.where(closest[: len(probes)] == names[probes], margin[: len(probes)], -np.inf)
        ]
        strangers += [margin[len(probes) :]]
    return np.concatenate(members), np.concatenate(strangers)


def cell(both, border=0):
    return " / ".join(
        f"{100 * np.nanmean(side > border):.1f}" if len(side) else "" for side in both
    )


@cache
def cropped(photos):
    """The most prominent face of each photo that has one, by its place."""
    readings = pipeline.crop_all(photos.photos, Recognizer(recipe="deep").model.framing)
    return {reading.number: reading.face for reading in readings if reading.faces}


def ours(model, photos):
    """A photo with no face is a miss."""
    found = cropped(photos)
    faces = dict(zip(found, pipeline.embed(list(found.values()), model), strict=True))

    def judge(names, enrolled, tested):
        fit = [n for n, number in enumerate(enrolled) if number in faces and not faces[number].flaw]
        closest, margin = np.full(len(tested), "", object), np.full(len(tested), -np.inf)
        seen = [n for n, number in enumerate(tested) if number in faces]
        if fit:
            grown = model.enrolling(names[fit], [faces[number] for number in enrolled[fit]])
            probes = [faces[number] for number in tested[seen]]
            nearest = grown.matcher.similarities(probes).argmax(axis=1)
            closest[seen] = np.array(grown.gallery.people)[nearest]
            margin[seen] = grown.matcher.margins(probes)
        return closest, margin

    return judge


def theirs(photos):
    """The nearest enrolled photo. Its margin is the distance, negated."""
    vectors = encodings(photos)["vectors"]

    def judge(names, enrolled, tested):
        distances = np.linalg.norm(vectors[tested][:, None] - vectors[enrolled], axis=2)
        distances = np.nan_to_num(distances, nan=np.inf)
        return names[distances.argmin(axis=1)], -distances.min(axis=1)

    return judge


@cache
def study(network="mbf"):
    recipe = recipe_for(Settings("deep", options={"network": network}), "detect")
    return recipe.study(None, recipe.framing([])[0])


def learned(budget=49, network="mbf"):
    return study(network).draft(study(network).choose(budget))


def beside_dlib(rows):
    models = {"deep": learned(), "15 locations": learned(15), "mfn": learned(network="mfn")}
    by_model = [[margins(r, ours(m, r.photos)) for r in rows.values()] for m in models.values()]
    peer = [margins(row, theirs(row.photos)) for row in rows.values()]
    worst = max(np.mean(strangers > 0) for _, strangers in by_model[0])
    equal = max(np.quantile(strangers, 1 - worst, method="higher") for _, strangers in peer)
    columns = [list(map(cell, each)) for each in by_model]
    columns += [[cell(both, border) for both in peer] for border in (equal, -0.6)]
    header = ("Photos", *models, f"face_recognition at {-equal:.2f}", "At 0.6")
    show(
        "Members named / strangers named, in percent",
        header,
        list(zip(rows, *columns, strict=True)),
    )


def by_group(data):
    with (data / "fairface/labels.csv").open(newline="") as file:
        labels = [row for row in csv.DictReader(file) if row["path"].startswith("dev/")]
    groups = {}
    for row in labels:
        age = "Children under 10" if row["age"] in ("0-2", "3-9") else f"Aged {row['age']}"
        photo = Photo(data / "fairface" / row["path"], row["path"])
        for group in (age, row["gender"], row["origin"], f"{row['origin']}, {row['gender']}"):
            groups.setdefault(group, []).append(photo)
    everyone = Photos("fairface", tuple({each: 0 for group in groups.values() for each in group}))
    place = {photo: number for number, photo in enumerate(everyone.photos)}
    judges = [ours(model, everyone) for model in (learned(), learned(15), learned(network="mfn"))]
    table = []
    for name, photos in sorted(groups.items()):
        at = np.array([place[photo] for photo in photos])
        row = Row(Photos(name, tuple(photos)))
        each = [
            margins(row, lambda n, e, t, j=judge, at=at: j(n, at[e], at[t])) for judge in judges
        ]
        table.append((name, len(photos), *(f"{100 * np.mean(x > 0):.2f}" for _, x in each)))
    show("FairFace: strangers named", ("Group", "People", "deep", "15 locations", "mfn"), table)


def both_sides_poor(data):
    """MUCT's held-out people, with enrolled photos and probes spoilt alike, and the door clips."""
    sets = {kind: (spoilt(data, kind), 1) for kind in KINDS} | {"Clips": (clips(data), 3)}
    model, table = learned(), []
    for name, (faces, count) in sets.items():
        drawn = [households_of(faces, count, size) for size in (1, 3)]
        table.append((name, *(rates(faces, each, with_model(model, faces)) for each in drawn)))
    show("Members named / strangers named", ("Both sides", "One person", "Three"), table)


def verified(rows):
    """Every pair of different people's photos, of those that can be judged."""
    model, table = learned(), []
    for name, row in rows.items():
        if row.count == 1 and row.enrolled == row.probed:
            found, is_wanted = cropped(row.photos), row.photos.marked(row.probed)
            kept = [number for number, face in found.items() if is_wanted[number] and not face.flaw]
            vectors = embeddings_of(pipeline.embed([found[number] for number in kept], model))
            is_same = (
                model.calibration.rule.pair_scores(vectors, vectors) > model.calibration.threshold()
            )
            names = row.photos.names[kept]
            table.append((name, f"{100 * is_same[names[:, None] != names].mean():.2f}"))
    show("verify", ("Photos", "Strangers taken for one person"), table)


def by_budget(rows):
    """Each choice has the threshold at which it names 1% of strangers among children."""
    places, rng = study().candidates, np.random.default_rng(0)
    central = np.argsort(np.linalg.norm(places - places.mean(axis=0), axis=1), kind="stable")
    lfw, children = rows["LFW, one photo"], rows["FG-NET children, one photo"]

    def named(choice):
        model = study().draft(choice)
        border = np.quantile(margins(children, ours(model, children.photos))[1], 0.99)
        return 100 * np.mean(margins(lfw, ours(model, lfw.photos))[0] > border)

    table = []
    for budget in (4, 8, 15, 24, 49):
        choices = study().choose(budget), central[:budget], uniform_subset(places, budget)
        at_random = np.mean([named(rng.permutation(49)[:budget]) for _ in range(N_RANDOM)])
        table.append((budget, *(f"{rate:.1f}" for rate in (*map(named, choices), at_random))))
    show("LFW, one photo", ("Locations", "Learned", "Central block", "Grid", "Random"), table)


def from_photo_to_name(data):
    """In the time of one core."""
    cv2.setNumThreads(1)
    table = []
    for name in ("lfw", "muct"):
        photos = Photos(
            name, tuple(replace(each, points={}) for each in labelled(data / name)[:50])
        )
        peer, cells = encodings(photos, timed=50)["seconds"], []
        for network in ("mbf", "mfn"):
            recognizer = Recognizer.train(photos.photos[:3], network=network)
            with threadpool_limits(1), parallel_config(n_jobs=1):
                recognizer.identify(photos.photos[0])
                start = time.process_time()
                recognizer.identify(photos.photos)
            taken = (time.process_time() - start) / 50
            cells.append(f"{duration(taken)} ({peer / taken:.1f}×)")
        table.append((name, duration(peer), *cells))
    show("From a JPEG to a name", ("Set", "face_recognition", "deep", "mfn"), table)


if __name__ == "__main__":
    logging.getLogger("facesieve").setLevel(logging.ERROR)
    folder = arguments(__doc__).data
    beside_dlib(rows_of(folder))
    verified(rows_of(folder))
    both_sides_poor(folder)
    by_group(folder)
    by_budget(rows_of(folder))
    from_photo_to_name(folder)
