"""The jobs of one split. Everything is fitted inside them, and probes are only ever scored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facesieve import metrics
from facesieve.arrays import Array, Bools, Floats, Ints
from facesieve.crops import CroppedPhoto
from facesieve.faces.framing import Cut, Framing
from facesieve.features.graph import uniform_subset
from facesieve.features.scatter import class_means
from facesieve.model import NO_LIKENESS, Model
from facesieve.research.evaluation.methods import Methods, Rows, score_method
from facesieve.research.evaluation.splits import Split
from facesieve.training.recipe import LabelledCrops, Recipe
from facesieve.training.train import sample_of

METHODS = ("learned", "all", "grid", "random")


class Tests(NamedTuple):
    """Test photos: everyone's name, the rows in which a face was found, and those faces."""

    names: Array
    found: Ints
    faces: LabelledCrops
    cuts: list[Cut]

    @classmethod
    def of(cls, cropped: Sequence[CroppedPhoto]) -> "Tests":
        names = np.array([each.photo.person for each in cropped], dtype=object)
        found = np.flatnonzero([bool(each.crops) for each in cropped])
        with_face = [cropped[row] for row in found.tolist()]
        cuts = [each.crops[0].cut for each in with_face]
        return cls(names, found, LabelledCrops.of(with_face), cuts)


class Fold(NamedTuple):
    """A split as arrays, which are all that a worker is sent."""

    framing: Framing
    train: LabelledCrops
    gallery: LabelledCrops
    probes: Tests
    strangers: Tests

    @classmethod
    def of(cls, split: Split, framing: Framing) -> "Fold":
        train, gallery = LabelledCrops.of(split.train), LabelledCrops.of(split.gallery)
        strangers = [each for each in split.strangers if each.crops]
        return cls(framing, train, gallery, Tests.of(split.probes), Tests.of(strangers))


@dataclass(frozen=True, eq=False)
class Assessment:
    """How the recipe's own model did on one split.

    Attributes
    ----------
    people : tuple of str
        Who is enrolled.
    names : (probes,) array
        Whose each probe is.
    probes, strangers : (photos, people) arrays
        What the people are ranked by. A photo with no face has −inf throughout.
    probe_margins, stranger_margins : (photos,) arrays
        How far above the threshold each photo scores with its closest person.
    threshold : float
        The model's.
    """

    people: tuple[str, ...]
    names: Array
    probes: Floats
    strangers: Floats
    probe_margins: Floats
    stranger_margins: Floats
    threshold: float

    @property
    def truth(self) -> Ints:
        return _columns(self.names, self.people)

    @property
    def ranks(self) -> Floats:
        return metrics.ranks(self.probes, self.truth)

    @property
    def is_misnamed(self) -> Bools:
        return np.asarray((self.ranks > 1) & (self.probe_margins > 0))


@dataclass(frozen=True, eq=False)
class Comparison:
    """How other choices of locations, and the user's own methods, did on one split.

    `hits[budget][method]` and `method_hits[name]` are each probe's success at rank 1.
    `locations[budget]` are those that were learned.
    """

    hits: dict[int, dict[str, Floats]]
    method_hits: dict[str, Floats]
    locations: dict[int, Ints]
    n_all: int
    candidates: Ints
    merit: Floats
    mean_face: Floats
    n_taught: int


def assess(fold: Fold, recipe: Recipe, false_match_rate: float) -> Assessment:
    recipe.check_people(fold.train.n_people)
    trained = recipe.fit(sample_of(fold.train, recipe.settings.seed), fold.framing)
    model = _enrolled(trained.at_rate(false_match_rate), fold.gallery)
    return Assessment(
        people=model.gallery.people,
        names=fold.probes.names,
        probes=_likeness(model, fold.probes),
        strangers=_likeness(model, fold.strangers),
        probe_margins=_margins(model, fold.probes),
        stranger_margins=_margins(model, fold.strangers),
        threshold=model.threshold,
    )


def compare(
    fold: Fold, recipe: Recipe, budgets: Sequence[int], methods: Methods, draws: int, number: int
) -> Comparison:
    """The learned locations beside all, an even grid, and the mean of `draws` random choices."""
    recipe.check_people(fold.train.n_people)
    seed = recipe.settings.seed
    study = recipe.study(sample_of(fold.train, seed), fold.framing)
    rng = np.random.default_rng([seed, number])

    def hits_with(choice: Ints) -> Floats:
        model = _enrolled(study.draft(choice), fold.gallery)
        truth = _columns(fold.probes.names, model.gallery.people)
        ranks = metrics.ranks(_likeness(model, fold.probes), truth)
        return np.asarray(ranks == 1, dtype=float)

    with_all = hits_with(study.everything())
    choices = {budget: study.choose(budget) for budget in budgets}
    hits = {}
    for budget, choice in choices.items():
        at_random = [rng.permutation(len(study.candidates))[: len(choice)] for _ in range(draws)]
        hits[budget] = {
            "learned": hits_with(choice),
            "all": with_all,
            "grid": hits_with(uniform_subset(study.candidates, len(choice))),
            "random": np.mean([hits_with(each) for each in at_random], axis=0),
        }
    pictures = _pictures(fold.train, fold.framing)
    return Comparison(
        hits=hits,
        method_hits=_method_hits(fold, methods, seed),
        locations={budget: study.candidates[choice] for budget, choice in choices.items()},
        n_all=len(study.everything()),
        candidates=study.candidates,
        merit=study.merit(),
        mean_face=class_means(pictures, fold.train.labels).mean(axis=0),
        n_taught=fold.train.n_people,
    )


def _method_hits(fold: Fold, methods: Methods, seed: int) -> dict[str, Floats]:
    """Each method learns from the training crops, and the nearest enrolled crop names a probe."""
    hits: dict[str, Floats] = {name: np.zeros(len(fold.probes.names)) for name in methods}
    if methods and len(fold.probes.found):
        sides = (fold.train, fold.gallery, fold.probes.faces)
        pictures = [(_pictures(side, fold.framing), side.names) for side in sides]
        train, gallery, probes = (Rows.of_crops(*side) for side in pictures)
        for name, method in methods.items():
            hits[name][fold.probes.found] = score_method(name, method, train, gallery, probes, seed)
    return hits


def _pictures(faces: LabelledCrops, framing: Framing) -> Array:
    return faces.crops[:, : framing.frame.shape[0]]


def _enrolled(model: Model, gallery: LabelledCrops) -> Model:
    return model.enrolling(gallery.names.tolist(), gallery.crops)


def _likeness(model: Model, tests: Tests) -> Floats:
    scores = np.full((len(tests.names), len(model.gallery.people)), -np.inf, dtype=np.float32)
    if len(tests.found):
        scores[tests.found] = model.likeness(tests.faces.crops)
    return scores


def _margins(model: Model, tests: Tests) -> Floats:
    """A face that cannot be judged has the lowest score, and a photo with no face −inf."""
    scores = np.full(len(tests.names), -np.inf)
    if len(tests.found):
        judgements = model.judge(tests.faces.crops, tests.cuts)
        scores[tests.found] = [NO_LIKENESS if each.flaw else each.score for each in judgements]
    return np.asarray(scores - model.threshold)


def _columns(names: Array, people: Sequence[str]) -> Ints:
    column = {person: i for i, person in enumerate(people)}
    return np.array([column.get(name, -1) for name in names])
