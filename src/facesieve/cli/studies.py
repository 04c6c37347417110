"""Commands that measure: on your own people, and on the papers' data sets."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from facesieve.cli import options
from facesieve.cli.output import say, say_json, say_table
from facesieve.cli.reports import check_reports, reports, say_written
from facesieve.errors import FacesieveError

if TYPE_CHECKING:
    from facesieve.report.tables import Table


@click.command(short_help="Measure how well a recipe works on your photos.")
@click.argument("photos", type=options.PATH)
@options.training
@click.option(
    "--splits", type=int, metavar="N", help="Random splits, without a role column.  [default: 5]"
)
@click.option(
    "--hold-out-people", is_flag=True, help="Test on people whom the model did not learn from."
)
@click.option("--sweep", is_flag=True, help="Compare over a range of budgets, as a report does.")
@click.option("--budgets", default="", metavar="N,N,...", help="Compare at these budgets too.")
@options.as_json
@reports()
@click.option("--show-photos", is_flag=True, help="Let the report show the faces that went wrong.")
@options.scheduler
def evaluate(
    photos: Path,
    budgets: str,
    sweep: bool,
    as_json: bool,
    report: tuple[Path, ...],
    show_photos: bool,
    scheduler: str | None,
    **settings: Any,
) -> None:
    """Measure how well a recipe works on PHOTOS, and whether selection helped.

    A list's role column fixes the split. Otherwise half of each person's photos are tested,
    several times over.

    \b
    Examples:
      facesieve evaluate photos/ --report report.html
      facesieve evaluate protocol.csv --recipe spots --budgets 16,32 --json
    """
    from facesieve import evaluation
    from facesieve.parallel import cluster
    from facesieve.report.answer import answer, file_counts
    from facesieve.report.tables import evaluation_tables

    try:
        asked = [int(budget) for budget in budgets.split(",") if budget.strip()]
    except ValueError as error:
        raise FacesieveError(
            f"--budgets {budgets} is not a list of counts: write it as 15,30,60."
        ) from error
    check_reports(report, inputs=[photos])
    with cluster(scheduler):
        result = evaluation.evaluate(
            photos.absolute() if scheduler else photos,
            budgets=asked,
            sweep=sweep or bool(report and not asked),
            **settings,
        )
    summary = result.summary()
    if as_json:
        say_json(summary)
    else:
        for line in (*answer(summary), file_counts(summary), ""):
            say(line)
        _say_tables(evaluation_tables(summary))
    for path in report:
        from facesieve.report.pages import write_evaluation

        say_written(write_evaluation(result, path, show_photos))


@click.command(short_help="Run a paper's experiments.")
@click.argument("paper", type=click.Choice(["choi2012", "choi2012-tables", "gokberk2003"]))
@click.argument("data", type=options.PATH, required=False)
@click.option(
    "--mask-from",
    type=options.PATH,
    metavar="DATA",
    help="For choi2012: learn the mask on this other set.",
)
@click.option(
    "--rounds",
    type=int,
    metavar="N",
    help="Splits into training and test photos.  [default: 10 for choi2012, 3 for gokberk2003]",
)
@options.seed
@options.as_json
@reports()
@options.scheduler
def reproduce(
    paper: str,
    data: Path | None,
    mask_from: Path | None,
    rounds: int | None,
    seed: int,
    as_json: bool,
    report: tuple[Path, ...],
    scheduler: str | None,
) -> None:
    """Run a paper's experiments on DATA, and print its figures beside ours.

    DATA is the folder of MUCT, FERET or ORL, and for choi2012 also of Yale B, CMU-PIE or AR.
    Without it, ORL is downloaded. choi2012-tables tests that paper's selector on three of
    scikit-learn's tables, and on the .mat files in DATA.

    \b
    Examples:
      facesieve reproduce choi2012 CroppedYale/ --report choi.html
      facesieve reproduce gokberk2003 muct/ --json
    """
    from facesieve.papers import choi2012, gokberk2003
    from facesieve.parallel import cluster
    from facesieve.report.pages import write_study

    if mask_from and paper != "choi2012":
        raise FacesieveError("Only choi2012 has a mask: leave out --mask-from.")
    if rounds is not None and paper == "choi2012-tables":
        raise FacesieveError("choi2012-tables always has five folds: leave out --rounds.")
    check_reports(report)
    settings: dict[str, Any] = {} if rounds is None else {"rounds": rounds}
    with cluster(scheduler):
        if paper == "choi2012":
            study = choi2012.reproduce(data, seed, mask_from, **settings)
        elif paper == "choi2012-tables":
            study = choi2012.reproduce_on_tables(data, seed)
        else:
            study = gokberk2003.reproduce(data, seed, **settings)
    if as_json:
        say_json(study.figures)
    else:
        say(study.title)
        say(study.setup)
        say()
        _say_tables(study.tables)
    for path in report:
        say_written(write_study(study, path))


def _say_tables(tables: Iterable["Table"]) -> None:
    for number, table in enumerate(tables):
        if number:
            say()
        say(table.title)
        say()
        say_table(table.header, table.rows)
        if table.note:
            say()
            say(table.note)
