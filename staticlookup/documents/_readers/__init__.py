"""Users' texts: the files of a folder, a column of a sheet, a field of JSON records, or the lines of a file."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from staticlookup._errors import InputError
from staticlookup._files.decoding import (
    decoded,
    decoded_lines,
    is_parquet,
    is_unicode,
    is_workbook,
    plain_suffix,
    read_blocks,
    read_bytes,
    within_limit,
)
from staticlookup._text.embedded import without_embedded
from staticlookup._text.english import counted
from staticlookup.documents._readers.entries import (
    MAX_DOCUMENT_BYTES,
    MAX_FILE_BYTES,
    Choices,
    Entry,
    Note,
    Way,
    first_few,
)
from staticlookup.documents._readers.folders import list_folder
from staticlookup.documents._readers.formats import reader_of, text_of_any_file
from staticlookup.documents._readers.mail import is_mailbox, read_mailbox
from staticlookup.documents._readers.records import read_records
from staticlookup.documents._readers.rows import read_rows

__all__ = ["Choices", "Entry", "SourceReader", "Way", "has_columns", "read_document"]

_SHEETS = (".csv", ".tsv", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet")
_RECORDS = (".jsonl", ".ndjson", ".json")


class SourceReader:
    """The texts of a file or folder. A lone file that cannot be read raises `InputError`. In a folder it gives no text
    at all, is noted, and stays in `failures` with its cause."""

    def __init__(self, path: Path, choices: Choices, note: Note) -> None:
        self.path, self.failures = path, dict[Path, str]()
        self._choices, self._note, self._is_folder = choices, note, path.is_dir()
        self._empty: list[str] = []
        if self._is_folder and not choices.columns and (choices.names_a_column or choices.worksheet):
            raise InputError(f"each file in {path} is one text; to read the rows of its sheets, give --column")
        decoded(path, b"    ", choices.encoding)  # refuses an unknown name once, and not for each file

    def __iter__(self) -> Iterator[Entry]:
        """Holds one file of a folder at a time, and of a lone file of lines or JSON lines only a block."""
        entries = chain.from_iterable(map(self.entries, self.files()))
        if first := next(entries, None):
            yield first
            yield from entries
        self.note_empty()
        if not first:
            raise self.no_text()

    def files(self) -> list[Path]:
        """Opens none of them."""
        if not self._is_folder:
            return [self.path]
        files, media, failures = list_folder(self.path)
        for path, cause in failures.items():
            self._fail(path, cause)
        self._note_all(media, "file", " of pictures, sound, fonts or programs")
        if self._choices.columns:
            others = [file for file in files if not has_columns(file)]
            self._note_all(others, "file", " with no columns")
            return [file for file in files if has_columns(file)]
        return files

    def entries(self, file: Path, way: Way | None = None) -> Iterator[Entry]:
        """Gives the texts of one of the `files`, but for the empty ones."""
        way = way or Way(self._choices, self._is_folder and not self._choices.columns)
        for entry in self._all_or_none(file, way) if self._is_folder else self._read(file, way):
            text = without_embedded(entry.text)
            if text and not text.isspace():
                yield entry if text is entry.text else entry._replace(text=text)
            else:
                self._empty.append(entry.source)

    def note_empty(self) -> None:
        """Names the empty texts that `entries` has passed over."""
        self._note_all(self._empty, "empty text")
        self._empty = []

    def no_text(self) -> InputError:
        return InputError(f"{self.path} holds no text{' that can be read' if self.failures else ''}")

    def _all_or_none(self, file: Path, way: Way) -> list[Entry]:
        try:
            return list(self._read(file, way))
        except InputError as error:
            self._fail(file, str(error))
            return []

    def _read(self, file: Path, way: Way) -> Iterator[Entry]:
        (choices, is_one_text), suffix = way, plain_suffix(file)
        blocks = read_blocks(file, MAX_FILE_BYTES, is_counted_first=not is_one_text)
        start = next(blocks, b"")
        blocks = chain([start], blocks)
        if self._is_folder and is_unicode(start):  # the named encoding is for the files that need it
            choices = replace(choices, encoding=None)
        reader = None if has_columns(file) else reader_of(file, start)
        if (reader or is_mailbox(start)) and (choices.names_a_column or choices.worksheet):
            raise InputError(f"{file} has no columns or worksheets to choose")
        if is_mailbox(start):
            yield from read_mailbox(file, b"".join(blocks), choices.encoding)
        elif reader or is_one_text:
            raw = b"".join(within_limit(file, blocks, MAX_DOCUMENT_BYTES))
            yield Entry((reader or text_of_any_file)(file, raw, choices.encoding), str(file))
        elif is_workbook(start) or is_parquet(start) or choices.worksheet or suffix in _SHEETS:
            yield from read_rows(file, b"".join(blocks), choices, self._note)
        elif suffix in _RECORDS or re.match(rb'(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*\{[\s\0]*"', start):
            yield from read_records(file, decoded_lines(file, blocks, choices.encoding), choices, self._note)
        elif choices.names_a_column:
            yield from read_rows(file, b"".join(blocks), choices, self._note)
        else:
            lines = enumerate(decoded_lines(file, blocks, choices.encoding), 1)
            yield from (Entry(text, f"{file}:{number}") for number, line in lines if (text := line.strip()))

    def _fail(self, path: Path, cause: str) -> None:
        self.failures[path] = cause
        self._note(f"left out: {cause}")

    def _note_all(self, items: list[Path] | list[str], noun: str, kind: str = "") -> None:
        if items:
            self._note(f"left out {counted(len(items), noun)}{kind}: {first_few(items)}")


def has_columns(file: Path) -> bool:
    return plain_suffix(file) in _SHEETS + _RECORDS


def read_document(path: Path, encoding: str | None) -> str:
    """A whole file as one text. Plain text stays as it is, so that places in it are places in the file."""
    raw = read_bytes(path, MAX_DOCUMENT_BYTES)
    return (reader_of(path, raw) or decoded)(path, raw, encoding)
