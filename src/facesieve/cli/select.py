"""`facesieve select`: feature selection on a table file."""

from pathlib import Path

import click

from facesieve.cli import options
from facesieve.cli.output import count, say, say_json, say_table
from facesieve.cli.reports import check_reports, reports, say_written
from facesieve.errors import FacesieveError

_MODELS = ["linear", "ridge", "lda", "bayes", "knn", "svm", "forest"]


@click.command(short_help="Find the columns of a table that best predict another.")
@click.argument("table", type=options.PATH)
@click.option("--target", required=True, metavar="COLUMN", help="The column to predict.")
@click.option(
    "-n",
    "n_select",
    type=click.IntRange(1),
    metavar="N",
    help="How many columns to keep.  [default: the fewest that score about as well as any]",
)
@click.option(
    "--model",
    type=click.Choice(_MODELS),
    default="linear",
    help="What to choose columns for. linear is logistic or ridge regression.",
)
@click.option("--floating", is_flag=True, help="Also undo earlier picks, when that scores better.")
@click.option("--ignore", multiple=True, metavar="COLUMN", help="Leave this column out.")
@click.option(
    "--group-by", metavar="COLUMN", help="Keep rows that share this value on one side of a split."
)
@click.option(
    "--task",
    type=click.Choice(["auto", "classification", "regression"]),
    default="auto",
    help="Whether the target is classes or a quantity.",
)
@click.option(
    "--decimal", type=click.Choice([".", ","]), help="The decimal mark, if TABLE cannot tell."
)
@options.seed
@options.as_json
@reports("--plot")
def select(
    table: Path,
    target: str,
    n_select: int | None,
    model: str,
    floating: bool,
    ignore: tuple[str, ...],
    group_by: str | None,
    task: str,
    decimal: str | None,
    seed: int,
    as_json: bool,
    report: tuple[Path, ...],
) -> None:
    """Find the few columns of TABLE, a CSV file or a workbook, that best predict another.

    The search's own score flatters, so the whole search is also tested on rows that it never saw.

    \b
    Examples:
      facesieve select patients.xlsx --target diagnosis --ignore id
      facesieve select wine.csv --target grape -n 4 --model lda --plot sizes.pdf
    """
    from facesieve.report.search_report import size_table, write_sizes
    from facesieve.selection.sizes import standard_error
    from facesieve.selection.table_file import read_data
    from facesieve.selection.table_search import pose_problem, select_and_test

    options.must_exist([table])
    check_reports(report, inputs=[table])
    data = read_data(table, target, decimal=decimal, as_text=[*ignore, group_by or ""])
    problem = pose_problem(data, target, ignore, group_by, task)
    if n_select and n_select > len(problem.groups):
        raise FacesieveError(
            f"-n {n_select} is more than the {len(problem.groups)} columns on offer: ask for fewer."
        )
    found = select_and_test(
        problem, model, seed, n_select=n_select or "parsimonious", floating=floating
    )

    records, kept = found.records(), found.search.selected_.tolist()
    held_out, error = float(found.held_out.mean()), standard_error(found.held_out)
    setup = (
        f"{count(len(problem.y), 'row')} and {count(len(problem.groups), 'column')}. Scores are "
        f"the {model} model's {'R²' if problem.regression else 'balanced accuracy'}."
    )
    if as_json:
        about = {"rows": len(problem.y), "model": model, "scoring": problem.scoring}
        scores = {"score": found.search.score_, "held_out": held_out, "held_out_error": error}
        say_json(about | {"selected": kept} | scores | {"sizes": records})
    else:
        sizes = size_table(records)
        say(setup)
        say()
        say_table(sizes.header, sizes.rows)
        say()
        say(sizes.note)
        say(f"Kept: {', '.join(kept)}")
        say(f"On rows that it never saw, a search like this scored {held_out:.3f}.")
    for path in report:
        say_written(write_sizes(found.search, records, setup, path))
