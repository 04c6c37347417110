"""How a command ends when it cannot finish. Status 1 is never used: it is `verify`'s "no"."""

import os
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

import click

from facesieve.cli.output import warn
from facesieve.errors import FacesieveError

FAILED = 2
INTERRUPTED, OUTPUT_CLOSED = 130, 141  # as a shell reports SIGINT and SIGPIPE

_OPENCV_NO_MEMORY = ("Insufficient memory", "std::bad_alloc")
_PACKAGES = {"cv2": "opencv-python-headless", "PIL": "pillow", "sklearn": "scikit-learn"}


@contextmanager
def exit_on_failure() -> Iterator[None]:
    """End with a status, and with one line unless the user stopped the command."""
    try:
        yield
    except click.exceptions.Exit:
        raise
    except click.ClickException as error:
        with suppress(OSError):
            error.show()
        _exit(FAILED)
    except (KeyboardInterrupt, click.Abort):
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second one ends the wait for workers
        _exit(INTERRUPTED)
    except BrokenPipeError:
        _exit(OUTPUT_CLOSED)
    except Exception as error:
        with suppress(OSError):
            if sys.flags.dev_mode:
                traceback.print_exception(error)
            warn(f"Error: {_explain(error)}")
        _exit(FAILED)


def _explain(error: Exception) -> str:
    if isinstance(error, FacesieveError):
        return str(error)
    if isinstance(error, ModuleNotFoundError) and error.name:
        module = error.name.partition(".")[0]
        return (
            f"This needs the package {_PACKAGES.get(module, module.replace('_', '-'))}, which is "
            "not installed: install it with pip, or install facesieve in full."
        )
    if isinstance(error, MemoryError) or any(text in str(error) for text in _OPENCV_NO_MEMORY):
        detail = f" ({str(error).strip()})" if str(error) else ""
        return f"Ran out of memory{detail}: free some, or use fewer or smaller photos."
    if isinstance(error, OSError):
        return f"{error.strerror or error}: {error.filename or 'while reading or writing'}."
    place = traceback.extract_tb(error.__traceback__)[-1]
    return (
        f"Unexpected {type(error).__name__} at {Path(place.filename).name}:{place.lineno} "
        f"({error}). Set PYTHONDEVMODE=1 to see the traceback."
    )


def _exit(status: int) -> NoReturn:
    """Drop output that cannot be written, or Python would try again and change the status."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(status)
