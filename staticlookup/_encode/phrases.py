"""Finding the table's phrases among the words of a text, whatever their case.

At each word the longest phrase that starts there counts, unless one that starts earlier runs into it. Runs of words
are compared by a rolling 64-bit hash, which whole arrays of words can be given at once.
"""

from collections.abc import Iterable, Sequence
from itertools import compress, count
from operator import add

import numpy as np

from staticlookup._encode.sentence_rows import tokens_of
from staticlookup._maths.linalg import Array
from staticlookup._text.english import contractions
from staticlookup._text.tokens import BREAK

_ROLL = 0x9E3779B97F4A7C15
_ALL_BITS = (1 << 64) - 1
_FILTER_BITS = 21
_WHOLE, _OPENING = 1, 2
_MOST_WORDS = 5

# A phrase's first word, the word after its last, and its position in the table.
Found = tuple[int, int, int]


def token_codes(token: bytes) -> tuple[int, int]:
    """Gives what a token adds to the hash as the first of a run, and as a later one. Their sums fit in 64 bits."""
    code = hash(token.lower()) & _ALL_BITS >> 1
    return code * _ROLL >> 65, code


class Phrases:
    """A text's tokens come as the two lists of their codes. `left` has 0 for a token that no phrase goes on from."""

    def __init__(self, keys: Iterable[tuple[int, str]]) -> None:
        self._positions: dict[int, int] = {}
        self._openings: set[int] = set()
        self._first_pairs: set[int] = set()
        for position, key in keys:
            if not key.isalnum():
                self._add(tokens_of(key), position)
        wholes = np.array(list(self._positions), np.uint64)
        order = wholes.argsort()
        self._sorted_wholes = wholes[order]
        self._sorted_positions = np.array(list(self._positions.values()), np.int64)[order]
        self._filter = np.zeros(1 << _FILTER_BITS, np.uint8)
        self._filter[_slots(wholes)] |= _WHOLE
        self._filter[_slots(np.array(list(self._openings), np.uint64))] |= _OPENING

    def find_few(self, left: Sequence[int], right: Sequence[int]) -> list[Found]:
        found, covered = [], 0
        for start in compress(count(), map(self._first_pairs.__contains__, map(add, left, right[1:]))):
            run, end, longest = left[start] + right[start + 1], start + 2, None
            while True:
                if run in self._positions:
                    longest = start, end, self._positions[run]
                if run not in self._openings or end == len(left) or not left[end - 1]:
                    break
                run, end = run * _ROLL + right[end] & _ALL_BITS, end + 1
            if longest:
                if start >= covered:
                    found.append(longest)
                covered = max(covered, longest[1])
        return found

    def find_many(self, left: Array, right: Array) -> tuple[Array, Array, Array]:
        """Does as `find_few` does, column by column. `left` must end with 0."""
        runs = left[:-1] + right[1:]
        starts = np.flatnonzero(self._filter.take(_slots(runs), mode="clip") != 0)
        runs = runs[starts]
        candidates = []
        for length in range(2, _MOST_WORDS + 1):
            flags = self._filter[_slots(runs)]
            whole = (flags & _WHOLE) != 0
            candidates.append((starts[whole], starts[whole] + length, runs[whole]))
            going = (flags >= _OPENING) & (left[starts + (length - 1)] != 0)
            starts = starts[going]
            if not len(starts):
                break
            runs = runs[going] * np.uint64(_ROLL) + right[starts + length]
        starts, ends, runs = map(np.concatenate, zip(*reversed(candidates), strict=True))
        places = self._sorted_wholes.searchsorted(runs).clip(max=len(self._sorted_wholes) - 1)
        real = np.flatnonzero(self._sorted_wholes[places] == runs)
        real = real[starts[real].argsort(kind="stable")]  # the longest first, where several start together
        starts, ends = starts[real], ends[real]
        free = np.ones(len(real), bool)
        free[1:] = starts[1:] >= np.maximum.accumulate(ends)[:-1]
        return starts[free], ends[free], self._sorted_positions[places[real[free]]]

    def _add(self, words: list[bytes], position: int) -> None:
        """A phrase with a contraction is left out, since it would part `don't know` from `do not know`."""
        is_whole = 1 < len(words) <= _MOST_WORDS and BREAK not in (words[0], words[-1])
        if is_whole and not any(word.decode().lower() in contractions() for word in words if b"'" in word):
            run = token_codes(words[0])[0] + token_codes(words[1])[1]
            self._first_pairs.add(run)
            for word in words[2:]:
                self._openings.add(run)
                run = run * _ROLL + token_codes(word)[1] & _ALL_BITS
            self._positions.setdefault(run, position)


def _slots(runs: Array) -> Array:
    slots: Array = (runs & (1 << _FILTER_BITS) - 1).view(np.int64)
    return slots
