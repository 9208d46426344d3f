"""Files and folders: checksums, system files, a full disk, and which files a name means."""

import errno
import glob
import hashlib
import os
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import zipfile

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_SYSTEM_FILES = {".ds_store", "__macosx", "thumbs.db", "ehthumbs.db", "desktop.ini", ".directory", ".ipynb_checkpoints"}


def is_system_file(name: str) -> bool:
    """Tells whether a file manager or a notebook leaves this name in a folder that is merely viewed or copied."""
    return name.lower() in _SYSTEM_FILES or name.startswith("._")


def names_in(folder: "Path | zipfile.Path") -> list[str]:
    """Returns them in order, and without system files."""
    return sorted(path.name for path in folder.iterdir() if not is_system_file(path.name))


@contextmanager
def explaining_no_room(target: Path, advice: str) -> Iterator[None]:
    """Names what the user asked to have written, and not the temporary file."""
    try:
        yield
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise OSError(error.errno, f"cannot write {target}: {os.strerror(error.errno)}. {advice}") from None


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def expand_wildcards(names: Iterable[str | Path] | None) -> list[str]:
    """Does what a Unix shell does, and those of Windows do not. A name that exists, or that matches nothing, stays."""
    expanded = []
    for name in map(str, names or ()):
        # pathlib raises on names that are no paths.
        found = [] if os.path.exists(name) else sorted(glob.glob(name, recursive=True))  # noqa: PTH110, PTH207
        expanded += [match for match in found if not is_system_file(Path(match).name)] or [name]
    return expanded


def is_same_place(first: Path, second: Path) -> bool:
    """New names that differ only in case count as one, since on Windows and macOS they will be."""
    first, second = first.resolve(), second.resolve()
    if first.exists() or second.exists():
        return first.exists() and second.exists() and first.samefile(second)
    if len({unicodedata.normalize("NFD", path.name).casefold() for path in (first, second)}) > 1:
        return False
    return is_same_place(first.parent, second.parent) if first.name else first == second


def lies_within(path: Path, folder: Path) -> bool:
    """Tells whether it is `folder`, or anywhere below."""
    path = path.resolve()
    return any(is_same_place(each, folder) for each in (path, *path.parents))
