"""Reading pairs of words that need no ratings: synonyms, a dictionary, or a benchmark to leave out."""

from pathlib import Path

from staticlookup._errors import InputError
from staticlookup._userfiles.columns import column_kinds, log_notes, reading_notes, width_of
from staticlookup._userfiles.headers import find_header, headed_at
from staticlookup._userfiles.pair_columns import FIRST_WORD, SECOND_WORD, guess_word_columns, headed_word_columns
from staticlookup._userfiles.rated_pairs import Pairs, read_rated_pairs
from staticlookup._userfiles.sheets import Sheet, as_entry, parse_number, read_sheet
from staticlookup._userfiles.totals import without_unfilled_rows
from staticlookup._userfiles.word_lists import read_word_column

WordPair = tuple[str, str]

# Headings that are words themselves could be a pair, so they count only in the first row. These cannot.
_NO_WORDS = tuple(name for name in (*FIRST_WORD, *SECOND_WORD) if name not in ("first", "second"))


def read_word_pairs(path: Path) -> list[WordPair]:
    """Of a file that `eval` takes, exactly the pairs that it scores.

    Any other has two words to a line. Without a header, a longer line pairs its first word with each of the others,
    as retrofitting lexicons do. Scores, row numbers and a column of remarks are passed over.
    """
    if rated := _rated_pairs(path):
        return rated.word_pairs
    sheet = without_unfilled_rows(read_sheet(path, min_columns=2))
    headed = find_header(sheet, _NO_WORDS, matches=2)
    if not headed.header and headed_word_columns(headed_at(sheet, 0)):
        headed = headed_at(sheet, 0)
    if not headed.rows:
        raise InputError(f"{path} has a header but no pairs")
    numeric, texts = column_kinds(headed)
    columns = headed_word_columns(headed)
    if not columns and len(texts) > 1 and (numeric or _has_remarks(headed)):
        columns = guess_word_columns(headed, texts, "head the right ones 'word1' and 'word2'")
    is_plain = headed.column(*_NO_WORDS) is not None
    log_notes(path, reading_notes(headed, {"the words": columns or range(width_of(headed))}, plain_header=is_plain))
    if columns:
        return [(headed.text(row, columns[0]), headed.text(row, columns[1], "a second word")) for row in headed.rows]
    return _lexicon_pairs(headed)


def read_named_words(path: Path) -> list[str]:
    """Both words of each pair in a file that `eval` takes, or the column of words in any other."""
    if rated := _rated_pairs(path):
        return rated.words
    notes: list[str] = []
    words = read_word_column(path, notes.append)
    log_notes(path, [note.removeprefix(f"{path}: ") for note in notes])
    return words


def _rated_pairs(path: Path) -> Pairs | None:
    try:
        pairs = read_rated_pairs(path)
    except InputError:
        return None
    log_notes(path, [note.partition("; --")[0] for note in pairs.notes])  # a step has no such flags
    return pairs


def _has_remarks(sheet: Sheet) -> bool:
    """Whether what follows the pairs is a few labels, such as parts of speech, where a lexicon has more words."""
    further = [cell for row in sheet.rows for cell in row.cells[2:] if cell]
    words = {cell for row in sheet.rows for cell in row.cells[:2]}
    return width_of(sheet) == 3 and 0 < 2 * len(set(further)) <= len(further) and words.isdisjoint(further)


def _lexicon_pairs(sheet: Sheet) -> list[WordPair]:
    further = [[as_entry(cell) for cell in row.cells[2:] if cell and parse_number(cell) is None] for row in sheet.rows]
    is_lexicon = any(further)
    pairs = []
    for row, others in zip(sheet.rows, further, strict=True):
        if len(row.cells) > 1 or not is_lexicon:
            word = sheet.text(row, 0)
            pairs += [(word, other) for other in (sheet.text(row, 1, "a second word"), *others)]
    return pairs
