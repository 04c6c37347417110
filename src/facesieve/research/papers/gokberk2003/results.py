"""A run's results, as plain values and as tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from facesieve.arrays import Array, Floats
from facesieve.features.graph import FIDUCIALS
from facesieve.report.tables import GAIN_NOTE, Table, gain_cell, rate_cell
from facesieve.research.evaluation.methods import MethodComparison
from facesieve.research.papers.data import people_of
from facesieve.research.papers.gokberk2003.future_work import (
    ALL_KERNELS,
    ALL_POINTS,
    AT_EACH_LOCATION,
    FRONTAL_CAMERA,
    KERNEL_CHOICES,
    KernelOutcome,
    PoseOutcome,
    at_random,
    chosen_for,
)
from facesieve.research.papers.gokberk2003.protocol import BUDGET, Round, mean_candidates
from facesieve.research.papers.gokberk2003.searches import (
    PUBLISHED,
    SAMPLINGS,
    SCORINGS,
    SEARCHES,
    Outcome,
    Search,
)


@dataclass(frozen=True)
class Results:
    """Everything measured on one data set. Each list has an item for each round.

    `searches` are keyed by search and scoring, and `poses` by sampling.
    """

    data: str
    rounds: list[Round]
    searches: dict[tuple[Search, str], list[Outcome]]
    own_hits: dict[str, list[Floats]]
    own_sampling: str
    kernels: list[KernelOutcome]
    poses: dict[str, list[PoseOutcome]]

    def searches_run(self) -> list[Search]:
        """The rows of Table 1, in the paper's order."""
        return [search for search in PUBLISHED if (search, "held_out") in self.searches]

    def comparisons(self) -> dict[str, MethodComparison]:
        """All comparisons under the names that `reproduce` documents."""
        named = {scoring: self._searches_scored(scoring) for scoring in SCORINGS}
        named["kernels"] = self._kernels_compared()
        for sampling, camera in self._pose_tests():
            named[f"{sampling}, camera {camera}"] = self._poses_compared(sampling, camera)
        return named

    def figures(self) -> dict[str, Any]:
        rank1 = []
        for search in self.searches_run():
            row: dict[str, Any] = {"sampling": search.sampling, "search": search.algorithm}
            row["published"] = PUBLISHED[search]
            for scoring in SCORINGS:
                row[scoring] = round(self._searches_scored(scoring).rank1(search.name), 2)
            row["above_nose"] = round(self._percent_above_nose(search), 2)
            row["locations"] = self.searches[search, "held_out"][0].locations.tolist()
            rank1.append(row)
        pose_locations = {
            f"{sampling}, camera {camera}": self.poses[sampling][0].locations[camera].tolist()
            for sampling, camera in self._pose_tests()
        }
        return {
            "paper": "gokberk2003",
            "data": self.data,
            "people": len(self._people()),
            "rank1": rank1,
            "kernels_chosen": [outcome.chosen for outcome in self.kernels],
            "pose_locations": pose_locations,
            "comparisons": {name: each.summary() for name, each in self.comparisons().items()},
        }

    def tables(self) -> list[Table]:
        tables = [self._search_table(), self._gain_table(), self._kernel_table()]
        return [*tables, self._pose_table()] if self.poses else tables

    def _people(self) -> list[str]:
        return list(dict.fromkeys(sample.person for sample in self.rounds[0].test))

    def _probes_people(self) -> list[Array]:
        return [people_of(drawn.test) for drawn in self.rounds]

    def _searches_scored(self, scoring: str) -> MethodComparison:
        hits = {
            search.name: [outcome.hits for outcome in self.searches[search, scoring]]
            for search in self.searches_run()
        }
        if scoring != "leaked":
            hits |= self.own_hits
        return MethodComparison(self._probes_people(), hits, _all_points(self.own_sampling))

    def _kernels_compared(self) -> MethodComparison:
        hits = _by_method([outcome.hits for outcome in self.kernels])
        return MethodComparison(self._probes_people(), hits, ALL_KERNELS)

    def _pose_tests(self) -> list[tuple[str, str]]:
        return [(kind, camera) for kind in self.poses for camera in self.poses[kind][0].hits]

    def _poses_compared(self, sampling: str, camera: str) -> MethodComparison:
        hits = _by_method([outcome.hits[camera] for outcome in self.poses[sampling]])
        people = [np.array(self._people())] * len(self.rounds)  # one probe each
        return MethodComparison(people, hits, chosen_for(FRONTAL_CAMERA))

    def _percent_above_nose(self, search: Search) -> float:
        """The share of the held-out choices that lie above the mean face's nose tip."""
        graph = mean_candidates(self.rounds[0].train, "graph")
        nose_row = graph[list(FIDUCIALS).index("nose_tip"), 0]
        outcomes = self.searches[search, "held_out"]
        rows = np.concatenate([outcome.locations[:, 0] for outcome in outcomes])
        return 100 * float(np.mean(rows < nose_row))

    def _search_table(self) -> Table:
        columns = [self._searches_scored(scoring) for scoring in SCORINGS]
        rows = []
        for search in self.searches_run():
            labels = [SAMPLINGS[search.sampling], SEARCHES[search.algorithm]]
            rates = [rate_cell(column, search.name) for column in columns]
            rows.append([*labels, f"{PUBLISHED[search]:.1f}", *rates])
        for name in self.own_hits:
            rate = rate_cell(self._searches_scored("held_out"), name)
            rows.append([SAMPLINGS[self.own_sampling], name, "", rate, "", ""])
        return Table(
            f"Table 1 and the genetic algorithm: rank-1 in percent, at {BUDGET} locations",
            ("Sampling", "Search", "Published (FERET)", *SCORINGS.values()),
            rows,
            "Only the held-out columns say how well a choice works. "
            "The last is what selecting on the test photos claims.",
        )

    def _gain_table(self) -> Table:
        held_out, leaked = self._searches_scored("held_out"), self._searches_scored("leaked")
        rows = []
        for search in self.searches_run():
            on_graph = search.sampling == "graph" and search.algorithm != "all"
            baseline = _all_points("graph" if on_graph else "lattice")
            gains = [gain_cell(*each.gain(search.name, baseline)) for each in (held_out, leaked)]
            if search.name == baseline:
                gains = ["", ""]
            rows.append([search.name, *gains, f"{self._percent_above_nose(search):.0f}%"])
        for name in self.own_hits:
            rows.append([name, gain_cell(*held_out.gain(name)), "", ""])
        return Table(
            "Gains over all points, and where the held-out choices lie",
            ("Method", SCORINGS["held_out"], SCORINGS["leaked"], "Above the nose tip"),
            rows,
            f"The GA and the whole face graph are measured from the whole lattice. {GAIN_NOTE}",
        )

    def _kernel_table(self) -> Table:
        comparison = self._kernels_compared()
        rows = [[ALL_KERNELS, rate_cell(comparison, ALL_KERNELS), "", "", ""]]
        for name in (*KERNEL_CHOICES, AT_EACH_LOCATION):
            gains = [comparison.gain(name, over) for over in (ALL_KERNELS, at_random(name))]
            cells = [gain_cell(*gain) for gain in gains]
            kept = " ".join(map(str, self.kernels[0].chosen.get(name, [])))
            rows.append([name, rate_cell(comparison, name), *cells, kept])
        return Table(
            "Selecting frequencies and orientations, on the whole lattice",
            ("Choice", "Rank-1", "Gain over all", "Over a random choice", "Kept in round 1"),
            rows,
            "Frequency 0 is the highest. Orientation u has the angle uπ/8, and 0 answers to "
            "upright edges. Kernel 8ν + u has frequency ν and orientation u.",
        )

    def _pose_table(self) -> Table:
        rows = []
        for sampling, camera in self._pose_tests():
            comparison = self._poses_compared(sampling, camera)
            rates = [f"{comparison.rank1(name):.1f}" for name in comparison.hits]
            own = chosen_for(camera)
            gains = [
                "" if other == own else gain_cell(*comparison.gain(own, other))
                for other in (ALL_POINTS, chosen_for(FRONTAL_CAMERA))
            ]
            rows.append([SAMPLINGS[sampling], camera, *rates, *gains])
        return Table(
            "The best locations for each pose: rank-1 against a frontal gallery",
            ("Sampling", "Camera", *comparison.hits, "Own choice's gain over all", "Over a's"),
            rows,
            "Camera a is frontal, b and c are turned, and d and e are offset vertically. "
            f"{GAIN_NOTE}",
        )


def _all_points(sampling: str) -> str:
    return Search(sampling, "all").name


def _by_method(rounds: Sequence[Mapping[str, Floats]]) -> dict[str, list[Floats]]:
    return {name: [hits[name] for hits in rounds] for name in rounds[0]}
