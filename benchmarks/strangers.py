"""How many strangers get a name: by age, gender and origin, in studios, and in poor photos.

A stranger counts as named if anyone's score beats the threshold, whoever ranks first.
"""

import logging
from functools import cache

import numpy as np
from common import arguments, show
from face_sets import ALIGNMENTS, children, development, encoded, fairface_groups, held_out, whole
from spoil import KINDS, spoilt

from facesieve import Recognizer
from facesieve.matching.clusters import cluster_faces
from facesieve.matching.normaliser import Signs
from facesieve.training.train import untrained

GALLERIES = (1, 2, 3, 10)  # people; `verify` is one person with one photo
PHOTOS = (1, 3)
DRAWS = 4


@cache
def comparisons(faces, model, count):
    """For several draws of everyone's photos: the people, each probe's signs, their likeness."""
    read, rng = encoded(faces, model), np.random.default_rng(0)
    rule, draws = model.calibration.normaliser, []
    for _ in range(DRAWS):
        albums = faces.albums(count, rng, read.usable)
        if len(albums) < 2:
            return []
        rows = np.concatenate(list(albums.values()))
        enrolled = model.enrolling(faces.names[rows], read.faces[rows])
        centres, likeness, _ = enrolled.matcher.profiles.of(np.arange(len(albums)))
        signs = rule.signs(read.vectors[faces.can_probe], centres, np.inner)
        draws.append((np.array(enrolled.gallery.people), signs, likeness))
    return draws


def named(faces, model, size, count, rate=0.01):
    """The percentage of strangers' photos that are named, over galleries of this size."""
    rng, outcomes = np.random.default_rng(0), [np.zeros(1, bool)]
    rule, usable = model.calibration.normaliser, encoded(faces, model).usable[faces.can_probe]
    for people, signs, likeness in comparisons(faces, model, count):
        galleries = rng.permutation(len(people))[: len(people) // size * size].reshape(-1, size)
        is_member = (faces.names[faces.can_probe, None] == people)[:, galleries].any(axis=2)
        met = Signs(*(sign[:, galleries] for sign in signs[:-1]))
        to_others = (met.cosine.sum(axis=2, keepdims=True) - met.cosine) / size
        met = met._replace(to_others=to_others)
        scores = rule.score(met, likeness[galleries])
        is_named = scores.max(axis=2) > model.calibration.threshold(size, rate)
        outcomes.append((is_named & usable[:, None])[~is_member])
    return 100 * np.concatenate(outcomes).mean()


def worst(faces, model, rate=0.01):
    counts = PHOTOS if len(set(faces.names)) < len(faces.names) else (1,)
    return max(named(faces, model, size, count, rate) for size in GALLERIES for count in counts)


def table(title, sets, models):
    rows = [
        (name, *(f"{worst(faces, model):.1f}" for model in models.values()))
        for name, faces in sets.items()
    ]
    show(f"{title}: the worst cell at a stated 1%", ("Photos", *models), rows)


def clear_photos(data, models):
    sets = {name: held_out(data, name) for name in ALIGNMENTS}
    sets |= {"Children": children(data), "CFP": whole(data, "cfp", "frontal")}
    sets["Real masks"] = whole(data, "masks", "mask")
    table("Clear photos", sets, models)
    rows = [
        (
            name,
            f"{named(faces, models['jets'], 1, 1):.1f}",
            f"{worst(faces, models['jets'], 1e-3):.2f}",
        )
        for name, faces in sets.items()
    ]
    show("jets", ("Photos", "verify at 1%", "The worst cell at 0.1%"), rows)


def unaligned(data):
    models = {recipe: untrained(recipe, "none") for recipe in ("jets", "spots")}
    table("--align none", {name: held_out(data, name) for name in ("ORL", "Yale B")}, models)


def childrens_tracks_and_groups(data, models):
    """A track is three photos of one child, of about one age, against a household of three."""
    faces, rng, rows = children(data), np.random.default_rng(0), []
    for label, model in models.items():
        read, are_named = encoded(faces, model), []
        albums = [
            np.flatnonzero((faces.names == name) & read.usable) for name in np.unique(faces.names)
        ]
        albums = [album for album in albums if len(album) >= 3]
        for _ in range(100):
            order = rng.permutation(len(albums))
            enrolled = np.concatenate([rng.permutation(albums[n])[:3] for n in order[:3]])
            matcher = model.enrolling(faces.names[enrolled], read.faces[enrolled]).matcher
            tracks = [
                read.faces[albums[n][rng.integers(len(albums[n]) - 2) :][:3]] for n in order[3:13]
            ]
            are_named += [matcher.match_track(track, 1).person is not None for track in tracks]
        groups, names = (
            cluster_faces(read.faces[read.usable], model.calibration),
            faces.names[read.usable],
        )
        together, same = (np.triu(each[:, None] == each, 1) for each in (groups, names))
        right = np.sum(together & same)
        shares = (np.mean(are_named), right / max(together.sum(), 1), right / same.sum())
        rows.append((label, *(f"{100 * share:.1f}" for share in shares)))
    show("Children", ("Recipe", "Strangers' tracks named", "group: precision", "Recall"), rows)


def trained_on_orl(data):
    options = {"--prior none": {"prior": "none"}, "choi2012": {"recipe": "choi2012"}}
    photos = development(data, "ORL").photos
    return {
        label: Recognizer.train(photos, enroll=False, **chosen).model
        for label, chosen in options.items()
    }


def main(data):
    models = {recipe: untrained(recipe) for recipe in ("jets", "spots")}
    childrens_tracks_and_groups(data, models)
    table("FairFace", dict(sorted(fairface_groups(data).items())), models)
    clear_photos(data, models | {"16 jets": untrained(budget=16)} | trained_on_orl(data))
    unaligned(data)
    table("Both sides poor", {kind: spoilt(data, kind) for kind in KINDS}, models)


if __name__ == "__main__":
    logging.getLogger("facesieve").setLevel(logging.ERROR)
    main(arguments(__doc__).data)
