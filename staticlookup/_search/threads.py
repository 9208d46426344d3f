"""Sharing work that releases the interpreter's lock among a pool of threads."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

Job = TypeVar("Job")
Result = TypeVar("Result")


def thread_count() -> int:
    """As many as OMP_NUM_THREADS allows, or else one to each core that the process may use."""
    if (allowed := os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()).isdecimal() and int(allowed):
        return int(allowed)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def spread(function: Callable[[Job], Result], jobs: Sequence[Job], threads: int) -> list[Result]:
    """The caller takes every job that no helper has started, so it never waits in a queue behind other callers."""
    if threads == 1 or len(jobs) == 1:
        return [function(job) for job in jobs]
    futures: dict[int, Future[Result]] = {}
    try:
        # Once the main thread has ended, the pool refuses new work.
        with suppress(RuntimeError):
            for i in range(1, len(jobs)):
                futures[i] = _pool(threads - 1, os.getpid()).submit(function, jobs[i])
        own = {i: function(job) for i, job in enumerate(jobs) if i not in futures or futures[i].cancel()}
        return [own[i] if i in own else futures[i].result() for i in range(len(jobs))]
    finally:
        for future in futures.values():
            future.cancel()


@cache
def _pool(helpers: int, process: int) -> "ThreadPoolExecutor":
    """A forked child has none of its parent's threads, so each process has a pool of its own."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(helpers, "staticlookup")
