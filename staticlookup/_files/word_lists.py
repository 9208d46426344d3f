"""Reading lists of words, alone or with a value each."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

from staticlookup._errors import InputError
from staticlookup._files.decoding import NO_OPTION, decoded, is_parquet, is_workbook, lines_of, read_bytes
from staticlookup._files.sheets import (
    WORD_HEADINGS,
    Row,
    Sheet,
    as_entry,
    headings_among,
    log_notes,
    parse_number,
    read_sheet,
)

MAX_ENTRY_CHARS = 200
MAX_DEFINITION_CHARS = 2000
_TITLES = 10
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')
_EXCEL_HINT = re.compile(r'"?sep=.?"?', re.IGNORECASE)
# pandas' heading of a list above a word, or one heading with none above the row numbers.
_SAVED_BY_A_PROGRAM = re.compile(r'0\n"?[^\W\d]|(""|)[,;\t][^,;\t\n]+\n"?\d+"?[,;\t]')
_HEADERS = {"word", "words", "term", "terms", "vocabulary", "phrase", "lemma", "token", "item", "stimulus"}
_BULLET = re.compile(r"^(\d+[.)]|[-*•]) ")
# One phrase may look so, but a list where every line does is likelier a sheet. Quotation marks say that it is not.
_COLUMNS = {
    re.compile(r"[,;|]."): "several columns",
    re.compile(r" \d[\d.,]*$"): "a number, such as a count, at the end of every line",
}

_WORD = ("word", "term", "lemma", "phrase", "token")


class _Line(NamedTuple):
    number: int
    entry: str
    quoted: bool


def read_word_list(path: Path | Iterable[str], note: Callable[[str], None] = lambda message: None) -> list[str]:
    """Reads a word or phrase from each line, as typed but for spacing and bullets. It skips blank lines and repeats.

    Of a spreadsheet, a Parquet file, or what pandas and R save with their own headings, it is the column of words.
    Words that a program gives in place of a file are held to the same rules.
    """
    if not isinstance(path, Path):
        return _cleaned(path)
    raw = read_bytes(path)
    if is_workbook(raw) or is_parquet(raw) or _SAVED_BY_A_PROGRAM.match(whole := decoded(path, raw)):
        return _cleaned(read_word_column(path, note, raw=raw))
    distinct: dict[str, _Line] = {}
    for number, text in enumerate(lines_of(whole), 1):
        is_remark = text.startswith("# ") or (number == 1 and _EXCEL_HINT.fullmatch(text.strip()))
        if not is_remark and (line := _parse(text, path, number)).entry:
            distinct.setdefault(line.entry, line)
    if not (lines := list(distinct.values())):
        raise InputError(f"vocabulary {path} is empty")
    if first := _first_of_all(lines, _BULLET):
        for title in lines[: lines.index(first)]:
            note(f"{path}: line {title.number} was read as a title: {title.entry!r:.60}")
        lines = [line._replace(entry=_BULLET.sub("", line.entry)) for line in lines if line.number >= first.number]
    for pattern, trait in _COLUMNS.items():
        if (first := _first_of_all(lines, pattern)) and (len(lines) > 1 or len(pattern.findall(first.entry)) > 1):
            raise InputError(
                f"{path} line {first.number}: expected one word or phrase, found {trait}: {first.entry!r}; "
                "keep one to a line, or put quotation marks round a phrase that is meant so"
            )
    if lines[0].entry.lower() in _HEADERS:
        note(f"{path} line {lines[0].number}: {lines[0].entry!r} is taken as a word; remove it if it is a header")
    return list(dict.fromkeys(line.entry for line in lines))


def _cleaned(words: Iterable[str]) -> list[str]:
    cleaned = dict.fromkeys(filter(None, map(as_entry, words)))
    for word in cleaned:
        if len(word) > MAX_ENTRY_CHARS or any(unicodedata.category(each) in ("Cc", "Cs") for each in word):
            raise InputError(f"expected a word or phrase of up to {MAX_ENTRY_CHARS} characters, found {word!a:.80}")
    return list(cleaned)


def read_word_column(
    path: Path,
    note: Callable[[str], None] = lambda message: None,
    *,
    raw: bytes | None = None,
    column: str | int | None = None,
    encoding: str | None = NO_OPTION,
    worksheet: str | None = None,
    is_word: Callable[[str], bool] | None = None,
) -> list[str]:
    """Reads a sheet's column of words, in order and with repeats. `is_word` helps to tell it from the others."""
    sheet = read_sheet(path, raw=raw, encoding=encoding, worksheet=worksheet)
    names = headings_among(column) or WORD_HEADINGS
    headed = sheet.find_header(names)
    if headed.header and len(headed.header.cells) == 1 and headed.titles and not headings_among(column):
        headed = sheet  # further down a plain list, a heading is one more word
    chosen = headed.word_column(is_word=is_word) if column is None else headed.choose_column(column)
    for each in headed.reading_notes({"the words": [chosen]}):
        note(f"{path}: {each}")
    if not (words := [headed.text(row, chosen) for row in headed.rows if row.cell(chosen)]):
        raise InputError(f"{path} has no words in column {chosen + 1}")
    return words


