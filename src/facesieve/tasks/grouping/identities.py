"""Who each cluster is: an enrolled person's name, or a number that lasts from run to run."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import count
from typing import TypeAlias

from facesieve.faces.face import Face
from facesieve.matching.gallery import Gallery
from facesieve.matching.matcher import Match
from facesieve.matching.search import Search
from facesieve.model import Model
from facesieve.results import MAX_WRONG

Identity: TypeAlias = int | str  # the label of a cluster, or a name


def identities_of(
    faces: Sequence[Face], photos: Sequence[int], clusters: Sequence[int], model: Model
) -> list[Identity]:
    """Each face's name, or else its cluster.

    A cluster is named by the mean score of all its faces, so a few lucky ones name no stranger.
    A face shares that name only if it leans that way itself. Otherwise it must be clear alone.
    """
    identities: list[Identity] = list(clusters)
    if not model.gallery.people:
        return identities
    matcher = model.matcher
    matches = matcher.match(faces, clearly=True)
    names = _cluster_names(clusters, matches, model)
    taken = set()
    for row in sorted(range(len(faces)), key=lambda row: -(matches[row].score or 0)):
        match = matches[row]
        is_shared = names.get(clusters[row]) == match.closest and matcher.is_near_miss(match)
        name = match.closest if is_shared else match.person
        if name and (photos[row], name) not in taken:  # a photo's surest face takes it first
            identities[row] = name
            taken.add((photos[row], name))
    return identities


def numbered(
    groups: Mapping[Identity, Sequence[int | None]], highest: int, gallery: Gallery
) -> dict[Identity, int]:
    """A number for each group, given the earlier numbers of its faces and the highest in use.

    An earlier number goes to the group with most of its faces. The rest get new ones, in order.
    No stranger gets one whose folder would be enrolled as someone in the gallery.
    """
    numbers: dict[Identity, int] = {}
    given = set()
    claims = Counter((who, old) for who, olds in groups.items() for old in olds if old)
    for (who, old), _ in claims.most_common():
        is_free = old not in given and (isinstance(who, str) or group_title(old) not in gallery)
        if is_free and who not in numbers:
            numbers[who] = old
            given.add(old)
    unused = (number for number in count(highest + 1) if group_title(number) not in gallery)
    return {who: numbers.get(who) or next(unused) for who in groups}


def group_title(number: int) -> str:
    """What a group with no name is called, in print and as a folder."""
    return f"group-{number:03}"


def _cluster_names(
    clusters: Sequence[int], matches: Sequence[Match], model: Model
) -> dict[int, str]:
    """A face that is closest to someone else counts for nothing."""
    sizes = Counter(clusters)
    means: dict[tuple[int, str], float] = defaultdict(float)
    for cluster, match in zip(clusters, matches, strict=True):
        if match.closest and match.score:
            means[cluster, match.closest] += match.score / sizes[cluster]
    n_people = len(model.gallery.people)
    search = Search(model.calibration, n_people, n_people, MAX_WRONG, len(sizes))
    best_last = sorted(means, key=means.__getitem__)
    return dict(pair for pair in best_last if search.passes(means[pair]))
