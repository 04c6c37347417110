"""The job of one split. Everything is fitted inside it, and probes are only ever scored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facesieve import metrics, pipeline
from facesieve.arrays import Array, Bools, Floats, Ints
from facesieve.embedders.local import LocalEmbedder
from facesieve.embedders.samplers import TwoSided
from facesieve.faces.face import Face, pixels_of
from facesieve.faces.framing import Framing
from facesieve.features.graph import uniform_subset
from facesieve.features.scatter import class_means
from facesieve.model import Model
from facesieve.photos.decode import to_grey
from facesieve.pipeline import Reading
from facesieve.research.evaluation.methods import Methods, Rows, score_method
from facesieve.research.evaluation.splits import Split
from facesieve.store.fields import fingerprint_of
from facesieve.training.recipe import LabelledCrops, Recipe, Study
from facesieve.training.train import sample_of

METHODS = ("learned", "all", "grid", "random")


class Side(NamedTuple):
    """Some photos: everyone's name, the rows in which a face was found, and those faces."""

    names: Array
    found: Ints
    faces: list[Face]

    @classmethod
    def of(cls, readings: Sequence[Reading]) -> "Side":
        names = np.array([each.photo.person for each in readings], dtype=object)
        found = np.flatnonzero([bool(each.faces) for each in readings])
        return cls(names, found, [each.face for each in readings if each.faces])

    @property
    def crops(self) -> LabelledCrops:
        return LabelledCrops(pixels_of(self.faces), self.names[self.found])

    def embedded(self, model: Model) -> "Side":
        if all(face.fingerprint == fingerprint_of(model) for face in self.faces):
            return self
        return self._replace(faces=pipeline.embed(self.faces, model))


class Fold(NamedTuple):
    """A split without its photos, which is all that a worker is sent."""

    framing: Framing
    train: LabelledCrops
    gallery: Side
    probes: Side
    strangers: Side

    @classmethod
    def of(cls, split: Split, framing: Framing) -> "Fold":
        strangers = [each for each in split.strangers if each.faces]
        sides = map(Side.of, (split.gallery, split.probes, strangers))
        return cls(framing, LabelledCrops.of(split.train), *sides)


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
    threshold, false_match_rate : float
        The model's.
    """

    people: tuple[str, ...]
    names: Array
    probes: Floats
    strangers: Floats
    probe_margins: Floats
    stranger_margins: Floats
    threshold: float
    false_match_rate: float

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
    `locations[budget]` are those that were learned. If `is_two_sided`, each of them and of the
    candidates also stands for its mirror image.
    """

    hits: dict[int, dict[str, Floats]]
    method_hits: dict[str, Floats]
    locations: dict[int, Ints]
    n_all: int
    candidates: Ints
    merit: Floats
    is_two_sided: bool
    mean_face: Floats
    n_taught: int


def run_trial(
    fold: Fold,
    number: int,
    *,
    recipe: Recipe,
    false_match_rate: float,
    budgets: Sequence[int],
    methods: Methods,
    draws: int,
) -> tuple[Assessment, Comparison]:
    """The recipe's own model, and beside it all locations, a grid and `draws` random choices."""
    recipe.check_people(fold.train.n_people)
    seed = recipe.settings.seed
    study = recipe.study(sample_of(fold.train, seed), fold.framing)
    choices = {budget: study.choose(budget) for budget in budgets}
    own_choice = choices[recipe.budget]
    model = study.model(own_choice)
    assessment = _assess(fold, model, false_match_rate)

    hits_with = _Hits(fold, study, own_choice, assessment.ranks)
    rng = np.random.default_rng([seed, number])
    hits = {}
    for budget, choice in choices.items():
        at_random = [rng.permutation(len(study.candidates))[: len(choice)] for _ in range(draws)]
        hits[budget] = {
            "learned": hits_with(choice),
            "all": hits_with(study.everything()),
            "grid": hits_with(uniform_subset(study.candidates, len(choice))),
            "random": np.mean([hits_with(each) for each in at_random], axis=0),
        }
    pictures = _pictures(fold.train, fold.framing)
    return assessment, Comparison(
        hits=hits,
        method_hits=_method_hits(fold, methods, seed),
        locations={budget: study.candidates[choice] for budget, choice in choices.items()},
        n_all=len(study.everything()),
        candidates=study.candidates,
        merit=study.merit(),
        is_two_sided=_is_two_sided(model),
        mean_face=class_means(pictures, fold.train.labels).mean(axis=0),
        n_taught=fold.train.n_people,
    )


