"""How `jets` and `spots` train: start from a prior, and learn what the photos warrant.

A *share* of the locations is chosen and described from the user's photos, and the rest are the
prior's best. The metric and the calibration are blended in the same proportion.
"""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import ClassVar, cast

import numpy as np

from facesieve.arrays import Floats, Ints
from facesieve.embedders.conditions import ANY_CAMERA, condition_directions, condition_shifts
from facesieve.embedders.local import LocalEmbedder
from facesieve.embedders.occlusion import Occlusion, zones_of
from facesieve.embedders.samplers import Sampler
from facesieve.errors import FacesieveError
from facesieve.faces.framing import Framing
from facesieve.faces.quality import LIMITS
from facesieve.features.augment import Augmentation
from facesieve.features.gabor import unit
from facesieve.features.graph import lattice
from facesieve.matching.calibration import Calibration, at_length
from facesieve.matching.codec import Codec
from facesieve.matching.gallery import Gallery
from facesieve.model import Model, Provenance, Settings
from facesieve.photos.photo import Photo
from facesieve.pipeline import Found
from facesieve.store import priors
from facesieve.store.mean_faces import FRAME, cohort_of
from facesieve.training.mean_face import detections_in, mean_face_of
from facesieve.training.metric import nuisance_axes, nuisance_factor
from facesieve.training.recipe import LabelledCrops, Recipe, Study
from facesieve.training.spread import measured_spread
from facesieve.training.training_set import TrainingSet

CANDIDATES = lattice((80, 38), 24, 12, margin=3)  # the left half, which stands for both
FEWEST_TO_LEARN_FROM = 10  # people, beside a prior. Fewer leave no trace in the model.

_NUISANCE_SHRINKAGE = 0.5  # of the mean variance; set on lfw-dev
_MAX_NUISANCE_RANK = 80
_CONDITIONS = (240, 6)  # how many are drawn, and on how many faces each


class SieveRecipe(Recipe):
    """A recipe that describes each location by a few learned values, and matches by cosine."""

    name: ClassVar[str]
    width: ClassVar[int]  # values a location
    template_bytes: ClassVar[int]  # at most, unless 2 bits a value need more
    shrinkage: ClassVar[float]  # of each location's within-person scatter
    reach: ClassVar[float]  # the embedder's, in a typical face's lengths
    nuisance_axes_per_location: ClassVar[float]
    augmentation: ClassVar[Augmentation]
    spread: ClassVar[float]  # at least, at the default budget, if it is learned from the photos

    def __init__(self, settings: Settings, align: str, prior: Model | None) -> None:
        super().__init__(settings, align, prior)
        if prior:
            check_prior(prior, self.name, align)

    @classmethod
    def packaged_prior(cls, align: str) -> Model:
        return priors.packaged(cls.name, align)

    @abstractmethod
    def new_sampler(self, locations: Ints) -> Sampler:
        """How a model that starts from nothing reads its locations."""

    @property
    def max_budget(self) -> int:
        return len(self.prior.embedder.locations) if self.prior else len(CANDIDATES)

    @property
    def min_people(self) -> int:
        return 1 if self.prior else 4

    def framing(self, photos: Sequence[Photo]) -> tuple[Framing, Found]:
        if self.prior:
            with_eyes_alone = sum(len(photo.points) == 2 for photo in photos)
            has_pose = with_eyes_alone <= len(photos) / 2
            framing = self.prior.framing
            return framing if has_pose else replace(framing, mean_face=None), {}
        found = detections_in(photos) if self.align == "detect" else {}
        mean_face = mean_face_of(found, FRAME)
        return Framing(FRAME, self.align, mean_face, limits=LIMITS[self.align]), found

    def study(self, faces: LabelledCrops, framing: Framing) -> "SieveStudy":
        return SieveStudy(self, faces, framing)


