"""Processes that scan the corpus, one to a core. They never import torch."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import Any, NamedTuple, TypeVar

from staticlookup_builder.runtime.workers.waiting import first_finished

Item = TypeVar("Item")
Result = TypeVar("Result")

_ITEMS_TO_A_SCANNER = 3


class Scanners(NamedTuple):
    processes: int
    submit: Callable[..., Future[Any]]

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """In order. Unlike `Executor.map`, it takes only a few items ahead, which could add up to the whole corpus."""
        ahead: deque[Future[Result]] = deque()
        for item in items:
            ahead.append(self.submit(function, item))
            if len(ahead) > _ITEMS_TO_A_SCANNER * self.processes:
                yield first_finished([ahead.popleft()]).result()
        while ahead:
            yield first_finished([ahead.popleft()]).result()

    def as_finished(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Each item is taken as late as it can be, with one waiting for the next free process."""
        running: set[Future[Result]] = set()
        for item in items:
            running.add(self.submit(function, item))
            if len(running) > self.processes:
                running.remove(finished := first_finished(running))
                yield finished.result()
        while running:
            running.remove(finished := first_finished(running))
            yield finished.result()
