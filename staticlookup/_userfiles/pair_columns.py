"""Which columns of a sheet hold its pairs of words."""

from collections import Counter

from staticlookup._userfiles.sheets import Sheet, parse_number

FIRST_WORD = ("word1", "w1", "worda", "term1", "item1", "key1", "first")
SECOND_WORD = ("word2", "w2", "wordb", "term2", "item2", "key2", "second")
# Headings that say which word comes first.
_ORDERED = (
    ("hyponym", "hypernym"),
    ("source", "target"),
    ("english", "german"),
    *(("word", other) for other in ("synonym", "antonym", "hypernym", "translation")),
)
_ROWS_SAMPLED = 1000


def headed_word_columns(sheet: Sheet) -> tuple[int, int] | None:
    for first_names, second_names in [(FIRST_WORD, SECOND_WORD), *(([one], [other]) for one, other in _ORDERED)]:
        first, second = sheet.column(*first_names), sheet.column(*second_names)
        if first is not None and second is not None:
            return first, second
    return None


def column_kinds(sheet: Sheet, width: int) -> tuple[list[int], list[int]]:
    """The columns that hold mostly numbers, and the others that hold anything."""
    sample = sheet.rows[:_ROWS_SAMPLED]
    numbers = Counter(i for row in sample for i, cell in enumerate(row.cells[:width]) if parse_number(cell) is not None)
    numeric = [i for i in range(width) if 2 * numbers[i] > len(sample)]
    filled = {i for row in sample for i, cell in enumerate(row.cells[:width]) if cell}
    return numeric, sorted(filled.difference(numeric))
