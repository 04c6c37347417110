"""From faces' vectors to clusters, each of one person.

Average linkage arranges the faces in a tree. Two branches are one person if the mean cosine
between them passes the normaliser, which discounts a shared condition and photos of one sitting.
A first pass tells how many people the collection shows, and what its strangers share, as they do
in a studio. The bar rises with both.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.cluster import hierarchy

from facesieve.arrays import Bools, Floats, Ints
from facesieve.matching.calibration import Calibration
from facesieve.matching.matcher import decide
from facesieve.matching.normaliser import Normaliser, Signs

MAX_LEAVES = 10_000  # of one tree, which takes 8 bytes times their number squared

# Set on lfw-dev, and on the `train` rows of the LFW, ORL and MUCT protocols.
_CHANCE_MATCHES = 2  # that the bar allows each person, with all the others

_NEVER = 1e15  # the distance between two faces of one photo; no averaging brings it near
_FAR = 2.0  # the greatest distance between any other two
_BLOCK = 256  # rows of distances at a time


class Branch(NamedTuple):
    """Some faces, or several such groups along a first axis, by their sums."""

    total: Floats  # of their vectors
    size: Ints

    def likeness(self, normaliser: Normaliser) -> float:
        """The mean cosine between the faces, or the assumed one while they are few."""
        return normaliser.mean_cosine(int(self.size), float(self.total @ self.total))


class Merge(NamedTuple):
    """What is known of a merge of two branches."""

    signs: Signs  # the means over a face of one branch and a face of the other
    likeness: float  # the mean cosine within the branch whose faces are less alike
    n_pairs: int  # how many pairs of faces the means are over


def cluster_faces(vectors: Floats, photos: Ints, calibration: Calibration) -> Ints:
    """For each face, the first face of its cluster.

    `vectors` (n, length) are unit vectors, and `photos` (n,) numbers the photo that each is from.
    Faces beyond `MAX_LEAVES` come in batches, and each batch meets the largest clusters so far.
    """
    labels = np.arange(len(vectors))
    if len(vectors) < 2:
        return labels
    n_seen = 0
    while n_seen < len(vectors):
        sizes = np.bincount(labels, minlength=len(labels))
        largest_first = np.argsort(-sizes[:n_seen], kind="stable")[: MAX_LEAVES // 2]
        earlier = np.sort(largest_first[sizes[largest_first] > 0])
        batch = np.arange(n_seen, len(vectors))[: MAX_LEAVES - len(earlier)]
        n_seen += len(batch)

        leaves = np.concatenate([earlier, batch])
        faces = np.flatnonzero(np.isin(labels, leaves))
        leaf_of_face = np.searchsorted(leaves, labels[faces])
        members = _incidence(leaf_of_face, faces, (len(leaves), len(vectors)))
        shown_in = _incidence(leaf_of_face, photos[faces], (len(leaves), photos.max() + 1))
        summed = Branch(members @ vectors, sizes[leaves])
        joined = _join(summed, shown_in, calibration)
        labels[faces] = leaves[joined[leaf_of_face]]
    return labels


def _join(leaves: Branch, shown_in: sparse.csr_array, calibration: Calibration) -> Ints:
    """For each leaf, the first leaf of its cluster."""
    normaliser = calibration.normaliser
    means = np.divide(leaves.total, leaves.size[:, None], dtype=np.float32)
    tree = hierarchy.linkage(_distances(means, shown_in, normaliser), "average")
    branches = tree[:, :2].astype(int)
    each_signs, likeness, n_pairs = zip(*_measure(branches, leaves, normaliser), strict=True)
    signs = Signs(*np.transpose(each_signs))
    scores = normaliser.score(signs, np.array(likeness))
    scores[tree[:, 2] > _FAR] = -np.inf

    are_strangers = ~decide(scores, calibration.threshold(rate=calibration.group_rate))
    n_people = int(are_strangers.sum()) + 1
    bar = calibration.threshold(rate=min(calibration.group_rate, _CHANCE_MATCHES / n_people))
    bar += _shared_by_strangers(signs, are_strangers * n_pairs)
    return _cut(branches, decide(scores, bar))


def _distances(means: Floats, shown_in: sparse.csr_array, normaliser: Normaliser) -> Floats:
    """One minus the score of each pair of leaves, as SciPy's condensed matrix."""
    n_leaves = len(means)
    distances = np.empty(n_leaves * (n_leaves - 1) // 2)
    filled = 0
    for start in range(0, n_leaves, _BLOCK):
        rows = slice(start, start + _BLOCK)
        block = 1 - normaliser.pair_scores(means[rows], means[start:])
        share_a_photo = shown_in[rows] @ shown_in[start:].T
        block[share_a_photo.nonzero()] = _NEVER
        above_diagonal = block[np.triu(np.ones_like(block, dtype=bool), 1)]
        distances[filled : filled + len(above_diagonal)] = above_diagonal
        filled += len(above_diagonal)
    return distances


def _measure(branches: Ints, leaves: Branch, normaliser: Normaliser) -> Iterator[Merge]:
    """The merges, one at a time. All that is known of them follows from the branches' sums."""
    unmerged = dict(enumerate(map(Branch, *leaves)))
    for node, (left, right) in enumerate(branches.tolist(), start=len(unmerged)):
        one, other = unmerged.pop(left), unmerged.pop(right)
        unmerged[node] = Branch(*map(np.add, one, other))
        signs = normaliser.signs(one.total / one.size, other.total / other.size)
        likeness = min(one.likeness(normaliser), other.likeness(normaliser))
        yield Merge(signs, likeness, int(one.size * other.size))


def _shared_by_strangers(signs: Signs, n_refused_pairs: Ints) -> float:
    """The mean cosine across the merges that are refused, beyond what the rule already offsets."""
    if not n_refused_pairs.any():
        return 0.0
    unforeseen = (signs.cosine - signs.agreement) / signs.overlap
    return max(float(np.average(unforeseen, weights=n_refused_pairs)), 0.0)


def _cut(branches: Ints, is_accepted: Bools) -> Ints:
    """For each leaf, the first leaf of the largest branch in which every merge is accepted."""
    n_leaves = len(branches) + 1
    firsts = np.arange(n_leaves)
    whole = {leaf: [leaf] for leaf in range(n_leaves)}
    for row, (left, right) in enumerate(branches.tolist()):
        if is_accepted[row] and left in whole and right in whole:
            whole[n_leaves + row] = whole.pop(left) + whole.pop(right)
    for leaves in whole.values():
        firsts[leaves] = min(leaves)
    return firsts


def _incidence(rows: Ints, columns: Ints, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)
