"""Figures laid out once, for the terminal and the page alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

METHOD_NAMES = {
    "learned": "Learned",
    "all": "All locations",
    "grid": "Even grid",
    "random": "Random",
}


@dataclass(frozen=True)
class Table:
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
    """A reproduced paper. `figures` holds the tables' numbers as plain values."""

    title: str
    setup: str
    figures: dict[str, Any]
    tables: Sequence[Table]
    pictures: Sequence[Picture]


def evaluation_tables(summary: dict[str, Any]) -> list[Table]:
    sweep = [sweep_table(summary)] if len(summary["sweep"]) > 1 else []
    return [headline_table(summary), baseline_table(summary), *sweep]


def headline_table(summary: dict[str, Any]) -> Table:
    open_set, (low, high) = summary["open_set"], summary["rank1_interval"]
    spread = "" if summary["rank1_std"] is None else f", ±{summary['rank1_std']:.1f} over splits"
    strangers = open_set["strangers_named"]
    rank = min(5, len(summary["cmc"]))
    rows = [
        ("Rank-1", f"{summary['rank1']:.1f}%", f"95% interval {low:.1f} to {high:.1f}{spread}"),
        (
            f"Rank-{rank}",
            f"{summary['cmc'][rank - 1]:.1f}%",
            f"the right person is among the closest {rank}",
        ),
        ("Equal error rate", f"{summary['eer']:.1f}%", "a face against one person"),
        (
            "Rightly named",
            f"{open_set['rightly_named']:.1f}%",
            f"at the threshold of {open_set['threshold']:.3f}",
        ),
        (
            "Wrongly named",
            f"{open_set['wrongly_named']:.1f}%",
            "given another enrolled person's name",
        ),
        (
            "Strangers named",
            "–" if strangers is None else f"{strangers:.1f}%",
            "none listed, or too few people to spare any"
            if strangers is None
            else f"of {summary['strangers']:,} photos",
        ),
    ]
    title = "{recipe}: {people:,} people enrolled, {probes:,} probes".format_map(summary)
    title += f" over {summary['splits']} splits" if spread else ""
    return Table(title, ("Measure", "Result", "Meaning"), rows)


def baseline_table(summary: dict[str, Any]) -> Table:
    rows = []
    for method, name in METHOD_NAMES.items():
        row = summary["baselines"][method]
        gain = (
            "{:+.1f} ({:+.1f} to {:+.1f})".format(row["gain"], *row["interval"])
            if "gain" in row
            else ""
        )
        rows.append((name, f"{row['locations']:,}", f"{row['rank1']:.1f}%", gain))
    note = "A gain is in points, with its paired 95% interval. One whose interval holds zero may be chance."
    if not summary["calibrated"]:
        note = "With so few people nothing was learned: the locations are the even grid."
    return Table(
        "Did selection help?", ("Choice", "Locations", "Rank-1", "Gain of learned"), rows, note
    )


def sweep_table(summary: dict[str, Any]) -> Table:
    methods = ("learned", "grid", "random")
    rows = [
        (f"{row['budget']:,}", *(f"{row[m]['rank1']:.1f}%" for m in methods))
        for row in summary["sweep"]
    ]
    return Table(
        "Rank-1 by budget", ("Budget", *(METHOD_NAMES[method] for method in methods)), rows
    )
