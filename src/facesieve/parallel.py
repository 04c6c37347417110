"""Independent jobs: on every core, or as the caller's `joblib.parallel_config` says."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Literal, TypeVar

from facesieve.errors import FacesieveError
from facesieve.progress import track

T = TypeVar("T")
R = TypeVar("R")

_JOBS_AHEAD = 4  # a thread; enough that one slow photo does not leave the others idle


def run_jobs(
    function: Callable[[T], R],
    items: Sequence[T],
    description: str,
    prefer: Literal["threads", "processes"],
) -> Iterator[R]:
    """Each item's result, in order and as it comes, under a progress bar."""
    if len(items) < 2:  # spares a one-photo command the import
        return map(function, items)
    from joblib import Parallel, delayed
    from joblib.parallel import BACKENDS, get_active_backend

    _, configured_jobs = get_active_backend()
    n_jobs = configured_jobs or -1
    backend, _ = get_active_backend(prefer=prefer)
    if type(backend) is BACKENDS["threading"]:
        results = _in_threads(function, items, backend.effective_n_jobs(n_jobs))
    else:
        parallel = Parallel(n_jobs, prefer=prefer, return_as="generator")
        results = parallel(map(delayed(function), items))
    return track(results, description, len(items))


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Send the jobs started inside to the Dask scheduler at `address`, if one is given."""
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise FacesieveError(
            "A scheduler needs Dask: install facesieve with its 'dask' extra."
        ) from error
    from joblib import parallel_config

    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise FacesieveError(
            f"No Dask scheduler answers at {address}: give one such as tcp://HOST:8786."
        ) from error
    with client, parallel_config(backend="dask"):
        yield


def _in_threads(function: Callable[[T], R], items: Sequence[T], n_threads: int) -> Iterator[R]:
    """Jobs on threads that Python waits for, and that stay only a little ahead of the caller.

    joblib's own are daemons, and one that is inside OpenCV when Python exits aborts the process.
    """
    if n_threads == 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(n_threads)
    started: deque[Future[R]] = deque()
    try:
        for item in items:
            started.append(pool.submit(function, item))
            if len(started) > _JOBS_AHEAD * n_threads:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
