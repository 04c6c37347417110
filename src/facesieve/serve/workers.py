"""Threads that do the requests' work, behind a queue short enough to be worth waiting in."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from facesieve.serve.replies import BusyError

T = TypeVar("T")

MAX_JOBS = 32  # running and waiting


class Workers:
    """A fixed set of threads, each of which keeps its own copy of the detector."""

    def __init__(self, n_threads: int) -> None:
        self._pool = ThreadPoolExecutor(n_threads)
        self._n_jobs = 0  # only the event loop touches it

    async def run(self, job: Callable[[], T]) -> T:
        """The job's result, or `BusyError` at once if the queue is full."""
        if self._n_jobs >= MAX_JOBS:
            raise BusyError
        self._n_jobs += 1
        try:
            return await asyncio.wrap_future(self._pool.submit(job))
        finally:
            self._n_jobs -= 1
