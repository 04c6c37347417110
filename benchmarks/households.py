"""Three people with three photos each: in a model of their own, and enrolled into one trained on other cameras."""

import logging
from dataclasses import replace
from functools import cache, partial
from itertools import permutations

import numpy as np
from common import arguments, show

from facesieve import Recognizer
from facesieve.crops import Cropper
from facesieve.photos.sources import labelled
from facesieve.training.recipe import Faces
from facesieve.training.train import RECIPES

PROTOCOLS = {"ORL": "orl", "MUCT": "muct-unseen", "LFW": "lfw"}
COUNT = 300


@cache
def households(data, name, recipe):
    """Each one's enrolled faces, its other faces and 30 strangers'. In MUCT the enrolled three share a light."""
    photos = [replace(photo, points={}) for photo in labelled(data / name.lower())]
    readings = [r for r in Cropper(RECIPES[recipe].frame).read_all(photos) if not r.problem]
    faces, lights = (
        Faces.of(readings),
        np.array([r.photo.conditions.get("light", "") for r in readings]),
    )
    rng, drawn = np.random.default_rng(0), []
    for _ in range(COUNT):
        members = rng.choice(faces.n_people, 3, replace=False)
        albums = [rng.permutation(np.flatnonzero(faces.labels == member)) for member in members]
        enrolled = np.concatenate(
            [album[lights[album] == lights[album[0]]][:3] for album in albums]
        )
        others = rng.choice(np.flatnonzero(~np.isin(faces.labels, members)), 30, replace=False)
        drawn.append(
            (faces[enrolled], faces[np.setdiff1d(np.concatenate(albums), enrolled)], faces[others])
        )
    return drawn


def rates(drawn, model_for):
    """The percentages of members' probes rightly named, and of strangers named."""
    members, strangers = [], []
    for own, probes, others in drawn:
        model = model_for(own.names.tolist(), own.crops)
        scores = model.matcher(probes.crops)
        right = np.array(model.gallery.people)[scores.argmax(axis=1)] == probes.names
        members.extend(right & (scores.max(axis=1) > model.threshold))
        strangers.extend(model.matcher(others.crops).max(axis=1) > model.threshold)
    return f"{100 * np.mean(members):.1f}", f"{100 * np.mean(strangers):.1f}"


def own_model(names, crops):
    return Recognizer.train(crops, names, align="none").model


def main(data):
    rows = [(name, *rates(households(data, name, "jets"), own_model)) for name in PROTOCOLS]
    show(
        f"{COUNT} households each, in percent", ("People", "Members named", "Strangers named"), rows
    )

    rows, train = [], cache(partial(Recognizer.train, enroll=False))
    for recipe in ("jets", "spots"):
        for source, name in permutations(PROTOCOLS, 2):
            model = train(data / f"protocols/{PROTOCOLS[source]}.csv", recipe=recipe).model
            plain, drawn = (
                replace(model, encoder=replace(model.encoder, drift=None)),
                households(data, name, recipe),
            )
            rows.append(
                (
                    recipe,
                    source,
                    name,
                    *rates(drawn, model.enrolling),
                    rates(drawn, plain.enrolling)[1],
                )
            )
    header = (
        "Recipe",
        "Trained on",
        "Household from",
        "Members named",
        "Strangers named",
        "Without the allowance",
    )
    show("Enrolled from another camera, in percent", header, rows)


if __name__ == "__main__":
    logging.getLogger("facesieve").setLevel(logging.ERROR)
    main(arguments(__doc__).data)