class _Hits:
    """Each probe's success at rank 1 with a choice of locations. No choice is tried twice."""

    def __init__(self, fold: Fold, study: Study, choice: Ints, its_ranks: Floats) -> None:
        self._fold, self._study = fold, study
        self._ranks = {frozenset(choice.tolist()): its_ranks}

    def __call__(self, choice: Ints) -> Floats:
        key, probes = frozenset(choice.tolist()), self._fold.probes
        if key not in self._ranks:
            model = _enrolled(self._study.draft(choice), self._fold.gallery)
            truth = _columns(probes.names, model.gallery.people)
            self._ranks[key] = metrics.ranks(_similarities(model, probes.embedded(model)), truth)
        return np.asarray(self._ranks[key] == 1, dtype=float)


def _assess(fold: Fold, trained: Model, false_match_rate: float) -> Assessment:
    model = _enrolled(trained.at_rate(false_match_rate), fold.gallery)
    probes, strangers = fold.probes.embedded(model), fold.strangers.embedded(model)
    return Assessment(
        people=model.gallery.people,
        names=fold.probes.names,
        probes=_similarities(model, probes),
        strangers=_similarities(model, strangers),
        probe_margins=_margins(model, probes),
        stranger_margins=_margins(model, strangers),
        threshold=model.matcher.threshold,
        false_match_rate=false_match_rate,
    )


def _is_two_sided(model: Model) -> bool:
    sampler = model.embedder.sampler if isinstance(model.embedder, LocalEmbedder) else None
    return isinstance(sampler, TwoSided) and sampler.symmetric


def _method_hits(fold: Fold, methods: Methods, seed: int) -> dict[str, Floats]:
    """Each method learns from the training crops, and the nearest enrolled crop names a probe."""
    hits: dict[str, Floats] = {name: np.zeros(len(fold.probes.names)) for name in methods}
    if methods and len(fold.probes.found):
        sides = (fold.train, fold.gallery.crops, fold.probes.crops)
        pictures = [(_pictures(side, fold.framing), side.names) for side in sides]
        train, gallery, probes = (Rows.of_crops(*side) for side in pictures)
        for name, method in methods.items():
            hits[name][fold.probes.found] = score_method(name, method, train, gallery, probes, seed)
    return hits


def _pictures(faces: LabelledCrops, framing: Framing) -> Array:
    return np.array([to_grey(crop[: framing.frame.shape[0]]) for crop in faces.crops])


def _enrolled(model: Model, gallery: Side) -> Model:
    return model.enrolling(gallery.names.tolist(), gallery.embedded(model).faces)


def _similarities(model: Model, side: Side) -> Floats:
    scores = np.full((len(side.names), len(model.gallery.people)), -np.inf, dtype=np.float32)
    if side.faces:
        scores[side.found] = model.matcher.similarities(side.faces)
    return scores


def _margins(model: Model, side: Side) -> Floats:
    """Above 0 for each photo that gets a name, and −inf for one with no face."""
    margins = np.full(len(side.names), -np.inf)
    margins[side.found] = model.matcher.margins(side.faces)
    return margins


def _columns(names: Array, people: Sequence[str]) -> Ints:
    column = {person: i for i, person in enumerate(people)}
    return np.array([column.get(name, -1) for name in names])
