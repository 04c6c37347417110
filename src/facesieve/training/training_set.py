"""What can be learned about every candidate location from one set of faces."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from facesieve.arrays import Floats, Ints
from facesieve.embedders.local import LocalEmbedder
from facesieve.embedders.samplers import Sampler
from facesieve.features.augment import Augmentation
from facesieve.features.scatter import across, class_means
from facesieve.features.weights import compact
from facesieve.training.metric import local_discriminants, local_scatter, within_person
from facesieve.training.recipe import LabelledCrops

# Set on lfw-dev.
_MIN_AGREEMENT = 0.01
_RIDGE = 0.05  # of each location's variance, in selection
_TRAIT_WEIGHT = 6e-5  # of each person's own look, so that only what hundreds share adds up
_ENOUGH_PHOTOS = 500  # fewer count for less, or their own accidents would be damped away

_AUGMENTED_PHOTOS = 2000  # at least, so that a small set gets several copies of each photo
_MAX_COPIES = 8
_MAX_PAIRS = 20_000  # of each kind
_PAIRS_A_PHOTO = 30


class TrainingSet:
    """Each candidate's own description, and how alike it finds two photos.

    The faces are joined by augmented copies.

    Attributes
    ----------
    embedder : LocalEmbedder
        The mixing, offset and gains of every candidate. A typical face has values of length 1.
    merit : (k,) array
        At each candidate, the mean cosine between two photos of one person.
    """

    def __init__(
        self,
        faces: LabelledCrops,
        sampler: Sampler,
        width: int,
        shrinkage: float,
        augmentation: Augmentation,
        rng: np.random.Generator,
    ) -> None:
        self._rng = rng
        self._n_pairs = min(_MAX_PAIRS, _PAIRS_A_PHOTO * len(faces))
        clean, self.labels = faces.crops, faces.labels
        copies = min(_MAX_COPIES, -(-_AUGMENTED_PHOTOS // len(faces)))
        self._originals = np.tile(np.arange(len(faces)), copies)
        self.crops = np.concatenate([clean, augmentation.each(clean[self._originals], rng)])

        features = LocalEmbedder(sampler)(self.crops).reshape(len(self.crops), -1, sampler.depth)
        mean = features[: len(clean)].mean(axis=0)
        features -= mean
        natural = local_scatter(self._natural(features))
        plain, *spoilt = np.split(features, 1 + copies)
        drawn = sum(local_scatter(copy - plain) for copy in spoilt)
        within = natural + drawn / (2 * len(self._originals))
        total = local_scatter(plain) / len(clean)
        maps = local_discriminants(within, total - natural, shrinkage, width)
        lengths = np.linalg.norm(LocalEmbedder(sampler, maps).describe(plain), axis=2)
        mixing = compact(maps / np.maximum(np.median(lengths, axis=0), 1e-3)[:, None, None])
        unweighted = LocalEmbedder(sampler, mixing, gains=np.ones(len(mixing), np.float32))
        self._directions = unweighted.describe(features)

        self.merit = self._genuine.mean(axis=0)
        offset = np.einsum("kd,kdm->km", mean, mixing)
        gains = np.sqrt(np.maximum(self.merit, _MIN_AGREEMENT))
        self.embedder = replace(unweighted, offset=offset, gains=gains)

    def variations(self, values: Floats) -> Floats:
        """F (rows, k·m), such that FᵀF is the covariance within a person of values (n, k, m).

        It adds what the person's own photos show to what spoiling them does. Where a location
        only fades, as in a shadow, that is left out: damping it would damp the person. Traits that
        many people share, such as a beard, count a little too, since they make strangers alike.
        """
        clean, augmented = values[: len(self.labels)], values[len(self.labels) :]
        has_others = np.bincount(self.labels)[self.labels] > 1
        means = class_means(clean, self.labels)[self.labels[has_others]]
        natural = across(self._natural(values), means)
        natural *= np.float32(np.sqrt(min(len(natural) / _ENOUGH_PHOTOS, 1)))
        drawn = across(augmented, clean[self._originals]) / np.float32(np.sqrt(2 * len(augmented)))
        common = class_means(clean, self.labels) * np.float32(np.sqrt(_TRAIT_WEIGHT))
        return np.concatenate([natural, drawn, common]).reshape(-1, values[0].size)

    def order(self, count: int, given: Ints) -> Ints:
        """The `given` candidates, and then those that best tell people apart, `count` in all.

        Each pick adds most to the separation between the local cosines of one person and of two,
        beyond what the earlier picks explain.
        """
        separation = self._genuine.mean(axis=0) - self._impostors.mean(axis=0)
        covariance = np.atleast_2d(np.cov(self._impostors.T))
        covariance += np.diag(_RIDGE * np.diag(covariance) + 1e-9)
        picks: list[int] = []
        while len(picks) < count:
            gains = np.maximum(separation, 0) ** 2 / np.maximum(np.diag(covariance), 1e-12)
            gains[picks] = -1
            pick = int(given[len(picks)] if len(picks) < len(given) else gains.argmax())
            explained = covariance[:, pick] / covariance[pick, pick]
            separation = separation - explained * separation[pick]
            covariance = covariance - np.outer(explained, covariance[pick])
            picks.append(pick)
        return np.array(picks)

    def _natural(self, values: Floats) -> Floats:
        departures = within_person(values[: len(self.labels)], self.labels)
        departures /= np.float32(np.sqrt(max(len(departures), 1)))
        return departures

    @cached_property
    def _genuine(self) -> Floats:
        """(pairs, k): local cosines between two photos of one person.

        The second of a pair may be any augmented copy. The further copies that a small set gets
        make up for the conditions that it lacks, so they may be the first as well.
        """
        owners = np.concatenate([self.labels, self.labels[self._originals]])
        by_person = np.argsort(owners, kind="stable")
        counts = np.bincount(owners)
        sources = np.concatenate([np.arange(len(self.labels)), self._originals])
        n_further = len(self._originals) - len(self.labels)
        first = self._rng.integers(len(self.labels) + n_further, size=2 * self._n_pairs)
        person = owners[first]
        starts = np.cumsum(counts) - counts
        second = by_person[starts[person] + self._rng.integers(counts[person])]
        are_two_photos = sources[second] != sources[first]
        pairs = are_two_photos if are_two_photos.any() else second != first
        return self._local_cosines(first[pairs], second[pairs])

    @cached_property
    def _impostors(self) -> Floats:
        """(pairs, k): local cosines between two people."""
        first, second = self._rng.integers(len(self.labels), size=(2, self._n_pairs))
        pairs = self.labels[first] != self.labels[second]
        return self._local_cosines(first[pairs], second[pairs])

    def _local_cosines(self, first: Ints, second: Ints) -> Floats:
        batches = np.array_split(np.column_stack([first, second]), 1 + len(first) // 200)
        directions = self._directions
        cosines = [np.einsum("nkm,nkm->nk", *directions[rows.T]) for rows in batches]
        return np.concatenate(cosines)
