"""Texts in a column of CSV, of a spreadsheet or of Parquet."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from staticlookup._errors import InputError
from staticlookup._files.decoding import decoded, is_parquet, is_workbook, lines_of
from staticlookup._files.sheets import TOP_ROWS, Sheet, heading_key, read_sheet
from staticlookup.documents._readers.entries import TEXT_HEADINGS, Choices, Entry, Note, joined

_SEPARATORS = ",;|\t"
_STAND_INS = dict(zip(f"#{_SEPARATORS}", "\ufdd0\ufdd1\ufdd2\ufdd3\ufdd4", strict=True))  # which Unicode keeps unused
# A code such as 007, or one too long for a float, stays a string.
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(\.[0-9]+)?")


def read_rows(path: Path, raw: bytes, choices: Choices, note: Note) -> Iterator[Entry]:
    if is_workbook(raw) or is_parquet(raw) or choices.worksheet:
        sheet = read_sheet(path, raw=raw, worksheet=choices.worksheet, comment_cells=False)
        return _entries(sheet.find_header(choices.headings), choices, note)
    return _entries(_delimited(path, decoded(path, raw, choices.encoding, "CSV"), choices), choices, note)


def _delimited(path: Path, text: str, choices: Choices) -> Sheet:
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
    sheet = read_sheet(path, raw=(text[:start] + body).encode(), encoding="utf-8")
    originals = str.maketrans({stand_in: sign for sign, stand_in in _STAND_INS.items()})
    for row in sheet.rows:
        row.cells[:] = [cell if cell.isascii() else cell.translate(originals) for cell in row.cells]
    sheet = sheet.find_header(choices.headings)
    _check_widths(sheet, text)
    return sheet


def _check_widths(sheet: Sheet, text: str) -> None:
    """A separator in an unquoted text would cut it short, and shift the cells after it."""
    if not sheet.header:
        return
    line = next(islice(lines_of(text), sheet.header.line - 1, None)).rstrip("\n ")
    unnamed = len(line) - len(line.rstrip(_SEPARATORS))
    for row in sheet.rows:
        if len(row.cells) > len(sheet.header.cells) + unnamed:
            raise sheet.error(row, "more cells than the header has; put a text that holds the separator in quotes")


def _entries(sheet: Sheet, choices: Choices, note: Note) -> Iterator[Entry]:
    if not sheet.rows:
        return
    columns = list(dict.fromkeys(sheet.choose_column(each) for each in choices.columns)) or [_text_column(sheet)]
    ids = None if choices.id_column is None else sheet.choose_column(choices.id_column)
    further = {name: sheet.choose_column(name) for name in choices.metadata_columns}
    for each in sheet.reading_notes({"texts": columns}, "--column"):
        note(f"{sheet.path}: {each}")
    for row in sheet.rows:
        own_id = (ids is not None and row.cell(ids)) or None
        metadata = {name: _value(cell) for name, column in further.items() if (cell := row.cell(column))}
        yield Entry(joined(map(row.cell, columns)), own_id or f"{sheet.path}:{row.line}", own_id, metadata or None)


def _value(cell: str) -> str | float:
    number = _PLAIN_NUMBER.fullmatch(cell)
    return cell if number is None else float(cell) if number[1] else int(cell)


def _text_column(sheet: Sheet) -> int:
    if (column := sheet.column(*TEXT_HEADINGS)) is not None:
        return column
    texts = sheet.column_kinds()[1]
    if len(texts) == 1 or sheet.width == 1:
        return next(iter(texts), 0)
    top = ", ".join(map(repr, (sheet.header or sheet.rows[0]).cells))
    raise InputError(f"{sheet.path}: say with --column which column holds the texts; its top row has {top:.200}")
