"""Corpus files: finding them, and streaming their paragraphs whatever the format and compression."""

import bz2
import contextlib
import csv
import gzip
import html
import json
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from io import TextIOWrapper
from itertools import chain
from pathlib import Path
from typing import Any

from staticlookup import InputError
from staticlookup._files.disk import expand_wildcards, lies_within, names_in
from staticlookup._store.manifest import Manifest
from staticlookup._text.web_pages import page_paragraphs
from staticlookup_builder.runtime.work import is_work_or_store

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_RECORD_CHARS = 1 << 26
_READ_CHARS = 1 << 20
_BLOCK_CHARS = 1 << 16
_UNPACKERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zst": zstd.open}
_DOC_TAGS = ("<doc ", "</doc>")
_WIKITEXT_HEADING = re.compile(r" ?= .* =\s*")
_WIKITEXT_ESCAPE = re.compile(r" @([-.,])@ ")
_MARKED_UP = {".csv", ".tsv", ".html", ".htm", ".xhtml", ".xml", ".rtf", ".tex", ".srt", ".conllu"}
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive",
    b"%PDF": "a PDF",
    b"PAR1": "Parquet",
    b"\x1f\x8b": "gzip",
    b"\xfd7zXZ": "xz",
}


def find_files(sources: Sequence[str], skip: Path | None = None) -> list[Path]:
    """Gives every file under the given files, folders and globs, once each.

    Unless they are named outright, hidden files, system files and what the builder itself writes are left out.
    """
    files: dict[object, Path] = {}

    @cache
    def is_output(folder: Path) -> bool:
        return Manifest.is_in(folder) or is_work_or_store(folder) or (skip is not None and lies_within(folder, skip))

    for source in sources:
        named = Path(source).expanduser()
        matches = [path for path in map(Path, expand_wildcards([named])) if path.exists() or path.is_symlink()]
        if not matches:
            raise InputError(f"corpus {source}: no such file or folder")
        found = sorted(file for match in matches for file in _files_under(match))
        found = [file for file in found if file == named or not is_output(file.parent)]
        if not found:
            raise InputError(f"corpus {source} holds no files, apart from any tables and work folders")
        # Some network drives number no files.
        files |= {((status := file.stat()).st_dev, status.st_ino or file.resolve()): file for file in found}
    return list(files.values())


def _files_under(path: Path) -> list[Path]:
    if path.is_dir():
        return [file for name in names_in(path) if not name.startswith(".") for file in _files_under(path / name)]
    if not path.is_file():
        raise InputError(f"corpus {path} is not a regular file; the builder reads a corpus more than once")
    return [path]


def markup_of(path: Path) -> str:
    """Gives the file's extension, under any for compression, if that is of a format with more in it than text."""
    suffix = Path(path.stem if path.suffix.lower() in _UNPACKERS else path.name).suffix.lower()
    return suffix if suffix in _MARKED_UP else ""


def read_paragraphs(path: Path, text_field: str, advance: Callable[[int], object] = int) -> Iterator[str]:
    """Reads plain text, WikiExtractor output, WikiText, JSON Lines, a sheet or a web page.

    `advance` is told of each stretch of the file's bytes that has been read.
    """
    with path.open("rb") as raw, _UNPACKERS.get(path.suffix.lower(), contextlib.nullcontext)(raw) as unpacked:
        done = 0
        try:
            start = unpacked.read(8)
            if kind := next((kind for magic, kind in _NOT_TEXT.items() if start.startswith(magic)), None):
                raise InputError(f"{path} is {kind}: give text files, plain or named .gz, .bz2, .xz or .zst")
            unpacked.seek(0)
            stream = TextIOWrapper(unpacked, encoding="utf-8-sig", errors="surrogateescape")
            for paragraphs in _paragraphs(path, _blocks(path, stream), text_field):
                yield from filter(None, map(str.strip, paragraphs))
                advance(raw.tell() - done)
                done = raw.tell()
        except (OSError, EOFError, lzma.LZMAError, zlib.error, zstd.ZstdError) as error:
            raise InputError(f"{path} cannot be read to its end; it is cut short or damaged: {error}") from None
        advance(path.stat().st_size - done)


def _blocks(path: Path, stream: TextIOWrapper) -> Iterator[tuple[int, list[str]]]:
    """Gives runs of lines, each with the number of its first."""
    number = 1
    while text := stream.read(_BLOCK_CHARS):
        *lines, unfinished = text.split("\n")
        if not _is_text(text):
            raise _not_text(path, number + [*map(_is_text, lines), False].index(False))
        yield number, lines
        number += len(lines)
        for part in _finish_line(path, number, unfinished, stream):
            if not _is_text(part):
                raise _not_text(path, number)
            yield number, [part]
        number += 1


def _finish_line(path: Path, number: int, start: str, stream: TextIOWrapper) -> Iterator[str]:
    """A huge line of text comes in parts, cut at spaces; a JSON record has to come whole."""
    line = more = start + stream.readline(_READ_CHARS - len(start))
    while len(more) == _READ_CHARS and not more.endswith("\n"):
        if line.startswith("{"):
            line += stream.readline(MAX_RECORD_CHARS - len(line))
            if len(line) == MAX_RECORD_CHARS:
                raise InputError(f"{path} line {number}: the record is over {MAX_RECORD_CHARS:,} characters")
            break
        part, _, rest = line.rpartition(" ")
        if not part:
            raise InputError(f"{path} line {number}: over {_READ_CHARS:,} characters without a space")
        yield part
        line = rest + (more := stream.readline(_READ_CHARS))
    yield line


