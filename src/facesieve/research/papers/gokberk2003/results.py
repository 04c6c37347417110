"""A run's results, as plain values and as tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from facesieve.arrays import Array, Floats
from facesieve.features.graph import FIDUCIALS
from facesieve.report.tables import GAIN_NOTE, Table, gain_cell, rate_cell
from facesieve.research.evaluation.methods import MethodComparison
from facesieve.research.papers.claims import Claims, claim_figures, claims_table
from facesieve.research.papers.data import people_of
from facesieve.research.papers.gokberk2003 import claims
from facesieve.research.papers.gokberk2003.future_work import (
    ALL_KERNELS,
    AT_EACH_LOCATION,
    FRONTAL_CAMERA,
    KERNEL_CHOICES,
    KernelOutcome,
    PoseOutcome,
    chosen_for,
)
from facesieve.research.papers.gokberk2003.protocol import BUDGET, Round, mean_candidates
from facesieve.research.papers.gokberk2003.regions import UPPER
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
    regions: list[dict[str, Floats]]
    kernels: list[KernelOutcome]
    poses: dict[str, list[PoseOutcome]]

    def searches_run(self) -> list[Search]:
        """The rows of Table 1, in the paper's order."""
        return [search for search in PUBLISHED if (search, "held_out") in self.searches]

    def comparisons(self) -> dict[str, MethodComparison]:
        """All comparisons under the names that `reproduce` documents."""
        named = {scoring: self._searches_scored(scoring) for scoring in SCORINGS}
        named["regions"] = MethodComparison(self._probes_people(), _by_method(self.regions), UPPER)
        if self._has_other_poses():
            named |= {
                f"{key}, frontal": self._frontal(named[key]) for key in ("held_out", "regions")
            }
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
            if search.algorithm == "random":
                del row["locations"]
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
            "claims": claim_figures(self._claims() | self._kernel_claims() | self._pose_claims()),
        }

    def tables(self) -> list[Table]:
        tables = [self._search_table(), self._gain_table(), self._kernel_table()]
        tables.append(claims_table("The claims", self._claims()))
        tables.append(claims_table("Future work: selecting kernels", self._kernel_claims()))
        if self.poses:
            tables.append(self._pose_table())
            tables.append(claims_table("Future work: selecting by pose", self._pose_claims()))
        return tables

    def _claims(self) -> dict[str, Claims]:
        named = self.comparisons()
        settings = {"Held out": ""}
        if self._has_other_poses():
            settings["Held out, frontal probes"] = ", frontal"
        columns = {
            setting: claims.search_claims(named[f"held_out{suffix}"])
            | claims.region_claims(named[f"regions{suffix}"])
            for setting, suffix in settings.items()
        }
        return columns | {SCORINGS["leaked"]: claims.search_claims(named["leaked"])}

    def _kernel_claims(self) -> dict[str, Claims]:
        return claims.kernel_claims(self._kernels_compared())

    def _pose_claims(self) -> dict[str, Claims]:
        return {
            SAMPLINGS[sampling]: claims.pose_claims(
                {camera: self._poses_compared(sampling, camera) for camera in outcomes[0].hits}
            )
            for sampling, outcomes in self.poses.items()
        }

    def _has_other_poses(self) -> bool:
        return "camera" in self.rounds[0].test[0].conditions

    def _frontal(self, comparison: MethodComparison) -> MethodComparison:
        """The comparison on MUCT's frontal probes alone, which are as all the paper's are."""
        are_frontal = [
            [sample.conditions["camera"] == FRONTAL_CAMERA for sample in drawn.test]
            for drawn in self.rounds
        ]

        def kept(rounds: Sequence[Array]) -> list[Array]:
            return [each[is_frontal] for each, is_frontal in zip(rounds, are_frontal, strict=True)]

        hits = {name: kept(rounds) for name, rounds in comparison.hits.items()}
        return MethodComparison(kept(comparison.people), hits, comparison.baseline)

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
        columns = {title: self._searches_scored(scoring) for scoring, title in SCORINGS.items()}
        if self._has_other_poses():
            columns = {"Held out, frontal probes": self._frontal(columns["Held out"])} | columns

        def rates(name: str) -> list[str]:
            return [rate_cell(each, name) if name in each.hits else "" for each in columns.values()]

        rows = []
        for search in self.searches_run():
            labels = [SAMPLINGS[search.sampling], SEARCHES[search.algorithm]]
            published = f"{PUBLISHED[search]:.1f}" if PUBLISHED[search] else ""
            rows.append([*labels, published, *rates(search.name)])
        rows += [[SAMPLINGS[self.own_sampling], name, "", *rates(name)] for name in self.own_hits]
        return Table(
            f"Table 1 and the genetic algorithm: rank-1 in percent, at {BUDGET} locations",
            ("Sampling", "Search", "Published (FERET)", *columns),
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
        rows = []
        for name in (ALL_KERNELS, *KERNEL_CHOICES, AT_EACH_LOCATION):
            kept = " ".join(map(str, self.kernels[0].chosen.get(name, [])))
            rows.append([name, rate_cell(comparison, name), kept])
        return Table(
            "Selecting frequencies and orientations, on the whole lattice",
            ("Choice", "Rank-1", "Kept in round 1"),
            rows,
            "Frequency 0 is the highest. Orientation u has the angle uπ/8, and 0 answers to "
            "upright edges. Kernel 8ν + u has frequency ν and orientation u.",
        )

    def _pose_table(self) -> Table:
        rows = []
        for sampling, camera in self._pose_tests():
            comparison = self._poses_compared(sampling, camera)
            rates = [f"{comparison.rank1(name):.1f}" for name in comparison.hits]
            rows.append([SAMPLINGS[sampling], camera, *rates])
        return Table(
            "The best locations for each pose: rank-1 against a frontal gallery",
            ("Sampling", "Camera", *comparison.hits),
            rows,
            "Camera a is frontal, b and c are turned, and d and e are offset vertically.",
        )


def _all_points(sampling: str) -> str:
    return Search(sampling, "all").name


def _by_method(rounds: Sequence[Mapping[str, Floats]]) -> dict[str, list[Floats]]:
    return {name: [hits[name] for hits in rounds] for name in rounds[0]}
