"""Processes that scan the corpus, one to a core. They never import torch."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import Any, NamedTuple, TypeVar

from staticlookup_builder.runtime.workers.waiting import first_finished

Item = TypeVar("Item")
Result = TypeVar("Result")


class Scanners(NamedTuple):
    processes: int
    submit: Callable[..., Future[Any]]

    def map(self, function: Callable[[Item], Result], items: Iterable[Item], each: int = 3) -> Iterator[Result]:
        """In order. Unlike `Executor.map`, it takes only `each` items to a process ahead, and not the whole corpus."""
        ahead: deque[Future[Result]] = deque()
        for item in items:
            ahead.append(self.submit(function, item))
            if len(ahead) > each * self.processes:
                yield first_finished([ahead.popleft()]).result()
        while ahead:
            yield first_finished([ahead.popleft()]).result()
