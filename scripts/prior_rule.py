"""Fitting the rule's weights and its threshold to the development photos.

A *cell* is a group of alike strangers, enrolled from one or three photos each. For any weights,
the threshold is the lowest that every cell allows. The weights that then name most are kept.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from facesieve.features.gabor import unit
from facesieve.matching.calibration import Calibration
from facesieve.matching.normaliser import Signs

WEIGHTS = (
    "cohort_weight",
    "condition_weight",
    "condition_slack",
    "sitting_weight",
    "assumed_likeness",
)
RARITIES = np.array([100, 300, 1000])  # at 1%, those of galleries of 1, 3 and 10 people
ALLOWED = 1.25  # times the stated rate, in the worst of some forty cells
ALLOWED_IF_POOR = 2.5
# A family's portraits of children are far more alike than FairFace's snapshots of them. This is the
# one number that was set with FG-NET in view.
ALLOWED_IF_CHILDREN = 0.05
FEWEST_PAIRS = 15  # above a cell's quantile, for it to count
KEPT = 6000  # of a cell's pairs of strangers: those with the highest cosines
ALBUMS = 4  # that are drawn of each person


class Group(NamedTuple):
    """Crops, and whose they are. The fit names as many as it can of `is_goal` groups."""

    crops: np.ndarray
    names: np.ndarray
    allowed: float = ALLOWED
    is_goal: bool = False


class Pairs(NamedTuple):
    signs: Signs
    size: int  # of each album
    squared_lengths: np.ndarray  # of each album's sum
    count: int  # of all such pairs, kept or not

    def scores(self, rule):
        return rule.score(self.signs, rule.mean_cosine(self.size, self.squared_lengths))


class Cell(NamedTuple):
    strangers: Pairs
    members: Pairs
    group: Group


def albums_of(vectors, names, size):
    """(albums, size) rows, and (faces, albums): which faces may meet each album as strangers.

    Where each person has one photo, their look-alikes in one half of the group stand in for more,
    and the other half are the strangers.
    """
    people = [np.flatnonzero(names == name) for name in np.unique(names)]
    if len(people) == len(names) and size > 1:
        halves = np.arange(len(names)) % 2
        is_opposite = halves[:, None] != halves
        return np.argsort(2 * is_opposite - vectors @ vectors.T)[:, :size], is_opposite
    rng = np.random.default_rng(0)
    drawn = [rng.permutation(rows)[:size] for rows in people * ALBUMS if len(rows) >= size]
    albums = np.unique(np.sort(drawn), axis=0)
    return albums, names[:, None] != names[albums[:, 0]]


def cell_of(model, group, vectors, size):
    names = group.names
    albums, is_stranger = albums_of(vectors, names, size)
    totals = model.codec.unpack(model.codec.pack(vectors))[albums].sum(axis=1)
    signs = model.calibration.normaliser.signs(vectors, unit(totals), np.inner)
    squared_lengths = np.vecdot(totals, totals)
    is_own = names[:, None] == names[albums[:, 0]]
    is_enrolled = (np.arange(len(vectors))[:, None, None] == albums).any(axis=2)

    def pairs(are_such):
        rows, columns = np.nonzero(are_such)
        cosines = signs.cosine[rows, columns]
        top = np.argsort(-cosines)[: max(KEPT, len(rows) // 25)]
        kept = Signs(*(sign[rows[top], columns[top]] for sign in signs))
        return Pairs(kept, size, squared_lengths[columns[top]], len(rows))

    return Cell(pairs(is_stranger), pairs(is_own & ~is_enrolled), group)


def cells_of(model, groups):
    cells = {}
    for label, group in groups.items():
        vectors = unit(model.embedder(group.crops))
        for size in (1,) if group.allowed == ALLOWED_IF_POOR else (1, 3):
            cells[label, size] = cell_of(model, group, vectors, size)
    return cells


def least_thresholds(rule, cell):
    """At each rarity, what the cell's strangers beat no more often than is allowed, in spreads."""
    ranks = (cell.group.allowed * cell.strangers.count / RARITIES).astype(int)
    highest = np.sort(cell.strangers.scores(rule))[::-1]
    in_spreads = np.arctanh(np.minimum(highest[ranks], 0.999)) / rule.spread
    return np.where(ranks >= FEWEST_PAIRS, in_spreads, -np.inf)


def calibrated(rule, cells, people):
    """With the lowest line in ln(rarity) that lies above every cell's thresholds."""
    needed = np.max([least_thresholds(rule, cell) for cell in cells.values()], axis=0)
    logs = np.log(RARITIES)
    slope = (needed[-1] - needed[0]) / (logs[-1] - logs[0])
    start = np.max(needed - slope * logs)
    return Calibration(rule, people, tail_start=float(start), tail_slope=float(slope))


def share_named(calibration, pairs):
    """In a household of three."""
    return np.sum(pairs.scores(calibration.rule) > calibration.threshold(3)) / pairs.count


def fitted(model, cells, free=WEIGHTS):
    """The model's calibration, with the `free` weights and the threshold fitted."""
    goals = [cell for cell in cells.values() if cell.group.is_goal]
    rule, people = model.calibration.normaliser, model.calibration.people

    def with_weights(logs):
        weights = {name: math.exp(log) for name, log in zip(free, logs, strict=True)}
        return calibrated(replace(rule, **weights), cells, people)

    def loss(logs):
        calibration = with_weights(logs)
        return -sum(share_named(calibration, cell.members) for cell in goals)

    start = np.log([getattr(rule, name) for name in free])
    simplex = np.vstack([start, start - 0.4 * np.eye(len(free))])
    options = {"initial_simplex": simplex, "maxfev": 120}
    return with_weights(minimize(loss, start, method="Nelder-Mead", options=options).x)


def report(calibration, cells):
    """Print the weights, and the goals' members who are named without each term in turn."""

    def named(each):
        goals = {key: cell for key, cell in cells.items() if cell.group.is_goal}
        return {key: round(100 * share_named(each, cell.members)) for key, cell in goals.items()}

    rule = calibration.rule
    print({name: round(getattr(rule, name), 3) for name in ("spread", "usual_density", *WEIGHTS)})
    print(f"Threshold: {calibration.tail_start:.2f} + {calibration.tail_slope:.3f} ln(rarity)")
    print("With every term:", named(calibration))
    for name in ("cohort_weight", "condition_weight", "sitting_weight"):
        print(f"With no {name}:", named(calibrated(replace(rule, **{name: 0}), cells, 0)))
