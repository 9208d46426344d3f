"""The rows of word2vec, GloVe and fastText files: a key, then its numbers as text or as little-endian float32."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO

import numpy as np

from staticlookup._maths.linalg import Floats
from staticlookup._sources.vector_files.rows import BLOCK_BYTES, LONG_KEY, Header, RowCollector
from staticlookup._store.manifest import MAX_DIMENSIONS, MAX_KEY_BYTES

MAX_LINE_BYTES = 2 << 20
MAX_TITLES = 10
_NUMBER = re.compile(rb"[-+]?(?:(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?|nan|inf|infinity)", re.IGNORECASE)
_NUMBER_START = re.compile(rb"[-+]?\.?\d")
_KEY_COLUMN_NAMES = (b"", b"word", b"key", b"token", b"term")


def read_binary(stream: IO[bytes], header: Header, rows: RowCollector) -> None:
    width = 4 * header.dimensions
    rest = b""
    while block := stream.read(BLOCK_BYTES):
        block, start = rest + block, 0
        keys, values = [], []
        while 0 <= (space := block.find(b" ", start)) < len(block) - width:
            keys.append(block[start:space].lstrip(b"\n"))
            start = space + 1 + width
            values.append(block[space + 1 : start])
        vectors = np.frombuffer(b"".join(values), "<f4").reshape(-1, header.dimensions)
        rows.add(range(rows.seen + 1, rows.seen + 1 + len(keys)), keys, vectors.astype(np.float32, copy=False))
        rest = block[start:]
        if len(rest) > 1 + MAX_KEY_BYTES + width:
            raise rows.fault(rows.seen + 1, LONG_KEY)
    if rest.strip():
        raise rows.fault(
            rows.seen + 1,
            "the file ends inside this row, so it is cut short or its header is wrong "
            f"({header.rows:,} rows of {header.dimensions:,} dimensions promised, {rows.seen:,} found)",
        )


def binary_rows(keys: Sequence[str], vectors: Floats) -> bytes:
    rows = vectors.astype("<f4", copy=False)
    return b"".join(b"%s %s\n" % (key.encode(), row.tobytes()) for key, row in zip(keys, rows, strict=True))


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


def read_text_rows(stream: IO[bytes], first_line: int, rows: RowCollector) -> None:
    dimensions = rows.header.dimensions if rows.header else 0
    for places, lines in _blocks(stream, first_line, rows):
        dimensions = dimensions or _dimensions(lines[0], places[0], rows)
        rows.add(places, *_parse(lines, places, dimensions, rows))


def text_rows(keys: Sequence[str], vectors: Floats) -> bytes:
    return "".join(f"{key} {line}" for key, line in zip(keys, number_lines(vectors, " "), strict=True)).encode()


def number_lines(vectors: Floats, separator: str) -> list[str]:
    # Nine digits give back the same float32, and `#` keeps the point, so that no row can pass for a header.
    template = separator.join(["%#.9g"] * vectors.shape[1]) + "\n"
    return [template % tuple(row) for row in vectors.tolist()]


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


def _dimensions(line: bytes, place: int, rows: RowCollector) -> int:
    dimensions = count_numbers(line)
    if not dimensions:
        raise rows.fault(place, _unreadable(line))
    if dimensions > MAX_DIMENSIONS:
        raise rows.fault(place, f"{dimensions:,} dimensions; the limit is {MAX_DIMENSIONS:,}")
    return dimensions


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