def _not_text(path: Path, number: int) -> InputError:
    return InputError(f"{path} line {number} is not UTF-8 text; save the file as UTF-8, or leave it out")


def _is_text(line: str) -> bool:
    try:
        return "\0" not in line and (line.isascii() or bool(line.encode()))
    except UnicodeEncodeError:
        return False


def _paragraphs(path: Path, blocks: Iterator[tuple[int, list[str]]], text_field: str) -> Iterator[list[str]]:
    if (markup := markup_of(path)) in (".csv", ".tsv"):
        lines = (f"{line}\n" for _, block in blocks for line in block)
        return _paragraphs_of_sheet(path, lines, text_field, tabs=markup == ".tsv")
    if markup in (".html", ".htm", ".xhtml"):
        return page_paragraphs(path, ("".join(f"{line}\n" for line in block) for _, block in blocks), is_prose=True)
    first = next((block for block in blocks if any(map(str.strip, block[1]))), (0, []))
    blocks = chain([first], blocks)
    opening = next(filter(None, map(str.lstrip, first[1])), "")
    if opening.startswith(("<mediawiki", "<?xml", "<page>")):
        raise InputError(
            f"{path} is raw XML. For a wiki dump, run WikiExtractor first "
            "(`python -m wikiextractor.WikiExtractor DUMP -o FOLDER`) and give its output as the corpus"
        )
    if opening.startswith("<doc "):
        return ([html.unescape(line) for line in lines if not line.startswith(_DOC_TAGS)] for _, lines in blocks)
    if markup:
        raise InputError(
            f"{path} is a {markup} file, whose markup would be read as words; convert it to plain text, or leave it out"
        )
    if re.match(r'\{\s*"', opening) or {".jsonl", ".ndjson", ".json"} & set(Path(path.name.lower()).suffixes):
        return (_paragraphs_of_records(path, *block, text_field) for block in blocks)
    return (list(map(_without_wikitext, lines)) for _, lines in blocks)


def _paragraphs_of_sheet(path: Path, lines: Iterator[str], text_field: str, tabs: bool) -> Iterator[list[str]]:
    """Reads the column that `text_field` heads or numbers, or else of the only one."""
    first = next((line for line in lines if line.strip()), "")
    delimiter = "\t" if tabs else max(",;\t", key=first.count)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARS))
    # Few programs quote the cells of a TSV, and its sentences may well open with a quotation mark.
    rows = csv.reader(
        chain([first], lines), delimiter=delimiter, quoting=csv.QUOTE_NONE if tabs else csv.QUOTE_MINIMAL, strict=True
    )
    try:
        header = next(rows)
        names = [name.strip(' "').casefold() for name in header]
        if text_field.casefold() in names:
            column = names.index(text_field.casefold())
        elif len(names) <= 1 or text_field in map(str, range(1, len(names) + 1)):
            column = int(text_field) - 1 if len(names) > 1 else 0
            yield header[column : column + 1]
        else:
            raise InputError(
                f"{path} has no column {text_field!r}; its first row is {header!r:.200}. Give the heading or the "
                "number of the column of text with --set text_field=NAME"
            )
        for row in rows:
            if len(names) > 1 and any(row[len(names) :]):
                raise csv.Error(f"expected {len(names)} cells, found {len(row)}")
            cells = row[column : column + 1] if len(names) > 1 else [delimiter.join(row)]
            yield [line for cell in cells for line in cell.splitlines()]
    except csv.Error as error:
        raise InputError(f"{path} line {rows.line_num}: {error}; check its separators and quotation marks") from None


def _paragraphs_of_records(path: Path, first: int, lines: list[str], text_field: str) -> list[str]:
    texts = (_record_text(path, number, line, text_field) for number, line in enumerate(lines, first) if line.strip())
    return [paragraph for text in texts for paragraph in paragraphs_of(text)]


def _record_text(path: Path, number: int, line: str, text_field: str) -> str:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} line {number}: expected one JSON object to a line ({error})") from None
    if not isinstance(record, dict) or not isinstance(record.get(text_field, 0), str | None):
        found = f"the fields {', '.join(record)}" if isinstance(record, dict) else f"a {type(record).__name__}"
        raise InputError(
            f"{path} line {number}: expected text in the field {text_field!r}, found {found:.200}; "
            "name the field with --set text_field=NAME"
        )
    return str(record[text_field] or "")


def paragraphs_of(text: str) -> list[str]:
    # JSON and Python can spell half an emoji, which no tokenizer takes.
    return text.encode(errors="replace").decode().splitlines()


def _without_wikitext(line: str) -> str:
    """Undoes the markup of the WikiText corpora (Merity et al. 2017), whose every line starts with a space."""
    if not line.startswith((" ", "= ")) and "@" not in line:
        return line
    return "" if _WIKITEXT_HEADING.fullmatch(line) else _WIKITEXT_ESCAPE.sub(r"\1", line).replace("<unk>", "…")
