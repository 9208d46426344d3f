"""Keys spelt nearly like a text: the suggestions in an error, and the words that a typo may stand for."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from staticlookup._arrays import Array
from staticlookup._forking import cached_property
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
        typed = as_typed(text)
        (lengths, letters), (length, own) = self._outlines, _outlines([typed])
        # An edit changes the length by one at most, and trades at most one letter for another.
        close = np.flatnonzero((abs(lengths - length) <= edits) & (np.bitwise_count(letters ^ own) <= 2 * edits))
        keys = {position: self.keys[position] for position in close.tolist()}
        found = process.extract(typed, keys, scorer=OSA.distance, score_cutoff=edits, limit=50)
        return sorted((int(distance), position) for _, distance, position in found)

    def suggestions(self, text: str) -> Iterator[str]:
        """A generator, so that a caller who only catches the error pays nothing for them."""
        found = find_row(self._part, text)
        near = [position for _, position in self.within(text, 1 if len(text) < 5 else 2)]
        positions = dict.fromkeys([found[0], *near] if found else near)
        yield from (self._part.keys[position] for position in islice(positions, _SUGGESTIONS))

    @cached_property
    def keys(self) -> list[str]:
        """The searched keys, as typed."""
        return [key.lower() if key.isascii() else as_typed(key) for key in leading_keys(self._part)]

    @cached_property
    def _outlines(self) -> tuple[Array, Array]:
        return _outlines(self.keys)


def _outlines(words: list[str]) -> tuple[Array, Array]:
    """Each word's length, and the set of its letters as 32 bits."""
    lengths = np.fromiter(map(len, words), np.int32, len(words))
    codes = np.frombuffer(" ".join([*words, ""]).encode("utf-32-le", "surrogatepass"), np.uint32)
    return lengths, np.bitwise_or.reduceat(np.uint32(1) << (codes & 31), np.cumsum(lengths + 1) - lengths - 1)


def leading_keys(part: StoredPart) -> list[str]:
    """The commonest keys, at a cost that stops growing with the table."""
    is_quicker_whole = len(part) <= 5 * SEARCHED_KEYS
    return (list(part.keys) if is_quicker_whole else part.keys)[:SEARCHED_KEYS]
