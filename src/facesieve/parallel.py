"""Independent jobs through joblib: on every core, or on the cluster that the caller has configured."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal, TypeVar

from facesieve.errors import FacesieveError
from facesieve.progress import track

T = TypeVar("T")
R = TypeVar("R")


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

    results = Parallel(n_jobs=-1, prefer=prefer, return_as="generator")(
        map(delayed(function), items)
    )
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
