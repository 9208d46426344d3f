"""Reading word2vec, GloVe and fastText files: a key, then its numbers as text or as little-endian float32."""

import codecs
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from staticlookup._errors import InputError
from staticlookup._files.decoding import is_compressed, plain_suffix
from staticlookup._maths.linalg import Floats
from staticlookup._sources.vector_files.rows import BLOCK_BYTES, LONG_KEY, Header, Imported, Options, RowCollector
from staticlookup._store.manifest import MAX_DIMENSIONS, MAX_KEY_BYTES, MAX_KEYS

MAX_LINE_BYTES = 2 << 20
_MAX_TITLES = 10
_HEADER = re.compile(rb"\s*+(\d{1,99})[ \t]++(\d{1,99})\s*+")
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1f\N{REPLACEMENT CHARACTER}]")
_NUMBER = re.compile(rb"[-+]?(?:(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?|nan|inf|infinity)", re.IGNORECASE)
_NUMBER_START = re.compile(rb"[-+]?\.?\d")
_KEY_COLUMN_NAMES = (b"", b"word", b"key", b"token", b"term")


class _Opening(NamedTuple):
    """What precedes the first row."""

    header: Header | None
    bytes: int
    lines: int
    titles: int


def read_keyed(path: Path, stream: IO[bytes], start: bytes, options: Options) -> Imported:
    opening = _find_opening(start)
    header = opening.header
    binary = header is not None and _is_binary(path, start[opening.bytes :], header)
    if header:
        _check_header(path, header, bytes_per_value=4 if binary else 2)
    stream.seek(opening.bytes)
    rows = RowCollector(path, "row" if binary else "line", options.lenient, header, options.encoding or "utf-8")
    if header and binary:
        _read_binary(stream, header, rows)
    else:
        dimensions = header.dimensions if header else 0
        for places, lines in _blocks(stream, opening.lines + 1, rows):
            if not (dimensions := dimensions or count_numbers(lines[0])):
                raise rows.fault(places[0], _unreadable(lines[0]))
            if dimensions > MAX_DIMENSIONS:
                raise rows.fault(places[0], f"{dimensions:,} dimensions; the limit is {MAX_DIMENSIONS:,}")
            rows.add(*_parse(lines, places, dimensions, rows), places)
    return rows.finish([f"skipped {opening.titles} line(s) of titles or column names"] if opening.titles else [])


def _find_opening(start: bytes) -> _Opening:
    offset = first = len(start) - len(start.removeprefix(codecs.BOM_UTF8))
    titles = 0
    for number, line in enumerate(io.BytesIO(start[offset:])):
        fields = [b"", *line.split()] if line.startswith(b"\t") else line.split()
        if line.isspace() or (titles < _MAX_TITLES and is_title(fields, delimited=b"\t" in line)):
            titles += not line.isspace()
            offset += len(line)
        elif found := _HEADER.fullmatch(line):
            return _Opening(Header(int(found[1]), int(found[2])), offset + len(line), number + 1, titles)
        elif count_numbers(line) > 1 or not titles:  # plenty of prose has a line that ends in one number
            return _Opening(None, offset, number, titles)
        else:
            break
    # Nothing looks like a row, and the first line will say so best.
    return _Opening(None, first, 0, 0)


def _is_binary(path: Path, body: bytes, header: Header) -> bool:
    line = body.lstrip().partition(b"\n")[0]
    numbers = count_numbers(line)
    # The four bytes of a single binary value can spell a short number by chance.
    if numbers >= header.dimensions and (numbers > 1 or len(line.partition(b" ")[2]) > 4):
        return False
    if _NOT_TEXT.search(codecs.getincrementaldecoder("utf-8")("replace").decode(body[:4096])):
        return True
    return not numbers and plain_suffix(path) == ".bin"


def _check_header(path: Path, header: Header, bytes_per_value: int) -> None:
    promise = f"{path}: the header promises {header.rows:,} rows of {header.dimensions:,} dimensions"
    if header.rows > MAX_KEYS or not 0 < header.dimensions <= MAX_DIMENSIONS:
        raise InputError(f"{promise}; the limits are {MAX_KEYS:,} rows and 1 to {MAX_DIMENSIONS:,} dimensions")
    # A small file is read to its end instead, for a message that counts its rows.
    size = path.stat().st_size
    if not is_compressed(path) and BLOCK_BYTES < size < header.rows * header.dimensions * bytes_per_value:
        raise InputError(f"{promise}, more than its {size:,} bytes can hold; the file may be cut short")


