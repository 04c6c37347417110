"""Figures laid out once, for the terminal and the page alike."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from facesieve.research.evaluation.methods import MethodComparison

METHOD_NAMES = {
    "learned": "Learned",
    "all": "All locations",
    "grid": "Even grid",
    "random": "Random",
}
GAIN_NOTE = (
    "A gain is in points, with its paired 95% interval. "
    "One whose interval holds zero may be chance."
)


@dataclass(frozen=True)
class Table:
    """Cells of text under a header, with a note to print below them."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""


@dataclass(frozen=True)
class Picture:
    """A captioned figure, drawn only if a page is wanted. `size` is in inches."""

    caption: str
    draw: Callable[["Figure"], object]
    size: tuple[float, float] = (5.0, 3.4)


@dataclass(frozen=True)
class Study:
    """A reproduced paper, as `reproduce` returns it.

    Attributes
    ----------
    title, setup : str
        What was run, on which people.
    figures : dict
        The tables' numbers as plain values, which `--json` prints.
    tables, pictures : sequences
        What the terminal and `write_study` show.
    comparisons : mapping of str to MethodComparison
        For each experiment, every method's score in each round, and the paired intervals.
        `plot_rounds` and `plot_gains` draw them.
    """

    title: str
    setup: str
    figures: dict[str, Any] = field(repr=False)
    tables: Sequence[Table] = field(repr=False)
    pictures: Sequence[Picture] = field(repr=False)
    comparisons: Mapping[str, "MethodComparison"] = field(default_factory=dict, repr=False)


def gain_cell(gain: float, low: float, high: float) -> str:
    """A gain and its interval, such as "+1.2 (+0.3 to +2.0)"."""
    return f"{gain:+z.1f} ({low:+z.1f} to {high:+z.1f})"


def rate_cell(comparison: "MethodComparison", name: str) -> str:
    """A method's rank-1, with its spread if there were several rounds."""
    rate, spread = comparison.rank1(name), comparison.spread(name)
    return f"{rate:.1f}" if spread is None else f"{rate:.1f} ±{spread:.1f}"


def comparison_table(title: str, columns: Mapping[str, "MethodComparison"]) -> Table:
    """A row for each method: its rank-1 and gain in each comparison of the same methods."""
    first = next(iter(columns.values()))
    header = ["Method"]
    for heading in columns:
        header += [heading, "Gain"]
    rows = []
    for name in first.hits:
        row = [name]
        for comparison in columns.values():
            gain = "" if name == comparison.baseline else gain_cell(*comparison.gain(name))
            row += [rate_cell(comparison, name), gain]
        rows.append(row)
    return Table(title, header, rows, f'Gains are over "{first.baseline}". {GAIN_NOTE}')


def evaluation_tables(summary: dict[str, Any]) -> list[Table]:
    """The tables of `Evaluation.summary()`, in the order that the terminal shows them."""
    tables = [headline_table(summary)]
    if has_selected(summary):
        tables.append(baseline_table(summary))
    if len(summary["sweep"]) > 1:
        tables.append(sweep_table(summary))
    return tables


def has_selected(summary: dict[str, Any]) -> bool:
    """Whether the model leaves any location out. If not, the baselines are the model itself."""
    baselines = summary["baselines"]
    return bool(baselines["learned"]["locations"] < baselines["all"]["locations"])


def headline_table(summary: dict[str, Any]) -> Table:
    title = "{recipe}: {people:,} people enrolled, {probes:,} probes".format_map(summary)
    low, high = summary["rank1_interval"]
    interval = f"95% interval {low:.1f} to {high:.1f}"
    if summary["rank1_std"] is not None:
        title += f" over {summary['splits']} splits"
        interval += f", ±{summary['rank1_std']:.1f} over splits"

    open_set = summary["open_set"]
    threshold = f"at the threshold of {open_set['threshold']:.3f}"
    strangers = f"of {summary['strangers']:,} photos"
    if open_set["strangers_named"] is None:
        strangers = "none listed, or too few people to spare any"

    measures = [("Rank-1", summary["rank1"], interval)]
    if summary["people"] > 5:  # or the closest five would be everyone
        measures.append(("Rank-5", summary["cmc"][4], "the right person is among the closest 5"))
    measures += [
        ("Equal error rate", summary["eer"], "a face against one person"),
        ("Rightly named", open_set["rightly_named"], threshold),
        ("Wrongly named", open_set["wrongly_named"], "given another enrolled person's name"),
        ("Strangers named", open_set["strangers_named"], strangers),
    ]
    rows = [(measure, _percent(rate), meaning) for measure, rate, meaning in measures]
    return Table(title, ("Measure", "Result", "Meaning"), rows)


def baseline_table(summary: dict[str, Any]) -> Table:
    rows = []
    for method, name in METHOD_NAMES.items():
        result = summary["baselines"][method]
        gain = gain_cell(result["gain"], *result["interval"]) if "gain" in result else ""
        rows.append((name, f"{result['locations']:,}", _percent(result["rank1"]), gain))
    header = ("Choice", "Locations", "Rank-1", "Gain of learned")
    note = f"The gain is the learned locations' rank-1 less the other choice's. {GAIN_NOTE}"
    return Table("Did selection help?", header, rows, note)


def sweep_table(summary: dict[str, Any]) -> Table:
    methods = ("learned", "grid", "random")
    header = ["Budget", *(METHOD_NAMES[method] for method in methods)]
    rows = []
    for step in summary["sweep"]:
        rates = [_percent(step[method]["rank1"]) for method in methods]
        rows.append([f"{step['budget']:,}", *rates])
    return Table("Rank-1 by budget", header, rows)


def _percent(rate: float | None) -> str:
    return "–" if rate is None else f"{rate:.1f}%"
