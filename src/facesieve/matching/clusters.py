"""From faces to clusters, each of one person.

Average linkage joins two clusters if the mean score between their faces passes a bar. The bar
rises with the number of people in the collection, and with what its strangers share, as they do in
a studio. Too many faces for one tree are first arranged by likeness, and then joined block by
block. Further rounds do the same with the clusters so far.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from facesieve.arrays import Floats, Ints
from facesieve.faces.face import Face, embeddings_of
from facesieve.features.gabor import unit
from facesieve.matching.calibration import Calibration
from facesieve.matching.matcher import decide

T = TypeVar("T")

# Set on lfw-dev, FairFace's `dev`, and the `train` rows of the LFW, ORL and MUCT protocols.
_FEW_PEOPLE = 100  # beyond whom the bar rises
_ONE_MOMENT = 0.75  # the cosine between copies of a photo, or shots of a burst
_ONE_PICTURE = 1.75  # times a clear score, which warped and dimmed copies of a portrait reach

# These bound the work.
PAIRS_A_ROUND = 20_000_000
_SMALLEST_BLOCK = 500  # faces
_ROUNDS = 4
_DELEGATES = 12  # faces that are scored for a cluster
_PIVOTS = 500  # clusters, around which the rest are arranged
_SAMPLE = 2000  # faces, on which the bar is set
_ROWS = 512  # of scores at a time

_NEVER = -1e15  # the score between two people of one photo; no averaging brings it near


@dataclass(frozen=True, eq=False)
class _Cluster:
    """Some faces, and the sum of one vector for each *moment*: a photo with its near copies."""

    faces: list[Face]
    total: Floats
    n_moments: int = 1

    @classmethod
    def of(cls, face: Face) -> "_Cluster":
        return cls([face], face.embedding)

    def cosine(self, other: "_Cluster") -> float:
        """The mean, over a moment of each."""
        return float(self.total @ other.total) / (self.n_moments * other.n_moments)

    def joined(self, other: "_Cluster") -> "_Cluster":
        faces, total = self.faces + other.faces, self.total + other.total
        n_moments = self.n_moments + other.n_moments
        if n_moments == 2 and decide(self.cosine(other), _ONE_MOMENT):
            return _Cluster(faces, unit(total))
        return _Cluster(faces, total, n_moments)

    @cached_property
    def delegates(self) -> list[Face]:
        return _spread(self.faces, _DELEGATES)


def cluster_faces(faces: Sequence[Face], calibration: Calibration) -> Ints:
    """For each face, the first face of its cluster. Two faces of one photo never share one."""
    firsts: dict[object, Face] = {}
    originals = [firsts.setdefault((face.digest, face.box), face) for face in faces]
    clusters = list(map(_Cluster.of, firsts.values()))
    if len(clusters) > 1:
        bar = _bar(clusters, calibration)
        for _ in range(_ROUNDS):
            blocks = _blocks(clusters)
            joined = [each for block in blocks for each in _joined(block, bar, calibration)]
            if len(joined) == len(clusters):
                break
            clusters = joined

    owners: dict[Face, object] = {
        face: cluster for cluster in clusters for face in _one_a_photo(cluster)
    }
    rows: dict[object, int] = {}
    labels = [rows.setdefault(owners.get(face, face), row) for row, face in enumerate(originals)]
    return np.array(labels, dtype=int)


def are_one_picture(faces: Sequence[Face], calibration: Calibration) -> bool:
    """Whether two or more faces vary as little as photos of one portrait do."""
    vectors = embeddings_of(_spread(faces, _DELEGATES))
    scores = calibration.rule.pair_scores(vectors, vectors)[np.triu_indices(len(vectors), 1)]
    clear = calibration.pair_threshold(calibration.clear_rate)
    return bool(decide(scores.mean(), _ONE_PICTURE * clear))


def _bar(singles: Sequence[_Cluster], calibration: Calibration) -> float:
    """The threshold for so many people, raised by all that strangers share here."""
    sample = _spread(singles, _SAMPLE)
    lowest = calibration.pair_threshold(calibration.group_rate)
    people = _joined(sample, lowest, calibration)
    n_people = len(people) * len(singles) / len(sample)
    rate = calibration.group_rate * min(_FEW_PEOPLE / n_people, 1)
    threshold = calibration.pair_threshold(max(rate, calibration.clear_rate))

    vectors = embeddings_of([each.faces[0] for each in _spread(sample, _ROWS)])
    by_chance = calibration.rule.chance_score(vectors)
    scores = _mean_scores(people, calibration)
    are_strangers = ~decide(scores, lowest)  # and not one person, twice in a photo
    between = np.triu((scores - by_chance) * are_strangers, 1)
    weights = np.array([person.n_moments for person in people]) / len(sample)
    shared = 2 * weights @ between @ weights  # pairs within a person count as 0, so few add little
    return threshold + max(float(shared), 0)


def _blocks(clusters: list[_Cluster]) -> Iterator[list[_Cluster]]:
    """Runs of alike clusters, as long as the round can afford."""
    sizes = np.array([len(cluster.delegates) for cluster in clusters])
    n_blocks = math.ceil(sizes.sum() / max(2 * PAIRS_A_ROUND / sizes.sum(), _SMALLEST_BLOCK))
    if n_blocks == 1:
        yield clusters
        return
    order = _by_likeness(clusters)
    blocks = (np.cumsum(sizes[order]) - 1) * n_blocks // sizes.sum()
    for block in np.unique(blocks):
        yield [clusters[row] for row in order[blocks == block]]


def _by_likeness(clusters: list[_Cluster]) -> Ints:
    """An order with each cluster near the pivot that it is most like, and alike pivots together."""
    shuffled = np.random.default_rng(0).permutation(len(clusters))
    largest = sorted(shuffled, key=lambda row: -clusters[row].n_moments)[:_PIVOTS]
    pivots = unit(np.array([clusters[row].total for row in largest]))
    pivots = pivots[hierarchy.leaves_list(_tree(pivots @ pivots.T))]
    nearest = [
        np.inner([each.total for each in clusters[start : start + _ROWS]], pivots).argmax(axis=1)
        for start in range(0, len(clusters), _ROWS)
    ]
    return np.argsort(np.concatenate(nearest), kind="stable")


def _joined(leaves: list[_Cluster], bar: float, calibration: Calibration) -> list[_Cluster]:
    """The largest branches of the leaves' tree in which every merge passes the bar."""
    if len(leaves) < 2:
        return leaves
    scores = _mean_scores(leaves, calibration)
    scores[_seen_together(leaves)] = _NEVER
    whole = dict(enumerate(leaves))
    for node, (left, right, distance, _) in enumerate(_tree(scores).tolist(), start=len(leaves)):
        if left in whole and right in whole:
            one, other = whole[left], whole[right]
            shift = min(
                calibration.rule.bar_shift(each.n_moments, float(each.total @ each.total))
                for each in (one, other)
            )
            if decide(1 - distance, bar + shift):
                whole[node] = whole.pop(left).joined(whole.pop(right))
    return list(whole.values())


