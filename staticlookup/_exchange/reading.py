"""Telling the kind of a vector file from its first bytes, and reading it."""

import re
from pathlib import Path

from staticlookup._errors import InputError
from staticlookup._exchange import compression
from staticlookup._exchange.binary import read_binary
from staticlookup._exchange.rows import Header, Rows
from staticlookup._exchange.text import MAX_LINE_BYTES, count_numbers, read_text
from staticlookup._format.data import Part
from staticlookup._format.manifest import MAX_DIMENSIONS, MAX_KEYS

_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\d{1,30})[ \t]+(\d{1,30})[ \t\r]*\n")


def read_vectors(path: Path, *, lenient: bool = False) -> Part:
    """The keys and float32 vectors of a word2vec, GloVe or fastText `.vec` file, compressed or not."""
    with compression.reading(path) as stream:
        start = stream.read(MAX_LINE_BYTES)
        found = _HEADER.match(start)
        header = Header(int(found[1]), int(found[2])) if found else None
        if header and not (header.rows <= MAX_KEYS and 0 < header.dimensions <= MAX_DIMENSIONS):
            raise InputError(f"{path}: the header promises too much")
        skipped = found.end() if found else 0
        stream.seek(skipped)
        if header and not count_numbers(start[skipped:].lstrip().partition(b"\n")[0]):
            rows = Rows(path, "row", header, lenient)
            read_binary(stream, header, rows)
        else:
            rows = Rows(path, "line", header, lenient)
            read_text(stream, start.count(b"\n", 0, skipped) + 1, rows)
    return rows.finish()
