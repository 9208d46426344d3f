"""Finding every whole-word occurrence of many words and phrases in one pass."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from staticlookup._arrays import Array
from staticlookup_builder.corpus.tokens import Tokens


class Matches(NamedTuple):
    patterns: Array
    tokens: Array  # the first token of each
    starts: Array
    ends: Array


class Matcher:
    """A trie walked by all positions at once: each round lengthens the spans that still begin some spelling.

    Spellings that differ only in case, or by a hyphen for a space, are one pattern: `pattern_of` says which.
    """

    def __init__(self, spellings: Sequence[str]) -> None:
        tokens = Tokens(spellings)
        owners = tokens.context_of_tokens()
        prefixes = tokens.hashes(tokens.starts[tokens.first_tokens[owners]], tokens.ends)
        self._hashes, states = np.unique(prefixes, return_inverse=True)
        is_last = np.arange(1, len(owners) + 1) == tokens.first_tokens[owners + 1]
        # A spelling with no tokens, such as '-', gets a last pattern that never matches.
        self.pattern_count = len(self._hashes) + 1
        self.pattern_of = np.full(len(spellings), len(self._hashes))
        self.pattern_of[owners[is_last]] = states[is_last]
        self._accepts = np.bincount(states[is_last], minlength=self.pattern_count) > 0
        self._continues = np.bincount(states[~is_last], minlength=self.pattern_count) > 0

        bits = (2 * self.pattern_count).bit_length()
        self._shift = np.uint64(64 - bits)
        self._bucket_starts = np.searchsorted(
            self._hashes >> self._shift, np.arange(1 << bits, dtype=np.uint64)
        ).astype(np.int32)
        self._hashes = np.append(self._hashes, np.uint64(2**64 - 1))

    def find(self, tokens: Tokens) -> Matches:
        first = np.flatnonzero(~tokens.is_clitic)
        found, length = [Matches(*[first[:0]] * 4)], 0
        while len(first := first[first + length < len(tokens.starts)]):
            starts, ends = tokens.starts[first], tokens.ends[first + length]
            states = self._states(tokens.hashes(starts, ends))
            whole = np.flatnonzero(self._accepts[states])
            found.append(Matches(states[whole], first[whole], starts[whole], ends[whole]))
            first, length = first[self._continues[states]], length + 1
        return Matches(*map(np.concatenate, zip(*found, strict=True)))

    def _states(self, hashes: Array) -> Array:
        """Each hash's place among the sorted ones. Its top bits give a start that is nearly always the answer."""
        places = self._bucket_starts.take((hashes >> self._shift).view(np.int64)).astype(np.intp)
        behind = np.flatnonzero(self._hashes[places] < hashes)
        while len(behind):
            places[behind] += 1
            behind = behind[self._hashes[places[behind]] < hashes[behind]]
        return np.where(self._hashes[places] == hashes, places, self.pattern_count - 1)
