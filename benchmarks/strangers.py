"""How many strangers get a name, for each data set, gallery, recipe and kind of poor photo.

A stranger counts as named if anyone's score beats the threshold, whoever ranks first.
"""

import logging
from dataclasses import replace
from functools import cache

import numpy as np
from common import arguments, show
from face_sets import ALIGNMENTS, development, encoded, held_out
from spoil import KINDS, spoilt

from facesieve import Recognizer
from facesieve.matching.normaliser import Signs
from facesieve.training.train import untrained

GALLERIES = (1, 3, 10, "all")
PHOTOS = (1, 2, 5)
DRAWS = 10
LOOK_ALIKES = {("088", "429")}  # MUCT's, and among its development people


@cache
def comparisons(faces, model, count):
    """For several draws of everyone's photos: what the rule needs, for each probe and person."""
    read, rng = encoded(faces, model), np.random.default_rng(0)
    probes = read.vectors[faces.can_probe]
    draws = []
    for _ in range(DRAWS):
        albums = faces.albums(count, rng, read.usable)
        if len(albums) < 2:
            return []
        rows = np.concatenate(list(albums.values()))
        enrolled = model.enrolling(faces.names[rows], read.faces[rows])
        centres, likeness, _ = enrolled.matcher.profiles.of(np.arange(len(albums)))
        signs = model.calibration.normaliser.signs(probes, centres, np.inner)
        draws.append((np.array(enrolled.gallery.people), signs, likeness))
    return draws


