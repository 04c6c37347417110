"""A gallery made ready for scoring: each person's profile, and the search for the closest."""

from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np

from facesieve.arrays import Floats, Ints
from facesieve.features.gabor import unit
from facesieve.matching.codec import Codec
from facesieve.matching.gallery import Gallery
from facesieve.matching.normaliser import Normaliser, Signs
from facesieve.matching.others import Others
from facesieve.matching.shortlist import ALL_AT_ONCE, Shortlist


class Profile(NamedTuple):
    """One person, as the normaliser sees them."""

    centre: Floats  # the unit mean of the templates
    likeness: Floats  # the mean cosine between them
    offset: float  # the mean of their score offsets


class Profiles:
    """Faces are given as unit vectors (n, length), and people by their place in the gallery."""

    def __init__(self, normaliser: Normaliser, codec: Codec, gallery: Gallery) -> None:
        self._normaliser = normaliser
        self._codec = codec
        self._gallery = gallery
        self._shortlist = Shortlist(codec, gallery)
        self._others = Others(gallery)
        # Not a method: a cache of one would keep these profiles in memory after their model.
        self._profile = lru_cache(ALL_AT_ONCE)(partial(_profile, normaliser, codec, gallery))

    def of(self, people: Ints) -> tuple[Floats, Floats, Floats]:
        """The centres, likenesses and offsets of some people."""
        each = [self._profile(int(person)) for person in people]
        centres, likeness, offsets = map(np.array, zip(*each, strict=True))
        return centres, likeness, offsets

    def cosines(self, vectors: Floats) -> Floats:
        """(n, people): each face's cosine to each person."""
        return np.asarray(vectors @ self._centres.T)

    def ceilings(self, vectors: Floats, person: int) -> Floats:
        """(n,): what no face's score against one person can pass. It is quick to work out."""
        centre, likeness, offset = self._profile(person)
        signs = Signs.of_cosines(np.maximum(vectors @ centre, 0))
        return self._normaliser.score(signs, likeness, offset)

    @cached_property
    def floors(self) -> Floats:
        """(people,): the cosine to each that their own face seldom falls below."""
        _, likeness, _ = self.of(np.arange(len(self._gallery.people)))
        return self._normaliser.floors(self._gallery.counts, likeness)

    def closest(self, vectors: Floats) -> Ints:
        """The person whom each face is most like."""
        if len(self._gallery) <= ALL_AT_ONCE:
            return np.asarray(self.cosines(vectors).argmax(axis=1))
        return np.array([self._closest_of_many(vector) for vector in vectors], dtype=int)

    def scores(self, vectors: Floats, people: Ints, alone: bool = False) -> Floats:
        """(n,): each face's score against one person each, or as if they were enrolled `alone`."""
        rule = self._normaliser
        centres, likeness, offsets = self.of(people)
        signs = rule.signs(vectors, centres)
        if not alone:
            to_sample = vectors @ self._sample_total
            signs = signs._replace(to_others=self._others.shared(to_sample, signs.cosine, people))
        return rule.score(signs, likeness, offsets)

    @cached_property
    def _sample_total(self) -> Floats:
        return np.asarray(self.of(self._others.sample)[0].sum(axis=0))

    def _closest_of_many(self, vector: Floats) -> int:
        people = self._shortlist.people(vector).tolist()
        return int(max(people, key=lambda person: self._profile(person).centre @ vector))

    @cached_property
    def _centres(self) -> Floats:
        return self.of(np.arange(len(self._gallery.people)))[0]


def _profile(normaliser: Normaliser, codec: Codec, gallery: Gallery, person: int) -> Profile:
    rows = gallery.rows(person)
    total = codec.unpack(gallery.templates[rows]).sum(axis=0)
    likeness = normaliser.mean_cosine(gallery.counts[person], total @ total)
    return Profile(unit(total), likeness, float(gallery.offsets[rows].mean()))
