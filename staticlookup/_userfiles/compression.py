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
from staticlookup._userfiles.disk import is_litter
from staticlookup._userfiles.drafts import drafting, swap_file

_CODECS: dict[str, Callable[..., Any]] = {
    ".gz": partial(gzip.open, compresslevel=4),  # the default takes several times as long, for a file hardly smaller
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in (*_CODECS, ".zip")


def plain_suffix(path: Path) -> str:
    """The suffix that tells the format: `.bin` for `vectors.bin.gz`."""
    return (path.with_suffix("") if is_compressed(path) else path).suffix.lower()


@contextmanager
def reading(path: Path) -> Iterator[IO[bytes]]:
    suffix = path.suffix.lower()
    try:
        with _only_member(path) if suffix == ".zip" else _CODECS.get(suffix, open)(path, "rb") as stream:
            yield stream
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None


@contextmanager
def writing(path: Path) -> Iterator[IO[bytes]]:
    """The file appears whole or not at all."""
    suffix = path.suffix.lower()
    if suffix in (".zip", ".zst"):
        raise InputError(f"cannot write {path}: choose one of {', '.join(_CODECS)} to compress it")
    if path.exists() and not path.is_file():
        raise InputError(f"cannot write {path}: it is a folder or a device; name a file")
    path = path.resolve()
    with drafting(path) as draft:
        with _CODECS.get(suffix, open)(draft, "wb") as stream:
            yield stream
        swap_file(draft, path)


def _only_member(path: Path) -> IO[bytes]:
    try:
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/")]
            names = [name for name in names if not any(map(is_litter, name.split("/")))]
            if len(names) == 1:
                return archive.open(names[0])
    except (RuntimeError, ValueError) as error:  # a password, a method that Python lacks, or a damaged name
        raise zipfile.BadZipFile(error) from None
    raise InputError(f"{path} holds {len(names)} files ({', '.join(names[:5])}); unzip the one you want")
