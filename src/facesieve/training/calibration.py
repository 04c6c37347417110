"""Measuring how strangers score, on people whom the fit has not seen."""

import math
from collections.abc import Callable

import numpy as np

from facesieve.arrays import Floats
from facesieve.model.encoder import Encoder
from facesieve.model.gallery import Gallery
from facesieve.model.matcher import Matcher
from facesieve.model.model import Calibration, Tail
from facesieve.progress import track
from facesieve.training.doubles import Doubles
from facesieve.training.recipe import Faces

_FOLDS = 3
_ENOUGH_PEOPLE = 50  # held out; no further fold is fitted after that


def calibrate(
    fit: Callable[[Faces], Encoder], faces: Faces, seed: int
) -> tuple[Calibration, list[tuple[str, str]]]:
    """Fit without a third of the people at a time, and score their photos as strangers.

    Strangers resemble other strangers differently from how they resemble the people of the fit. A gallery
    may come to hold either, so the higher of the two tails is kept. Two names that seem to share a face are
    no strangers: they are left out, and returned.
    """
    people = np.random.default_rng(seed).permutation(faces.n_people)
    folds = np.array_split(people, _FOLDS)
    folds = folds[: math.ceil(_ENOUGH_PEOPLE / len(folds[0]))]
    by_template: tuple[list[Floats], ...] = ([], [])
    by_person: tuple[list[Floats], ...] = ([], [])
    doubles = Doubles(faces.n_people)
    for fold in track(folds, "Calibrating", len(folds)):
        held_out = np.isin(faces.labels, fold)
        encoder = fit(faces[~held_out])
        vectors = encoder(faces.crops, faces.graphs)
        codec = encoder.codec
        names = faces.labels.astype(
            str
        ).tolist()  # all as taught, so that no allowance hides the tail
        gallery = Gallery.empty(codec.n_bytes).adding(names, codec.pack(vectors), taught=names)
        matcher, person = Matcher(encoder, gallery), np.array(gallery.people).astype(int)
        pairs = codec.scores(vectors[held_out], matcher.stored)
        who, owners = faces.labels[held_out], np.repeat(person, gallery.counts)
        suspect = doubles.screen(pairs, who, owners, cosines=codec.bits < 32)
        for scores, owner, found in (
            (pairs, owners, by_template),
            (matcher.by_person(pairs), person, by_person),
        ):
            strangers, unseen = (who[:, None] != owner) & ~suspect[:, owner], np.isin(owner, fold)
            found[0].append(scores[strangers & unseen])
            found[1].append(scores[strangers & ~unseen])
    calibration = Calibration(
        _higher_tail(by_template), _higher_tail(by_person), sum(map(len, folds))
    )
    return calibration, doubles.named(np.unique(faces.names))


def fit_tail(scores: Floats) -> Tail:
    """The line through the upper quantiles of strangers' scores, from a tenth down to about a thousandth.

    It is steepened by about one standard error, so that few scores err towards "unknown".
    """
    commonest = 0.1 if len(scores) >= 500 else 0.5
    shares = np.geomspace(commonest, np.clip(5 / len(scores), 1e-3, 0.05), 20)
    heights = -np.log1p(-np.minimum(np.quantile(scores, 1 - shares), 1 - 1e-6))
    rarities = np.sqrt(-np.log(shares))
    slope, base = np.polyfit(rarities, heights, 1)
    margin = slope / math.sqrt(commonest * len(scores))
    return Tail(float(base - margin * rarities[0]), float(slope + margin))


def _higher_tail(kinds: tuple[list[Floats], ...]) -> Tail:
    tails = [fit_tail(scores) for scores in map(np.concatenate, kinds) if len(scores)]
    return max(tails, key=lambda tail: tail.base + tail.slope * math.sqrt(math.log(1e4)))
