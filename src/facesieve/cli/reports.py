"""The option by which a command also writes its results to files."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import click

from facesieve.cli.options import PATH, F
from facesieve.cli.output import check_output, warn
from facesieve.errors import FacesieveError


def reports(*other_names: str) -> Callable[[F], F]:
    return click.option(
        "--report",
        *other_names,
        "report",
        type=PATH,
        multiple=True,
        metavar="FILE",
        help="Also write the results as .html, .pdf, .csv or .tex, or the plots as .svg or .png. "
        "May be repeated.",
    )


def check_reports(paths: Sequence[Path], inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work, a file that cannot be written or that the command reads."""
    if not paths:
        return
    from facesieve.report.documents import SUFFIXES

    read = [path for path in inputs if path.exists()]
    for path in paths:
        check_output(path, (".html", ".htm", *SUFFIXES))
        if path.exists() and any(map(path.samefile, read)):
            raise FacesieveError(f"{path} is the input, and would be lost: give another name.")


def say_written(paths: Sequence[Path]) -> None:
    warn(f"Wrote {paths[0]}." if len(paths) == 1 else f"Wrote {paths[0]} to {paths[-1]}.")
