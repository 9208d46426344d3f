"""A full disk, told in terms of what the user asked to have written and not of its hidden draft."""

import errno
import hashlib
import os
from pathlib import Path

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def explain_no_room(error: OSError, target: Path) -> None:
    """For a writer that leaves `target` untouched until its draft is whole. Other errors are the caller's to raise."""
    if error.errno in NO_ROOM:
        raise OSError(
            error.errno,
            f"cannot write {target}: {os.strerror(error.errno)}. Nothing there was changed; "
            "free some space or choose another place, and try again",
        ) from None


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