def _mean_scores(leaves: Sequence[_Cluster], calibration: Calibration) -> Floats:
    """(n, n): the mean score between two leaves' delegates. Only the upper triangle holds."""
    vectors = embeddings_of([face for leaf in leaves for face in leaf.delegates])
    scores = np.zeros((len(vectors), len(vectors)), np.float32)
    for start in range(0, len(vectors), _ROWS):
        rows = slice(start, start + _ROWS)
        scores[rows, start:] = calibration.rule.link_scores(vectors[rows], vectors[start:])
    if len(vectors) == len(leaves):
        return scores
    sizes = np.array([len(leaf.delegates) for leaf in leaves])
    means = _incidence(sizes, np.arange(len(vectors))) / sizes[:, None]
    return np.asarray(means @ scores @ means.T)


def _seen_together(leaves: Sequence[_Cluster]) -> tuple[Ints, Ints]:
    """The pairs of leaves that share more photos than a rare mirror or collage explains."""
    numbers: dict[bytes, int] = {}
    photos = [
        numbers.setdefault(face.digest, len(numbers)) for leaf in leaves for face in leaf.faces
    ]
    sizes = np.array([len(leaf.faces) for leaf in leaves])
    shown_in = _incidence(sizes, np.array(photos))
    shared = (shown_in @ shown_in.T).tocoo()
    is_often = shared.data**2 >= np.minimum(sizes[shared.row], sizes[shared.col])
    return shared.row[is_often], shared.col[is_often]


def _one_a_photo(cluster: _Cluster) -> list[Face]:
    """Of two faces in one photo, the less typical may be a twin, and is left out."""
    typical_last = sorted(cluster.faces, key=lambda face: face.embedding @ cluster.total)
    return list({face.digest: face for face in typical_last}.values())


def _tree(scores: Floats) -> Floats:
    """SciPy's average linkage, on one minus each score of the upper triangle."""
    distances = np.subtract(1, squareform(scores, checks=False), dtype=float)
    return np.asarray(hierarchy.linkage(distances.clip(0), "average"))


def _spread(items: Sequence[T], most: int) -> list[T]:
    return list(items[:: math.ceil(len(items) / most)])


def _incidence(sizes: Ints, columns: Ints) -> sparse.csr_array:
    """Ones, in each row at the next so many of the columns."""
    rows = np.repeat(np.arange(len(sizes)), sizes)
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)))
