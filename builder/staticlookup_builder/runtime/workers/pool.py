"""Processes that each keep a model loaded and take the next shard when they are free.

Ray's ActorPool would do for Ray, but for a lost node: it gives work to an actor that has nowhere to start again, and
waits for ever. Here a worker gets work only once it has answered.
"""

import itertools
import pickle
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import Any, TypeVar

from staticlookup import InputError
from staticlookup_builder.runtime.progress import note
from staticlookup_builder.runtime.workers.waiting import first_finished

Item = TypeVar("Item")
Result = TypeVar("Result")
Worker = Callable[..., Future[Any]]  # runs a function with its arguments in the worker's process

_LOSSES_TO_A_WORKER = 3  # with nothing finished in between

_task: Callable[[Any], Any]  # within a worker


class WorkerPool:
    """`start` makes the worker for a place; `lost` is what a call raises once its worker has died; `share` readies a
    large argument for sending to them all. Nobody starts until there is work.
    """

    def __init__(
        self,
        size: int,
        start: Callable[[int], Worker],
        lost: tuple[type[Exception], ...],
        share: Callable[[bytes], object] = bytes,
    ) -> None:
        self._size = size
        self._start = start
        self._lost = lost
        self._share = share
        self._workers: dict[int, Worker] = {}

    def map(self, task: Callable[[Item], Result], items: Iterable[tuple[int, Item]]) -> Iterator[tuple[int, Result]]:
        """Each item's number and result, as they finish. `task` goes to each worker once, however large it is."""
        items = iter(items)
        if not (waiting := list(itertools.islice(items, 1))):
            return
        shared, losses = self._share(pickle.dumps(task)), 0
        calls: dict[Future[Any], tuple[int, tuple[int, Item] | None]] = {
            self._call(place, _take_on, shared): (place, None) for place in range(self._size)
        }
        free: list[int] = []
        while waiting or any(entry for _, entry in calls.values()):
            done = first_finished(calls)
            place, entry = calls.pop(done)
            if isinstance(error := done.exception(), self._lost):
                self._dismiss(place, error, losses := losses + 1)
                calls[self._call(place, _take_on, shared)] = place, None
                waiting += [entry] if entry else []
            elif error:
                raise error
            else:
                free.append(place)
            while free and waiting:
                place, given = free.pop(), waiting.pop()
                calls[self._call(place, _run, given[1])] = place, given
                waiting = waiting or list(itertools.islice(items, 1))
            if entry and not error:
                losses = 0
                yield entry[0], done.result()

    def _call(self, place: int, function: Callable[[Any], Any], argument: object) -> Future[Any]:
        if place not in self._workers:
            self._workers[place] = self._start(place)
        return self._workers[place](function, argument)

    def _dismiss(self, place: int, error: Exception, losses: int) -> None:
        cause = " ".join(str(error).split())
        if losses >= _LOSSES_TO_A_WORKER * self._size:
            raise InputError(
                f"workers died {losses} times in a row, perhaps for lack of memory. Finished work is kept: mend the "
                f"cause and run the same command again. The last said: {cause:.500}"
            )
        note("a worker died; another will take over its work")
        del self._workers[place]


def _take_on(task: bytes) -> None:
    """Unpacked here, so that a model that this machine lacks is an error of the call, with its own message."""
    global _task
    _task = pickle.loads(task)


def _run(item: object) -> Any:
    return _task(item)
