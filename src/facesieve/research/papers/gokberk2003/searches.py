"""Table 1 and the genetic algorithm: searching for 15 locations.

The paper does not say which photos scored its searches. So each search is scored in three ways.
Two use the training photos alone. The third uses the test photos, which leaks.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from facesieve.arrays import Bools, Floats, Ints
from facesieve.research.evaluation.methods import Rows, nearest_hits
from facesieve.research.papers.data import Sample, crops_of, people_of
from facesieve.research.papers.gokberk2003.protocol import (
    BUDGET,
    FRAME,
    Round,
    jet_table,
    location_of_columns,
    mean_candidates,
    sampled_table,
)
from facesieve.selection.jet_search import evolve_jet_locations
from facesieve.selection.wrappers import BestIndividualSelector, SequentialSelector

SAMPLINGS = {"lattice": "Lattice", "graph": "Face graph", "dense": "Any pixel"}
RANDOM_DRAWS = 20
SEARCHES = {
    "all": "all points",
    "random": "random",
    "bif": "BIF",
    "sfs": "SFS",
    "sffs": "SFFS",
    "genetic": "GA",
}
SCORINGS = {
    "held_out": "Held out",
    "held_out_margin": "Held out, by margin",
    "leaked": "Selected on test (leak)",
}
_SELECTORS: dict[str, Any] = {
    "bif": BestIndividualSelector,
    "sfs": SequentialSelector,
    "sffs": partial(SequentialSelector, floating=True),
}


class Search(NamedTuple):
    """One row of the table: the candidates, and how 15 of them are chosen."""

    sampling: str
    algorithm: str

    @property
    def name(self) -> str:
        return f"{SAMPLINGS[self.sampling]}, {SEARCHES[self.algorithm]}"


# Table 1's rows, with the paper's figures. The random choices are our addition.
PUBLISHED = {
    Search("lattice", "all"): 86.94,
    Search("lattice", "random"): None,
    Search("lattice", "bif"): 84.54,
    Search("lattice", "sfs"): 90.38,
    Search("lattice", "sffs"): 91.07,
    Search("graph", "all"): 83.85,
    Search("graph", "random"): None,
    Search("graph", "bif"): 82.13,
    Search("graph", "sfs"): 87.97,
    Search("graph", "sffs"): 87.97,
    Search("dense", "random"): None,
    Search("dense", "genetic"): 96.50,
}


class Outcome(NamedTuple):
    """The test photos' hits, and the locations used, as (row, col) on the mean training face."""

    hits: Floats
    locations: Ints


def run_search(search: Search, scoring: str, drawn: Round, seed: int) -> Outcome:
    """Choose locations, and then match the test photos to the training photos at those alone."""
    if search.algorithm == "random":
        return _at_random(search.sampling, drawn, seed)
    seen, cv = _what_the_search_sees(drawn, scoring)
    criterion = "margin" if scoring == "held_out_margin" else "accuracy"

    if search.algorithm == "genetic":
        locations = evolve_jet_locations(
            crops_of(seen), people_of(seen), BUDGET, criterion=criterion, cv=cv, seed=seed
        )
        return Outcome(_hits_at_pixels(locations, drawn), locations)

    locations = mean_candidates(drawn.train, search.sampling)
    chosen: Ints = np.arange(len(locations))
    if search.algorithm != "all":
        table = sampled_table(seen, search.sampling)
        chosen = choose_locations(table, search.algorithm, criterion, cv)
    return Outcome(mean_hits_at([chosen], search.sampling, drawn), locations[chosen])


def _at_random(sampling: str, drawn: Round, seed: int) -> Outcome:
    """The mean hits of many random choices, and the locations of them all."""
    if sampling == "dense":
        locations: Ints = np.argwhere(np.ones(FRAME.shape))
        draws = random_choices(np.arange(len(locations)), BUDGET, seed)
        hits = np.mean([_hits_at_pixels(locations[draw], drawn) for draw in draws], axis=0)
    else:
        locations = mean_candidates(drawn.train, sampling)
        draws = random_choices(np.arange(len(locations)), BUDGET, seed)
        hits = mean_hits_at(draws, sampling, drawn)
    return Outcome(hits, locations[np.concatenate(draws)])


def random_choices(candidates: Ints, count: int, seed: int) -> list[Ints]:
    rng = np.random.default_rng(seed)
    return [rng.choice(candidates, count, replace=False) for _ in range(RANDOM_DRAWS)]


def _hits_at_pixels(locations: Ints, drawn: Round) -> Floats:
    return nearest_hits(jet_table(drawn.train, locations), jet_table(drawn.test, locations))


def choose_locations(table: Rows, algorithm: str, criterion: str, cv: Any = None) -> Ints:
    """The numbers of the 15 candidates that a search picks from a jet table."""
    selector = _SELECTORS[algorithm](
        BUDGET, groups=location_of_columns(table), criterion=criterion, cv=cv, standardize=False
    )
    return np.asarray(selector.fit(table.X, table.people).selected_)


def mean_hits_at(choices: Sequence[Ints], sampling: str, drawn: Round) -> Floats:
    """The test photos' hits with the jets of some candidates, averaged over such choices."""
    gallery, probes = sampled_table(drawn.train, sampling), sampled_table(drawn.test, sampling)
    masks = [np.isin(location_of_columns(gallery), chosen) for chosen in choices]
    return np.asarray(np.mean([hits_with(mask, gallery, probes) for mask in masks], axis=0))


def hits_with(columns: Bools, gallery: Rows, probes: Rows) -> Floats:
    """The probes' hits with these columns alone."""
    gallery = Rows(gallery.X[:, columns], gallery.people)
    probes = Rows(probes.X[:, columns], probes.people)
    return nearest_hits(gallery, probes)


def split_after(count: int, total: int) -> tuple[Ints, Ints]:
    """A scikit-learn split in which the first `count` rows are enrolled, and the rest probe."""
    rows = np.arange(total)
    return rows[:count], rows[count:]


def _what_the_search_sees(drawn: Round, scoring: str) -> tuple[list[Sample], Any]:
    """The photos, and how they are split to score a subset. None means leave-one-out."""
    if scoring != "leaked":
        return drawn.train, None
    everything = drawn.train + drawn.test
    return everything, [split_after(len(drawn.train), len(everything))]
