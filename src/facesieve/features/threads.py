"""Threads for compiled loops that release the GIL.

Numba's own `parallel=True` aborts the process when two threads call it on its fallback threading
layer, as they do in a threaded grid search or a Dask worker.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from joblib.parallel import effective_n_jobs, get_active_backend
from numba import get_num_threads

T = TypeVar("T")
R = TypeVar("R")


def n_threads() -> int:
    """Every core, unless Numba's thread count or a `joblib.parallel_config` says fewer."""
    available = int(get_num_threads())
    _, configured = get_active_backend()
    return available if configured is None else min(available, int(effective_n_jobs(configured)))


def in_threads(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Each item's result, in order."""
    if min(len(items), n_threads()) < 2:
        return [function(item) for item in items]
    with ThreadPoolExecutor(n_threads()) as pool:
        return list(pool.map(function, items))
