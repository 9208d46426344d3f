"""Waiting for other processes without missing Ctrl-C."""

from collections.abc import Collection
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import TypeVar

Result = TypeVar("Result")

# A signal that comes just before a wait, or goes to another thread, is only acted on once that wait ends.
_SECONDS_TO_A_WAIT = 0.2


def first_finished(calls: Collection[Future[Result]]) -> Future[Result]:
    while not (done := wait(calls, _SECONDS_TO_A_WAIT, FIRST_COMPLETED).done):
        pass
    return done.pop()
