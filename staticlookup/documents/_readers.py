"""Users' texts: the files of a folder, a column of a sheet, a field of JSON records, or the lines of a file."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from staticlookup._errors import InputError
from staticlookup._files.columns import (
    TOP_ROWS,
    choose_column,
    column_kinds,
    find_header,
    headings_among,
    reading_notes,
    width_of,
)
from staticlookup._files.decoding import decoded, is_parquet, is_workbook, lines_of, plain_suffix, read_bytes
from staticlookup._files.disk import is_system_file
from staticlookup._files.sheets import Sheet, heading_key, parse_sheet
from staticlookup._text.english import counted
from staticlookup._text.web_pages import page_paragraphs
from staticlookup.documents._records import read_records

Entries = Iterator[tuple[str, str]]  # the source of each text, and the text

_MAX_BYTES = 1_000_000_000
_TEXT_HEADINGS = (
    *("text", "texts", "content", "contents", "body", "document", "sentence", "passage", "review", "message"),
    *("comment", "abstract", "description", "question"),
)
_MAX_BYTES_OF_A_TEXT = 100_000_000
_NAMES_SHOWN = 3
_SEPARATORS = ",;|\t"
_STAND_INS = dict(zip(f"#{_SEPARATORS}", "\ufdd0\ufdd1\ufdd2\ufdd3\ufdd4", strict=True))  # which Unicode keeps unused


@dataclass(frozen=True)
class Choices:
    """A column is a sheet's heading or column number, or a record's field. Several `columns` make one text."""

    columns: tuple[str, ...] = ()
    id_column: str | None = None
    encoding: str | None = None
    worksheet: str | None = None

    @property
    def headings(self) -> Sequence[str]:
        """What tells a sheet's header."""
        return headings_among(*self.columns) or _TEXT_HEADINGS


@dataclass
class Documents:
    """Each text's source is its id, or else its file, with its line if the file holds many."""

    texts: list[str] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def gather(self, entries: Entries) -> None:
        empty = []
        for source, text in entries:
            if text and not text.isspace():
                self.sources.append(source)
                self.texts.append(text)
            else:
                empty.append(source)
        if empty:
            self.notes.append(f"left out {counted(len(empty), 'empty text')}: {_some(empty)}")


def read_documents(path: Path, choices: Choices) -> Documents:
    documents = Documents()
    read = _from_folder if path.is_dir() else _from_file
    documents.gather(read(path, choices, documents.notes))
    if not documents.texts:
        raise InputError("; ".join([f"{path} holds no text", *documents.notes]))
    return documents


def read_document(path: Path, encoding: str | None) -> str:
    """A whole file as one text. Of a web page, that is what a reader sees."""
    return _ONE_TEXT.get(plain_suffix(path), decoded)(path, read_bytes(path, _MAX_BYTES_OF_A_TEXT), encoding)


def _from_folder(folder: Path, choices: Choices, notes: list[str]) -> Entries:
    """A text to each file; or with a column, the rows of each sheet and file of records."""
    if not choices.columns and (choices.id_column or choices.worksheet):
        raise InputError(f"each file in {folder} is one text; to read the rows of its sheets, give --column")
    skipped = []
    for path in _files_in(folder):
        if not choices.columns:
            try:
                text = read_document(path, choices.encoding)
            except InputError as error:
                skipped.append(str(error).partition(";")[0])
                continue
            yield str(path), text
        elif plain_suffix(path) in _MANY_TEXTS:
            yield from _from_file(path, choices, notes)
        else:
            skipped.append(f"{path} has no columns")
    if skipped:
        notes.append(f"left out {counted(len(skipped), 'file')}: {_some(skipped)}")


def _files_in(folder: Path) -> Iterator[Path]:
    """At any depth and in order, but for hidden files and folders. Links are followed, to each folder once."""
    top, seen = folder.resolve(), set()

    def refuse(error: OSError) -> None:
        raise InputError(f"cannot read {error.filename}: {error.strerror}")

    def shown(names: list[str]) -> list[str]:
        return sorted(name for name in names if not name.startswith(".") and not is_system_file(name))

    def is_new(path: Path) -> bool:
        place = path.resolve()
        # A link into the folder leads to files that are read under their own names, and one to above it is a loop.
        is_loop = path.is_symlink() and (place.is_relative_to(top) or top.is_relative_to(place))
        if is_loop or place in seen:
            return False
        seen.add(place)
        return True

    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = [name for name in shown(folders) if is_new(Path(parent, name))]
        yield from (path for name in shown(names) if (path := Path(parent, name)).is_file())


def _from_file(path: Path, choices: Choices, notes: list[str]) -> Entries:
    suffix = plain_suffix(path)
    if suffix in _ONE_TEXT:
        yield str(path), read_document(path, choices.encoding)
        return
    raw = read_bytes(path, _MAX_BYTES)
    if is_workbook(raw) or is_parquet(raw) or choices.worksheet:
        sheet = parse_sheet(path, raw, worksheet=choices.worksheet, comment_cells=False)
        yield from _from_sheet(find_header(sheet, choices.headings), choices, notes)
        return
    text = decoded(path, raw, choices.encoding)
    del raw
    if suffix in _MANY_TEXTS:
        read = _MANY_TEXTS[suffix]
    elif re.match(r'\s*\{\s*"', text):
        read = _from_records
    else:
        read = _from_delimited if choices.columns or choices.id_column else _from_lines
    yield from read(path, text, choices, notes)


