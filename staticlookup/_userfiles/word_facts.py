"""Reading sheets that say one thing of each word: how often it occurs, or what it means."""

from collections import defaultdict
from pathlib import Path

from staticlookup._errors import InputError
from staticlookup._userfiles.columns import is_index, log_notes, reading_notes
from staticlookup._userfiles.headers import find_header
from staticlookup._userfiles.sheets import Row, Sheet, parse_number, read_sheet
from staticlookup._userfiles.totals import without_totals, without_unfilled_rows
from staticlookup._userfiles.word_lists import clean_word_list

_WORD = ("word", "term", "lemma", "phrase", "token")
_COUNT = ("count", "frequency", "freq", "occurrences")
_DEFINITION = ("definition", "gloss", "meaning", "description")
MAX_DEFINITION_CHARS = 2000


def read_word_counts(path: Path) -> dict[str, float]:
    """A word and its count to a row, under a header or not. The counts of a repeated word add up."""
    sheet = without_unfilled_rows(read_sheet(path, min_columns=2))
    sheet = without_totals(
        find_header(sheet, (*_WORD, *_COUNT), matches=2, is_data=lambda row: parse_number(row.cells[-1]) is not None)
    )
    word, count = _columns(sheet, _COUNT)
    sheet.check_decimal_marks([count])
    counts: dict[str, float] = defaultdict(float)
    for row in sheet.rows:
        if (value := sheet.number(row, count, "a count")) < 0 or "," in row.cells[count]:
            raise sheet.error(row, f"expected a count with no sign or comma, found {row.cells[count]!r:.80}")
        counts[_word(sheet, row, word)] += value
    if not any(counts.values()):
        raise InputError(f"{path} counts no word")
    return dict(counts)


def read_glossary(path: Path) -> dict[str, list[str]]:
    """A word and one of its definitions to a row, under a header or not."""
    sheet = find_header(without_unfilled_rows(read_sheet(path, min_columns=2)), (*_WORD, *_DEFINITION), matches=2)
    word, definition = _columns(sheet, _DEFINITION)
    glossary = defaultdict(list)
    for row in sheet.rows:
        if len(text := sheet.text(row, definition, "a definition")) > MAX_DEFINITION_CHARS:
            raise sheet.error(row, f"the definition is longer than the limit of {MAX_DEFINITION_CHARS:,} characters")
        glossary[_word(sheet, row, word)].append(text)
    return dict(glossary)


def _columns(sheet: Sheet, names: tuple[str, ...]) -> tuple[int, int]:
    """Those that the header names, or else the only two beside any row numbers."""
    if not sheet.rows:
        raise InputError(f"{sheet.path} has a header but no words")
    word, other = sheet.column(*_WORD), sheet.column(*names)
    if word is not None and other is not None and sheet.header:
        width = len(sheet.header.cells)
    else:
        word = int(len(sheet.rows[0].cells) > 2 and is_index(sheet, 0))
        other, width = word + 1, word + 2
    if wide := next((row for row in sheet.rows if len(row.cells) > width), None):
        raise sheet.error(
            wide,
            f"expected {width} cells, found {len(wide.cells)}; put quotation marks round a cell that holds the "
            f"separator, or head the columns 'word' and {names[0]!r}",
        )
    roles = {"the words": [word], f"the {names[0]}s": [other]}
    log_notes(sheet.path, reading_notes(sheet, roles, plain_header=sheet.column(*names) is not None))
    return word, other


def _word(sheet: Sheet, row: Row, column: int) -> str:
    text = sheet.text(row, column)
    try:
        return clean_word_list([text])[0]
    except InputError as error:
        raise sheet.error(row, str(error)) from None
