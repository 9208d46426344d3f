"""What every reader and writer of folders needs: checksums, the system's litter, and telling of a full disk."""

import errno
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_LITTER = {".ds_store", "__macosx", "thumbs.db", "ehthumbs.db", "desktop.ini", ".directory", ".ipynb_checkpoints"}


def is_litter(name: str) -> bool:
    """Whether a file manager or a notebook leaves this name in a folder that someone merely looks at or copies."""
    return name.lower() in _LITTER or name.startswith("._")


def names_in(folder: Path) -> list[str]:
    """In order, and without litter."""
    return sorted(path.name for path in folder.iterdir() if not is_litter(path.name))


@contextmanager
def explaining_no_room(target: Path, advice: str) -> Iterator[None]:
    """Names what the user asked to have written, and not its hidden draft."""
    try:
        yield
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise OSError(error.errno, f"cannot write {target}: {os.strerror(error.errno)}. {advice}") from None


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
