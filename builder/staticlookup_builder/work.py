"""The work folder: results stored under a digest of everything that they depend on, so none can be stale."""

import contextlib
import hashlib
import json
import zlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import filelock
import numpy as np

from staticlookup import InputError, TableError
from staticlookup._arrays import Array
from staticlookup._format.tensors import save_tensors, view_tensors
from staticlookup_builder.progress import note

# Raise this when a change to the code changes what is stored under a name.
_WORK_VERSION = 1
_LOCK = "builder.lock"
_STORE = "builder-store"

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


class Work:
    def __init__(self, folder: Path) -> None:
        if folder.exists() and not (folder.is_dir() and {path.name for path in folder.iterdir()} <= {_LOCK, _STORE}):
            raise InputError(f"{folder} holds something other than a build's work; choose another folder with --work")
        self.folder = folder
        self._store = folder / _STORE

    @property
    def is_new(self) -> bool:
        return not self._store.is_dir()

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        self._store.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self.folder / _LOCK).acquire(timeout=0)
        except filelock.Timeout:
            raise InputError(f"another build is using {self.folder}; wait for it, or choose another --work") from None
        with lock:
            for leftover in self._store.glob(".*"):
                leftover.unlink()
            yield

    def has(self, name: str) -> bool:
        return self._path(name).is_file()

    def load(self, name: str) -> Tensors | None:
        """None if nothing sound is stored under `name`."""
        path = self._path(name)
        if not path.is_file():
            return None
        with contextlib.suppress(TableError):
            tensors = view_tensors(path.read_bytes(), path)
            if np.array_equal(tensors.pop("checksum", []), _checksum(tensors)):
                return tensors
        note(f"{path} is damaged, and will be made again")
        return None

    def save(self, name: str, tensors: Mapping[str, Array]) -> None:
        draft = self._path(f".{name}")
        try:
            save_tensors(draft, {**tensors, "checksum": _checksum(tensors)})
            draft.replace(self._path(name))
        finally:
            draft.unlink(missing_ok=True)

    def cached(self, name: str, make: Callable[[], Tensors]) -> Tensors:
        if (tensors := self.load(name)) is None:
            self.save(name, tensors := make())
        return tensors

    def _path(self, name: str) -> Path:
        return self._store / f"{name}.safetensors"


def _checksum(tensors: Mapping[str, Array]) -> Array:
    return np.array(
        [zlib.crc32(np.ascontiguousarray(tensors[name]).reshape(-1).data) for name in sorted(tensors)], np.uint32
    )
