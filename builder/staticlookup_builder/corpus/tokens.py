"""Finding words and phrases in a whole batch of text at once, with no Python loop over its words.

A token is a run of letters, diacritics and digits in any script, or one other visible character. The hash of a span
ignores case, and does not tell a space from a hyphen.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from staticlookup._maths.linalg import Array
from staticlookup_builder.runtime.ragged import joined

_SEPARATOR, _SYMBOL, _BEFORE_AN_OPENING, _DIGIT, _LETTER, _CAPITAL = range(6)
_LAST_CODE = 0x33479  # past the last letter in Unicode
_LAST_ASCII = 0x7F
_BASE = 0x9E3779B97F4A7C15
_APOSTROPHE = ord("'")
_READ_AS = {"-": " ", "\u2010": " ", "\u2011": " ", "’": "'", "ς": "σ", "İ": "i"}

# The case of a span: 'apple', 'Apple', 'NATO', or a capital that opens a sentence and so says nothing.
LOWER, CAPITALISED, UPPER, OPENING = CASES = range(4)


class Tokens:
    """The tokens of `contexts`, joined by line breaks; all offsets are into that joined text."""

    def __init__(self, contexts: Sequence[str]) -> None:
        lengths = np.fromiter(map(len, contexts), np.int64, len(contexts))
        self.context_starts = np.concatenate([[0], np.cumsum(lengths + 1)])
        # Blank padding lets every token look a few characters ahead, and behind by wrapping round.
        self._codes = codes = np.frombuffer("\n".join([*contexts, "\n\n\n"]).encode("utf-32-le"), np.uint32)
        kind_of, folded_of = _character_tables()
        # Most text is nearly all ASCII, which is fastest as bytes. The other characters are then put right.
        narrow, wide = bytearray(codes.astype(np.uint8)), np.flatnonzero(codes > _LAST_ASCII)
        self._kinds = kinds = _translated(narrow, kind_of)
        kinds[wide] = kind_of.take(codes[wide], mode="clip")
        folded, wide_folded = _translated(narrow, folded_of), folded_of.take(codes[wide], mode="clip")
        folded[wide] = wide_folded.clip(max=_LAST_ASCII)
        self._folded = folded, wide, wide_folded

        in_word = kinds >= _DIGIT
        inner = np.flatnonzero(folded == _APOSTROPHE)
        inner = inner[in_word[inner - 1] & in_word[inner + 1]]
        # "cat's" holds 'cat' and "l'eau" holds 'eau', but "don't" holds no 'don'.
        in_word[inner[(folded[inner + 1] == ord("t")) & ~in_word[inner + 2]]] = True
        visible, goes_on = kinds != _SEPARATOR, in_word & np.roll(in_word, 1)
        self.starts = np.flatnonzero(visible & ~goes_on)
        self.ends = np.flatnonzero(np.roll(visible, 1) & ~goes_on)
        after_apostrophe = np.searchsorted(self.starts, inner[~in_word[inner]] + 1)
        self.is_clitic = np.zeros(len(self.starts), bool)
        self.is_clitic[after_apostrophe] = self.ends[after_apostrophe] - self.starts[after_apostrophe] <= 2
        self._first_kinds = kinds.take(self.starts)
        self.starts_with_letter, self.is_capitalised = self._first_kinds >= _LETTER, self._first_kinds == _CAPITAL
        self.first_tokens = np.searchsorted(self.starts, self.context_starts)

        powers, self._inverse_powers = _powers(len(codes).bit_length())
        self._powers = powers[: len(codes)]

    def hashes(self, starts: Array, ends: Array, cased: bool = False) -> Array:
        sums = self._cased_sums if cased else self._sums
        hashes: Array = (sums[ends] - sums[starts]) * self._inverse_powers[starts]
        return hashes

    def hashes_of_runs(self, length: int) -> Array:
        """Hashes the `length` tokens that begin at each token, while there are as many."""
        before, after, inverse_powers = self._at_tokens
        count = max(len(before) - length + 1, 0)
        hashes: Array = (after[length - 1 :] - before[:count]) * inverse_powers[:count]
        return hashes

    def characters_at(self, offsets: Array) -> Array:
        """Gives code points, and a line break just outside the text."""
        return np.asarray(self._codes[offsets])

    def spaces_in_contexts(self) -> Array:
        """Counts them 64 characters at a time."""
        words = np.zeros(len(self._codes) // 64 + 1, "<u8")
        bits = np.packbits(self._codes == ord(" "), bitorder="little")
        words.view(np.uint8)[: len(bits)] = bits
        word, bit = np.divmod(self.context_starts, 64)
        from_there_on = np.bitwise_count(words[word] >> bit.astype(np.uint64))
        spaces: Array = np.diff(np.cumsum(np.bitwise_count(words), dtype=np.int64)[word] - from_there_on)
        return spaces

    @cached_property
    def case_is_forced(self) -> Array:
        """Which tokens have the capital that any word would have there."""
        opens = np.concatenate([[True], self._first_kinds == _BEFORE_AN_OPENING])
        opens[self.first_tokens] = True
        return np.asarray(opens[:-1] & self.is_capitalised)

    def cases_in_context(self, first: Array | slice, last: Array | slice) -> Array:
        """Gives the cases of the runs from the tokens `first` to the tokens `last`."""
        cases = _cases(self.is_capitalised[first], self._kinds.take(self.ends[last] - 1))
        opening = self.case_is_forced[first] & (cases == CAPITALISED)
        return np.asarray(cases + opening * np.uint8(OPENING - CAPITALISED))

    def cases(self, starts: Array, ends: Array) -> Array:
        return _cases(self._kinds[starts] == _CAPITAL, self._kinds[ends - 1])

    def context_of_tokens(self) -> Array:
        return np.repeat(np.arange(len(self.first_tokens) - 1), np.diff(self.first_tokens))

    @cached_property
    def _at_tokens(self) -> tuple[Array, Array, Array]:
        return self._sums.take(self.starts), self._sums.take(self.ends), self._inverse_powers.take(self.starts)

    @cached_property
    def _sums(self) -> Array:
        return self._running_sums(*self._folded)

    @cached_property
    def _cased_sums(self) -> Array:
        (folded, wide, wide_folded), capital = self._folded, self._kinds == _CAPITAL
        return self._running_sums(folded * 2 + capital, wide, wide_folded * 2 + capital[wide])

    def _running_sums(self, narrow: Array, wide: Array, wide_values: Array) -> Array:
        sums = np.empty(len(narrow) + 1, np.uint64)
        sums[0] = 0
        np.multiply(narrow, self._powers, out=sums[1:])
        sums[wide + 1] = wide_values * self._powers[wide]
        return np.cumsum(sums, out=sums)


def _cases(capitalised: Array, last_kinds: Array) -> Array:
    return np.asarray(capitalised.astype(np.uint8) + (capitalised & (last_kinds == _CAPITAL)))


def _translated(narrow: bytearray, table: Array) -> Array:
    return np.frombuffer(narrow.translate(table[:256].astype(np.uint8).tobytes()), np.uint8)


@cache
def _character_tables() -> tuple[Array, Array]:
    kinds, folded = [], []
    for character in map(chr, range(_LAST_CODE + 2)):
        category = unicodedata.category(character)
        read = _READ_AS.get(character, " " if character.isspace() and character != "\n" else character.lower())
        folded.append(ord(read[0]))
        if read.isspace():
            kinds.append(_SEPARATOR)
        elif character in '.!?:"“':
            kinds.append(_BEFORE_AN_OPENING)
        elif category[0] == "L":
            kinds.append(_CAPITAL if category in ("Lu", "Lt") else _LETTER)
        else:
            # Diacritics and joiners sit inside the words of many scripts.
            kinds.append(_DIGIT if category[0] in "MN" or character in "_\u200c\u200d" else _SYMBOL)
    return np.array(kinds, np.uint8), np.array(folded, np.uint64)


@cache
def _powers(bits: int) -> tuple[Array, Array]:
    """Gives powers of the base and of its inverse modulo 2**64, which turn running sums into the hash of any span."""
    bases = (_BASE, pow(_BASE, -1, 2**64))
    powers, inverses = (np.cumprod(np.full(1 << bits, base, np.uint64)) for base in bases)
    return powers * np.uint64(_BASE), inverses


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
        """Gives every single token in order, then longer runs."""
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
        """Gives each hash's place among the sorted ones. Its top bits give a start that is nearly always the answer."""
        places = self._bucket_starts.take(self._buckets(hashes)).astype(np.intp)
        there = self._hashes.take(places)
        behind = np.flatnonzero(there < hashes)
        while len(behind):
            places[behind] += 1
            there[behind] = following = self._hashes[places[behind]]
            behind = behind[following < hashes[behind]]
        places *= there == hashes
        return places
