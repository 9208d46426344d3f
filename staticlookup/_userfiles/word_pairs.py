"""A user's file of word pairs, and finding words among a table's keys."""

from pathlib import Path

from staticlookup._errors import InputError
from staticlookup._userfiles.sheets import Sheet, parse_number, read_sheet

WordPair = tuple[str, str]

# The names of the first and the second column. These cannot be a pair of words, so titles may stand above them.
_NUMBERED_HEADERS = (("word1", "word2"), ("worda", "wordb"), ("term1", "term2"), ("w1", "w2"), ("key1", "key2"))
# These could be, so they count only in the first row.
_WORDED_HEADERS = (
    ("hyponym", "hypernym"),
    ("source", "target"),
    ("english", "german"),
    *(("word", other) for other in ("synonym", "antonym", "hypernym", "translation")),
)


def read_word_pairs(path: Path) -> list[WordPair]:
    """Two words to a line. Without a header, a longer line pairs its first word with each of the others, as
    retrofitting lexicons do; scores after the second word are passed over."""
    sheet, columns = _without_header(read_sheet(path, min_columns=2))
    if not sheet.rows:
        raise InputError(f"{path} has a header but no pairs")
    if columns:
        return [(sheet.text(row, columns[0]), sheet.text(row, columns[1])) for row in sheet.rows]
    lines = [
        [cell for cell in row.cells[2:] if cell and parse_number(cell) is None] if len(row.cells) > 2 else []
        for row in sheet.rows
    ]
    is_lexicon = any(lines)
    return [
        (sheet.text(row, 0), other)
        for row, further in zip(sheet.rows, lines, strict=True)
        if len(row.cells) > 1 or not is_lexicon
        for other in (sheet.text(row, 1, "a second word"), *further)
    ]


def _without_header(sheet: Sheet) -> tuple[Sheet, tuple[int, int] | None]:
    for names in (*_NUMBERED_HEADERS, *_WORDED_HEADERS):
        headed = sheet.with_header(names, matches=2) if names in _NUMBERED_HEADERS else sheet.split_at(1)
        first, second = map(headed.column, names)
        if first is not None and second is not None:
            return headed, (first, second)
    return sheet, None
