"""Sharing work among Python threads. OpenMP's would hang a process that forks after using them."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import cache
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")


def spread(function: Callable[[Job], Result], jobs: Sequence[Job], threads: int) -> list[Result]:
    """The caller takes every job that no helper has started, so it never waits in a queue behind other callers."""
    if threads == 1 or len(jobs) == 1:
        return [function(job) for job in jobs]
    offers: dict[int, Future[Result]] = {}
    try:
        # Once the main thread has ended, the pool refuses new work.
        with suppress(RuntimeError):
            for i in range(1, len(jobs)):
                offers[i] = _pool(threads - 1, os.getpid()).submit(function, jobs[i])
        own = {i: function(job) for i, job in enumerate(jobs) if i not in offers or offers[i].cancel()}
        return [own[i] if i in own else offers[i].result() for i in range(len(jobs))]
    finally:
        for offer in offers.values():
            offer.cancel()


@cache
def _pool(helpers: int, process: int) -> ThreadPoolExecutor:
    """A forked child has none of its parent's threads, so each process has a pool of its own."""
    return ThreadPoolExecutor(helpers, "staticlookup")


def one_faiss_thread() -> AbstractContextManager[None]:
    """OpenMP keeps a count of threads for each calling thread, but on Windows one for the whole process."""
    return _shared_limit.held() if sys.platform == "win32" else _limit()


@contextmanager
def _limit() -> Iterator[None]:
    import faiss

    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(threads)


class _SharedLimit:
    """Of calls that overlap, the first sets the limit and the last lifts it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._calls = 0
        self._restore = ExitStack()

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if not self._calls:
                self._restore.enter_context(_limit())
            self._calls += 1
        try:
            yield
        finally:
            with self._lock:
                self._calls -= 1
                if not self._calls:
                    self._restore.close()


_shared_limit = _SharedLimit()
