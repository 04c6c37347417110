"""A run's results, as plain values and as the paper's tables."""

from dataclasses import dataclass
from typing import Any

from facesieve.report.tables import GAIN_NOTE, Table, comparison_table, gain_cell, rate_cell
from facesieve.research.evaluation.methods import MethodComparison
from facesieve.research.papers.choi2012 import published
from facesieve.research.papers.choi2012.toy import Toy, table_1

IMAGE_NAMES = {
    "full": "Full face",
    "local": "Local image",
    "sfs": '"SFS" (reconstructed)',
    "us": "Uniform sampling",
    "scs": '"SCS" (reconstructed)',
    "fsdd": "FSDD",
    "las": "Laplacian score",
    "sefs": "Semi-Fisher score",
    "proposed": "Proposed",
    "random": "Random half",
}
_KEYS = {name: key for key, name in IMAGE_NAMES.items()}

Comparisons = dict[str, MethodComparison]


@dataclass(frozen=True)
class Results:
    """Everything measured on one data set.

    `main` holds a comparison for each test and extractor, `grouping` one for each extractor, and
    `occlusion` one for each painted cover.
    """

    data: str
    published_as: str
    selected_pixels: int
    psnr: float
    main: dict[str, Comparisons]
    grouping: Comparisons
    budgets: MethodComparison
    occlusion: Comparisons
    toy: Toy
    toy_draws: dict[str, Any]

    def comparisons(self) -> Comparisons:
        """All comparisons under the names that `reproduce` documents."""
        first_test, *later_tests = self.main
        named = dict(self.main[first_test])
        for test in later_tests:
            named |= {f"{name}, {test}": each for name, each in self.main[test].items()}
        named |= {f"grouping, {name}": each for name, each in self.grouping.items()}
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
            "occlusion": {name: each.summary() for name, each in self.occlusion.items()},
        }

    def tables(self) -> list[Table]:
        tables = [self._toy_table(), self._toy_draws_table(), self._psnr_table()]
        tables += [self._rank1_table(test) for test in self.main]
        if self.occlusion:
            covers = {cover.capitalize(): each for cover, each in self.occlusion.items()}
            tables.append(comparison_table("Painted covers: rank-1 with DCV", covers))
        tables.append(comparison_table("Section 2.3: rank-1 by grouping", self.grouping))
        title = "Fig. 12: rank-1 by the share of pixels kept"
        return [*tables, comparison_table(title, {"DCV": self.budgets})]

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
                row.append(_beside(rate_cell(comparison, name), theirs))
            for other in (IMAGE_NAMES["full"], IMAGE_NAMES["proposed"]):
                row.append("" if name == other else gain_cell(*dcv.gain(name, other)))
            rows.append(row)
        return Table(
            f"Tables 3 to 5: rank-1 in percent{self._published_for(test)}",
            ("Image", *comparisons, "DCV's gain over full face", "Over proposed"),
            rows,
            f"The proposed mask has {self.selected_pixels:,} pixels. "
            f"± is the spread over the rounds. {GAIN_NOTE}",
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

    def _toy_draws_table(self) -> Table:
        rows = [("The best 50 pixels hold all the white", str(self.toy_draws["all_white_in_half"]))]
        for row in self.toy_draws["classes_apart"]:
            claim = "With {pixels} pixels, the classes lie apart on {axes} axes".format_map(row)
            rows.append((claim, str(row["draws"])))
        return Table(
            f"Table 1 and Fig. 9 over {self.toy_draws['draws']} draws of the noise",
            ("Claim", "Draws in which it holds"),
            rows,
            "Classes lie apart if every sample is nearest to the mean of its own.",
        )


def _beside(ours: object, theirs: object | None) -> str:
    return f"{ours}" if theirs is None else f"{ours} [{theirs}]"


def _places(pixels: list[tuple[int, int]]) -> str:
    return " ".join(f"({col},{row})" for col, row in pixels) or "none"
