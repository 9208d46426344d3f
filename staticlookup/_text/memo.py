"""Remembering a function's answers, where it is called for every token."""

from collections.abc import Callable
from typing import Generic, TypeVar

Answer = TypeVar("Answer")

_MOST_KEYS = 1 << 17
_LONGEST_KEY = 100


class Memo(dict[bytes, Answer], Generic[Answer]):
    """It starts again when it is full, so an answer costs one lookup, where `lru_cache` also moves it in a list."""

    def __init__(self, function: Callable[[bytes], Answer]) -> None:
        self._function = function

    def __missing__(self, key: bytes) -> Answer:
        if len(self) >= _MOST_KEYS:
            self.clear()
        answer = self._function(key)
        if len(key) <= _LONGEST_KEY:
            self[key] = answer
        return answer
