"""Reading pairs of words that need no ratings: synonyms, a dictionary, or a benchmark to leave out."""

from contextlib import suppress
from pathlib import Path

from staticlookup._errors import InputError
from staticlookup._userfiles.columns import column_kinds
from staticlookup._userfiles.headers import find_header
from staticlookup._userfiles.pair_columns import FIRST_WORD, SECOND_WORD, headed_word_columns
from staticlookup._userfiles.rated_pairs import read_rated_pairs
from staticlookup._userfiles.sheets import Sheet, parse_number, read_sheet
from staticlookup._userfiles.word_lists import read_word_column

WordPair = tuple[str, str]

# Headings that are words themselves could be a pair, so they count only in the first row. These cannot.
_NO_WORDS = tuple(name for name in (*FIRST_WORD, *SECOND_WORD) if name not in ("first", "second"))


def read_word_pairs(path: Path) -> list[WordPair]:
    """Of a file that `eval` takes, exactly the pairs that it scores.

    Any other has two words to a line. Without a header, a longer line pairs its first word with each of the others,
    as retrofitting lexicons do. Scores and row numbers are passed over.
    """
    with suppress(InputError):
        return read_rated_pairs(path).word_pairs
    sheet = read_sheet(path, min_columns=2)
    for headed in (find_header(sheet, _NO_WORDS, matches=2, is_data=lambda row: True), sheet.split_at(1)):
        if columns := headed_word_columns(headed):
            if not headed.rows:
                raise InputError(f"{path} has a header but no pairs")
            return [(headed.text(row, columns[0]), headed.text(row, columns[1])) for row in headed.rows]
    return _unheaded_pairs(sheet)


def read_named_words(path: Path) -> list[str]:
    """Both words of each pair in a file that `eval` takes, or the first column of any other."""
    with suppress(InputError):
        return read_rated_pairs(path).words
    return read_word_column(path)


def _unheaded_pairs(sheet: Sheet) -> list[WordPair]:
    numeric, filled = column_kinds(sheet, max(len(row.cells) for row in sheet.rows))
    if numeric and len(filled) > 1:
        return [(sheet.text(row, filled[0]), sheet.text(row, filled[1], "a second word")) for row in sheet.rows]
    further = [[cell for cell in row.cells[2:] if cell and parse_number(cell) is None] for row in sheet.rows]
    is_lexicon = any(further)
    pairs = []
    for row, others in zip(sheet.rows, further, strict=True):
        if len(row.cells) > 1 or not is_lexicon:
            word = sheet.text(row, 0)
            pairs += [(word, other) for other in (sheet.text(row, 1, "a second word"), *others)]
    return pairs
