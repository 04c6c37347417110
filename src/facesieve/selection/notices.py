"""Telling someone at a terminal, once, why a search is slow."""

from collections.abc import Iterator
from contextlib import contextmanager

from numba.core import event

from facesieve.progress import is_watched, note
from facesieve.selection.candidates import Candidates
from facesieve.selection.checkpoint import Checkpoint
from facesieve.selection.refit import RefitCriterion
from facesieve.selection.sizes import Sizes

_told: set[str] = set()


@contextmanager
def when_compiling() -> Iterator[None]:
    """Say so if Numba compiles inside the block, as it does when its cache lacks a loop."""
    if not is_watched():
        yield
        return
    with event.install_listener("numba:compile", _CompileListener()):
        yield


def if_refitting(candidates: Candidates, n_subsets: int, sizes: Sizes) -> None:
    """Say so if the search must refit its estimator, with the time that one trial fit foretells."""
    criterion = candidates.criterion
    refit = criterion.criterion if isinstance(criterion, Checkpoint) else criterion
    if not isinstance(refit, RefitCriterion) or not n_subsets or not is_watched():
        return
    name = type(refit.estimator).__name__
    if not _is_news(name):
        return
    typical_size = (
        (sizes.largest + 1) // 2 if sizes.grows else (len(candidates) + sizes.smallest) // 2
    )
    typical = candidates.groups(tuple(range(min(typical_size, len(candidates)))))
    n_fits = n_subsets * len(refit.splits)
    seconds = n_fits * refit.seconds_per_fit(typical) / refit.batch
    note(
        f"There is no fast path for this {name} with this table and scorer, so it is refitted "
        f"about {n_fits:,} times, which may take {'up to' if sizes.rule else 'about'} "
        f"{_duration(seconds)}. n_jobs shares the work."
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
