"""From a user's file to its text."""

import re
from collections.abc import Iterator
from pathlib import Path

from staticlookup._errors import InputError
from staticlookup._userfiles.compression import reading
from staticlookup._userfiles.kinds import refuse_other_formats

MAX_BYTES = 100_000_000
_BLOCK_BYTES = 1 << 20
_LINE = re.compile(r".*\n|.+")
NO_OPTION = ""  # for `encoding`, where the user has no way to name one


def read_text(
    path: Path, *, max_bytes: int = MAX_BYTES, encoding: str | None = NO_OPTION, form: str = "plain text"
) -> str:
    """With no byte-order mark, and LF for every line end. `form` is what to save a file as if it cannot be read."""
    return decoded(path, read_bytes(path, max_bytes), encoding, form)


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


def decoded(path: Path, raw: bytes, encoding: str | None = NO_OPTION, form: str = "plain text") -> str:
    """As `read_text`. With no `encoding`, it is UTF-8, or UTF-16 by its byte-order mark; a guess would garble."""
    import webencodings

    refuse_other_formats(path, raw)
    try:
        text = raw.decode(encoding) if encoding else webencodings.decode(raw, "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(encoding or error.encoding, "replace")
        fault = f"not {(encoding or error.encoding).upper()} text (byte {error.object[error.start]:#04x})"
        raise _unreadable(path, before, fault, encoding, form) from None
    except (LookupError, ValueError):
        raise InputError(f"unknown encoding {encoding!r}; name one such as utf-8, cp1250, mac-roman or gbk") from None
    if (null := text.find("\0")) >= 0:
        raise _unreadable(path, text[:null], f"not {(encoding or 'UTF-8').upper()} text (a null byte)", encoding, form)
    return _with_lf(text.removeprefix("\ufeff"))


def lines_of(text: str) -> Iterator[str]:
    """One at a time, each with its end. Only LF ends one, unlike in `str.splitlines`."""
    return (line[0] for line in _LINE.finditer(text))


def _with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _unreadable(path: Path, before: str, fault: str, encoding: str | None, form: str) -> InputError:
    line = _with_lf(before).count("\n") + 1
    message = f"{path} line {line}: {fault}, so correct it or save the file as {form} in UTF-8"
    if encoding is None:
        message += "; if it is all in another encoding, name that, as in --encoding cp1252 (or encoding=cp1252)"
    elif encoding:
        message += "; or name its true encoding"
    return InputError(message)
