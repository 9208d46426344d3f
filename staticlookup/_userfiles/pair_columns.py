"""Which columns of a sheet hold its pairs of words."""

import re
from collections.abc import Sequence

from staticlookup._errors import InputError
from staticlookup._userfiles.columns import column_name, variety
from staticlookup._userfiles.sheets import Sheet, heading_key

_STEMS = ("word", "w", "term", "item", "key", "stimulus", "stim", "object", "concept", "sense", "synset", "lemma")
FIRST_WORD = (*(stem + "1" for stem in _STEMS), "worda", "first")
SECOND_WORD = (*(stem + "2" for stem in _STEMS), "wordb", "second")
# Headings that say which word comes first. They are words too, so they could be a pair.
_ORDERED = (
    ("hyponym", "hypernym"),
    ("source", "target"),
    ("english", "german"),
    ("cue", "target"),
    ("prime", "target"),
    ("cue", "response"),
    *(("word", other) for other in ("synonym", "antonym", "hypernym", "translation")),
)
_CODE = re.compile(r"\D{0,12}\d+|.*\.[a-z]{3,4}", re.IGNORECASE)  # s01, or a file's name


def headed_word_columns(sheet: Sheet) -> tuple[int, int] | None:
    for first_names, second_names in [(FIRST_WORD, SECOND_WORD), *(([one], [other]) for one, other in _ORDERED)]:
        first, second = sheet.column(*first_names), sheet.column(*second_names)
        if first is not None and second is not None:
            return first, second
    return None


def guess_word_columns(sheet: Sheet, texts: Sequence[int], advice: str) -> tuple[int, int]:
    """Of two or more columns of text, the two with clearly the most different words, or else two that stand apart from
    the rest, or whose headings are twins."""
    if len(texts) == 2:
        return texts[0], texts[1]
    counts = {column: variety(sheet, column, lambda cell: not _CODE.fullmatch(cell)) for column in texts}
    first, second, third = sorted(texts, key=lambda column: -counts[column])[:3]
    if counts[second] and 2 * counts[third] <= counts[second]:
        return min(first, second), max(first, second)
    stands_apart = texts[0] + 1 == texts[1] < texts[2] - 1
    if stands_apart and 2 * min(counts[texts[0]], counts[texts[1]]) > counts[second]:
        return texts[0], texts[1]
    headings = {heading_key(sheet.header.cell(column)): column for column in texts} if sheet.header else {}
    twins = [
        (column, headings[name[:-1] + other])
        for name, column in headings.items()
        for one, other in ("12", "ab")
        if name.endswith(one) and name[:-1] + other in headings
    ]
    if len(twins) == 1:
        return twins[0]
    shown = ", ".join(column_name(sheet, column) for column in sorted((first, second, third)))
    raise InputError(f"{sheet.path}: {shown} could each hold the words; {advice}")
