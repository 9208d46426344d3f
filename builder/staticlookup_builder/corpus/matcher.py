"""Finding every whole-word occurrence of many words and phrases in one pass."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from staticlookup._arrays import Array
from staticlookup_builder.corpus.tokens import Tokens
from staticlookup_builder.runtime.ragged import joined


class Matches(NamedTuple):
    """Runs of tokens, each from `first` to `last`."""

    patterns: Array
    cases: Array
    first: Array
    last: Array

    def select(self, wanted: Array) -> "Matches":
        chosen = np.flatnonzero(wanted)
        return Matches(*(column[chosen] for column in self))


class Matcher:
    """A trie walked by all positions at once: each round lengthens the spans that still begin some spelling.

    Spellings that differ only in case, or by a hyphen for a space, are one pattern: `pattern_of` says which.
    """

    def __init__(self, spellings: Sequence[str]) -> None:
        tokens = Tokens(spellings)
        owners = tokens.context_of_tokens()
        prefixes = tokens.hashes(tokens.starts[tokens.first_tokens[owners]], tokens.ends)
        hashes, states = np.unique(prefixes, return_inverse=True)
        is_last = np.arange(1, len(owners) + 1) == tokens.first_tokens[owners + 1]
        # State 0 is that of no spelling. One with no tokens, such as '-', gets a last pattern that never matches.
        self._hashes = np.concatenate([np.zeros(1, np.uint64), hashes, np.full(1, 2**64 - 1, np.uint64)])
        states += 1
        self.pattern_count = len(self._hashes)
        self.pattern_of = np.full(len(spellings), self.pattern_count - 1)
        self.pattern_of[owners[is_last]] = states[is_last]
        self._continues = np.bincount(states[~is_last], minlength=self.pattern_count) > 0

        bits = (2 * self.pattern_count).bit_length()
        self._shift = np.uint64(64 - bits)
        buckets = np.arange(1 << bits, dtype=np.uint64)
        self._bucket_starts = np.searchsorted(self._hashes >> self._shift, buckets).astype(np.int32)
        self._holds_a_phrase = np.zeros(1 << bits, bool)
        self._holds_a_phrase[self._buckets(prefixes[np.arange(len(owners)) == tokens.first_tokens[owners] + 1])] = True

    def find(self, tokens: Tokens) -> Matches:
        """With them come other runs, whose patterns no spelling has."""
        return joined(self.find_by_length(tokens))

    def find_by_length(self, tokens: Tokens) -> tuple[Matches, Matches]:
        """Every single token in order, then longer runs."""
        first, every = np.arange(len(tokens.starts)), slice(None)
        states = self._states(tokens.hashes_of_runs(1))
        states[np.flatnonzero(tokens.is_clitic)] = 0
        singles = Matches(states, tokens.cases_in_context(every, every), first, first)
        # Half of all tokens, such as 'the', begin some phrase, so the pairs are sifted before they are looked up.
        first = np.flatnonzero(self._holds_a_phrase.take(self._buckets(tokens.hashes_of_runs(2))))
        found, states = [(first[:0],) * 3], states[first]
        while len(first := first[self._continues[states] & (first + len(found) < len(tokens.starts))]):
            last = first + len(found)
            states = self._states(tokens.hashes(tokens.starts[first], tokens.ends[last]))
            found.append((states, first, last))
        states, first, last = map(np.concatenate, zip(*found, strict=True))
        return singles, Matches(states, tokens.cases_in_context(first, last), first, last)

    def _buckets(self, hashes: Array) -> Array:
        return (hashes >> self._shift).view(np.int64)

    def _states(self, hashes: Array) -> Array:
        """Each hash's place among the sorted ones. Its top bits give a start that is nearly always the answer."""
        places = self._bucket_starts.take(self._buckets(hashes)).astype(np.intp)
        there = self._hashes.take(places)
        behind = np.flatnonzero(there < hashes)
        while len(behind):
            places[behind] += 1
            there[behind] = following = self._hashes[places[behind]]
            behind = behind[following < hashes[behind]]
        places *= there == hashes
        return places
