"""A build's threads and child processes, and their garbage collector. None of this imports torch.

The children never outlive their use. Those of ProcessPoolExecutor outlive a killed parent, and it hangs if one dies
halfway through sending a result.
"""

import contextlib
import gc
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from queue import SimpleQueue
from types import ModuleType
from typing import Any, NamedTuple, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
_Call = tuple[Future[Any], Callable[..., Any], tuple[object, ...]]

# A signal that comes just before a wait, or goes to another thread, is only acted on once that wait ends.
_SECONDS_TO_A_WAIT = 0.2
_ITEMS_TO_A_SCANNER = 3


@contextlib.contextmanager
def collecting_rarely() -> Iterator[None]:
    """WordNet and the vocabulary are millions of long-lived objects, which the collector would walk again and again."""
    usual = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def read_ahead(items: Iterator[Item], count: int = 3) -> Iterator[Item]:
    """Makes the items in another thread, where decompression, tokenisers and NumPy run beside the caller."""

    def following() -> Item | None:
        return next(items, None)

    with ThreadPoolExecutor(1) as thread:
        ahead = deque(thread.submit(following) for _ in range(count))
        while (item := ahead.popleft().result()) is not None:
            ahead.append(thread.submit(following))
            yield item


def first_finished(calls: Collection[Future[Result]]) -> Future[Result]:
    while not (done := wait(calls, _SECONDS_TO_A_WAIT, FIRST_COMPLETED).done):
        pass
    return done.pop()


class ChildDiedError(Exception):
    pass


@contextlib.contextmanager
def child_processes(count: int) -> Iterator[Callable[..., Future[Any]]]:
    """Gives a `submit`, as an executor's. Each child starts when it is first needed, and has a thread to wait on it.

    Nothing waits for those threads: Ctrl-C can leave a future's lock held, and one of them stuck on it.
    """
    context = multiprocessing.get_context("spawn")  # CUDA and torch's threads do not survive a fork
    lifeline, held = context.Pipe(duplex=False)
    calls: SimpleQueue[_Call | None] = SimpleQueue()
    children: list[BaseProcess] = []

    def submit(function: Callable[..., Any], *arguments: object) -> Future[Any]:
        if len(children) < count:
            line, theirs = context.Pipe()
            child = context.Process(target=_serve, args=(theirs, lifeline, gc.get_threshold()[0]), daemon=True)
            with theirs, _without_main_module():
                child.start()
            children.append(child)
            threading.Thread(target=_relay, args=(calls, line, child), daemon=True).start()
        future: Future[Any] = Future()
        calls.put((future, function, arguments))
        return future

    with lifeline:
        try:
            yield submit
        finally:
            held.close()
            for child in children:
                calls.put(None)
                child.join()


@contextlib.contextmanager
def _without_main_module() -> Iterator[None]:
    """A spawned child would run the user's script again, and with it the build. It needs nothing from there."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


def _relay(calls: SimpleQueue[_Call | None], line: Connection, child: BaseProcess) -> None:
    def ask(function: Callable[..., Any], arguments: tuple[object, ...]) -> Any:
        try:
            line.send((function, arguments))
            result, error = line.recv()
        except (EOFError, OSError):
            child.join()
            raise ChildDiedError(f"exit code {child.exitcode}") from None
        if error:
            raise error
        return result

    with line:
        for future, function, arguments in iter(calls.get, None):
            try:
                future.set_result(ask(function, arguments))
            except Exception as error:  # noqa: BLE001 - raised again by the future
                future.set_exception(error)


def _serve(line: Connection, lifeline: Connection, collect_after: int) -> None:
    def exit_when_cut() -> None:
        with contextlib.suppress(BrokenPipeError):  # how Windows tells of a pipe that was closed already
            lifeline.poll(None)
        os._exit(0)

    gc.set_threshold(collect_after)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=exit_when_cut, daemon=True).start()
    with contextlib.suppress(EOFError, OSError):
        while True:
            line.send(_outcome(*line.recv()))


def _outcome(function: Callable[..., Any], arguments: tuple[object, ...]) -> tuple[Any, Exception | None]:
    try:
        return function(*arguments), None
    except Exception as error:  # noqa: BLE001 - raised again in the parent
        error.add_note(traceback.format_exc())
        return None, error


class Scanners(NamedTuple):
    processes: int
    submit: Callable[..., Future[Any]]

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Yields in order. It takes only a few items ahead, where `Executor.map` would take the whole corpus."""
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
