"""Telling the kind of a vector file from its first bytes, and reading it or saying what it is instead."""

import codecs
import io
import re
from pathlib import Path
from typing import IO, NamedTuple

from staticlookup._errors import InputError, TableError
from staticlookup._files import decoding
from staticlookup._files.decoding import is_parquet, is_workbook, read_text, refuse_other_formats
from staticlookup._sources.vector_files.affixes import advice_on_affixes, strip_affixes
from staticlookup._sources.vector_files.rows import BLOCK_BYTES, Header, Imported, Options, RowCollector
from staticlookup._sources.vector_files.sheet import read_arrays, read_parquet, read_vector_sheet
from staticlookup._sources.vector_files.word2vec import (
    MAX_LINE_BYTES,
    MAX_TITLES,
    count_numbers,
    is_title,
    read_binary,
    read_text_rows,
)
from staticlookup._store.data import Part
from staticlookup._store.manifest import MAX_DIMENSIONS, MAX_KEYS

_SAVE = "`numpy.savez('vectors.npz', keys=words, vectors={})`"
_FILES = {
    rb"\x80[\x02-\x05]": (
        "a pickle, such as gensim's own format, and opening one could run code; in gensim, save the vectors with "
        "`save_word2vec_format('vectors.bin', binary=True)`"
    ),
    # Before 2017 a model had no signature, and began with its settings: six sizes, then the loss and the kind.
    rb"\xba\x16\x4f\x2f|(?s:..\0\0)(?s:...\0){5}[\1-\4]\0\0\0[\1-\3]\0\0\0": (
        "a whole fastText model; use the .vec file that goes with it"
    ),
    rb"\x93NUMPY": f"a NumPy array, which has no keys; save both with {_SAVE.format('array')}",
    rb"PK\x03\x04(?s:.{26})[^\0]{1,200}/data\.pkl": (
        f"a PyTorch file, and opening one could run code; use {_SAVE.format('array')}"
    ),
    rb'\{\s*"format": "staticlookup"|(?s:.{8})\{"': "JSON or safetensors; to open a table, name its folder",
}
# By the files that each holds. The first that fits counts.
_FOLDERS = {
    ("vocab/vectors",): f"a spaCy pipeline; for your words, use {_SAVE.format('[nlp.vocab[w].vector for w in words]')}",
    ("*/vocab/vectors",): "a spaCy package; name the pipeline inside it",
    ("model.safetensors", "tokenizer.json"): (
        "a model, such as model2vec's or a transformer, whose rows are pieces of words; for your words, use "
        f"{_SAVE.format('model.encode(words)')} and convert that, or distil a transformer with `builder build --model`"
    ),
}

_HEADER = re.compile(rb"\s*+(\d{1,99})[ \t]++(\d{1,99})\s*+")
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1f\N{REPLACEMENT CHARACTER}]")


def _refuse_lookalike_file(path: Path, start: bytes) -> None:
    for signature, kind in _FILES.items():
        if re.match(signature, start):
            raise InputError(f"{path} is {kind}") from None
    refuse_other_formats(path, start)


def refuse_lookalike_folder(folder: Path) -> None:
    for patterns, kind in _FOLDERS.items():
        if all(any(folder.glob(pattern)) for pattern in patterns):
            raise TableError(f"{folder} is not a table but {kind}")


class _Opening(NamedTuple):
    """What precedes the first row."""

    header: Header | None
    bytes: int
    lines: int
    titles: int


def read_vectors(path: Path) -> Part:
    """Reads the keys and float32 vectors of a word2vec, GloVe, `.vec`, CSV, Excel, Parquet, .npz or .mat file."""
    return import_file(path).part


def import_file(
    path: Path,
    *,
    lenient: bool = False,
    encoding: str | None = None,
    worksheet: str | None = None,
    column: str | None = None,
    strip_marks: bool = False,
    language: str | None = None,
) -> Imported:
    """With `lenient`, bad bytes in keys are replaced, and rows that repeat a key or are not finite are left out."""
    part, notes = _import(path, Options(lenient, encoding, worksheet, column))
    if strip_marks or language:
        part, more = strip_affixes(path, part, language)
        return Imported(part, notes + more)
    return Imported(part, [*notes, *filter(None, [advice_on_affixes(part.keys)])])


def _import(path: Path, options: Options) -> Imported:
    if decoding.plain_suffix(path) in (".npz", ".mat"):
        return read_arrays(path, options)
    with decoding.reading(path) as stream:
        start = stream.read(MAX_LINE_BYTES)
        if is_parquet(start) and not decoding.is_compressed(path):
            return read_parquet(path, options)
        if is_workbook(start) or decoding.plain_suffix(path) == ".csv" or options.column or options.worksheet:
            return read_vector_sheet(path, options)
        try:
            if _is_wide(start, options.encoding):
                whole = read_text(path, encoding=options.encoding).encode()
                return _read(path, io.BytesIO(whole), whole[:MAX_LINE_BYTES], options._replace(encoding=None))
            return _read(path, stream, start, options)
        except InputError:
            _refuse_lookalike_file(path, start)
            raise


def _is_wide(start: bytes, encoding: str | None) -> bool:
    """Tells whether even spaces and digits take several bytes, as in UTF-16, so that rows cannot be split undecoded."""
    if encoding is None:
        return start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return b"a 1\n".decode(encoding) != "a 1\n"
    except (LookupError, ValueError):
        return True  # `read_text` reads it, or says that it is no encoding


def _read(path: Path, stream: IO[bytes], start: bytes, options: Options) -> Imported:
    opening = _find_opening(start)
    header = opening.header
    binary = header is not None and _is_binary(path, start[opening.bytes :], header)
    if header:
        _check_header(path, header, bytes_per_value=4 if binary else 2)
    stream.seek(opening.bytes)
    rows = RowCollector(path, "row" if binary else "line", header, options.lenient, options.encoding or "utf-8")
    if header and binary:
        read_binary(stream, header, rows)
    else:
        read_text_rows(stream, opening.lines + 1, rows)
    return rows.finish([f"skipped {opening.titles} line(s) of titles or column names"] if opening.titles else [])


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
    return not numbers and decoding.plain_suffix(path) == ".bin"


def _check_header(path: Path, header: Header, bytes_per_value: int) -> None:
    promise = f"{path}: the header promises {header.rows:,} rows of {header.dimensions:,} dimensions"
    if header.rows > MAX_KEYS or not 0 < header.dimensions <= MAX_DIMENSIONS:
        raise InputError(f"{promise}; the limits are {MAX_KEYS:,} rows and 1 to {MAX_DIMENSIONS:,} dimensions")
    # A small file is read to its end instead, for a message that counts its rows.
    size = path.stat().st_size
    if not decoding.is_compressed(path) and BLOCK_BYTES < size < header.rows * header.dimensions * bytes_per_value:
        raise InputError(f"{promise}, more than its {size:,} bytes can hold; the file may be cut short")
