"""A saved index: one SQLite database, described in docs/format.md, which holds each segment's members as blobs.

A save is one transaction, which adds the new segments and deletes those that they replace. Write-ahead logging lets a
reader keep the state that it opened while another process saves.
"""

import os
import sqlite3
import threading
import weakref
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from staticlookup._errors import InputError
from staticlookup._files.atomic import clear_leftovers, replacing
from staticlookup._files.disk import names_in
from staticlookup.documents import _version_1 as version_1
from staticlookup.documents._origins import Origin
from staticlookup.documents._records import line_of, value_of
from staticlookup.documents._segments import MEMBERS, Segment

FILE_NAME = "index.sqlite"
VERSION = 2
_APPLICATION = int.from_bytes(b"slix")
_SCHEMA = f"""
    PRAGMA page_size = 16384; PRAGMA auto_vacuum = FULL;
    PRAGMA application_id = {_APPLICATION}; PRAGMA user_version = {VERSION};
    CREATE TABLE members (segment TEXT, name TEXT, crc INTEGER, data BLOB, UNIQUE (segment, name));
"""
_WHOLE = ""  # stands for the segment of what is about the whole index
# A smaller index is read at once. A larger one is read at its first search, and until then the log cannot be emptied.
_READ_AT_ONCE = 32 << 20
_LONGEST_LOG = 64 << 20
_PATIENCE = 600  # seconds
_OF_THE_SYSTEM = (
    *(sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN),
    *(sqlite3.SQLITE_READONLY, sqlite3.SQLITE_BUSY, sqlite3.SQLITE_TOOBIG),
)

Stamp = tuple[str, ...]  # the names of the segments

# No connection may cross a fork, so a fork waits for those in use and ends the snapshots.
_CONNECTED = threading.RLock()
_snapshots: "weakref.WeakSet[Snapshot]" = weakref.WeakSet()


class _DamagedError(InputError):
    pass


class Saved(NamedTuple):
    """`rules` is the version of the rules for terms. `files` is the command's record of what it has read, in JSON."""

    origin: Origin
    rules: int
    segments: list[Segment]
    files: bytes

    @property
    def stamp(self) -> Stamp:
        return tuple(segment.name for segment in self.segments)


