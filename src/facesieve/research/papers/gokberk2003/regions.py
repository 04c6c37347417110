"""The paper's findings on where identity lies: each region of the face, used alone."""

import numpy as np

from facesieve.arrays import Floats, Ints
from facesieve.features.graph import FIDUCIALS
from facesieve.research.papers.gokberk2003.protocol import Round
from facesieve.research.papers.gokberk2003.searches import mean_hits_at, random_choices

UPPER, LOWER = "Top three rows of the lattice", "Bottom three rows of the lattice"
_ROWS = {UPPER: np.arange(21), LOWER: np.arange(28, 49)}
# The parts of the face graph's names that put a point in each region.
REGIONS = {
    "Eyebrows": ("brow",),
    "Corners of the eyes": ("eye_outer", "eye_inner"),
    "Outline of the nose": ("nose_side", "nose_wing"),
    "Outline of the face": ("temple", "jaw", "chin"),
}


def elsewhere(region: str) -> str:
    """The name of a region's counterpart: as many other points of the graph, at random."""
    return f"{region}, as many other points"


def points_of(region: str) -> Ints:
    return np.flatnonzero([any(part in name for part in REGIONS[region]) for name in FIDUCIALS])


def score_regions(drawn: Round, seed: int) -> dict[str, Floats]:
    """One round's hits for each region and its counterpart."""
    hits = {name: mean_hits_at([rows], "lattice", drawn) for name, rows in _ROWS.items()}
    for region in REGIONS:
        points = points_of(region)
        others = np.delete(np.arange(len(FIDUCIALS)), points)
        draws = random_choices(others, len(points), seed)
        hits[region] = mean_hits_at([points], "graph", drawn)
        hits[elsewhere(region)] = mean_hits_at(draws, "graph", drawn)
    return hits
