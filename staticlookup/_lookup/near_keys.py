"""Keys spelt nearly like a text: the suggestions in an error, and the words that a typo may stand for."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from staticlookup._format.read import StoredPart
from staticlookup._lookup.matching import find_row
from staticlookup._text.folding import as_typed

# Keys come commonest first, and past these a large table is mostly names and typos itself.
SEARCHED_KEYS = 200_000
_LONGEST_TEXT = 100
_SUGGESTIONS = 3


class NearKeys:
    def __init__(self, part: StoredPart) -> None:
        self._part = part

    def within(self, text: str, edits: int) -> list[tuple[int, int]]:
        """The edit distance and position of each key within `edits` of `text`, nearest and then commonest first."""
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        if len(text) > _LONGEST_TEXT:
            return []
        found = process.extract(as_typed(text), self._keys, scorer=OSA.distance, score_cutoff=edits, limit=50)
        return sorted((int(distance), position) for _, distance, position in found)

    def suggestions(self, text: str) -> Iterator[str]:
        """A generator, so that a caller who only catches the error pays nothing for them."""
        found = find_row(self._part, text)
        near = [position for _, position in self.within(text, 1 if len(text) < 5 else 2)]
        positions = dict.fromkeys([found[0], *near] if found else near)
        yield from (self._part.keys[position] for position in islice(positions, _SUGGESTIONS))

    @cached_property
    def _keys(self) -> list[str]:
        return list(map(as_typed, leading_keys(self._part)))


def leading_keys(part: StoredPart) -> list[str]:
    """The commonest keys, at a cost that stops growing with the table."""
    return list(part.keys) if len(part) <= SEARCHED_KEYS else part.keys[:SEARCHED_KEYS]
