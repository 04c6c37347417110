"""The command that serves a model over HTTP."""

from functools import partial
from importlib.util import find_spec
from pathlib import Path

import click

from facesieve.cli import options
from facesieve.cli.output import say
from facesieve.errors import FacesieveError

_EXTRA = ("fastapi", "python_multipart", "uvicorn")


@click.command(short_help="Serve a page and DeepStack's face API.")
@options.model
@click.option(
    "--host",
    default="127.0.0.1",
    metavar="HOST",
    help="The address to listen on. Any but loopback needs an API key.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=5000,
    metavar="N",
    help="The port to listen on, or 0 for any free one.",
)
@click.option(
    "--api-key",
    envvar="FACESIEVE_API_KEY",
    show_envvar=True,
    metavar="KEY",
    help="What every request must give as api_key.",
)
@click.option(
    "--recipe",
    metavar="NAME",
    help="What a new MODEL starts as: jets (the default), spots or deep.",
)
@click.option(
    "--snapshots",
    type=options.PATH,
    metavar="DIR",
    help="Let the page list the visits that `watch --snapshots` keeps here.",
)
def serve(
    model: Path,
    host: str,
    port: int,
    api_key: str | None,
    recipe: str | None,
    snapshots: Path | None,
) -> None:
    """Serve DeepStack's face API, and a page to manage people in, until Ctrl-C.

    Home Assistant and Double Take speak this API. If MODEL does not exist, it is started with
    nobody enrolled.

    \b
    Examples:
      facesieve serve people.sieve
      facesieve serve people.sieve --snapshots visits/
      FACESIEVE_API_KEY=a-long-secret facesieve serve people.sieve --host 0.0.0.0
    """
    if not all(map(find_spec, _EXTRA)):
        raise FacesieveError(
            "Serving needs FastAPI and Uvicorn: install facesieve with its 'serve' extra."
        )
    from facesieve.serve import server, visits
    from facesieve.serve.service import Service

    if snapshots:
        visits.check_folder(snapshots)
    start = partial(Service, model, recipe, snapshots)
    server.serve(start, host, port, api_key, lambda url: say(f"Serving {model} at {url}"))
