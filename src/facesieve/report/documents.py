"""Results in the formats that go into a paper: CSV, LaTeX, PDF, SVG and PNG."""

import csv
import io
import textwrap
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from facesieve.errors import FacesieveError
from facesieve.files import write_file
from facesieve.photos.sources import PathLike
from facesieve.report.latex import latex_tables
from facesieve.report.records import Records
from facesieve.report.tables import Picture, Study, Table

SUFFIXES = (".pdf", ".svg", ".png", ".csv", ".tex")

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")  # a spreadsheet would run such a cell
_LINE_LENGTH = 100
_CHARACTERS_PER_INCH = 13  # of a caption


def is_document(path: PathLike) -> bool:
    return Path(path).suffix.lower() in SUFFIXES


def write_document(study: Study, records: Records, path: PathLike) -> list[Path]:
    """Write what the suffix asks for, and tell which files that made.

    CSV holds the records, LaTeX the tables, and PDF a page for each table and picture. SVG and PNG
    hold one picture each, so several are numbered: x-1.svg, x-2.svg and so on.
    """
    path = Path(path)
    kind = path.suffix.lower()[1:]
    if kind == "csv":
        contents = [_csv(records)]
    elif kind == "tex":
        contents = [latex_tables(study.tables).encode(errors="backslashreplace")]
    elif kind == "pdf":
        contents = [_pdf(study)]
    else:
        contents = [_image(picture, kind) for picture in study.pictures]
    if not any(contents):
        raise FacesieveError(f"{study.title} has nothing to put in {path}: try a name with .pdf.")
    numbered = [path.with_stem(f"{path.stem}-{n}") for n in range(1, len(contents) + 1)]
    paths = [path] if len(contents) == 1 else numbered
    for content, each in zip(contents, paths, strict=True):
        write_file(content, each)
    return paths


def _csv(records: Records) -> bytes:
    text = io.StringIO()
    rows = [records[0], *(record.values() for record in records)] if records else []
    csv.writer(text).writerows(map(_csv_cell, row) for row in rows)
    return text.getvalue().encode(errors="backslashreplace")


def _csv_cell(value: Any) -> Any:
    if isinstance(value, list):
        value = "; ".join(map(str, value))
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def drawn(picture: Picture) -> Figure:
    figure = Figure(figsize=picture.size, layout="constrained")
    picture.draw(figure)
    return figure


def _image(picture: Picture, kind: str) -> bytes:
    buffer = io.BytesIO()
    drawn(picture).savefig(buffer, format=kind, dpi=200, metadata={"Title": picture.caption})
    return buffer.getvalue()


def _pdf(study: Study) -> bytes:
    buffer = io.BytesIO()
    truetype = matplotlib.rc_context({"pdf.fonttype": 42})  # journals refuse the default, Type 3
    with truetype, PdfPages(buffer, metadata={"Title": study.title}) as pages:
        for picture in study.pictures:
            figure = drawn(picture)
            caption = textwrap.fill(picture.caption, round(_CHARACTERS_PER_INCH * picture.size[0]))
            figure.text(0.5, 0, caption, ha="center", va="top", parse_math=False)
            pages.savefig(figure, bbox_inches="tight", dpi=200)
        for table in study.tables:
            figure = Figure()
            text = f"{study.title}\n{textwrap.fill(study.setup, _LINE_LENGTH)}\n\n{_typed(table)}"
            figure.text(0, 1, text, va="top", family="monospace", size=9, parse_math=False)
            pages.savefig(figure, bbox_inches="tight", pad_inches=0.4)
    return buffer.getvalue()


def _typed(table: Table) -> str:
    """The table in columns, for a font whose letters are equally wide."""
    widths = [max(map(len, column)) for column in zip(table.header, *table.rows, strict=True)]
    rows = (table.header, ["─" * width for width in widths], *table.rows)
    lines = ["  ".join(map(str.ljust, row, widths)) for row in rows]
    return "\n".join([table.title, "", *lines, "", textwrap.fill(table.note, _LINE_LENGTH)])
