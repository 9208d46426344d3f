"""Fetching public files that a checksum pins."""

import csv
import hashlib
import zipfile
import zlib
from collections.abc import Callable, Iterator
from io import BufferedIOBase
from pathlib import Path
from typing import NamedTuple, cast

from staticlookup._errors import InputError
from staticlookup._files.decoding import reading, writing

UNREACHABLE = "its server cannot be reached"
_MISMATCH = "the download did not match the checksum"
_BLOCK_BYTES = 1 << 20

# It makes a file's contents from other files, and is given the function that fetches an address.
Maker = Callable[[Callable[[str], bytes]], bytes]


class Download(NamedTuple):
    """A file's name, address and checksum. With `compress`, the checksum is of the contents before compression."""

    name: str
    address: str
    sha256: str
    compress: bool = False

    def is_at(self, path: Path) -> bool:
        try:
            with reading(path) if self.compress else path.open("rb") as file:
                return hashlib.file_digest(cast(BufferedIOBase, file), "sha256").hexdigest() == self.sha256
        except (FileNotFoundError, IsADirectoryError, NotADirectoryError, InputError):
            return False

    def fetch(self, folder: Path, make: Maker | None = None) -> Path:
        """Returns the file in `folder`, after fetching it if it is not there. A copy that differs is never replaced."""
        path = folder / self.name
        if not path.exists():
            if failure := self.save(path, make):
                raise InputError(f"cannot fetch {self.address}: {failure}; run this again, or put a copy at {path}")
        elif not self.is_at(path):
            raise InputError(f"{path} does not match its checksum; delete it to have it fetched again")
        return path

    def save(self, path: Path, make: Maker | None = None, *, seconds: float = 30, retries: int = 3) -> str | None:
        """Writes the file whole or not at all, and returns what went wrong, if anything."""
        import requests
        from requests.adapters import HTTPAdapter, Retry

        def blocks(address: str) -> Iterator[bytes]:
            with session.get(address, timeout=seconds, stream=True) as response:
                response.raise_for_status()
                yield from response.iter_content(_BLOCK_BYTES)

        checksum = hashlib.sha256()
        retry = Retry(retries, backoff_factor=1, status_forcelist=[429, 502, 503], raise_on_status=False)
        with requests.Session() as session:
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=retry))
            try:
                made = [make(lambda address: b"".join(blocks(address)))] if make else None
                with writing(path, compress=self.compress) as file:
                    for block in made or blocks(self.address):
                        checksum.update(block)
                        file.write(block)
                    if checksum.hexdigest() != self.sha256:
                        raise ValueError(_MISMATCH)
            except (requests.ConnectionError, requests.Timeout):
                return UNREACHABLE
            except OSError as error:
                return f"the download failed ({error})"
            except (ValueError, KeyError, zipfile.BadZipFile, zlib.error, csv.Error):  # `make` was given other files
                return _MISMATCH
        return None
