"""Threads for compiled loops that release the GIL.

Numba's own `parallel=True` aborts the process when two threads call it on its fallback threading
layer, as they do in a threaded grid search or a Dask worker.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from numba import get_num_threads

T = TypeVar("T")
R = TypeVar("R")


def n_threads() -> int:
    """Every core, unless NUMBA_NUM_THREADS or `numba.set_num_threads` says fewer."""
    return int(get_num_threads())


def in_threads(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Each item's result, in order."""
    if min(len(items), n_threads()) < 2:
        return [function(item) for item in items]
    with ThreadPoolExecutor(n_threads()) as pool:
        return list(pool.map(function, items))
