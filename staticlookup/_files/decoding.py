"""From a user's file to its text: its format, its compression and its encoding."""

import bz2
import codecs
import gzip
import lzma
import re
import zipfile
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

from staticlookup._errors import InputError
from staticlookup._files.atomic import replacing
from staticlookup._files.disk import is_system_file

_ZIP = rb"PK\x03\x04"
_WORKBOOK = re.compile(
    rb"\xd0\xcf\x11\xe0|" + _ZIP + rb"(?s:.*?)(?:xl/(?:workbook|worksheets/|_rels/|theme/)|opendocument\.spreadsheet)"
)
_PARQUET = b"PAR1\x15"
_START_BYTES = 1 << 16
# What people take for a text file, a sheet or a file of vectors. The first that matches counts.
_OTHERS = {
    _WORKBOOK.pattern: "a spreadsheet; save it as plain text",
    _PARQUET: "Parquet; save it as plain text",
    rb"\$FL[23]@": "an SPSS data file; in SPSS, choose File > Export > CSV Data",
    rb"RD[AXB][23]\n|X\n\0\0\0[\x02\x03]": "R's own format; in R, save it with `write.csv`",
    rb"<stata_dta>": "a Stata data file; in Stata, save it with `export delimited`",
    rb"MATLAB \d\.\d MAT": "a MATLAB file; in MATLAB, save it with `writetable`",
    rb"\x89HDF": "an HDF5 file; save what you need of it as CSV",
    rb"ARROW1|FEA1": "an Arrow (Feather) file; save it as Parquet or CSV",
    rb"SQLite format 3": "an SQLite database; export the table as CSV",
    rb"\x93NUMPY": "a NumPy array, which holds no words; save the words with their numbers as CSV",
    rb"\x80[\x02-\x05]": "a pickle, and opening one could run code; save what it holds as CSV",
    rb"%PDF-": "a PDF document; copy its contents into a text file or a spreadsheet",
    rb"\{\\rtf": "rich text (RTF); save it as plain text",
    _ZIP
    + rb"(?s:.*?)(?:word/(?:document|_rels/)|opendocument\.text)": "a word processor's file; save it as plain text",
    _ZIP + rb"(?s:.*?)\.iwa": "an Apple Numbers or Pages file; export it as CSV or plain text",
    _ZIP + rb"(?s:.{26})[^\0]{1,200}\.npy": "a NumPy archive (.npz); save the words with their numbers as CSV",
    _ZIP + rb"|\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|(?s:.{257})ustar[\0 ][0 ][0\0]": (
        "compressed or an archive; unpack it, or end its name in .gz, .bz2, .xz or .zip if it is one of those"
    ),
    rb"version https://git-lfs": "a Git LFS pointer; fetch the file itself with `git lfs pull`",
    rb"(?i:\s*<!doctype html|\s*<html)": "a web page; download the file again",
}

_CODECS: dict[str, Callable[..., Any]] = {
    ".gz": partial(gzip.open, compresslevel=4),  # the default takes several times as long, for a file hardly smaller
    ".bz2": bz2.open,
    ".xz": lzma.open,
}

MAX_BYTES = 100_000_000
_BLOCK_BYTES = 1 << 20
_LINE = re.compile(r".*\n|.+")
NO_OPTION = ""  # for `encoding`, where the user has no way to name one
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_MARKS = (codecs.BOM_UTF8, *_UTF16_MARKS)
# What the web and mail mean by these names is wider than Python's codecs of the same names.
_WIDER_CODECS = {"gbk": "gb18030", "shift_jis": "cp932", "euc-kr": "cp949", "big5": "big5hkscs"}


def is_workbook(start: bytes) -> bool:
    """Recognises Excel's .xlsx, .xlsm, .xlsb and .xls, and OpenDocument's .ods."""
    return bool(_WORKBOOK.match(start[:_START_BYTES]))


def is_parquet(start: bytes) -> bool:
    return start.startswith(_PARQUET)


def refuse_other_formats(path: Path, start: bytes, own: dict[bytes, str] | None = None) -> None:
    """Raises if these are the first bytes of a known format that is not text. A reader's `own` advice comes first."""
    if path.suffix.lower() in (".rds", ".rda", ".rdata") and b"\0" in start:  # these are compressed
        start = b"RDX3\n"
    for signature, kind in (*(own or {}).items(), *_OTHERS.items()):
        if re.match(signature, start[:_START_BYTES]):
            raise InputError(f"{path} is {kind}") from None


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in (*_CODECS, ".zip")


def plain_suffix(path: Path) -> str:
    """Returns the suffix that tells the format: `.bin` for `vectors.bin.gz`."""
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
def writing(path: Path, *, compress: bool = True) -> Iterator[IO[bytes]]:
    """The file appears whole or not at all. With `compress`, its suffix chooses the compression."""
    suffix = path.suffix.lower() if compress else ""
    if suffix in (".zip", ".zst"):
        raise InputError(f"cannot write {path}: choose one of {', '.join(_CODECS)} to compress it")
    if path.exists() and not path.is_file():
        raise InputError(f"cannot write {path}: it is a folder or a device; name a file")
    with replacing(path.resolve()) as temporary, _CODECS.get(suffix, open)(temporary, "wb") as stream:
        yield stream


def _only_member(path: Path) -> IO[bytes]:
    try:
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/")]
            names = [name for name in names if not any(map(is_system_file, name.split("/")))]
            if len(names) == 1:
                return archive.open(names[0])
    except (RuntimeError, ValueError) as error:  # a password, a method that Python lacks, or a damaged name
        raise zipfile.BadZipFile(error) from None
    raise InputError(f"{path} holds {len(names)} files ({', '.join(names[:5])}); unzip the one you want")