def _first_of_all(lines: list[_Line], pattern: re.Pattern[str]) -> _Line | None:
    """Returns the first line with the pattern, if all have it but a few titles at the top."""

    def lacks(line: _Line) -> bool:
        return line.quoted or not pattern.search(line.entry)

    rest = list(dropwhile(lacks, lines))
    titles = len(lines) - len(rest)
    return rest[0] if titles <= _TITLES and titles < len(rest) and not any(map(lacks, rest)) else None


def _parse(text: str, path: Path, number: int) -> _Line:
    place = f"{path} line {number}"
    # A spreadsheet pads a column with separators, and quotes some of its cells.
    entry = text.strip()
    entry = entry.rstrip(",;\t") or (entry if len(entry) == 1 else "")
    if quoted := _QUOTED.fullmatch(entry):
        entry = quoted[1].replace('""', '"')
    if len(entry) > MAX_ENTRY_CHARS:
        raise InputError(f"{place}: expected one word or phrase, found over {MAX_ENTRY_CHARS} characters")
    if "\t" in entry:
        raise InputError(f"{place}: expected one word or phrase, found several columns: {entry!r}")
    return _Line(number, as_entry(entry), bool(quoted))


def read_word_values(path: Path, headings: Sequence[str], *, numeric: bool) -> tuple[Sheet, list[str], int]:
    """Reads a word and a value from each row, under a header or not. `headings` are those that the values may have.

    Returns the sheet, each row's word, and the column of the values.
    """
    sheet = read_sheet(path, min_columns=2).without_unfilled_rows()
    is_data = (lambda row: parse_number(row.cells[-1]) is not None) if numeric else None
    sheet = sheet.find_header((*_WORD, *headings), matches=2, is_data=is_data)
    sheet = sheet.without_totals() if numeric else sheet
    if not sheet.rows:
        raise InputError(f"{path} has a header but no words")
    # The columns are those that the header names, or else the only two beside any row numbers.
    word, value = sheet.column(*_WORD), sheet.column(*headings)
    if word is not None and value is not None and sheet.header:
        width = len(sheet.header.cells)
    else:
        word = int(len(sheet.rows[0].cells) > 2 and sheet.is_index(0))
        value, width = word + 1, word + 2
    if wide := next((row for row in sheet.rows if len(row.cells) > width), None):
        raise sheet.error(
            wide,
            f"expected {width} cells, found {len(wide.cells)}; put quotation marks round a cell that holds the "
            f"separator, or head the columns 'word' and {headings[0]!r}",
        )
    roles = {"the words": [word], f"the {headings[0]}s": [value]}
    log_notes(path, sheet.reading_notes(roles, plain_header=sheet.column(*headings) is not None))
    return sheet, [_word(sheet, row, word) for row in sheet.rows], value


def _word(sheet: Sheet, row: Row, column: int) -> str:
    text = sheet.text(row, column)
    try:
        return _cleaned([text])[0]
    except InputError as error:
        raise sheet.error(row, str(error)) from None


def read_glossary(path: Path) -> dict[str, list[str]]:
    """Each row has a word and one of its definitions."""
    sheet, words, column = read_word_values(path, ("definition", "gloss", "meaning", "description"), numeric=False)
    glossary = defaultdict(list)
    for word, row in zip(words, sheet.rows, strict=True):
        if len(text := sheet.text(row, column, "a definition")) > MAX_DEFINITION_CHARS:
            raise sheet.error(row, f"the definition is longer than the limit of {MAX_DEFINITION_CHARS:,} characters")
        glossary[word].append(text)
    return dict(glossary)