class SieveStudy(Study):
    """The prior's locations are the first candidates, in its order."""

    def __init__(self, recipe: SieveRecipe, faces: LabelledCrops, framing: Framing) -> None:
        self._recipe = recipe
        self._prior = recipe.prior
        self._faces = faces
        self._framing = framing
        self._share = _own_share(faces.n_people, self._prior)
        self.candidates = CANDIDATES
        self._n_known = 0
        if self._prior:
            known = self._prior.embedder.locations
            is_new = ~(CANDIDATES[:, None] == known).all(axis=2).any(axis=1)
            self.candidates = np.concatenate([known, CANDIDATES[is_new]]) if self._share else known
            self._n_known = len(known)

    def choose(self, budget: int) -> Ints:
        inherited = np.arange(self._n_inherited(budget))
        return (
            inherited if len(inherited) == budget else self._training_set.order(budget, inherited)
        )

    def merit(self) -> Floats:
        if self._prior and self._share < 0.5:
            merit = np.square(np.asarray(_local(self._prior).gains))
            return np.asarray(np.pad(merit, (0, len(self.candidates) - len(merit))))
        return np.asarray(self._training_set.merit)

    def model(self, choice: Ints) -> Model:
        draft = self.draft(choice)
        if self._prior and draft.provenance.prior_weight == self._prior.provenance.prior_weight:
            return draft
        return replace(draft, calibration=self._calibration(_local(draft), self._inherited(choice)))

    def draft(self, choice: Ints) -> Model:
        inherited = self._inherited(choice)
        own = choice[~np.isin(choice, inherited)]
        before = self._prior.provenance if self._prior else Provenance()
        codec = self._codec(len(choice) * self._recipe.width)
        if self._prior and not len(own):
            embedder, calibration = self._from_prior(self._prior, inherited)
            provenance = replace(before, shifts=None)
        else:
            embedder = self._learned(inherited, own)
            calibration = Calibration.naming_nobody(codec)
            n_people = self._faces.n_people
            people, weight = before.own_people + n_people, before.prior_weight + n_people
            provenance = Provenance(people, weight, photos=before.photos)
        nobody = Gallery.empty(codec.n_bytes)
        settings = self._recipe.settings
        return Model(settings, self._framing, embedder, codec, calibration, nobody, provenance)

    def _from_prior(self, prior: Model, chosen: Ints) -> tuple[LocalEmbedder, Calibration]:
        """The prior, cut down to some of its locations."""
        factor = self._columns(nuisance_factor(np.asarray(_local(prior).nuisance)), chosen)
        nuisance = nuisance_axes(factor, self._nuisance_rank(len(chosen)))
        embedder = _local_steps(_local(prior), chosen)
        embedder = replace(embedder, nuisance=nuisance, occlusion=self._occlusion(chosen))
        shifts = self._inherited_shifts(prior, chosen, embedder)
        spread = self._inherited_spread(prior, embedder.length)
        return embedder, self._calibrated(embedder, shifts, spread, prior.calibration.people)

    def _codec(self, length: int) -> Codec:
        return Codec.within(length, self._recipe.template_bytes)

    def _calibrated(
        self, embedder: LocalEmbedder, shifts: Floats, spread: float, people: int
    ) -> Calibration:
        """The rule for this embedder. Without a prior, the package's lends its few weights."""
        lender = self._prior or self._recipe.packaged_prior(self._recipe.align)
        theirs = lender.calibration
        rule = replace(
            theirs.normaliser,
            spread=spread,
            conditions=condition_directions(shifts),
            cohort=cohort_of(embedder, self._framing, self._codec(embedder.length)),
            n_parts=embedder.n_parts,
        )
        tail = {name: getattr(theirs, name) for name in ("tail_start", "tail_slope", "lone_margin")}
        return Calibration(rule, people, **tail)

    def _inherited_spread(self, prior: Model, length: int) -> float:
        """The prior's, for a vector of this length."""
        theirs = prior.calibration.normaliser
        spread = self._spread_at(theirs.spread, prior.embedder.length, length)
        has_lost_pose = prior.framing.mean_face and not self._framing.mean_face
        return theirs.widening(n_landmarks=2) * spread if has_lost_pose else spread

    def _own_spread(self, embedder: LocalEmbedder) -> float:
        """That of a model which is learned wholly from the photos, and may meet other cameras."""
        measured = measured_spread(unit(embedder(self._faces.crops)), self._faces.labels)
        return max(measured, self._spread_at(self._recipe.spread, math.inf, embedder.length))

    def _spread_at(self, spread: float, length: float, new_length: int) -> float:
        """More locations than the default do not lower it, since what strangers share remains."""
        longest = self._usual_length
        return at_length(spread, min(length, longest), min(new_length, longest))

    @property
    def _usual_length(self) -> int:
        return self._recipe.default_budget * self._recipe.width

    def _learned(self, inherited: Ints, own: Ints) -> LocalEmbedder:
        """The prior's description of the inherited locations, and the photos' of their own."""
        training_set, prior = self._training_set, self._prior
        embedder = replace(_local_steps(training_set.embedder, own), reach=self._recipe.reach)
        if prior and len(inherited):
            embedder = _joined(_local_steps(_local(prior), inherited), embedder)
        embedder = replace(embedder, occlusion=self._occlusion(np.concatenate([inherited, own])))
        values = embedder(training_set.crops).reshape(len(training_set.crops), -1, embedder.width)
        factor = training_set.variations(values)
        mean_variance = np.vdot(factor, factor) / embedder.length
        factor /= np.sqrt(_NUISANCE_SHRINKAGE * mean_variance + 1e-12)
        if prior and len(inherited):
            theirs = self._columns(nuisance_factor(np.asarray(_local(prior).nuisance)), inherited)
            # By the square of the share: damping a few photos' own accidents would make them look
            # like one sitting's, which the rule marks down.
            factor[:, : theirs.shape[1]] *= self._share
            padded = np.pad(theirs, [(0, 0), (0, embedder.length - theirs.shape[1])])
            factor = np.concatenate([math.sqrt(1 - self._share**2) * padded, factor])
        nuisance = nuisance_axes(factor, self._nuisance_rank(len(inherited) + len(own)))
        return replace(embedder, nuisance=nuisance)

    def _calibration(self, embedder: LocalEmbedder, inherited: Ints) -> Calibration:
        faces, prior, draw = self._faces, self._prior, ANY_CAMERA[self._recipe.align].alike
        unmuted = replace(embedder, occlusion=None)  # since a cover may go unnoticed
        shifts = condition_shifts(unmuted, embedder.width, faces.crops, draw, _CONDITIONS)
        if prior and len(inherited):
            known = self._inherited_shifts(prior, inherited, embedder)
            parts = ((shifts, self._share), (known, 1 - self._share))
            shifts = np.concatenate(
                [part * weight**0.5 / np.linalg.norm(part) for part, weight in parts]
            )
        spread, people = self._own_spread(embedder), faces.n_people
        if prior:
            theirs = self._inherited_spread(prior, embedder.length)
            spread = math.sqrt(self._share * spread**2 + (1 - self._share) * theirs**2)
            people += prior.calibration.people
        return self._calibrated(embedder, shifts, spread, people)

    @cached_property
    def _training_set(self) -> TrainingSet:
        recipe, prior = self._recipe, self._prior
        if prior:
            sampler = replace(_local(prior).sampler, locations=self.candidates)
        else:
            sampler = recipe.new_sampler(self.candidates)
        rng = np.random.default_rng(recipe.settings.seed)
        return TrainingSet(
            self._faces, sampler, recipe.width, recipe.shrinkage, recipe.augmentation, rng
        )

    def _occlusion(self, chosen: Ints) -> Occlusion | None:
        """Always the prior's, since the photos seldom show enough cameras to learn them from."""
        known = self._prior and _local(self._prior).occlusion
        if not known:
            return None
        unknown = zones_of(self.candidates[self._n_known :], self._framing.frame.shape[0])
        return known.extended(unknown)[chosen]

    def _inherited(self, choice: Ints) -> Ints:
        """Those of the chosen locations that keep the prior's description."""
        known = np.sort(choice[choice < self._n_known])
        return known[: self._n_inherited(len(choice))]

    def _inherited_shifts(self, prior: Model, chosen: Ints, embedder: LocalEmbedder) -> Floats:
        """How conditions move the embedder's vector, if it starts with these of the prior's."""
        kept = prior.provenance.shifts
        shifts = self._columns(
            prior.calibration.normaliser.conditions if kept is None else kept, chosen
        )
        padded = np.pad(shifts, [(0, 0), (0, embedder.length - shifts.shape[1])])
        return padded if kept is None else embedder.join(padded)

    def _n_inherited(self, budget: int) -> int:
        return min(budget - round(self._share * budget), self._n_known)

    def _nuisance_rank(self, n_locations: int) -> int:
        wanted = math.ceil(self._recipe.nuisance_axes_per_location * n_locations)
        return min(wanted, _MAX_NUISANCE_RANK)

    def _columns(self, rows: Floats, chosen: Ints) -> Floats:
        """The columns of the prior's rows that belong to some of its locations."""
        by_location = rows.reshape(len(rows), self._n_known, self._recipe.width)
        return by_location[:, chosen].reshape(len(rows), len(chosen) * self._recipe.width)


