"""Telling the kind of a vector file from its first bytes, and reading it."""

import codecs
import io
import re
from pathlib import Path
from typing import IO, NamedTuple

from staticlookup._errors import InputError
from staticlookup._exchange.binary import read_binary
from staticlookup._exchange.rows import BLOCK_BYTES, Header, Imported, RowCollector
from staticlookup._exchange.sheet import read_csv
from staticlookup._exchange.text import MAX_LINE_BYTES, MAX_TITLES, count_numbers, is_title, read_text_rows
from staticlookup._format.data import Part
from staticlookup._format.manifest import MAX_DIMENSIONS, MAX_KEYS
from staticlookup._userfiles import compression

_HEADER = re.compile(rb"\s*+(\d{1,99})[ \t]++(\d{1,99})\s*+")
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1f\N{REPLACEMENT CHARACTER}]")
# Files that are taken for vector files, by their first bytes. Consulted only to explain a failure.
_LOOKALIKES = {
    rb"\x80[\x02-\x05]": (
        "a pickle, such as gensim's own format, and opening one could run code; in gensim, save the vectors with "
        "`save_word2vec_format('vectors.bin', binary=True)`"
    ),
    rb"\xba\x16\x4f\x2f": "a whole fastText model; use the .vec file that goes with it",
    rb"\x93NUMPY": "a NumPy array, which has no keys; save keys and vectors as text",
    rb"\xff\xfe|\xfe\xff": "UTF-16 text; save it as UTF-8",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|PK\x03\x04|\x28\xb5\x2f\xfd|(?s:.{257})ustar": (
        "compressed or an archive; unpack it, or end its name in .gz, .bz2, .xz or .zip if it is one of those"
    ),
    rb"version https://git-lfs": "a Git LFS pointer; fetch the file itself with `git lfs pull`",
    rb"(?i:\s*<!doctype html|\s*<html)": "a web page; download the file again",
    rb'\{\s*"format": "staticlookup"|(?s:.{8})\{"': "JSON or safetensors; to open a table, name its folder",
}


class _Opening(NamedTuple):
    """What precedes the first row."""

    header: Header | None
    bytes: int
    lines: int
    titles: int


def read_vectors(path: Path) -> Part:
    """The keys and float32 vectors of a word2vec, GloVe, fastText `.vec` or CSV file."""
    return import_file(path).part


def import_file(path: Path, *, lenient: bool = False) -> Imported:
    """With `lenient`, bad bytes in keys are replaced, and rows that repeat a key or are not finite are left out."""
    if path.suffix.lower() == ".csv":
        return read_csv(path, lenient)
    with compression.reading(path) as stream:
        start = stream.read(MAX_LINE_BYTES)
        try:
            return _read(path, stream, start, lenient)
        except InputError:
            for signature, kind in _LOOKALIKES.items():
                if re.match(signature, start):
                    raise InputError(f"{path} is {kind}") from None
            raise


def _read(path: Path, stream: IO[bytes], start: bytes, lenient: bool) -> Imported:
    opening = _find_opening(start)
    header = opening.header
    binary = header is not None and _is_binary(path, start[opening.bytes :], header)
    if header:
        _check_header(path, header, bytes_per_value=4 if binary else 2)
    stream.seek(opening.bytes)
    rows = RowCollector(path, "row" if binary else "line", header, lenient)
    if header and binary:
        read_binary(stream, header, rows)
    else:
        read_text_rows(stream, opening.lines + 1, rows)
    return rows.finish(opening.titles)


def _find_opening(start: bytes) -> _Opening:
    offset = first = len(start) - len(start.removeprefix(codecs.BOM_UTF8))
    titles = 0
    for number, line in enumerate(io.BytesIO(start[offset:])):
        fields = [b"", *line.split()] if line.startswith(b"\t") else line.split()
        if line.isspace() or (titles < MAX_TITLES and is_title(fields, delimited=b"\t" in line)):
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
    return not numbers and compression.plain_suffix(path) == ".bin"


def _check_header(path: Path, header: Header, bytes_per_value: int) -> None:
    promise = f"{path}: the header promises {header.rows:,} rows of {header.dimensions:,} dimensions"
    if header.rows > MAX_KEYS or not 0 < header.dimensions <= MAX_DIMENSIONS:
        raise InputError(f"{promise}; the limits are {MAX_KEYS:,} rows and 1 to {MAX_DIMENSIONS:,} dimensions")
    # A small file is read to its end instead, for a message that counts its rows.
    size = path.stat().st_size
    if not compression.is_compressed(path) and BLOCK_BYTES < size < header.rows * header.dimensions * bytes_per_value:
        raise InputError(f"{promise}, more than its {size:,} bytes can hold; the file may be cut short")
