"""Scoring one way to reduce an image: an extractor on its pixels, then the nearest neighbour."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
from sklearn.preprocessing import FunctionTransformer

from facesieve.arrays import Bools, Floats
from facesieve.errors import FacesieveError
from facesieve.features.lighting import equalize
from facesieve.features.scatter import eigen
from facesieve.research.evaluation.methods import FittedMethod, Rows, nearest_hits
from facesieve.research.papers.choi2012.protocols import SHAPE, Round
from facesieve.research.papers.data import Sample, crops_of, joined, people_of
from facesieve.subspace import DCV, ERE, Fisherface
from facesieve.subspace.base import Subspace

EXTRACTORS: dict[str, Callable[[int], Subspace]] = {
    "Fisherface": Fisherface,
    "DCV": DCV,
    "ERE": ERE,
}

Dimensions = Mapping[str, float]  # the extractors to run, each with its share of c − 1 features
Hits = dict[tuple[str, str], Floats]  # one round's, by test and extractor
Scorer = Callable[[Sequence[Round], Dimensions], list[Hits]]


def pixels(samples: Sequence[Sample]) -> Rows:
    """The samples' histogram-equalised crops, one to a row."""
    return Rows.of_crops(equalize(crops_of(samples)), people_of(samples))


def masked(mask: Bools) -> Scorer:
    """Scores the pixels of a fixed mask."""
    keep = FunctionTransformer(partial(np.compress, mask.ravel(), axis=1))
    return partial(score_rounds, FittedMethod("mask", keep))


def score_random_halves(seed: int, rounds: Sequence[Round], dimensions: Dimensions) -> list[Hits]:
    """Scores a new random half of the pixels in each round."""
    rng = np.random.default_rng(seed)
    n_pixels = SHAPE[0] * SHAPE[1]
    hits = []
    for drawn in rounds:
        half = rng.permutation(n_pixels) < n_pixels // 2
        hits += masked(half)([drawn], dimensions)
    return hits


def score_rounds(
    method: FittedMethod, rounds: Sequence[Round], dimensions: Dimensions
) -> list[Hits]:
    """Each round's hits, with the extractors fitted to what `method` keeps of its training photos.

    An extractor's directions lie in the span of its training rows, and do not depend on the basis.
    So a round can work in that span, which has far fewer dimensions, with the same result.
    """
    parts = [part for drawn in rounds for part in (drawn.train, drawn.gallery)]
    parts += [probes for drawn in rounds for probes in drawn.probes.values()]
    samples = list(dict.fromkeys(joined(parts)))
    features = method(pixels(samples)).X
    features = features - features[0]  # a large common offset would cost precision
    if not features.any():
        raise FacesieveError(
            f"The method {method.name!r} gives every photo the same features: "
            "it must keep something that varies."
        )
    products = _InnerProducts(samples, features @ features.T)
    return [_score_round(products, drawn, dimensions) for drawn in rounds]


class _InnerProducts:
    """The inner products of all samples' features, looked up by sample."""

    def __init__(self, samples: Sequence[Sample], gram: Floats) -> None:
        self._index = {sample: index for index, sample in enumerate(samples)}
        self._gram = gram

    def between(self, first: Sequence[Sample], second: Sequence[Sample]) -> Floats:
        rows = [self._index[sample] for sample in first]
        columns = [self._index[sample] for sample in second]
        return self._gram[np.ix_(rows, columns)]


def _score_round(products: _InnerProducts, drawn: Round, dimensions: Dimensions) -> Hits:
    eigenvalues, eigenvectors = eigen(products.between(drawn.train, drawn.train))
    to_span = eigenvectors.T / np.sqrt(eigenvalues)

    def in_span(samples: Sequence[Sample]) -> Rows:
        return Rows(products.between(samples, drawn.train) @ to_span, people_of(samples))

    train, gallery = in_span(drawn.train), in_span(drawn.gallery)
    tests = {test: in_span(probes) for test, probes in drawn.probes.items()}
    most_features = len(set(train.people)) - 1
    hits = {}
    for name, share in dimensions.items():
        n_features = max(1, round(share * most_features))
        extract = FittedMethod(name, EXTRACTORS[name](n_features).fit(train.X, train.people))
        enrolled = extract(gallery)
        for test, probes in tests.items():
            hits[test, name] = nearest_hits(enrolled, extract(probes))
    return hits
