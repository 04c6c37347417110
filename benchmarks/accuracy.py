"""Rank-1 on the five protocols beside cv2.face, what selection gains, and the open-set rates."""

import logging

import numpy as np
from common import arguments, peer, show

from facesieve import metrics
from facesieve.crops import Cropper
from facesieve.evaluation import evaluate
from facesieve.evaluation.splits import split_by_role
from facesieve.faces.align import Frame
from facesieve.photos.sources import labelled
from facesieve.training.recipe import Faces

PROTOCOLS = {
    "orl": "detect",
    "yaleb-light": "none",
    "yaleb-unseen": "none",
    "muct-unseen": "detect",
    "lfw": "detect",
}
SMALL = {"jets": 15, "spots": 64}
PEERS = ("Eigen", "Fisher", "LBPH")


def peer_rank1(readings):
    """cv2.face, trained on the gallery's crops. A probe with no face is a miss for it too."""
    split = split_by_role(readings)
    gallery, probes = (
        Faces.of(split.gallery),
        Faces.of([reading for reading in split.probes if reading.cuts]),
    )
    found = peer("accuracy", gallery=gallery.crops, labels=gallery.labels, probes=probes.crops)
    return [
        100
        * np.sum(np.unique(gallery.names)[found[name]["answers"]] == probes.names)
        / len(split.probes)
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
        table.append(
            [
                name,
                *(
                    f"{rate:.1f}"
                    for rate in (*same, max(larger), *(summary["rank1"] for summary in ours))
                ),
            ]
        )
        rates = [
            summary["open_set"][key]
            for summary in ours
            for key in ("rightly_named", "strangers_named")
        ]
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
            gains = [
                (run.hits(budget, "learned") - run.hits(budget, method), run.names)
                for run in runs[recipe]
            ]
            draws = np.mean(
                [metrics.resampled_means(*gain, seed) for seed, gain in enumerate(gains)], axis=0
            )
            low, high = 100 * np.quantile(draws, [0.025, 0.975])
            row.append(
                f"{100 * np.mean([gain.mean() for gain, _ in gains]):+.1f} ({low:+.1f} to {high:+.1f})"
            )
        rows.append(row)
    show(
        "Mean over the protocols, with 95% intervals",
        ("Learned", "Rank-1", "Gain over a grid", "Gain over random"),
        rows,
    )


if __name__ == "__main__":
    logging.getLogger("facesieve").setLevel(logging.ERROR)
    protocols(arguments(__doc__).data)
