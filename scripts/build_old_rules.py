"""Refit the rule for files of formats 1 and 2.

Each release trains a few models of each kind on development photos. One set of numbers is then
fitted to all of them, as it is for a prior.
"""

import argparse
import json
import logging
import sys
from collections import defaultdict
from dataclasses import replace
from itertools import product
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))

import face_sets
import numpy as np
import prior_rule
from build_priors import FOLDER
from prior_trials import cells_of, read_groups
from releases import home_of, listing, released

from facesieve import Face, Recognizer
from facesieve.store.old_rules import RULES, kind_of

STUDIOS = {"detect": ("MUCT", 60), "none": ("Yale B", 12)}  # and how many of their people teach


def trainings(align):
    """The format, recipe, further options, set and number of people of each model."""
    household, orl, studio = ("ORL", 3), ("ORL", 25), STUDIOS[align]
    yield 1, "jets", (), *household
    for recipe, taught in product(("jets", "spots", "choi2012", "gokberk2003"), (orl, studio)):
        yield 1, recipe, (), *taught
    for recipe in ("jets", "spots"):
        yield 2, recipe, (), *household
        yield 2, recipe, (), *studio
        yield 2, recipe, ("--prior", "none"), *orl
    for taught in (orl, studio):
        yield 2, "choi2012", (), *taught


def old_model(data, align, version, recipe, options, name, n_people):
    faces = face_sets.development(data, name)
    people = np.unique(faces.names)[:n_people]
    path = home_of(version) / f"{' '.join([recipe, align, *options, name])} {n_people}.sieve"
    if not path.exists():
        released(version, "--version")
        photos = np.array(faces.photos)[np.isin(faces.names, people)]
        taught = listing(photos, path.with_suffix(".csv"))
        released(
            version, "train", taught, "-o", path, "--recipe", recipe, "--align", align, *options
        )
    return Recognizer.load(path).model


def credit_of(model, numbers, groups):
    """In spreads, how much higher the strangers of every group could score with its own people."""
    calibration = prior_rule.with_numbers(model.calibration, numbers)
    gallery = replace(model.gallery, offsets=np.zeros_like(model.gallery.offsets))
    unranked = replace(gallery, ranking=gallery.ranking[:, :0])
    matcher = replace(model, calibration=calibration, gallery=unranked, ranker=None).matcher
    highest = [
        np.quantile(
            matcher.margins([Face(embedding=vector) for vector in vectors]),
            1 - group.allowed * calibration.false_match_rate,
        )
        for _, group, (vectors, _, _) in groups
        if len(vectors)
    ]
    return max(-max(highest), 0) / calibration.rule.spread


def rule_for(version, models, data):
    groups = [list(read_groups(model, data)) for model in models]
    cells = [cell for pair in zip(models, groups, strict=True) for cell in cells_of(*pair)]
    numbers = prior_rule.fitted(cells)
    prior_rule.report(numbers, cells)
    taught = zip(models, groups, strict=True) if version == 1 else ()
    credit = min((credit_of(model, numbers, read) for model, read in taught), default=0)
    print(f"Credit: {credit:.2f} spreads")
    return {
        "weights": {name: round(numbers[name], 3) for name in prior_rule.WEIGHTS},
        "tail": {name: round(numbers[name], 3) for name in prior_rule.TAIL},
        "credit": round(credit, 3),
    }


def models_by_kind(data):
    kinds = defaultdict(list)
    for align in STUDIOS:
        for version, *training in trainings(align):
            model = old_model(data, align, version, *training)
            kinds[version, kind_of(model, version)].append(model)
    return kinds


def main(data):
    """Each kind is saved at once, since the whole takes forty minutes."""
    rules = json.loads((FOLDER / RULES).read_text())
    for (version, kind), models in models_by_kind(data).items():
        print(kind)
        rules[kind] = rule_for(version, models, data)
        (FOLDER / RULES).write_text(json.dumps(rules, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of docs/results.md")
    logging.getLogger("facesieve").setLevel(logging.ERROR)
    main(parser.parse_args().data)
