"""Progress bars on standard error, drawn only when it is a terminal."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.console import Console

T = TypeVar("T")


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield `items` under a bar that goes when they end."""
    with busy(description, total) as advance:
        for item in items:
            yield item
            advance()


@contextmanager
def busy(description: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Show a bar, and give a function that advances it. Workers draw nothing."""
    if not is_watched():
        yield lambda: None
        return
    from rich.progress import Progress

    with Progress(console=_console(), transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task(description, total=total)
        yield lambda: bar.advance(task)


def is_watched() -> bool:
    """Whether this is the main thread of a program whose standard error is a terminal."""
    from multiprocessing import parent_process

    in_worker = threading.current_thread() is not threading.main_thread() or parent_process()
    return not in_worker and sys.stderr.isatty()


def note(line: str) -> None:
    """Print a line above any bars."""
    _console().print(line, markup=False, highlight=False)


@cache
def _console() -> "Console":
    """One console for all bars, so that nested ones stack."""
    from rich.console import Console

    return Console(stderr=True)
