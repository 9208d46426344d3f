"""From a user's file to its text."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from staticlookup._errors import InputError
from staticlookup._userfiles.compression import reading

MAX_BYTES = 100_000_000
_BLOCK_BYTES = 1 << 20
_LINE = re.compile(r".*\n|.+")


def read_text(path: Path, *, max_bytes: int = MAX_BYTES, encoding: str = "utf-8", form: str = "plain text") -> str:
    """With no byte-order mark, and LF for every line end. `form` is what to save a file as if it cannot be read."""
    encoding = codecs.lookup(encoding).name
    with reading(path) as file:
        size, raw = path.stat().st_size, bytearray()
        # Unpacked, or from a pipe, there may be more than that.
        while size <= max_bytes and (block := file.read(_BLOCK_BYTES)):
            raw += block
            size = len(raw)
    if size > max_bytes:
        raise InputError(f"{path} is larger than the limit of {max_bytes:,} bytes")
    advice = f"not {encoding.upper()} text; save the file as {form} in {encoding.upper()}"
    try:
        text = raw.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path} line {line}: {advice}") from None
    if "\0" in text:
        raise InputError(f"{path} is {advice}")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def lines_of(text: str) -> Iterator[str]:
    """One at a time, each with its end. Only LF ends one, unlike in `str.splitlines`."""
    return (line[0] for line in _LINE.finditer(text))
