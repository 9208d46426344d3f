"""Writing a file or a folder whole or not at all, through a hidden temporary one beside it.

That is `.NAME.ID.partial`. Its writer holds `.NAME.ID.lock`, which the system frees if the writer is killed, and moves
a folder that is being replaced to `.NAME.ID.previous`.
"""

import gc
import glob
import os
import shutil
import stat
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import reduce
from operator import or_
from pathlib import Path

from staticlookup._files.disk import explaining_no_room

_ADVICE = "Nothing there was changed; free some space or choose another place, and try again"
_ACCESS_DENIED, _SHARING_VIOLATION = 5, 32  # the error codes of Windows
_PAUSES = (0.0, 0.1, 0.4, 1.5)  # seconds


@contextmanager
def replacing(target: Path, *, folder: bool = False, beside: Path | None = None) -> Iterator[Path]:
    """Gives a path to fill, or with `folder` an empty folder. Unless the block fails, that then replaces `target`.

    While it is filled, it is no more open than `target`, whose mode and group it takes in the end. It lies next to
    `target`, or next to `beside` if the target's folder may hold nothing else.
    """
    place = beside or target
    temporary = place.with_name(f".{place.name}.{uuid.uuid4().hex[:8]}.partial")
    with explaining_no_room(target, _ADVICE), _explaining_in_use(target):
        place.parent.mkdir(parents=True, exist_ok=True)
        clear_leftovers(place)
        with _locked(temporary, wait=True):
            try:
                mode = 0o777
                with suppress(FileNotFoundError):
                    mode = target.stat().st_mode | stat.S_IRWXU
                if folder:
                    temporary.mkdir(mode & 0o777)
                elif target.is_file():
                    temporary.touch(mode & 0o666)
                yield temporary
                if not folder:
                    _keep_mode(temporary, target)
                    temporary.replace(target)
                    return
                if target.exists():
                    _keep_modes(temporary, target)
                    _rename_once_free(target, temporary.with_suffix(".previous"))
                _rename_once_free(temporary, target)
            finally:
                _settle(temporary, target)  # it puts the old folder back if this failed halfway


def moved_aside(target: Path) -> Path | None:
    """Finds the old folder between the two renames of `replacing`, when the new one lies beside it."""
    return next(
        (path for path in _leftovers(target.resolve(), "previous") if path.with_suffix(".partial").exists()), None
    )


def clear_leftovers(target: Path) -> None:
    """Removes the temporary files of writers that were killed, and puts back a folder that one had just moved aside."""
    target = target.resolve()
    for temporary in {path.with_suffix(".partial") for path in _leftovers(target, "*")}:
        # A lock that is held raises TimeoutError. Another user's leftovers are no reason to fail either.
        with suppress(TimeoutError, PermissionError), _locked(temporary, wait=False):
            _settle(temporary, target)


def _leftovers(target: Path, suffix: str) -> Iterator[Path]:
    return target.parent.glob(f".{glob.escape(target.name)}.{'[0-9a-f]' * 8}.{suffix}")


def _keep_modes(temporary: Path, target: Path) -> None:
    """A file that the old folder lacks is open to nobody whom all the old files shut out."""
    allowed = reduce(or_, (path.stat().st_mode for path in target.iterdir() if path.is_file()), 0)
    for path in temporary.iterdir():
        if (target / path.name).exists():
            _keep_mode(path, target / path.name)
        elif allowed and path.is_file():
            path.chmod(path.stat().st_mode & (allowed | stat.S_IRWXU))
    _keep_mode(temporary, target)


def _keep_mode(new: Path, old: Path) -> None:
    if not old.exists():
        return
    status = old.stat()
    mode = stat.S_IMODE(status.st_mode)
    if sys.platform != "win32":
        with suppress(OSError):  # only root may give a file away
            os.chown(new, status.st_uid, -1)
        with suppress(OSError):
            os.chown(new, -1, status.st_gid)
        if new.stat().st_gid != status.st_gid:  # another group gets no more than everyone had
            mode &= ~stat.S_IRWXG | mode << 3
    with suppress(PermissionError):  # some file systems have no modes
        new.chmod(mode)


def _is_in_use(error: OSError) -> bool:
    """Windows moves or replaces no file that is open or mapped, and no folder that holds one."""
    return getattr(error, "winerror", None) in (_ACCESS_DENIED, _SHARING_VIOLATION) and error.filename2 is not None


def _rename_once_free(folder: Path, name: Path) -> None:
    """A table that was dropped keeps its files until it is collected, and a virus scanner holds new ones a moment."""
    for pause in _PAUSES:
        try:
            folder.rename(name)
            return
        except PermissionError as error:
            if not _is_in_use(error):
                raise
        gc.collect()
        time.sleep(pause)
    folder.rename(name)


@contextmanager
def _explaining_in_use(target: Path) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        if not _is_in_use(error):
            raise
        raise PermissionError(
            error.errno,
            f"cannot replace {target}: it is open in this or another program, or read-only. Nothing there was "
            "changed; close it (in Python, `del` the table and its arrays) or choose another name, and try again",
        ) from None


@contextmanager
def _locked(temporary: Path, wait: bool) -> Iterator[None]:
    from filelock import FileLock

    path = temporary.with_suffix(".lock")
    held = FileLock(path).acquire(blocking=wait)
    try:
        with held:
            yield
    finally:
        with suppress(PermissionError):  # on Windows, while another writer is trying the lock
            path.unlink(missing_ok=True)


def _settle(temporary: Path, target: Path) -> None:
    previous = temporary.with_suffix(".previous")
    if temporary.exists() and previous.exists() and not target.exists():
        previous.rename(target)
    # In this order, since half of an old folder beside the new one would be taken for a whole one.
    if temporary.is_file():
        temporary.unlink()
    shutil.rmtree(temporary, ignore_errors=True)
    shutil.rmtree(previous, ignore_errors=True)
