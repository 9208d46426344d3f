"""Opening a vector file as a table: it is converted once, and mapped from the cache until the file changes."""

import hashlib
import logging
import os
import shlex
import shutil
from pathlib import Path

from platformdirs import user_cache_path

from staticlookup._errors import InputError
from staticlookup._format.data import TableData
from staticlookup._format.manifest import MANIFEST

_CACHE_VERSION = 1
_NOTICEABLE_BYTES = 10_000_000
_log = logging.getLogger("staticlookup")


def cached_table(path: Path) -> Path:
    cache = user_cache_path("staticlookup") / "converted"
    versions = cache / hashlib.sha256(bytes(path.resolve())).hexdigest()[:16]
    stat = path.stat()
    folder = versions / f"{_CACHE_VERSION}-{stat.st_size}-{stat.st_mtime_ns}-{stat.st_ctime_ns}"
    if (folder / MANIFEST).is_file():
        return folder

    from staticlookup._editing.credits import credits_in
    from staticlookup._editing.write import write_table
    from staticlookup._exchange.convert import imported_from
    from staticlookup._exchange.notice import read_notice
    from staticlookup._exchange.reading import import_file

    if stat.st_size > _NOTICEABLE_BYTES:
        _log.warning("Converting %s once, into %s; later loads open that copy.", path, folder)
    words, notes = import_file(path)
    for note in notes:
        _log.warning("%s: %s", path, note)
    try:
        write_table(folder, TableData({"words": words}, imported_from(path)), credits=credits_in(read_notice(path)))
    except OSError as error:
        if not (folder / MANIFEST).is_file():  # if it is, another process got there first
            cause = os.strerror(error.errno) if error.errno else error
            raise InputError(
                f"cannot keep a converted copy of {path} in {cache} ({cause}); "
                f"run `staticlookup convert {shlex.quote(str(path))} FOLDER` and load that folder"
            ) from None
    for older in versions.glob("[0-9]*"):
        if older != folder:
            shutil.rmtree(older, ignore_errors=True)
    return folder