def _read_binary(stream: IO[bytes], header: Header, rows: RowCollector) -> None:
    width = 4 * header.dimensions
    rest = b""
    while block := stream.read(BLOCK_BYTES):
        block, start = rest + block, 0
        keys, values = [], []
        while 0 <= (space := block.find(b" ", start)) < len(block) - width:
            keys.append(block[start:space].lstrip(b"\n"))
            start = space + 1 + width
            values.append(block[space + 1 : start])
        rows.add(keys, np.frombuffer(b"".join(values), "<f4").reshape(-1, header.dimensions))
        rest = block[start:]
        if len(rest) > 1 + MAX_KEY_BYTES + width:
            raise rows.fault(rows.seen + 1, LONG_KEY)
    if rest.strip():
        raise rows.fault(
            rows.seen + 1,
            "the file ends inside this row, so it is cut short or its header is wrong "
            f"({header.rows:,} rows of {header.dimensions:,} dimensions promised, {rows.seen:,} found)",
        )


def count_numbers(line: bytes) -> int:
    """Counts the numbers that end the line, leaving one field for the key."""
    fields = line.split()[:0:-1]
    if b"\t" in (line := line.strip()):
        fields = line.partition(b"\t")[2].split()[::-1]
    return next((count for count, field in enumerate(fields) if not _NUMBER.fullmatch(field)), len(fields))


def is_title(fields: Sequence[bytes], *, delimited: bool) -> bool:
    """Tells whether a leading row is a title or names the columns, perhaps by numbering them, as pandas does."""
    first, *rest = fields
    numbered = first.lower() in _KEY_COLUMN_NAMES and rest == [b"%d" % column for column in range(len(rest))]
    if numbered and (delimited or len(rest) > 3):  # `word 0 1` is more likely a small vector
        return True
    return not any(_NUMBER_START.match(field) or _NUMBER.fullmatch(field) for field in rest)


def _blocks(stream: IO[bytes], number: int, rows: RowCollector) -> Iterator[tuple[list[int], list[bytes]]]:
    """Yields the lines that hold anything, with their numbers."""
    while block := stream.read(BLOCK_BYTES):
        lines = (block + stream.readline(MAX_LINE_BYTES + 1)).removesuffix(b"\n").split(b"\n")
        if len(lines[-1]) > MAX_LINE_BYTES:
            raise rows.fault(number + len(lines) - 1, f"longer than the limit of {MAX_LINE_BYTES:,} bytes")
        filled = {place: text for place, line in enumerate(lines, number) if (text := line.rstrip())}
        number += len(lines)
        if filled:
            yield list(filled), list(filled.values())


def _parse(
    lines: list[bytes], places: list[int], dimensions: int, rows: RowCollector
) -> tuple[Sequence[bytes], Floats]:
    """NumPy parses the whole block at once; only lines that are out of the ordinary are looked at field by field."""
    with suppress(ValueError):
        keys, values = zip(*(_split_fast(line, dimensions) or _split(line, dimensions) for line in lines), strict=True)
        return keys, _numbers(values)
    split = []
    for place, line in zip(places, lines, strict=True):
        try:
            split.append(_split(line, dimensions))
        except ValueError as error:
            raise rows.fault(place, str(error)) from None
    keys, values = zip(*split, strict=True)
    return keys, _numbers(values)


def _numbers(lines: Sequence[bytes]) -> Floats:
    return np.loadtxt(lines, np.float32, comments=None, delimiter=" ", ndmin=2, encoding="ascii")


def _split_fast(line: bytes, dimensions: int) -> tuple[bytes, bytes] | None:
    if b"\t" in line:
        key, _, values = line.partition(b"\t")
        values = values.replace(b"\t", b" ")
    else:
        key, _, values = line.partition(b" ")
    return (key.strip(), values) if values and values.count(b" ") == dimensions - 1 else None


def _split(line: bytes, dimensions: int) -> tuple[bytes, bytes]:
    found = count_numbers(line)
    if line[:1].isspace() and count_numbers(b"key" + line) == dimensions == len(line.split()):
        return b"", b" ".join(line.split())
    key, *values = line.strip().rsplit(None, max(found, 1))
    # A number among the words before the vector is more likely a damaged row than part of a key.
    if not found or b"\t" in key or (b"\t" not in line.strip() and any(map(_NUMBER.fullmatch, key.split()[1:]))):
        raise ValueError(_unreadable(line))
    if found != dimensions:
        raise ValueError(f"expected a key and {dimensions:,} numbers, found {found:,} after {_shown(key)}")
    return key, b" ".join(values)


def _unreadable(line: bytes) -> str:
    if b"\r" in line:
        return "it holds a bare carriage return; save the file with LF or CRLF line ends"
    key, *fields = line.split()
    culprit = next((field for field in reversed(fields) if not _NUMBER.fullmatch(field)), key)
    if any(mark in culprit for mark in b',;"'):
        hint = "; use spaces and decimal points with no quotes, or give a spreadsheet's file the suffix .csv"
    else:
        hint = "" if fields else " alone"
    return f"expected a key and then only numbers, found {_shown(culprit)}{hint}"


def _shown(text: bytes) -> str:
    return repr(text[:60].decode(errors="replace"))
