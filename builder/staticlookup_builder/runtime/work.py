"""The work folder: results stored under a digest of everything that they depend on, so none can be stale."""

import contextlib
import hashlib
import json
import re
import zlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import filelock
import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from staticlookup import InputError
from staticlookup._files.disk import explaining_no_room, lies_within, names_in
from staticlookup._maths.linalg import Array
from staticlookup._store.tensors import save_tensors
from staticlookup_builder.runtime.progress import note

# Raise this when a change to the code changes what is stored under a name.
_WORK_VERSION = 1
_LOCK = "builder.lock"
_STORE = "builder-store"
# The tasks of an array each hold the folder's lock for a moment as they start.
_TASK_PATIENCE_SECONDS = 30
_WHEN_FULL = (
    "Finished work is kept there; free some space, or move the folder and name it with --work, "
    "and run the same command again"
)

Tensors = dict[str, Array]


def digest(*inputs: object) -> str:
    state = hashlib.sha256(str(_WORK_VERSION).encode())
    for value in inputs:
        if isinstance(value, np.ndarray):
            state.update(f"{value.dtype}{value.shape}".encode())
            state.update(np.ascontiguousarray(value).reshape(-1).data)
        else:
            state.update(json.dumps(value).encode() + b"\n")
    return state.hexdigest()[:32]


def default_work_folder(table: Path) -> Path:
    table = table.resolve()
    return table.with_name(f"{table.name}.work")


def is_work_or_store(folder: Path) -> bool:
    return folder.name == _STORE or (folder / _STORE).is_dir()


class Share(NamedTuple):
    """One task of an array, counted from 0."""

    task: int
    tasks: int

    @staticmethod
    def parse(text: str) -> "Share":
        if (found := re.fullmatch(r"(\d{1,9})/(\d{1,9})", text.strip())) and int(found[1]) < int(found[2]):
            return Share(int(found[1]), int(found[2]))
        raise InputError(f"--shard {text!r}: expected I/N with I from 0 to N - 1, such as 0/8 for the first of eight")


class WorkFolder:
    """With a `share`, the other tasks of the array use the folder at the same time."""

    def __init__(self, folder: Path, share: Share | None = None) -> None:
        if folder.exists() and not (folder.is_dir() and set(names_in(folder)) <= {_LOCK, _STORE}):
            raise InputError(f"{folder} holds something other than a build's work; choose another folder with --work")
        self.folder = folder
        self.share = share
        self._store = folder / _STORE

    @property
    def is_new(self) -> bool:
        return not self._store.is_dir()

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps out every other build, but for the other tasks of an array. The system frees a dead holder's locks."""
        with explaining_no_room(self.folder, _WHEN_FULL):
            self._store.mkdir(parents=True, exist_ok=True)
        with contextlib.ExitStack() as held:
            if self.share:
                with self._acquire(self.folder / _LOCK, _TASK_PATIENCE_SECONDS):
                    held.enter_context(self._acquire(self._store / f".task-{self.share.task}.lock"))
            else:
                held.enter_context(self._acquire(self.folder / _LOCK))
                for task in self._store.glob(".task-*.lock"):
                    with self._acquire(task):
                        pass
                for name in names_in(self._store):
                    if name.startswith("."):
                        (self._store / name).unlink(missing_ok=True)
            yield

    @contextlib.contextmanager
    def claim(self, name: str, wait: bool = True) -> Iterator[bool]:
        """Whether this process alone may make `name` now. Without `wait`, it may not while another task does."""
        with contextlib.ExitStack() as held:
            claimed = True
            if self.share:
                lock = filelock.FileLock(self._store / f".{name}.lock", thread_local=False)
                try:
                    held.enter_context(lock.acquire(blocking=False))
                except filelock.Timeout:
                    if claimed := wait:
                        note(f"waiting for another task to make {name}")
                        held.enter_context(lock.acquire(poll_interval=0.5))
            yield claimed

    def has(self, name: str) -> bool:
        return self._path(name).is_file()

    def load(self, name: str) -> Tensors | None:
        """Gives None if nothing sound is stored under `name`."""
        path = self._path(name)
        if not path.is_file():
            return None
        with contextlib.suppress(SafetensorError):
            tensors = load_file(path)
            if np.array_equal(tensors.pop("checksum", []), _checksum(tensors)):
                return tensors
        note(f"{path} is damaged, and will be made again")
        return None

    def save(self, name: str, tensors: Mapping[str, Array]) -> None:
        temporary = self._path(f".{name}")
        try:
            with explaining_no_room(self.folder, _WHEN_FULL):
                save_tensors(temporary, {**tensors, "checksum": _checksum(tensors)})
                temporary.replace(self._path(name))
        finally:
            temporary.unlink(missing_ok=True)

    def cached(self, name: str, make: Callable[[], Tensors]) -> Tensors:
        # Tasks that all need a sound result read it side by side.
        if self.share and (tensors := self.load(name)) is not None:
            return tensors
        with self.claim(name):
            if (tensors := self.load(name)) is None:
                self.save(name, tensors := make())
        return tensors

    def _acquire(self, path: Path, patience: float = 0) -> contextlib.AbstractContextManager[object]:
        try:
            return filelock.FileLock(path).acquire(timeout=patience)
        except filelock.Timeout:
            raise InputError(f"another build is using {self.folder}; wait for it, or choose another --work") from None

    def _path(self, name: str) -> Path:
        return self._store / f"{name}.safetensors"


def open_work(out: Path, folder: Path | None, share: Share | None = None) -> WorkFolder:
    """Opens the work folder of a build or a study that writes to `out`."""
    work = WorkFolder(folder or default_work_folder(out), share)
    if lies_within(work.folder, out) or lies_within(out, work.folder):
        raise InputError(f"the work folder {work.folder} and {out} must lie outside each other")
    return work


def _checksum(tensors: Mapping[str, Array]) -> Array:
    return np.array(
        [zlib.crc32(np.ascontiguousarray(tensors[name]).reshape(-1).data) for name in sorted(tensors)], np.uint32
    )
