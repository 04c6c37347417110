"""The rule of a deep network, whose cosines need little normalising.

A vector is one or more *views* of a face side by side, the fullest first. A view that is hidden, as
by a mask, is zero. Two faces are compared in the first view that both show. A face's score for a
person is its mean cosine to their templates, so that strangers score as against a single photo.
One lamp or camera makes all its faces alike, so a *gallery offset* is taken off: what the face also
shares with the other enrolled people.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

import numpy as np

from facesieve.arrays import Floats, Ints
from facesieve.features.gabor import unit
from facesieve.matching.codec import Codec
from facesieve.matching.gallery import Gallery
from facesieve.matching.others import Others
from facesieve.matching.shortlist import ALL_AT_ONCE, Shortlist

HIDDEN = 0.1  # of a vector's energy; a template has no zero, and leaves a hidden view 0.02


@dataclass(frozen=True, eq=False)
class PlainCosine:
    """Scores are cosines, less the gallery offset.

    Attributes
    ----------
    spread : float
        The scale of strangers' scores, in the group of people where that is widest.
    gains : (views,) array
        What brings strangers' cosines in each view to that scale. The first is 1.
    gallery_weight : float
    floor : float
        The cosine to a person that their own face seldom falls below: in drawn clips of lfw-dev,
        1% of members do.
    """

    spread: float
    gains: Floats
    gallery_weight: float = 0
    floor: float = 0.15

    def views(self, vectors: Floats) -> Floats:
        """(n, views, values): each view at unit length, or zero if it is hidden."""
        views = unit(vectors).reshape(len(vectors), len(self.gains), -1)
        return np.asarray(unit(views) * (np.vecdot(views, views) > HIDDEN)[..., None])

    def compare(
        self, some: Floats, others: Floats, dot: Callable[[Floats, Floats], Floats] = np.inner
    ) -> Floats:
        """The scores between two sets of views: of all pairs, or as `dot` pairs them."""
        scores: Floats | float = 0.0
        for view, gain in reversed(list(enumerate(self.gains))):
            cosines = dot(some[:, view], others[:, view])  # exactly 0 if either is hidden
            scores = np.where(cosines != 0, gain * cosines, scores)
        return np.asarray(scores)

    def pair_scores(self, some: Floats, others: Floats) -> Floats:
        """Scores (n, m) between single faces, given as vectors (n, length) and (m, length)."""
        return self.compare(self.views(some), self.views(others))

    link_scores = pair_scores  # grouping needs no others

    def chance_score(self, vectors: Floats) -> float:
        """The mean score between these faces, if they had nothing in common."""
        return 0

    def widening(self, n_landmarks: int) -> float:
        """A network's strangers score no higher in a crop that few landmarks set."""
        return 1

    def bar_shift(self, count: int, squared_length: float) -> float:
        """Nor do they score lower against a person whose photos vary."""
        return 0


class MeanViews:
    """A gallery made ready for `PlainCosine`. It answers as `Profiles` does."""

    def __init__(self, rule: PlainCosine, codec: Codec, gallery: Gallery) -> None:
        self._rule = rule
        self._gallery = gallery
        self._shortlist = Shortlist(codec, gallery)
        self._others = Others(gallery)
        self.floors = rule.floor  # the same for everyone
        self._mean = lru_cache(ALL_AT_ONCE)(partial(_mean_views, rule, codec, gallery))

    def cosines(self, vectors: Floats, people: Ints | None = None) -> Floats:
        """(n, people): each face's mean cosine to some people, or to all."""
        people = np.arange(len(self._gallery.people)) if people is None else people
        return self._rule.compare(self._rule.views(vectors), self._means(people))

    def ceilings(self, vectors: Floats, person: int) -> Floats:
        return self.cosines(vectors, np.array([person]))[:, 0]

    def closest(self, vectors: Floats) -> Ints:
        if len(self._gallery) <= ALL_AT_ONCE:
            return np.asarray(self.cosines(vectors).argmax(axis=1))
        shortlists = zip(vectors, map(self._shortlist.people, vectors), strict=True)
        return np.array([few[self.cosines(x[None], few).argmax()] for x, few in shortlists])

    def scores(self, vectors: Floats, people: Ints, alone: bool = False) -> Floats:
        """(n,): each face's score against one person each, or as if they were enrolled `alone`."""
        rule, views = self._rule, self._rule.views(vectors)
        cosines = rule.compare(views, self._means(people), np.vecdot)
        if alone:
            return cosines
        to_sample = rule.compare(views, self._sample_means).sum(axis=1)
        shared = self._others.shared(to_sample, cosines, people)
        return np.asarray(np.maximum(cosines - rule.gallery_weight * np.maximum(shared, 0), -1))

    @cached_property
    def _sample_means(self) -> Floats:
        return self._means(self._others.sample)

    def _means(self, people: Ints) -> Floats:
        return np.array([self._mean(person) for person in people.tolist()])


def _mean_views(rule: PlainCosine, codec: Codec, gallery: Gallery, person: int) -> Floats:
    """(views, values): each view's mean over those of a person's templates that show it."""
    views = rule.views(codec.unpack(gallery.templates[gallery.rows(person)]))
    n_showing = views.any(axis=2).sum(axis=0, dtype=np.float32)
    return np.asarray(views.sum(axis=0) / np.maximum(n_showing, 1)[:, None])
