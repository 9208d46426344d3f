"""Which columns of a sheet hold its pairs of words."""

from staticlookup._userfiles.sheets import Sheet

FIRST_WORD = ("word1", "w1", "worda", "term1", "item1", "key1", "first")
SECOND_WORD = ("word2", "w2", "wordb", "term2", "item2", "key2", "second")
# Headings that say which word comes first.
_ORDERED = (
    ("hyponym", "hypernym"),
    ("source", "target"),
    ("english", "german"),
    *(("word", other) for other in ("synonym", "antonym", "hypernym", "translation")),
)


def headed_word_columns(sheet: Sheet) -> tuple[int, int] | None:
    for first_names, second_names in [(FIRST_WORD, SECOND_WORD), *(([one], [other]) for one, other in _ORDERED)]:
        first, second = sheet.column(*first_names), sheet.column(*second_names)
        if first is not None and second is not None:
            return first, second
    return None
