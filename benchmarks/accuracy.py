"""Rank-1 on the five protocols beside cv2.face, what selection gains, and the open-set rates."""

import logging
from collections import defaultdict
from dataclasses import replace

import numpy as np
from common import arguments, peer, show

from facesieve import Recognizer, metrics
from facesieve.crops import Cropper
from facesieve.evaluation import evaluate
from facesieve.evaluation.splits import split_by_role
from facesieve.faces.align import Frame
from facesieve.photos.sources import labelled
from facesieve.training.jets import LearnedJets
from facesieve.training.recipe import Faces

PROTOCOLS = {"orl": "detect", "yaleb-light": "none", "yaleb-unseen": "none", "muct-unseen": "detect", "lfw": "detect"}
SMALL = {"jets": 15, "spots": 64}
PEERS = ("Eigen", "Fisher", "LBPH")


def peer_rank1(readings):
    """cv2.face, trained on the gallery's crops. A probe with no face is a miss for it too."""
    split = split_by_role(readings)
    gallery, probes = Faces.of(split.gallery), Faces.of([reading for reading in split.probes if reading.cuts])
    found = peer("accuracy", gallery=gallery.crops, labels=gallery.labels, probes=probes.crops)
    return [
        100 * np.sum(np.unique(gallery.names)[found[name]["answers"]] == probes.names) / len(split.probes)
        for name in PEERS
    ]


def protocols(data):
    runs, table, open_set = {recipe: [] for recipe in SMALL}, [], []
    for name, align in PROTOCOLS.items():
        listing = data / f"protocols/{name}.csv"
        for recipe, budget in SMALL.items():
            runs[recipe].append(evaluate(listing, recipe=recipe, align=align, budgets=[budget]))
        ours = [runs[recipe][-1].summary() for recipe in SMALL]
        same = peer_rank1(runs["jets"][-1].readings)
        larger = peer_rank1(Cropper(Frame((120, 100)), align).read_all(labelled(listing)))
        table.append([name, *(f"{rate:.1f}" for rate in (*same, max(larger), *(summary["rank1"] for summary in ours)))])
        rates = [summary["open_set"][key] for summary in ours for key in ("rightly_named", "strangers_named")]
        open_set.append([name, *("" if rate is None else f"{rate:.1f}" for rate in rates)])
    show("Rank-1 in percent", ("Protocol", *PEERS, "Best at 120×100", "jets", "spots"), table)
    show(
        "At the default threshold, in percent",
        ("Protocol", "jets: named", "strangers", "spots: named", "strangers"),
        open_set,
    )

    rows = []
    for recipe, budget in SMALL.items():
        row = [
            f"{budget} {recipe}",
            f"{100 * np.mean([run.hits(budget, 'learned').mean() for run in runs[recipe]]):.1f}",
        ]
        for method in ("grid", "random"):
            gains = [(run.hits(budget, "learned") - run.hits(budget, method), run.names) for run in runs[recipe]]
            draws = np.mean([metrics.resampled_means(*gain, seed) for seed, gain in enumerate(gains)], axis=0)
            low, high = 100 * np.quantile(draws, [0.025, 0.975])
            row.append(f"{100 * np.mean([gain.mean() for gain, _ in gains]):+.1f} ({low:+.1f} to {high:+.1f})")
        rows.append(row)
    show(
        "Mean over the protocols, with 95% intervals",
        ("Learned", "Rank-1", "Gain over a grid", "Gain over random"),
        rows,
    )


def households(data, count=300):
    """Three people with three random photos each. In MUCT a probe's light is none of its person's three.

    They make a model of their own, or are enrolled into one that was trained on ORL.
    """
    rng, rows, on_orl = np.random.default_rng(0), [], Recognizer.train(data / "protocols/orl.csv").model
    for name in ("ORL", "MUCT", "LFW"):
        photos = [replace(photo, points={}) for photo in labelled(data / name.lower())]
        readings = [r for r in Cropper(LearnedJets.frame).read_all(photos) if not r.problem]
        faces, lights = Faces.of(readings), np.array([r.photo.conditions.get("light", "") for r in readings])
        tallies = defaultdict(lambda: ([], []))
        for _ in range(count):
            members = rng.choice(faces.n_people, 3, replace=False)
            albums = [rng.permutation(np.flatnonzero(faces.labels == member)) for member in members]
            enrolled = np.concatenate([album[lights[album] == lights[album[0]]][:3] for album in albums])
            own, probes = faces[enrolled], faces[np.setdiff1d(np.concatenate(albums), enrolled)]
            others = faces[rng.choice(np.flatnonzero(~np.isin(faces.labels, members)), 30, replace=False)]
            models = {"Their own": Recognizer.train(own.crops, own.names, align="none").model}
            if name != "ORL":
                models["Trained on ORL"] = on_orl.enrolling(own.names.tolist(), own.crops)
            for kind, model in models.items():
                scores = model.matcher(probes.crops)
                right = np.array(model.gallery.people)[scores.argmax(axis=1)] == probes.names
                tallies[kind][0].extend(right & (scores.max(axis=1) > model.threshold))
                tallies[kind][1].extend(model.matcher(others.crops).max(axis=1) > model.threshold)
        rows += [(name, kind, *(f"{100 * np.mean(part):.1f}" for part in tally)) for kind, tally in tallies.items()]
    show(f"{count} households each, in percent", ("People", "Model", "Members named", "Strangers named"), rows)


if __name__ == "__main__":
    logging.getLogger("facesieve").setLevel(logging.ERROR)
    data = arguments(__doc__).data
    protocols(data)
    households(data)