def named(faces, model, size, count, rate=0.01, rule=None, excused=()):
    """How many strangers' photos were named, and of how many, over galleries of this size.

    In a gallery of "all", each photo meets everyone but its own person.
    """
    calibration = rule or model.calibration
    usable, names = encoded(faces, model).usable[faces.can_probe], faces.names[faces.can_probe]
    hits = total = 0
    for people, signs, likeness in comparisons(faces, model, count):
        is_own = names[:, None] == people
        for pair in excused:
            is_own |= np.outer(np.isin(names, pair), np.isin(people, pair))
        n_people = len(people) - 1 if size == "all" else min(size, len(people) - 1)
        order = np.random.default_rng(total).permutation(len(people))
        galleries = order[: len(order) // n_people * n_people].reshape(-1, n_people)
        if size == "all":
            galleries = order[None]
        met = Signs(*(sign[:, galleries] for sign in signs))
        is_another = ~is_own[:, galleries]
        to_others = np.sum(met.cosine * is_another, axis=2, keepdims=True) - met.cosine
        scores = calibration.normaliser.score(
            met, likeness[galleries], to_others=to_others, n_people=n_people
        )
        passes = (scores > calibration.threshold(n_people, rate)) & is_another
        is_stranger = is_another.all(axis=2) | (size == "all")
        hits += np.sum(passes.any(axis=2) & is_stranger & usable[:, None])
        total += is_stranger.sum()
    return int(hits), int(total)


def named_in_mixed_gallery(faces, everyday, model, size):
    """The same where one person is of the strangers' set, and the rest have everyday photos."""
    usable, names = encoded(faces, model).usable[faces.can_probe], faces.names[faces.can_probe]
    probes, rng = encoded(faces, model).vectors[faces.can_probe], np.random.default_rng(0)
    calibration, others = model.calibration, encoded(everyday, model).vectors
    hits = total = 0
    for people, signs, likeness in comparisons(faces, model, 1):
        rest = others[rng.integers(len(others), size=(len(people), size - 1))]
        to_others = np.inner(probes, rest.sum(axis=1))
        scores = calibration.normaliser.score(signs, likeness, to_others=to_others, n_people=size)
        is_stranger = names[:, None] != people
        hits += np.sum((scores > calibration.threshold(size)) & is_stranger & usable[:, None])
        total += is_stranger.sum()
    return int(hits), int(total)


def percent(counts):
    return 100 * counts[0] / max(counts[1], 1)


def with_counts(counts):
    return f"{percent(counts):.2f} ({counts[0]:,} of {counts[1]:,})"


def worst(faces, model, sizes=GALLERIES, **options):
    cells = [named(faces, model, size, count, **options) for size in sizes for count in PHOTOS]
    return max(cells, key=percent)


def every_cell(data, models):
    rows = []
    for name, align in ALIGNMENTS.items():
        faces, model = held_out(data, name), models["jets", align]
        for count in PHOTOS:
            cells = [with_counts(named(faces, model, size, count)) for size in GALLERIES]
            rows.append((name, count, *cells))
    header = ("Set", "Photos each", "1 person", "3", "10", "All")
    show("jets: strangers named at a stated 1%, in percent", header, rows)


def worst_cells(data, models):
    sets = {name: (held_out(data, name), align) for name, align in ALIGNMENTS.items()}
    sets["ORL, unaligned"] = (held_out(data, "ORL"), "none")
    sets["Yale B, detected"] = (held_out(data, "Yale B"), "detect")
    rows = []
    for name, (faces, align) in sets.items():
        cells = [
            with_counts(worst(faces, models[recipe, align], rate=rate))
            for recipe in ("jets", "spots")
            for rate in (0.01, 0.001)
        ]
        rows.append((name, *cells))
    header = ("Set", "jets at 1%", "jets at 0.1%", "spots at 1%", "spots at 0.1%")
    show("The worst of the twelve cells", header, rows)


def mixed_galleries(data, models):
    rows, everyday = [], held_out(data, "LFW")
    for name in ("ORL", "MUCT", "Yale B"):
        faces = held_out(data, name)
        cells = [
            named_in_mixed_gallery(faces, everyday, models[recipe, ALIGNMENTS[name]], size)
            for recipe in ("jets", "spots")
            for size in (3, 10)
        ]
        rows.append((name, *map(with_counts, cells)))
    header = ("Set", "jets, 3 people", "10", "spots, 3 people", "10")
    show("One photo of one person from the strangers' studio, beside LFW's people", header, rows)


def without_the_set(data, models):
    """Scale the threshold until the other sets' development photos just stay within 1%."""

    def scaled(align, factor):
        calibration = models["jets", align].calibration
        rule = calibration.normaliser
        return replace(calibration, rule=replace(rule, spread=factor * rule.spread))

    rows = []
    for name, align in ALIGNMENTS.items():
        others = [(development(data, n), how) for n, how in ALIGNMENTS.items() if n != name]
        for factor in np.arange(0.8, 2, 0.02):
            cells = [
                worst(faces, models["jets", how], rule=scaled(how, factor), excused=LOOK_ALIKES)
                for faces, how in others
            ]
            if max(map(percent, cells)) <= 1:
                break
        faces, model = held_out(data, name), models["jets", align]
        cells = [worst(faces, model, rate=r, rule=scaled(align, factor)) for r in (0.01, 0.001)]
        rows.append((name, f"{factor:.2f}", *map(with_counts, cells)))
    header = ("Left out and tested", "Spread, times the prior's", "Worst at 1%", "Worst at 0.1%")
    show("jets, calibrated without the set", header, rows)


def trained_models(data):
    """Models that learned from one set's development photos, by recipe and alignment."""
    options = {
        "jets": {},
        "jets, --prior none": {"prior": "none"},
        "spots, --prior none": {"recipe": "spots", "prior": "none"},
        "choi2012": {"recipe": "choi2012"},
        "gokberk2003": {"recipe": "gokberk2003"},
    }
    photos = development(data, "ORL").photos
    return {
        (label, align): Recognizer.train(photos, align=align, enroll=False, **chosen).model
        for label, chosen in options.items()
        for align in ("detect", "none")
    }


def other_cameras(data, trained):
    rows = []
    for label in dict.fromkeys(label for label, _ in trained):
        cells = [worst(held_out(data, n), trained[label, how]) for n, how in ALIGNMENTS.items()]
        rows.append((label, *map(with_counts, cells)))
    show("Trained on ORL: the worst cell at a stated 1%", ("Recipe", *ALIGNMENTS), rows)


def poor_photos(data, models):
    rows = []
    for kind in KINDS:
        faces = spoilt(data, kind)
        refused = 100 * np.mean(~encoded(faces, models["jets"]).usable)
        cells = [
            max((named(faces, model, size, n) for size in GALLERIES for n in (1, 2)), key=percent)
            for model in models.values()
        ]
        rows.append((kind, f"{refused:.0f}", *map(with_counts, cells)))
    show("Both sides poor: the worst cell at a stated 1%", ("Photos", "Refused", *models), rows)


def main(data):
    models = {(r, how): untrained(r, how) for r in ("jets", "spots") for how in ("detect", "none")}
    every_cell(data, models)
    worst_cells(data, models)
    mixed_galleries(data, models)
    without_the_set(data, models)
    trained = trained_models(data)
    other_cameras(data, trained)
    aligned = {recipe: models[recipe, "detect"] for recipe in ("jets", "spots")}
    aligned["32 jets"] = untrained(budget=32)
    aligned |= {name: trained[name, "detect"] for name in ("jets, --prior none", "choi2012")}
    poor_photos(data, aligned)


if __name__ == "__main__":
    logging.getLogger("facesieve").setLevel(logging.ERROR)
    main(arguments(__doc__).data)
