"""A run's results, as plain values and as the paper's tables."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from facesieve import metrics
from facesieve.report.tables import GAIN_NOTE, Table, comparison_table, gain_cell
from facesieve.research.evaluation.methods import MethodComparison
from facesieve.research.papers.choi2012 import published
from facesieve.research.papers.choi2012.claims import face_claims
from facesieve.research.papers.choi2012.published import IMAGE_NAMES
from facesieve.research.papers.choi2012.toy import Toy, table_1
from facesieve.research.papers.claims import Claims, claim_figures, claims_table

_KEYS = {name: key for key, name in IMAGE_NAMES.items()}

Comparisons = dict[str, MethodComparison]


@dataclass(frozen=True)
class Results:
    """Everything measured on one data set.

    `main` holds a comparison for each test and extractor, `grouping` and `mask_sources` one for
    each extractor, and `occlusion` one for each painted cover.
    """

    data: str
    published_as: str
    selected_pixels: int
    percent_of_local_kept: float
    psnr: float
    main: dict[str, Comparisons]
    grouping: Comparisons
    mask_sources: Comparisons
    budgets: MethodComparison
    occlusion: Comparisons
    toy: Toy
    toy_draws: dict[str, Any]
    toy_claims: Claims

    def comparisons(self) -> Comparisons:
        """All comparisons under the names that `reproduce` documents."""
        first_test, *later_tests = self.main
        named = dict(self.main[first_test])
        for test in later_tests:
            named |= {f"{name}, {test}": each for name, each in self.main[test].items()}
        named |= {f"grouping, {name}": each for name, each in self.grouping.items()}
        named |= {f"mask's extractor, {name}": each for name, each in self.mask_sources.items()}
        return named | self.occlusion | {"budget": self.budgets}

    def sweep(self) -> dict[int, str]:
        """The names in `budgets` by the percent of pixels that they keep, ascending."""
        return {int(name.removesuffix("%")): name for name in reversed(list(self.budgets.hits))}

    def figures(self) -> dict[str, Any]:
        budgets = self.budgets.summary()
        return {
            "paper": "choi2012",
            "data": self.data,
            "selected_pixels": self.selected_pixels,
            "percent_of_local_kept": round(self.percent_of_local_kept, 1),
            "toy": table_1(self.toy),
            "toy_draws": self.toy_draws,
            "psnr": {
                "ours": round(self.psnr, 2),
                "published": published.PSNR.get(self.published_as),
            },
            "rank1": {test: self._rank1_figures(test) for test in self.main},
            "sweep": {percent: budgets[name]["rank1"] for percent, name in self.sweep().items()},
            "budgets": budgets,
            "grouping": {name: each.summary() for name, each in self.grouping.items()},
            "mask_sources": {name: each.summary() for name, each in self.mask_sources.items()},
            "occlusion": {name: each.summary() for name, each in self.occlusion.items()},
            "claims": claim_figures({"faces": self._claims(), "toy": self.toy_claims}),
        }

    def tables(self) -> list[Table]:
        tables = [self._toy_table(), self._toy_claims_table(), self._psnr_table()]
        tables += [self._rank1_table(test) for test in self.main]
        if self.occlusion:
            covers = {cover.capitalize(): each for cover, each in self.occlusion.items()}
            tables.append(comparison_table("Painted covers: rank-1 with DCV", covers))
        tables.append(comparison_table("Section 2.3: rank-1 by grouping", self.grouping))
        title = "Fig. 12: rank-1 by the share of pixels kept"
        tables.append(comparison_table(title, {"DCV": self.budgets}))
        tables.append(comparison_table("Rank-1 by the mask's extractor", self.mask_sources))
        return [*tables, claims_table("The claims", {self.data: self._claims()})]

    def _claims(self) -> Claims:
        return face_claims(self.comparisons())

    def _rank1_figures(self, test: str) -> dict[str, Any]:
        """For each image type and extractor, our figures and the published one."""
        figures: dict[str, Any] = {}
        for extractor, comparison in self.main[test].items():
            for name, summary in comparison.summary().items():
                key = _KEYS.get(name, name)
                rates = {"ours": summary.pop("rank1")}
                rates["published"] = published.rank1(test, key, extractor)
                figures.setdefault(key, {})[extractor] = rates | summary
        return figures

    def _rank1_table(self, test: str) -> Table:
        comparisons = self.main[test]
        dcv = comparisons["DCV"]
        rows = []
        for name in dcv.hits:
            row = [name]
            for extractor, comparison in comparisons.items():
                theirs = published.rank1(test, _KEYS.get(name, name), extractor)
                row.append(_beside(_rate_and_interval(comparison, name), theirs))
            for other in (IMAGE_NAMES["full"], IMAGE_NAMES["proposed"]):
                row.append("" if name == other else gain_cell(*dcv.gain(name, other)))
            rows.append(row)
        return Table(
            f"Tables 3 to 5: rank-1 in percent{self._published_for(test)}",
            ("Image", *comparisons, "DCV's gain over full face", "Over proposed"),
            rows,
            f"The proposed mask has {self.selected_pixels:,} pixels, and keeps "
            f"{self.percent_of_local_kept:.0f}% of the local image. "
            f"A rate's 95% interval comes from resampling people. {GAIN_NOTE}",
        )

    def _psnr_table(self) -> Table:
        theirs = published.PSNR.get(self.published_as)
        return Table(
            f"Table 2: degree of variation{self._published_for(self.published_as)}",
            ("Data", "Mean PSNR in dB"),
            [(self.data, _beside(f"{self.psnr:.1f}", theirs))],
        )

    def _published_for(self, column: str) -> str:
        return f" [published for {column}]" if self.published_as in published.PSNR else ""

    def _toy_table(self) -> Table:
        rows = [
            (
                str(row["pixels"]),
                _beside(row["white"], row["published_white"]),
                _beside(f"{row['psnr']:.1f}", row["published_psnr"]),
                _beside(_places(row["missed"]), _places(row["published_missed"])),
            )
            for row in table_1(self.toy)
        ]
        header = ("Pixels kept", "White among them", "PSNR in dB", "White missed (column,row)")
        return Table("Table 1: the toy example [published]", header, rows)

    def _toy_claims_table(self) -> Table:
        title = f"The toy's claims, over {self.toy_draws['draws']} draws of the noise"
        return claims_table(title, {"Toy": self.toy_claims})


def _rate_and_interval(comparison: MethodComparison, name: str) -> str:
    """Rounds share their people, so the spread over them would understate the doubt."""
    hits, people = np.concatenate(comparison.hits[name]), np.concatenate(comparison.people)
    rate, low, high = (100 * share for share in metrics.rate_interval(hits, people))
    return f"{rate:.1f} ({low:.0f} to {high:.0f})"


def _beside(ours: object, theirs: object | None) -> str:
    return f"{ours}" if theirs is None else f"{ours} [{theirs}]"


def _places(pixels: list[tuple[int, int]]) -> str:
    return " ".join(f"({col},{row})" for col, row in pixels) or "none"