def check_prior(prior: Model, recipe: str, align: str) -> None:
    """Refuse a model that training cannot start from."""
    theirs = (prior.settings.recipe, prior.framing.align)
    if theirs != (recipe, align):
        raise FacesieveError(
            f"The prior is a {theirs[0]} model with --align {theirs[1]}, but this training needs "
            f"a {recipe} model with --align {align}: change the prior, or the options."
        )
    embedder = _local(prior)
    steps = (embedder.mixing, embedder.offset, embedder.gains, embedder.nuisance)
    if any(step is None for step in steps):
        raise FacesieveError(
            "The prior keeps too little of its training to start from: train it again with this "
            "release, or leave out --prior."
        )


def _local(model: Model) -> LocalEmbedder:
    return cast(LocalEmbedder, model.embedder)


def _own_share(n_people: int, prior: Model | None) -> float:
    """How much of the model is learned from the user's people."""
    if prior is None:
        return 1.0
    beyond = n_people + 1 - FEWEST_TO_LEARN_FROM
    return beyond / (beyond + prior.provenance.prior_weight) if beyond > 0 else 0.0


def _local_steps(embedder: LocalEmbedder, chosen: Ints) -> LocalEmbedder:
    """The embedder's description of some of its locations, without the steps that join them."""
    sampler = replace(embedder.sampler, locations=embedder.sampler.locations[chosen])
    steps = (embedder.mixing, embedder.offset, embedder.gains)
    mixing, offset, gains = (np.asarray(step)[chosen] for step in steps)
    return LocalEmbedder(sampler, mixing, offset, gains, embedder.reach)


def _joined(first: LocalEmbedder, second: LocalEmbedder) -> LocalEmbedder:
    """Both encoders' locations. The second's gains are brought to the level of the first's."""
    locations = np.concatenate([first.sampler.locations, second.sampler.locations])
    gains = [np.asarray(first.gains), np.asarray(second.gains)]
    return LocalEmbedder(
        replace(first.sampler, locations=locations),
        mixing=np.concatenate([np.asarray(first.mixing), np.asarray(second.mixing)]),
        offset=np.concatenate([np.asarray(first.offset), np.asarray(second.offset)]),
        gains=np.concatenate([gains[0] * (gains[1].mean() / gains[0].mean()), gains[1]]),
        reach=first.reach,
    )
