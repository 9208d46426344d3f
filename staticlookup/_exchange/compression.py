"""Streams over files that may be compressed, as their names say."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from staticlookup._errors import InputError

# gzip's default level takes several times as long for a file hardly smaller.
_CODECS: dict[str, Callable[..., Any]] = {
    ".gz": partial(gzip.open, compresslevel=4),
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


def plain_suffix(path: Path) -> str:
    """The suffix that tells the format: `.bin` for `vectors.bin.gz`."""
    return (path.with_suffix("") if path.suffix.lower() in (*_CODECS, ".zip") else path).suffix.lower()


@contextmanager
def reading(path: Path) -> Iterator[IO[bytes]]:
    try:
        with _only_member(path) if path.suffix.lower() == ".zip" else _open(path, "rb") as stream:
            yield stream
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None


def _open(path: Path, mode: str) -> IO[bytes]:
    stream: IO[bytes] = _CODECS.get(path.suffix.lower(), open)(path, mode)
    return stream


def _only_member(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX/")]
        if len(names) != 1:
            raise InputError(f"{path} holds {len(names)} files ({', '.join(names[:5])}); unzip the one you want")
        try:
            return archive.open(names[0])
        except RuntimeError as error:  # a password, or a method that Python lacks
            raise zipfile.BadZipFile(error) from None
