"""Telling someone at a terminal, once, why a search is slow."""

from collections.abc import Iterator
from contextlib import contextmanager

from numba.core import event

from facesieve.progress import is_watched, note
from facesieve.selection.candidates import FoldCriterion
from facesieve.selection.checkpoint import Checkpoint
from facesieve.selection.refit import RefitCriterion
from facesieve.selection.searches import Subset

_told: set[str] = set()


@contextmanager
def when_compiling() -> Iterator[None]:
    """Say so if Numba compiles inside the block, as it does when its cache lacks a loop."""
    if not is_watched():
        yield
        return
    with event.install_listener("numba:compile", _CompileListener()):
        yield


def if_refitting(criterion: FoldCriterion, typical: Subset, n_subsets: int, or_more: bool) -> None:
    """Say so if a search must refit, with the time that one fit of a typical subset foretells."""
    refit = criterion.criterion if isinstance(criterion, Checkpoint) else criterion
    if not isinstance(refit, RefitCriterion) or not is_watched():
        return
    name = type(refit.estimator).__name__
    if _is_news(name):
        n_fits = n_subsets * len(refit.splits)
        seconds = n_fits * refit.seconds_per_fit(typical) / refit.batch
        note(
            f"{name} has no fast path here, so a search refits it about {n_fits:,} times, in "
            f"about {_duration(seconds)}{', or more if it goes on' if or_more else ''}."
        )


class _CompileListener(event.Listener):
    def on_start(self, event: event.Event) -> None:
        if _is_news("compiling"):
            note("Compiling the search's loops. This takes some seconds, the first time only.")

    def on_end(self, event: event.Event) -> None:
        pass


def _is_news(subject: str) -> bool:
    is_new = subject not in _told
    _told.add(subject)
    return is_new


def _duration(seconds: float) -> str:
    for unit, length in (("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{max(2, seconds):.0f} seconds"
