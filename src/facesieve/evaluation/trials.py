"""The jobs of one split. Everything is fitted inside them, and probes are only ever scored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facesieve import metrics
from facesieve.arrays import Array, Floats, Ints
from facesieve.features.graph import uniform_subset
from facesieve.features.scatter import class_means
from facesieve.model.gallery import Gallery
from facesieve.model.matcher import Matcher
from facesieve.model.model import Settings
from facesieve.training import train
from facesieve.training.recipe import Faces

METHODS = ("learned", "all", "grid", "random")


class Tests(NamedTuple):
    """Test photos: everyone's name, and the faces of those rows in which one was found."""

    names: Array
    found: Ints
    faces: Faces | None


class Fold(NamedTuple):
    """A split as arrays, which are all that a worker is sent."""

    train: Faces
    gallery: Faces
    probes: Tests
    strangers: Tests


@dataclass(frozen=True, eq=False)
class Assessment:
    """The calibrated model's scores (tests, people). A photo with no face scores −inf throughout."""

    people: tuple[str, ...]
    names: Array
    probes: Floats
    strangers: Floats
    threshold: float
    held_out: int

    @property
    def truth(self) -> Ints:
        return _columns(self.names, self.people)

    @property
    def ranks(self) -> Floats:
        return metrics.ranks(self.probes, self.truth)


@dataclass(frozen=True, eq=False)
class Comparison:
    """`hits[budget][method]` is each probe's success at rank 1, and `locations[budget]` what was learned."""

    hits: dict[int, dict[str, Floats]]
    locations: dict[int, Ints]
    n_all: int
    candidates: Ints
    merit: Floats
    mean_face: Floats
    n_taught: int


def assess(fold: Fold, settings: Settings) -> Assessment:
    studied = train.study(fold.train, settings)
    model, _ = train.finish(
        studied, studied.encoder(studied.choose(studied.budget)), proportion=1.0
    )
    model = model.enrolling(
        fold.gallery.names.tolist(), fold.gallery.crops, fold.gallery.graphs, fold.train.names
    )
    people = model.gallery.people
    probes, strangers = (_scores(model.matcher, tests) for tests in (fold.probes, fold.strangers))
    return Assessment(
        people, fold.probes.names, probes, strangers, model.threshold, model.calibration.held_out
    )


def compare(
    fold: Fold, settings: Settings, budgets: Sequence[int], draws: int, seed: int
) -> Comparison:
    """The learned locations beside all, an even grid, and the mean of `draws` random choices of that size."""
    studied, rng = train.study(fold.train, settings), np.random.default_rng([settings.seed, seed])

    def hits(choice: Ints) -> Floats:
        encoder = studied.encoder(choice)
        templates = encoder.templates(fold.gallery.crops, fold.gallery.graphs)
        gallery = Gallery.empty(encoder.codec.n_bytes).adding(
            fold.gallery.names.tolist(), templates
        )
        scores = _scores(Matcher(encoder, gallery), fold.probes)
        return np.asarray(
            metrics.ranks(scores, _columns(fold.probes.names, gallery.people)) == 1, dtype=float
        )

    candidates, places, everything = (
        studied.candidates,
        studied.places(),
        hits(studied.everything()),
    )
    choices = {budget: studied.choose(budget) for budget in budgets}
    table = {
        budget: {
            "learned": hits(choice),
            "all": everything,
            "grid": hits(places[uniform_subset(candidates[places], len(choice))]),
            "random": np.mean(
                [hits(rng.permutation(places)[: len(choice)]) for _ in range(draws)], axis=0
            ),
        }
        for budget, choice in choices.items()
    }
    locations = {budget: candidates[choice] for budget, choice in choices.items()}
    mean_face = class_means(fold.train.crops, fold.train.labels).mean(axis=0)
    return Comparison(
        table,
        locations,
        len(studied.everything()),
        candidates[places],
        studied.merit()[places],
        mean_face,
        fold.train.n_people,
    )


def _scores(matcher: Matcher, tests: Tests) -> Floats:
    scores = np.full((len(tests.names), len(matcher.sum_lengths)), -np.inf, dtype=np.float32)
    if tests.faces is not None:
        scores[tests.found] = matcher(tests.faces.crops, tests.faces.graphs)
    return scores


def _columns(names: Array, people: Sequence[str]) -> Ints:
    column = {person: i for i, person in enumerate(people)}
    return np.array([column.get(name, -1) for name in names])