def _decode_page(path: Path, raw: bytes, encoding: str | None) -> str:
    # `decoded` refuses what starts as a page does, since elsewhere that is a download gone wrong.
    markup = decoded(path, re.sub(rb"(?i)^\s*<(!doctype html|html)", b"<body", raw), encoding)
    return "\n\n".join(chain.from_iterable(page_paragraphs(path, [markup], is_prose=False)))


def _from_lines(path: Path, text: str, choices: Choices, notes: list[str]) -> Entries:
    return ((f"{path}:{n}", line.strip()) for n, line in enumerate(lines_of(text), 1) if not line.isspace())


def _from_records(path: Path, text: str, choices: Choices, notes: list[str]) -> Entries:
    records = read_records(path, text, list(dict.fromkeys(choices.columns)), choices.id_column, _TEXT_HEADINGS, notes)
    return ((source, _joined(values)) for source, values in records)


def _from_delimited(path: Path, text: str, choices: Choices, notes: list[str]) -> Entries:
    """Prose has lines that look like a sheet's comments, and punctuation that looks like its separator. So those lines,
    and the separators that the header lacks, have stand-ins while the sheet is parsed."""
    wanted = set(map(heading_key, choices.headings))
    top = {line: re.split(f"[{_SEPARATORS}]", line) for line in islice(lines_of(text), TOP_ROWS)}
    headers = [line for line, cells in top.items() if wanted & set(map(heading_key, cells))]
    header = max(headers, key=lambda line: len(top[line]), default=None)  # a title may read like a heading
    start = text.find(header) + len(header) if header else 0
    body = re.sub("(?m)^#(?= )", _STAND_INS["#"], text[start:])
    for separator in _SEPARATORS:
        if header and separator not in header:
            body = body.replace(separator, _STAND_INS[separator])
    sheet = parse_sheet(path, (text[:start] + body).encode(), encoding="utf-8")
    originals = str.maketrans({stand_in: sign for sign, stand_in in _STAND_INS.items()})
    for row in sheet.rows:
        row.cells[:] = [cell if cell.isascii() else cell.translate(originals) for cell in row.cells]
    sheet = find_header(sheet, choices.headings)
    _check_widths(sheet, text)
    return _from_sheet(sheet, choices, notes)


def _check_widths(sheet: Sheet, text: str) -> None:
    """A separator in an unquoted text would cut it short, and shift the cells after it."""
    if not sheet.header:
        return
    line = next(islice(lines_of(text), sheet.header.line - 1, None)).rstrip("\n ")
    unnamed = len(line) - len(line.rstrip(_SEPARATORS))
    for row in sheet.rows:
        if len(row.cells) > len(sheet.header.cells) + unnamed:
            raise sheet.error(row, "more cells than the header has; put a text that holds the separator in quotes")


def _from_sheet(sheet: Sheet, choices: Choices, notes: list[str]) -> Entries:
    if not sheet.rows:
        return
    columns = list(dict.fromkeys(choose_column(sheet, each) for each in choices.columns)) or [_text_column(sheet)]
    ids = None if choices.id_column is None else choose_column(sheet, choices.id_column)
    notes += [f"{sheet.path}: {each}" for each in reading_notes(sheet, {"texts": columns}, "--column")]
    for row in sheet.rows:
        yield (ids is not None and row.cell(ids)) or f"{sheet.path}:{row.line}", _joined(map(row.cell, columns))


def _joined(cells: Iterable[str]) -> str:
    """As paragraphs, so that no phrase or passage runs from one into the next."""
    return "\n\n".join(filter(None, cells))


def _text_column(sheet: Sheet) -> int:
    if (column := sheet.column(*_TEXT_HEADINGS)) is not None:
        return column
    texts = column_kinds(sheet)[1]
    if len(texts) == 1 or width_of(sheet) == 1:
        return next(iter(texts), 0)
    top = ", ".join(map(repr, (sheet.header or sheet.rows[0]).cells))
    raise InputError(f"{sheet.path}: say with --column which column holds the texts; its top row has {top:.200}")


def _some(items: list[str]) -> str:
    return "; ".join(items[:_NAMES_SHOWN]) + ("; ..." if len(items) > _NAMES_SHOWN else "")


# A new format needs only its reader and a line here. Workbooks and Parquet are known by their first bytes.
_ONE_TEXT: dict[str, Callable[[Path, bytes, str | None], str]] = dict.fromkeys(
    (".html", ".htm", ".xhtml"), _decode_page
)
_MANY_TEXTS: dict[str, Callable[[Path, str, Choices, list[str]], Entries]] = {
    **dict.fromkeys((".csv", ".tsv", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet"), _from_delimited),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), _from_records),
}
