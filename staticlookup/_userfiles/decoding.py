"""From a user's file to its text."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from staticlookup._errors import InputError
from staticlookup._userfiles.compression import reading
from staticlookup._userfiles.kinds import refuse_other_formats

MAX_BYTES = 100_000_000
_BLOCK_BYTES = 1 << 20
_LINE = re.compile(r".*\n|.+")
_ACCENTED_WORD = re.compile(r"[A-Za-z]{0,20}[^\0-\x7f][^\s,;|]{0,20}")
# A list of words is too little to tell code pages apart, or good text from a mess: judged by its looks, `niño` comes
# out as Chinese and some UTF-8 as cp1252. With these settings, the first encoding that fits every byte is taken.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


class Decoded(NamedTuple):
    text: str
    notes: tuple[str, ...]


def read_text(path: Path, *, max_bytes: int = MAX_BYTES, encoding: str | None = None, form: str = "plain text") -> str:
    """With no byte-order mark, and LF for every line end. `form` is what to save a file as if it cannot be read."""
    return decode(path, read_bytes(path, max_bytes), encoding, form).text


def read_bytes(path: Path, max_bytes: int = MAX_BYTES) -> bytes:
    with reading(path) as file:
        size, blocks, read = path.stat().st_size, [], 0
        # Unpacked, or from a pipe, there may be more than that.
        while max(size, read) <= max_bytes and (block := file.read(_BLOCK_BYTES)):
            blocks.append(block)
            read += len(block)
    if max(size, read) > max_bytes:
        raise InputError(f"{path} is larger than the limit of {max_bytes:,} bytes")
    return b"".join(blocks)


def decode(path: Path, raw: bytes, encoding: str | None, form: str = "plain text") -> Decoded:
    """As `read_text`, with a note if the encoding was a guess."""
    refuse_other_formats(path, raw)
    text, notes = _as_named(path, raw, encoding) if encoding else _as_detected(raw)
    if text is None or "\0" in text:
        raise InputError(
            f"{path} is not {encoding or 'UTF-8, UTF-16 or cp1252'} text; save the file as {form} in UTF-8, "
            "or name its encoding with --encoding"
        )
    return Decoded(text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), notes)


def lines_of(text: str) -> Iterator[str]:
    """One at a time, each with its end. Only LF ends one, unlike in `str.splitlines`."""
    return (line[0] for line in _LINE.finditer(text))


def _as_detected(raw: bytes) -> tuple[str | None, tuple[str, ...]]:
    from charset_normalizer import from_bytes

    found = from_bytes(
        raw, steps=1, chunk_size=1, threshold=100, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if found is None:
        return None, ()
    text = str(found)
    if found.encoding != "cp1252" or not (example := _ACCENTED_WORD.search(text)):
        return text, ()
    return text, (
        f"not UTF-8, so read as cp1252 (Western); if {example[0]!r} looks wrong, save it as UTF-8 or give --encoding",
    )


def _as_named(path: Path, raw: bytes, encoding: str) -> tuple[str, tuple[str, ...]]:
    try:
        return raw.decode(encoding), ()
    except UnicodeDecodeError as error:
        line = raw[: error.start].decode(encoding, "replace").count("\n") + 1
        raise InputError(f"{path} line {line}: not {encoding.upper()} text; name its true encoding") from None
    except (LookupError, ValueError):
        raise InputError(f"unknown encoding {encoding!r}; name one such as utf-8, cp1250, mac-roman or gbk") from None
