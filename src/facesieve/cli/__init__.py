"""The command line: parse, call, print. Each command imports what it needs when it runs."""

import atexit
import errno
import gc
import io
import logging
import sys
from typing import Any

import click

from facesieve.cli import demo, models, recognition, studies
from facesieve.cli.output import WarningHandler, warn
from facesieve.errors import FacesieveError


class _Commands(click.Group):
    """Turns bad input into one sentence and exit status 2."""

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        handler = WarningHandler()
        logging.getLogger("facesieve").addHandler(handler)
        try:
            return super().invoke(ctx)
        except FacesieveError as error:
            warn(f"Error: {error}")
        except OSError as error:
            if error.errno == errno.EPIPE:  # Click ends quietly, as `| head` expects
                raise
            warn(
                f"Error: {error.strerror or error}: {error.filename or 'while reading or writing'}."
            )
        finally:
            logging.getLogger("facesieve").removeHandler(handler)
        sys.exit(2)


@click.group(
    cls=_Commands,
    commands=[
        demo.demo,
        models.train,
        models.enroll,
        models.forget,
        models.info,
        models.export,
        recognition.identify,
        recognition.verify,
        studies.evaluate,
        studies.reproduce,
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
    atexit.register(
        gc.freeze
    )  # skips the last garbage collection, a tenth of a one-photo command's time