class Snapshot:
    """One state of a database, from which members are read as they are needed."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._connection = _connect(path)
        self.close = weakref.finalize(self, self._connection.close)
        self._segments: weakref.WeakSet[Segment] = weakref.WeakSet()
        self._connection.execute("BEGIN")

    def saved(self) -> Saved:
        saved = _read_saved(self._connection, self._path, self._read)
        self._segments.update(saved.segments)
        _snapshots.add(self)
        return saved

    def finish(self) -> None:
        """Reads all that may still be asked for."""
        with _CONNECTED:
            for segment in list(self._segments):
                for member in MEMBERS:
                    segment[member]
            self._segments.clear()
            self.close()
            _snapshots.discard(self)

    def _read(self, segment: str, rows: tuple[int, int, int], member: str) -> bytes:
        with _CONNECTED, _reporting(self._path):
            raw = _read(self._connection, segment, member)
            _check(member, raw, *rows)
            return raw


def finish_reading(segments: list[Segment] | None = None) -> None:
    """Ends the snapshots that any of these segments is read from; by default, all."""
    if _snapshots:
        with _CONNECTED:
            for snapshot in list(_snapshots):
                if segments is None or any(segment in snapshot._segments for segment in segments):
                    snapshot.finish()


def _before_fork() -> None:
    _CONNECTED.acquire()
    finish_reading()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_CONNECTED.release, after_in_child=_CONNECTED.release)


def is_index(folder: Path) -> bool:
    return (folder / FILE_NAME).is_file() or version_1.is_index(folder)


def may_be_index(folder: Path) -> bool:
    """Also if the folder holds only a file with the name of version 1, as a damaged index does."""
    if is_index(folder):
        return True
    return folder.is_dir() and [name for name in names_in(folder) if not name.startswith(".")] == [version_1.FILE_NAME]


def check_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; an index needs a folder")


def check_exists(folder: Path) -> None:
    if not may_be_index(folder) and not (folder / FILE_NAME).is_file():  # a save may have just replaced version 1
        raise InputError(f"{folder} is no saved index: it has no {FILE_NAME}")


@contextmanager
def taking_turns(folder: Path) -> Iterator[None]:
    """One writer at a time. Readers need none."""
    from filelock import FileLock

    check_folder(folder)
    path = folder.resolve() / ".adding.lock"
    is_new = not folder.exists()
    while True:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not os.access(path.parent, os.W_OK) and path.parent.exists():
            raise PermissionError(f"cannot write in {folder}: it is read-only")
        with path.open("ab") as file, FileLock(path):
            try:
                if not os.path.samestat(os.fstat(file.fileno()), path.stat()):
                    continue
            except FileNotFoundError:  # the last writer removed the file that this one waited for
                continue
            try:
                yield
            finally:
                with suppress(OSError):  # Windows removes no open file
                    path.unlink()
                    if is_new:
                        path.parent.rmdir()  # only if nothing was saved
            return


def read_index(folder: Path) -> Saved | version_1.Saved:
    check_exists(folder)
    if not (path := folder / FILE_NAME).is_file():
        with suppress(FileNotFoundError):
            return version_1.read_index(folder)
    with _CONNECTED, _reporting(path):
        snapshot = Snapshot(path)
        try:
            saved = snapshot.saved()
            if path.stat().st_size < _READ_AT_ONCE or not _is_writable(path):
                snapshot.finish()
        except BaseException:
            _snapshots.discard(snapshot)
            snapshot.close()
            raise
    return saved


def write_index(folder: Path, saved: Saved, expected: Stamp | None) -> None:
    """Within `taking_turns`. With `expected`, no other index than the one with that stamp is replaced."""
    path = folder.resolve() / FILE_NAME
    with _CONNECTED:
        if path.exists():
            try:
                return _update(path, saved, expected)
            except _DamagedError:
                if expected is not None or not _was_index(path):
                    raise
        return _create(path, saved, expected)


def _was_index(path: Path) -> bool:
    """By the place in SQLite's header for the application. An empty file has nothing to lose."""
    with path.open("rb") as file:
        header = file.read(72)
    return not header or int.from_bytes(header[68:]) == _APPLICATION


def _create(path: Path, saved: Saved, expected: Stamp | None) -> None:
    former = path.with_name(version_1.FILE_NAME) if version_1.is_index(path.parent) else None
    if former and expected is not None and version_1.read_index(path.parent).stamp != expected:
        raise _changed_meanwhile(path)
    with replacing(path) as temporary, _reporting(path, is_writing=True):
        temporary.touch(0o600 if former else 0o666)
        with closing(sqlite3.connect(temporary, isolation_level=None)) as connection:
            connection.executescript(f"PRAGMA journal_mode = OFF; {_SCHEMA} BEGIN;")
            _write(connection, saved, ())
            connection.execute("COMMIT")
            connection.execute("PRAGMA journal_mode = WAL")
        if former:
            temporary.chmod(former.stat().st_mode)
        for ending in ("-wal", "-shm"):  # of a database that was deleted
            path.with_name(path.name + ending).unlink(missing_ok=True)
    if former:
        former.unlink()


def _update(path: Path, saved: Saved, expected: Stamp | None) -> None:
    clear_leftovers(path)
    with suppress(FileNotFoundError):
        if _log_of(path).stat().st_size > _LONGEST_LOG:
            finish_reading()
    if not _is_writable(path):
        raise PermissionError(f"cannot write {path}: it or its folder is read-only")
    with _reporting(path, is_writing=True), closing(_connect(path)) as connection:
        # Removed texts are overwritten.
        connection.executescript("PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 0; BEGIN IMMEDIATE;")
        held = _read_saved(connection, path, None).stamp
        if expected is not None and held not in (expected, saved.stamp):
            raise _changed_meanwhile(path)
        connection.executemany("DELETE FROM members WHERE segment = ?", zip(set(held) - set(saved.stamp)))
        _write(connection, saved, held)
        connection.execute("COMMIT")


