"""Threads that do the requests' work, behind a queue short enough to be worth waiting in."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from facesieve.serve.memory import Memory
from facesieve.serve.replies import BusyError

T = TypeVar("T")

MAX_JOBS = 32  # running and waiting


class Workers:
    """A fixed set of threads, each of which keeps its own copy of the detector."""

    def __init__(self, n_threads: int, memory: Memory) -> None:
        self._memory = memory
        self._pool = ThreadPoolExecutor(n_threads)
        self._n_jobs = 0  # only the event loop touches it

    async def run(self, job: Callable[[], T], n_bytes: int = 0) -> T:
        """The result of a job that needs so much memory, or `BusyError` if the queue is full."""
        if self._n_jobs >= MAX_JOBS:
            raise BusyError
        self._n_jobs += 1
        try:
            async with self._memory.holding(n_bytes):
                return await asyncio.wrap_future(self._pool.submit(job))
        finally:
            self._n_jobs -= 1
