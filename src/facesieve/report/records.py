"""Results as rows of plain values, for a data frame or a CSV file."""

from typing import TYPE_CHECKING, Any

from facesieve.errors import FacesieveError
from facesieve.report.tables import METHOD_NAMES, Study

if TYPE_CHECKING:
    from facesieve.research.evaluation.methods import MethodComparison

Records = list[dict[str, Any]]


def to_frame(result: Any) -> Any:
    """A result's figures as a pandas data frame. It needs pandas.

    Parameters
    ----------
    result : fitted search, Evaluation or Study
        A search gives a row for each size, an evaluation one for each measure, and a study one
        for each method in each experiment.

    Returns
    -------
    pandas.DataFrame

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from facesieve import SequentialSelector, to_frame
    >>> search = SequentialSelector(2).fit(*load_wine(return_X_y=True, as_frame=True))
    >>> to_frame(search)["columns"].tolist()
    [['flavanoids'], ['flavanoids', 'color_intensity']]
    """
    import pandas

    return pandas.DataFrame(records_of(result))


def records_of(result: Any) -> Records:
    if isinstance(result, Study):
        return [
            {"experiment": experiment, **row}
            for experiment, comparison in result.comparisons.items()
            for row in _comparison_records(comparison)
        ]
    if hasattr(result, "results_"):
        columns = result.results_
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    if hasattr(result, "assessments"):
        return _evaluation_records(result.summary())
    raise FacesieveError(
        f"{type(result).__name__} holds no results: pass a fitted search, or what evaluate or "
        "reproduce returned."
    )


def _comparison_records(comparison: "MethodComparison") -> Records:
    return [
        {
            "method": method,
            "rank1": figures["rank1"],
            "std": figures["std"],
            "over": comparison.baseline,
            "gain": figures["gain"],
            "low": figures["interval"][0],
            "high": figures["interval"][1],
        }
        for method, figures in comparison.summary().items()
    ]


def _evaluation_records(summary: dict[str, Any]) -> Records:
    """Rates and gains in percent. `low` and `high` bound the 95% interval, where there is one."""
    records = []

    def add(measure: str, method: str, budget: int, value: float, interval: Any = None) -> None:
        low, high = interval or (None, None)
        row = {"measure": measure, "method": method, "budget": budget, "value": value}
        records.append(row | {"low": low, "high": high})

    model = summary["recipe"], summary["budget"]
    add("rank1", *model, summary["rank1"], summary["rank1_interval"])
    for rank, rate in enumerate(summary["cmc"][1:], 2):
        add(f"rank{rank}", *model, rate)
    add("eer", *model, summary["eer"])
    for measure in ("rightly_named", "wrongly_named", "strangers_named"):
        add(measure, *model, summary["open_set"][measure])
    for step in summary["sweep"]:
        for method in METHOD_NAMES:
            figures = step[method]
            add("rank1", method, step["budget"], figures["rank1"])
            if "gain" in figures:
                add("gain_of_learned", method, step["budget"], figures["gain"], figures["interval"])
    for method, figures in summary.get("methods", {}).items():
        if method not in METHOD_NAMES:
            add("rank1", method, summary["budget"], figures["rank1"])
            add(
                "gain_over_learned", method, summary["budget"], figures["gain"], figures["interval"]
            )
    return records
