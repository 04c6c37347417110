"""The command line: parse, call, print. Each command imports what it needs when it runs."""

import atexit
import gc
import io
import logging
import sys
import warnings
from typing import Any

import click

from facesieve.cli import (
    archive,
    demo,
    enroll,
    export,
    group,
    models,
    recognition,
    select,
    serve,
    studies,
    watch,
)
from facesieve.cli.failures import exit_on_failure
from facesieve.cli.output import WarningHandler


class _Commands(click.Group):
    """Prints the library's warnings, and turns each failure into one line and a status."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with exit_on_failure():  # --help and --version print from here
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        log, handler = logging.getLogger("facesieve"), WarningHandler()
        log.addHandler(handler)
        try:
            with exit_on_failure(), warnings.catch_warnings():
                # Pillow's remarks on odd tags and large photos, and joblib's on being interrupted.
                warnings.filterwarnings("ignore", module=r"(PIL|joblib)\.")
                return super().invoke(ctx)
        finally:
            log.removeHandler(handler)


@click.group(
    cls=_Commands,
    commands=[
        demo.demo,
        models.train,
        enroll.enroll,
        models.forget,
        models.rename,
        models.set_rate,
        models.info,
        export.export,
        recognition.identify,
        recognition.verify,
        watch.watch,
        group.group,
        archive.find,
        archive.tag,
        serve.serve,
        studies.evaluate,
        studies.reproduce,
        select.select,
    ],
    context_settings={
        "help_option_names": ["-h", "--help"],
        "show_default": True,
        "max_content_width": 100,
    },
)
@click.version_option(package_name="facesieve")
def main() -> None:
    """Learn where in a face the identity lies, and recognise people from those places.

    \b
    Examples:
      facesieve demo
      facesieve train photos/ -o people.sieve
      facesieve identify people.sieve party.jpg
    """
    # Skips the last garbage collection, which is a tenth of a one-photo command's time.
    atexit.register(gc.freeze)
