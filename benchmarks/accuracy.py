"""The five protocols: who is named, rank-1 beside cv2.face, and what selection gains."""

import logging

import numpy as np
from common import arguments, peer, show

from facesieve import metrics, pipeline
from facesieve.evaluation import evaluate
from facesieve.faces.align import Frame
from facesieve.faces.framing import Framing
from facesieve.photos.sources import labelled
from facesieve.research.evaluation.splits import split_by_role
from facesieve.training.recipe import LabelledCrops

PROTOCOLS = {
    "orl": "detect",
    "yaleb-light": "none",
    "yaleb-unseen": "none",
    "muct-unseen": "detect",
    "lfw": "detect",
}
SMALL = {"jets": 16, "spots": 16}


def best_of_opencv(*croppings):
    """The best rank-1 of cv2.face's recognisers over the crops and preparations, and which."""
    rates = {}
    for label, cropped in croppings:
        split = split_by_role(cropped)
        gallery = LabelledCrops.of(split.gallery)
        probes = LabelledCrops.of([each for each in split.probes if each.faces])
        arrays = {"gallery": gallery.crops, "labels": gallery.labels, "probes": probes.crops}
        for name, figures in peer("accuracy", **arrays).items():
            right = np.unique(gallery.names)[figures["answers"]] == probes.names
            rates[f"{name}, {label}"] = 100 * right.sum() / len(split.probes)
    best = max(rates, key=rates.get)
    return f"{rates[best]:.1f}", best


def naming(summary):
    rates = summary["open_set"]
    strangers = rates["strangers_named"]
    cell = f"{rates['rightly_named']:.1f} / {rates['wrongly_named']:.1f}"
    return cell if strangers is None else f"{cell} / {strangers:.1f}"


def gain(runs, budget, method):
    """The mean gain in points over the protocols, with a 95% interval from resampling people."""
    gains = [100 * (run.hits(budget, "learned") - run.hits(budget, method)) for run in runs]
    draws = [
        metrics.resampled_means(each, run.names, seed)
        for seed, (each, run) in enumerate(zip(gains, runs, strict=True))
    ]
    low, high = np.quantile(np.mean(draws, axis=0), [0.025, 0.975])
    return f"{np.mean([each.mean() for each in gains]):+.1f} ({low:+.1f} to {high:+.1f})"


def main(data):
    runs, named, ranked = {recipe: [] for recipe in SMALL}, [], []
    for name, align in PROTOCOLS.items():
        listing = data / f"protocols/{name}.csv"
        for recipe, budget in SMALL.items():
            runs[recipe].append(evaluate(listing, recipe=recipe, align=align, budgets=[budget]))
        summaries = [runs[recipe][-1].summary() for recipe in SMALL]
        level_eyes = pipeline.crop_all(labelled(listing), Framing(Frame((120, 100)), align))
        theirs = best_of_opencv(("our crops", runs["jets"][-1].photos), ("120×100", level_eyes))
        named.append((name, *map(naming, summaries)))
        ranked.append((name, *(f"{summary['rank1']:.1f}" for summary in summaries), *theirs))
    show("Rightly named / wrongly named / strangers named", ("Protocol", *SMALL), named)
    show("Rank-1", ("Protocol", *SMALL, "Best of cv2.face", "Which"), ranked)

    rows = []
    for recipe, each in runs.items():
        for budget in (SMALL[recipe], each[0].budget):
            rank1 = 100 * np.mean([run.hits(budget, "learned").mean() for run in each])
            gains = [gain(each, budget, method) for method in ("grid", "random")]
            rows.append((f"{budget} {recipe}", f"{rank1:.1f}", *gains))
    header = ("Learned", "Rank-1", "Gain over a grid", "Gain over random")
    show("Mean over the protocols, with 95% intervals", header, rows)


if __name__ == "__main__":
    logging.getLogger("facesieve").setLevel(logging.ERROR)
    main(arguments(__doc__).data)
