"""Where a build's scans and shards run: in its own process, or on all the cores and GPUs of its machine.

Ray's ActorPool would do for Ray, but for a lost node: it gives work to an actor that has nowhere to start again, and
waits for ever. Here a worker gets work only once it has answered.
"""

import contextlib
import itertools
import pickle
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, TypeVar

import torch

from staticlookup import InputError
from staticlookup_builder.runtime.devices import resolve_device
from staticlookup_builder.runtime.processes import ChildDiedError, Scanners, child_processes, first_finished
from staticlookup_builder.runtime.progress import note

Item = TypeVar("Item")
Result = TypeVar("Result")
Worker = Callable[..., Future[Any]]  # runs a function with its arguments in the worker's process

_LOSSES_TO_A_WORKER = 3  # with nothing finished in between
# A process is worth starting for this many bytes of corpus. Each takes about a gigabyte of memory.
_BYTES_TO_A_SCANNER = 16 << 20
_MOST_SCANNERS = 8

_task: Callable[[Any], Any]  # within a worker


@dataclass
class WorkerPool:
    """No worker starts until there is work."""

    size: int
    start: Callable[[int], Worker]  # makes the worker for a place
    lost: tuple[type[Exception], ...]  # what a call raises once its worker has died
    share: Callable[[bytes], object] = bytes  # readies a large argument for sending to them all
    _workers: dict[int, Worker] = field(default_factory=dict)

    def map(self, task: Callable[[Item], Result], items: Iterable[tuple[int, Item]]) -> Iterator[tuple[int, Result]]:
        """Each item's number and result, as they finish. `task` goes to each worker once, however large it is."""
        items = iter(items)
        if not (waiting := list(itertools.islice(items, 1))):
            return
        shared, losses = self.share(pickle.dumps(task)), 0
        calls: dict[Future[Any], tuple[int, tuple[int, Item] | None]] = {
            self._call(place, _take_on, shared): (place, None) for place in range(self.size)
        }
        free: list[int] = []
        while waiting or any(entry for _, entry in calls.values()):
            done = first_finished(calls)
            place, entry = calls.pop(done)
            if isinstance(error := done.exception(), self.lost):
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
            self._workers[place] = self.start(place)
        return self._workers[place](function, argument)

    def _dismiss(self, place: int, error: Exception, losses: int) -> None:
        cause = " ".join(str(error).split())
        if losses >= _LOSSES_TO_A_WORKER * self.size:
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


class Machine:
    """A build runs on this machine, unless a Ray cluster takes its place."""

    def device(self, name: str) -> torch.device:
        return resolve_device(name)

    @contextlib.contextmanager
    def scanners(self, corpus_bytes: int) -> Iterator[Scanners | None]:
        count = min(torch.get_num_threads(), _MOST_SCANNERS, corpus_bytes // _BYTES_TO_A_SCANNER)
        try:
            with child_processes(count) if count > 1 else contextlib.nullcontext() as submit:
                yield Scanners(count, submit) if submit else None
        except ChildDiedError as error:
            raise InputError(
                f"one of the {count} processes that scan the corpus died ({error}), perhaps for lack of memory; "
                "run the same command again, with OMP_NUM_THREADS set lower for fewer of them"
            ) from None

    @contextlib.contextmanager
    def pool(self, device: torch.device) -> Iterator[WorkerPool | None]:
        count = _devices(device)
        with contextlib.ExitStack() as children:

            def start(place: int) -> Worker:
                submit = children.enter_context(child_processes(1))
                submit(_settle, device, place, max(1, torch.get_num_threads() // count))
                return submit

            yield WorkerPool(count, start, (ChildDiedError,)) if count > 1 else None


def _devices(device: torch.device) -> int:
    """One process keeps all of a CPU's cores busy."""
    return torch.cuda.device_count() if device.type == "cuda" else 1


def _settle(device: torch.device, number: int, threads: int) -> None:
    torch.set_num_threads(threads)
    if device.type == "cuda":
        torch.cuda.set_device(number)