def read_text(
    path: Path, *, max_bytes: int = MAX_BYTES, encoding: str | None = NO_OPTION, form: str = "plain text"
) -> str:
    """Drops any byte-order mark and ends lines with LF. `form` is what to save a file as if it cannot be read."""
    return decoded(path, read_bytes(path, max_bytes), encoding, form)


def read_bytes(path: Path, max_bytes: int = MAX_BYTES) -> bytes:
    return b"".join(read_blocks(path, max_bytes))


def read_blocks(path: Path, max_bytes: int, *, is_counted_first: bool = False) -> Iterator[bytes]:
    """With `is_counted_first`, a compressed file that is too large is refused before anything is kept or parsed."""
    if is_counted_first and is_compressed(path) and path.is_file():
        deque(read_blocks(path, max_bytes), maxlen=0)
    with reading(path) as file:
        yield from within_limit(path, iter(partial(file.read, _BLOCK_BYTES), b""), max_bytes)


def within_limit(path: Path, blocks: Iterable[bytes], max_bytes: int) -> Iterator[bytes]:
    """Goes first by the size that the file states. Unpacked, or from a pipe, there may be more than that."""
    size, read = path.stat().st_size, 0
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            size = max(member.file_size for member in archive.infolist())
    for block in blocks if size <= max_bytes else ():
        if (read := read + len(block)) > max_bytes:
            break
        yield block
    if max(size, read) > max_bytes:
        unpacked = ", once unpacked" if is_compressed(path) else ""
        raise InputError(f"{path} is larger than the limit of {max_bytes:,} bytes{unpacked}")


def decoded(path: Path, raw: bytes, encoding: str | None = NO_OPTION, form: str = "plain text") -> str:
    """Decodes as `read_text` does. The default is UTF-8, or UTF-16 by its byte-order mark; a guess would garble."""
    refuse_other_formats(path, raw)
    return _decoded(path, raw, encoding, form, 1)


def decoded_lines(path: Path, blocks: Iterator[bytes], encoding: str | None) -> Iterator[str]:
    """Gives the `lines_of` the `decoded` text, and holds only a block of them."""
    start = next(blocks, b"")
    refuse_other_formats(path, start)
    is_wide = start.startswith(_UTF16_MARKS) or (encoding and b"\0" in start)  # so that no one byte ends a line
    line, waiting = 1, list[bytes]()
    for block in chain([start], blocks):
        if end := 0 if is_wide else max(block.rfind(b"\n"), block.rfind(b"\0")) + 1:
            text = _decoded(path, b"".join([*waiting, block[:end]]), encoding, "plain text", line)
            yield from lines_of(text)
            line, waiting = line + text.count("\n"), []
        waiting.append(block[end:])
    yield from lines_of(_decoded(path, b"".join(waiting), encoding, "plain text", line))


def is_unicode(start: bytes) -> bool:
    """Tells whether a file that starts so has a byte-order mark, or is UTF-8 with more than ASCII."""
    try:
        return not codecs.getincrementaldecoder("utf-8")().decode(start).isascii()  # it may stop inside a character
    except UnicodeDecodeError:
        return start.startswith(_MARKS)


def declared_encoding(raw: bytes, label: str | None) -> str | None:
    """Gives the codec for a web page's or a message's label, or None for a Unicode default."""
    import webencodings

    found = webencodings.lookup(label or "")
    if found is None or raw.startswith(_MARKS) or found.name in ("utf-8", "x-user-defined", "replacement"):
        return None
    if found.name.startswith("utf-16") and b"\0" not in raw:  # a label that could be read as ASCII
        return None
    if found.name == "windows-1252" and is_unicode(raw):  # ASCII and Latin-1 are what templates say by default
        return "utf-8"
    return _WIDER_CODECS.get(found.name, str(found.codec_info.name))


def _decoded(path: Path, raw: bytes, encoding: str | None, form: str, line: int) -> str:
    import webencodings

    try:
        text = raw.decode(encoding) if encoding else webencodings.decode(raw, "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(encoding or error.encoding, "replace")
        fault = f"not {(encoding or error.encoding).upper()} text (byte {error.object[error.start]:#04x})"
        raise _unreadable(path, line, before, fault, encoding, form) from None
    except (LookupError, ValueError):
        raise InputError(f"unknown encoding {encoding!r}; name one such as utf-8, cp1250, mac-roman or gbk") from None
    if (null := text.find("\0")) >= 0:
        fault = f"not {(encoding or 'UTF-8').upper()} text (a null byte)"
        raise _unreadable(path, line, text[:null], fault, encoding, form)
    return with_lf(text.removeprefix("\ufeff"))


def lines_of(text: str) -> Iterator[str]:
    """Yields each line with its end. Only LF ends one, unlike in `str.splitlines`."""
    return (line[0] for line in _LINE.finditer(text))


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _unreadable(path: Path, first_line: int, before: str, fault: str, encoding: str | None, form: str) -> InputError:
    line = with_lf(before).count("\n") + first_line
    message = f"{path} line {line}: {fault}, so correct it or save the file as {form} in UTF-8"
    if encoding is None:
        message += "; if it is all in another encoding, name that, as in --encoding cp1252 (or encoding=cp1252)"
    elif encoding:
        message += "; or name its true encoding"
    return InputError(message)
