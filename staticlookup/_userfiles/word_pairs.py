"""A user's file of word pairs, and finding words among a table's keys."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from staticlookup._arrays import Array
from staticlookup._errors import InputError
from staticlookup._format.data import TableData
from staticlookup._lookup.matching import spaced
from staticlookup._userfiles.sheets import Sheet, parse_number, read_sheet

WordPair = tuple[str, str]
Finder = Callable[[str], int | None]

# The names of the first and the second column. These cannot be a pair of words, so titles may stand above them.
_NUMBERED_HEADERS = (("word1", "word2"), ("worda", "wordb"), ("term1", "term2"), ("w1", "w2"), ("key1", "key2"))
# These could be, so they count only in the first row.
_WORDED_HEADERS = (
    ("hyponym", "hypernym"),
    ("source", "target"),
    ("english", "german"),
    *(("word", other) for other in ("synonym", "antonym", "hypernym", "translation")),
)
_SHOWN = 5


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


def folded(word: str) -> str:
    return spaced(unicodedata.normalize("NFC", word))


def lemmas_by_form(data: TableData) -> Callable[[str], list[str]]:
    """Gives the words that an inflection in lower case belongs to."""
    forms = data.parts.get("forms")
    entries = dict(zip(forms.keys, forms.texts.get("lemmas", ()), strict=False)) if forms else {}
    return lambda form: [entry.partition(":")[2] for entry in entries.get(form, "").split("\t") if entry]


class RowFinder:
    """A word's own row; failing that, the first whose key differs only in separators, or else also in case."""

    def __init__(self, keys: Sequence[str]) -> None:
        self.keys = keys
        self._exact = {key: row for row, key in enumerate(keys)}

    def __call__(self, word: str) -> int | None:
        for spelling in (word, word.replace(" ", "_"), word.replace("_", " ")):
            if (row := self._exact.get(spelling)) is not None:
                return row
        return self._folded.get(folded(word))

    @cached_property
    def _folded(self) -> dict[str, int]:
        return {folded(self.keys[row]): row for row in reversed(range(len(self.keys)))}


def find_pairs(pairs: Iterable[WordPair], first: Finder, second: Finder) -> tuple[Array, Array, list[str]]:
    """The rows of each pair whose words are both known, which of the pairs those are, and the unknown words."""
    rows = []
    unknown: dict[str, None] = {}
    for pair in pairs:
        found = first(pair[0]), second(pair[1])
        unknown |= {word: None for word, row in zip(pair, found, strict=True) if row is None}
        rows.append([-1 if row is None else row for row in found])
    table = np.array(rows, np.int64).reshape(-1, 2)
    known = np.asarray((table >= 0).all(axis=1))
    return table[known], known, list(unknown)


def unknown_note(source: str, unknown: Sequence[str], skipped: int, total: int, what: str = "pairs") -> list[str]:
    """The line that tells of unknown keys, if there are any. Nothing being known is an error."""
    examples = ", ".join(f"{word!r:.40}" for word in unknown[:_SHOWN]) + (", ..." if len(unknown) > _SHOWN else "")
    if skipped == total:
        raise InputError(f"none of the {total:,} {what} of {source} is in the table; unknown: {examples}")
    keys = f"{len(unknown):,} unknown key{'s' * (len(unknown) != 1)}"
    return [f"{source}: skipped {skipped:,} of {total:,} {what} for {keys}: {examples}"] if unknown else []
