"""Where a build's scans and shards run: in its own process, or on all the cores and GPUs of its machine."""

import contextlib
from collections.abc import Iterator

import torch

from staticlookup import InputError
from staticlookup_builder.runtime.devices import resolve_device
from staticlookup_builder.runtime.workers.children import ChildDiedError, child_processes
from staticlookup_builder.runtime.workers.pool import Worker, WorkerPool
from staticlookup_builder.runtime.workers.scanners import Scanners

# A process is worth starting for this many bytes of corpus. Each takes about a gigabyte of memory.
_BYTES_TO_A_SCANNER = 16 << 20
_MOST_SCANNERS = 8


class Host:
    """Where a build runs. This one has no process but its own."""

    def device(self, name: str) -> torch.device:
        """The kind that the model will run on."""
        return resolve_device(name)

    @contextlib.contextmanager
    def scanners(self, corpus_bytes: int) -> Iterator[Scanners | None]:
        yield None

    @contextlib.contextmanager
    def pool(self, device: torch.device) -> Iterator[WorkerPool | None]:
        yield None


class Machine(Host):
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