def _write(connection: sqlite3.Connection, saved: Saved, held: Stamp) -> None:
    def put(segment: str, name: str, raw: bytes) -> None:
        row = segment, name, _checksum(segment, name, raw), raw
        connection.execute("INSERT OR REPLACE INTO members VALUES (?, ?, ?, ?)", row)

    present = set(held)
    for segment in saved.segments:
        for member in () if segment.name in present else MEMBERS:
            put(segment.name, member, segment.dump(member))
    listed = [(segment.name, segment.count, segment.row_count) for segment in saved.segments]
    put(_WHOLE, "about", line_of({"table": saved.origin._asdict(), "rules": saved.rules, "segments": listed}))
    put(_WHOLE, "files", saved.files)


def _read_saved(connection: sqlite3.Connection, path: Path, read: Any) -> Saved:
    [[application]], [[version]] = (connection.execute(f"PRAGMA {name}") for name in ("application_id", "user_version"))
    if application != _APPLICATION:
        raise ValueError("it is no index")
    if version > VERSION:
        raise InputError(
            f"{path} is an index of version {version}, and this release reads up to version {VERSION}; upgrade with "
            "`pip install -U staticlookup`"
        )
    about = value_of(_read(connection, _WHOLE, "about"))
    origin = Origin.of(about["table"])
    segments = [
        Segment(count, rows, {}, read and partial(read, name, (count, rows, origin.dimensions)), name)
        for name, count, rows in about["segments"]
    ]
    return Saved(origin, about["rules"], segments, _read(connection, _WHOLE, "files"))


def _read(connection: sqlite3.Connection, segment: str, name: str) -> bytes:
    [(row, crc)] = connection.execute("SELECT rowid, crc FROM members WHERE segment = ? AND name = ?", (segment, name))
    with connection.blobopen("members", "data", row, readonly=True) as blob:
        raw: bytes = blob.read()
    if _checksum(segment, name, raw) != crc:
        raise ValueError(f"the checksum of some {name} is wrong")
    return raw


def _checksum(segment: str, name: str, raw: bytes) -> int:
    return zlib.crc32(raw, zlib.crc32(f"{segment}/{name}".encode()))


def _check(member: str, raw: bytes, count: int, rows: int, dimensions: int) -> None:
    """The compiled scan relies on this."""
    sizes = {"codes": rows * ((dimensions + 1) // 2), "steps": 4 * rows, "spans": 8 * rows, "lengths": 4 * count}
    fits = len(raw) == sizes.get(member, len(raw)) and not (member in ("postings", "ids") and len(raw) % 8)
    if member == "firsts":
        firsts = np.frombuffer(raw, "<u4")
        fits = (
            len(firsts) == count + 1 and (firsts[0], firsts[-1]) == (0, rows) and bool((firsts[1:] > firsts[:-1]).all())
        )
    if not fits:
        raise ValueError(f"some {member} do not fit their segment")


def _connect(path: Path) -> sqlite3.Connection:
    """Reading a database with a log takes the right to make files beside it, unless those are there."""
    mode = "mode=rw" if _is_writable(path) else "mode=ro" if _log_of(path).exists() else "immutable=1"
    address = f"{path.resolve().as_uri()}?{mode}"
    return sqlite3.connect(address, _PATIENCE, isolation_level=None, check_same_thread=False, uri=True)


def _is_writable(path: Path) -> bool:
    return os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)


def _log_of(path: Path) -> Path:
    return path.with_name(f"{path.name}-wal")


def _changed_meanwhile(path: Path) -> InputError:
    return InputError(
        f"{path.parent} has changed since this index was opened or saved, so it is not replaced; open it again and "
        "change that, save elsewhere, or pass `overwrite=True`"
    )


@contextmanager
def _reporting(path: Path, *, is_writing: bool = False) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (sqlite3.Error, ValueError, LookupError, TypeError) as error:
        if getattr(error, "sqlite_errorcode", 0) & 255 in _OF_THE_SYSTEM:
            advice = ". Nothing there was changed" if is_writing else ""
            raise OSError(f"cannot {'write' if is_writing else 'read'} {path}: {error}{advice}") from None
        advice = "it is not replaced; move it, or save elsewhere" if is_writing else "index the texts again"
        raise _DamagedError(f"{path} is damaged or no index ({error!s:.200}); {advice}") from None
