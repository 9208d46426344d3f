"""Overlapping the stages of a scan or a job. Decompression, tokenisers and NumPy run without the interpreter's lock."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")


def read_ahead(items: Iterator[Item], count: int = 3) -> Iterator[Item]:
    """The same items in the same order, made in another thread while the caller works."""

    def following() -> Item | None:
        return next(items, None)

    with ThreadPoolExecutor(1) as thread:
        ahead = deque(thread.submit(following) for _ in range(count))
        while (item := ahead.popleft().result()) is not None:
            ahead.append(thread.submit(following))
            yield item
