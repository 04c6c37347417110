"""The paper's future work: selecting frequencies and orientations, and locations for each pose.

Every search here is forward selection by the margin criterion, on training photos alone.
"""

from typing import NamedTuple

import numpy as np

from facesieve.arrays import Bools, Floats, Ints
from facesieve.research.evaluation.methods import Rows
from facesieve.research.papers.data import Album, Sample
from facesieve.research.papers.gokberk2003.protocol import (
    BANK,
    BUDGET,
    Round,
    has_three_lights,
    location_of_columns,
    mean_candidates,
    photos_in,
    sampled_table,
)
from facesieve.research.papers.gokberk2003.searches import (
    RANDOM_DRAWS,
    choose_locations,
    hits_with,
    mean_hits_at,
    split_after,
)
from facesieve.selection.wrappers import KernelSelector, SequentialSelector

ALL_KERNELS = "All 40 kernels"
ALL_POINTS = "All points"
FRONTAL_CAMERA = "a"
_KERNELS_KEPT = 10


class KernelChoice(NamedTuple):
    """Keep `size` frequencies, orientations or kernels, the same ones at every location."""

    by: str
    size: int

    def of_kernels(self) -> Ints:
        """Each kernel's frequency, its orientation, or its own number."""
        kernels = np.arange(len(BANK))
        frequencies, orientations = np.divmod(kernels, BANK.n_orientations)
        return {"frequency": frequencies, "orientation": orientations, "kernel": kernels}[self.by]


KERNEL_CHOICES = {
    "2 of 5 frequencies": KernelChoice("frequency", 2),
    "4 of 8 orientations": KernelChoice("orientation", 4),
    f"{_KERNELS_KEPT} of 40 kernels": KernelChoice("kernel", _KERNELS_KEPT),
}
AT_EACH_LOCATION = f"{_KERNELS_KEPT} kernels at each location"


class KernelOutcome(NamedTuple):
    """One round's hits by method, and the frequencies, orientations or kernels that were kept."""

    hits: dict[str, Floats]
    chosen: dict[str, list[int]]


def at_random(name: str) -> str:
    """The name of a kernel choice's random counterpart."""
    return f"{name}, at random"


def select_kernels(drawn: Round, seed: int) -> KernelOutcome:
    """On the whole lattice, compare each choice of kernels with random ones of its size."""
    train, test = sampled_table(drawn.train, "lattice"), sampled_table(drawn.test, "lattice")
    n_locations = train.X.shape[1] // len(BANK)
    rng = np.random.default_rng(seed)

    def random_kernels(choice: KernelChoice) -> Bools:
        groups = choice.of_kernels()
        return np.isin(groups, rng.permutation(groups.max() + 1)[: choice.size])

    def mean_hits(masks: list[Bools]) -> Floats:
        return np.asarray(np.mean([hits_with(mask, train, test) for mask in masks], axis=0))

    hits = {ALL_KERNELS: hits_with(np.ones(train.X.shape[1], dtype=bool), train, test)}
    chosen = {}
    for name, choice in KERNEL_CHOICES.items():
        selector = KernelSelector(choice.size, by=choice.by, bank=BANK, standardize=False)
        selector.fit(train.X, train.people)
        chosen[name] = sorted(selector.selected_.tolist())
        hits[name] = hits_with(selector.support_, train, test)
        draws = [np.tile(random_kernels(choice), n_locations) for _ in range(RANDOM_DRAWS)]
        hits[at_random(name)] = mean_hits(draws)

    hits[AT_EACH_LOCATION] = hits_with(_best_kernels_at_each_location(train), train, test)
    one_jet = KernelChoice("kernel", _KERNELS_KEPT)
    draws = [
        np.concatenate([random_kernels(one_jet) for _ in range(n_locations)])
        for _ in range(RANDOM_DRAWS)
    ]
    hits[at_random(AT_EACH_LOCATION)] = mean_hits(draws)
    return KernelOutcome(hits, chosen)


def _best_kernels_at_each_location(table: Rows) -> Bools:
    """The columns that a separate search keeps in each location's jet."""
    locations = location_of_columns(table)
    masks = []
    for location in np.unique(locations):
        jets = table.X[:, locations == location]
        selector = SequentialSelector(_KERNELS_KEPT, standardize=False).fit(jets, table.people)
        masks.append(selector.support_)
    return np.concatenate(masks)


class PoseOutcome(NamedTuple):
    """For each camera, its probes' hits by method, and the locations chosen for it."""

    hits: dict[str, dict[str, Floats]]
    locations: dict[str, Ints]


def chosen_for(camera: str) -> str:
    """The name of the locations that were selected for a camera."""
    return f"{BUDGET} chosen for {camera}"


def complete_cameras(albums: list[Album]) -> list[str]:
    """MUCT's cameras that show every person in all three lights."""
    cameras = sorted({str(sample.conditions["camera"]) for sample in albums[0]})
    return [
        camera for camera in cameras if all(has_three_lights(album, [camera]) for album in albums)
    ]


def select_for_poses(albums: list[Album], sampling: str, number: int) -> PoseOutcome:
    """Choose locations for each of MUCT's cameras, and test every choice on every camera.

    The gallery is always frontal. The first two lights select, and the third is tested.
    """
    cameras = complete_cameras(albums)
    gallery = photos_in(albums, number, lights=[0, 1], cameras=[FRONTAL_CAMERA])
    points = mean_candidates(gallery, sampling)
    chosen = {camera: _choose_for(camera, albums, sampling, number) for camera in cameras}
    choices: dict[str, Ints] = {ALL_POINTS: np.arange(len(points))}
    choices |= {chosen_for(camera): chosen[camera] for camera in cameras}

    hits = {}
    for camera in cameras:
        drawn = Round(gallery, photos_in(albums, number, lights=[2], cameras=[camera]))
        hits[camera] = {
            name: mean_hits_at([choice], sampling, drawn) for name, choice in choices.items()
        }
    return PoseOutcome(hits, {camera: points[chosen[camera]] for camera in cameras})


def _choose_for(camera: str, albums: list[Album], sampling: str, number: int) -> Ints:
    """Match this camera in one training light to the frontal camera in the other, both ways."""
    samples: list[Sample] = []
    cv = []
    for enrolled_light, probe_light in ((0, 1), (1, 0)):
        gallery = photos_in(albums, number, [enrolled_light], [FRONTAL_CAMERA])
        probes = photos_in(albums, number, [probe_light], [camera])
        gallery_rows, probe_rows = split_after(len(gallery), len(gallery) + len(probes))
        cv.append((len(samples) + gallery_rows, len(samples) + probe_rows))
        samples += gallery + probes
    return choose_locations(sampled_table(samples, sampling), "sfs", "margin", cv)
