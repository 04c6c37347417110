"""A search's results, laid out for the terminal and for files."""

from functools import partial
from pathlib import Path
from typing import Any

from facesieve.photos.sources import PathLike
from facesieve.report.records import Records, records_of
from facesieve.report.tables import Picture, Study, Table


def write_search(search: Any, path: PathLike) -> None:
    """Write a search's score and columns at each size, or its plot.

    Parameters
    ----------
    search : fitted search selector
        A `SequentialSelector`, or another of the searches.
    path : path
        Its suffix picks the format: .csv, .tex, .svg, .png, .pdf or .html.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from sklearn.datasets import load_wine
    >>> from facesieve import SequentialSelector, write_search
    >>> search = SequentialSelector(3).fit(*load_wine(return_X_y=True))
    >>> with TemporaryDirectory() as folder:
    ...     write_search(search, f"{folder}/search.tex")
    """
    write_sizes(search, records_of(search), repr(search), path)


def write_sizes(search: Any, records: Records, setup: str, path: PathLike) -> list[Path]:
    """The same, for records that may hold held-out scores."""
    from facesieve.report import documents, pages

    picture = Picture(
        "The score at each size, with one standard error.", partial(_draw, search, records)
    )
    study = Study("Feature selection", setup, {}, [size_table(records)], [picture])
    if documents.is_document(path):
        return documents.write_document(study, records, path)
    return pages.write_study(study, path)


def size_table(records: Records) -> Table:
    """A row for each size, which says how its columns differ from those of the row above."""
    scores = {"Search's score": ("score", "standard_error")}
    if "held_out" in records[0]:
        scores["Held out"] = ("held_out", "held_out_error")
    rows = []
    before: list[Any] = []
    for record in records:
        added = [f"+ {name}" for name in record["columns"] if name not in before]
        dropped = [f"- {name}" for name in before if name not in record["columns"]]
        cells = [_score_cell(record[mean], record[error]) for mean, error in scores.values()]
        size = f"{record['size']}{' (kept)' if record['kept'] else ''}"
        rows.append([size, *cells, ", ".join(added + dropped)])
        before = record["columns"]
    note = "± is the standard error over the folds. The search's own score flatters."
    return Table("The best columns at each size", ("Size", *scores, "Columns"), rows, note)


def _score_cell(mean: float | None, error: float | None) -> str:
    return "" if mean is None else f"{mean:.3f} ±{error:.3f}"


def _draw(search: Any, records: Records, figure: Any) -> None:
    from facesieve.report.search_plot import plot_band, plot_search

    ax = plot_search(search, figure.subplots(), label="Search's score")
    if held_out := [record for record in records if record.get("held_out") is not None]:
        keys = ("size", "held_out", "held_out_error")
        sizes, means, errors = ([record[key] for record in held_out] for key in keys)
        plot_band(ax, sizes, means, errors, label="Held out")
        ax.legend(frameon=False)
