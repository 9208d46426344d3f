"""Rows of text: a key, then numbers. word2vec, GloVe and fastText differ only in the header."""

import re
from collections.abc import Iterator
from typing import IO

import numpy as np

from staticlookup._arrays import Floats
from staticlookup._exchange.rows import BLOCK_BYTES, Rows
from staticlookup._format.manifest import MAX_DIMENSIONS

MAX_LINE_BYTES = 2 << 20
_NUMBER = re.compile(rb"[-+]?(?:(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?|nan|inf|infinity)", re.IGNORECASE)


def count_numbers(line: bytes) -> int:
    """How many numbers end the line, leaving one field for the key."""
    fields = line.split()[:0:-1]
    return next((count for count, field in enumerate(fields) if not _NUMBER.fullmatch(field)), len(fields))


def read_text(stream: IO[bytes], first_line: int, rows: Rows) -> None:
    dimensions = rows.header.dimensions if rows.header else 0
    for places, lines in _blocks(stream, first_line, rows):
        dimensions = dimensions or count_numbers(lines[0])
        if not 0 < dimensions <= MAX_DIMENSIONS:
            raise rows.fault(places[0], f"expected a key and 1 to {MAX_DIMENSIONS:,} numbers, found {lines[0][:60]!r}")
        split = [_split(line, dimensions, place, rows) for place, line in zip(places, lines, strict=True)]
        keys, values = zip(*split, strict=True)
        try:
            vectors: Floats = np.loadtxt(values, np.float32, comments=None, delimiter=" ", ndmin=2, encoding="ascii")
        except ValueError as error:
            raise rows.fault(places[0], str(error)) from None
        rows.add(places, keys, vectors)


def _blocks(stream: IO[bytes], number: int, rows: Rows) -> Iterator[tuple[list[int], list[bytes]]]:
    while block := stream.read(BLOCK_BYTES):
        lines = (block + stream.readline(MAX_LINE_BYTES + 1)).removesuffix(b"\n").split(b"\n")
        if len(lines[-1]) > MAX_LINE_BYTES:
            raise rows.fault(number + len(lines) - 1, f"longer than the limit of {MAX_LINE_BYTES:,} bytes")
        filled = {place: text for place, line in enumerate(lines, number) if (text := line.rstrip())}
        number += len(lines)
        if filled:
            yield list(filled), list(filled.values())


def _split(line: bytes, dimensions: int, place: int, rows: Rows) -> tuple[bytes, bytes]:
    key, _, values = line.partition(b" ")
    if values and values.count(b" ") == dimensions - 1:
        return key, values
    if (found := count_numbers(line)) != dimensions:
        raise rows.fault(place, f"expected {dimensions:,} numbers, found {found:,}")
    key, *fields = line.rsplit(None, dimensions)
    return key, b" ".join(fields)
