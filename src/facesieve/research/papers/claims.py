"""A paper's claims, each with the verdict that its 95% interval gives."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from facesieve import metrics
from facesieve.arrays import Floats
from facesieve.report.tables import Table, gain_cell
from facesieve.research.evaluation.methods import MethodComparison

AS_WELL_MARGIN = 2.0  # points that a method may lose, and still do "as well"; our choice


class Evidence(NamedTuple):
    """A measured interval, and the bar that it must lie above for a claim to hold."""

    interval: metrics.Interval
    bar: float = 0.0

    @property
    def verdict(self) -> str:
        if self.interval.low > self.bar:
            return "Held"
        return "Failed" if self.interval.high < self.bar else "Inconclusive"

    def __str__(self) -> str:
        return f"{self.verdict}: {gain_cell(*self.interval)}"


Claims = dict[str, Evidence]


def differences(
    comparisons: Iterable[MethodComparison], names: Iterable[str], over: Iterable[str]
) -> Floats:
    """Each probe's mean hit with some methods less that with others, in points."""
    comparisons = list(comparisons)

    def mean_hits(methods: Iterable[str]) -> Floats:
        hits = [np.concatenate(each.hits[name]) for name in methods for each in comparisons]
        return np.asarray(np.mean(hits, axis=0))

    return 100 * (mean_hits(names) - mean_hits(over))


def gain(
    comparisons: Iterable[MethodComparison], names: Iterable[str], over: Iterable[str]
) -> Evidence:
    """Whether some methods beat others, on average over comparisons that share their probes."""
    comparisons = list(comparisons)
    people = np.concatenate(comparisons[0].people)
    return Evidence(metrics.paired_interval(differences(comparisons, names, over), people))


def least(gains: Iterable[Evidence]) -> Evidence:
    """The evidence that all of several claims hold."""
    lowest = np.min([each.interval for each in gains], axis=0)
    return Evidence(metrics.Interval(*lowest.tolist()))


def claims_table(title: str, columns: Mapping[str, Claims]) -> Table:
    """A row for each claim, and a column for each setting in which it was tested."""
    claims = dict.fromkeys(claim for column in columns.values() for claim in column)
    rows = [[claim, *(str(each.get(claim, "")) for each in columns.values())] for claim in claims]
    note = (
        "A claim held if its whole 95% interval favours it, and failed if none of it does. "
        "Gains are in points."
    )
    return Table(title, ("Claim", *columns), rows, note)


def claim_figures(columns: Mapping[str, Claims]) -> dict[str, Any]:
    """The same as plain values."""

    def figures(evidence: Evidence) -> dict[str, Any]:
        mean, *interval = (round(value, 2) for value in evidence.interval)
        return {"verdict": evidence.verdict, "gain": mean, "interval": interval}

    return {
        setting: {claim: figures(evidence) for claim, evidence in claims.items()}
        for setting, claims in columns.items()
    }
