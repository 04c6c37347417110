"""Progress bars on standard error, drawn only when it is a terminal."""

import sys
import threading
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.console import Console

T = TypeVar("T")


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield `items` under a bar that goes when they end. Worker threads draw nothing."""
    if not sys.stderr.isatty() or threading.current_thread() is not threading.main_thread():
        yield from items
        return
    from rich.progress import Progress

    with Progress(console=_console(), transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        yield from bar.track(items, total=total, description=description)


@cache
def _console() -> "Console":
    """One console for all bars, so that nested ones stack."""
    from rich.console import Console

    return Console(stderr=True)
