"""Arguments and options that several commands share."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import click

from facesieve.errors import FacesieveError
from facesieve.photos.addresses import check_is_no_address

F = TypeVar("F", bound=Callable[..., Any])


class _Path(click.Path):
    """A path that leads somewhere, or could: a loop of links or an overlong name is refused."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        path = Path(value)
        check_is_no_address(path)
        try:
            path.stat()
        except (FileNotFoundError, NotADirectoryError):
            pass  # each command knows whether it must exist
        except OSError as error:
            raise FacesieveError(f"Cannot use {path} ({error.strerror}): check its name.") from None
        return path


PATH = _Path()


def must_exist(paths: Iterable[Path]) -> None:
    """A mistyped argument is bad usage, not one more unreadable photo."""
    for path in paths:
        if not path.exists():
            raise FacesieveError(f"{path} does not exist: check its name.")


model = click.argument("model", type=PATH)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
index = click.option(
    "--index",
    type=PATH,
    metavar="FILE",
    help="Keep the photos' faces in this file, and read only new and changed photos.",
)
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
seed = click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    metavar="N",
    help="Fixes every random choice.",
)

_TRAINING = [
    click.option(
        "--recipe", metavar="NAME", help="jets (the default), deep, spots, choi2012 or gokberk2003."
    ),
    click.option(
        "--network", metavar="NAME", help="For deep: mbf (the default), mfn, or your own FILE.onnx."
    ),
    click.option("--budget", type=int, metavar="N", help="How many locations to keep."),
    click.option(
        "--align",
        type=click.Choice(["detect", "none"]),
        default="detect",
        help="Find each face, or take the photos as already cropped.",
    ),
    click.option(
        "--prior",
        default="default",
        metavar="MODEL",
        help="Start from this model, from the package's (default), or from nothing (none).",
    ),
    click.option(
        "--false-match-rate",
        default=0.01,
        metavar="RATE",
        help="The share of strangers who may get a name.",
    ),
    click.option(
        "--sampling", metavar="NAME", help="For gokberk2003: lattice (the default), graph or dense."
    ),
    click.option(
        "--search",
        metavar="NAME",
        help="For gokberk2003: bif, sfs, sffs (the default), sbs, sbfs, plus-minus, tabu or "
        "genetic.",
    ),
    seed,
]


def training(command: F) -> F:
    """Give a command the options that shape a model."""
    for option in reversed(_TRAINING):
        command = option(command)
    return command
