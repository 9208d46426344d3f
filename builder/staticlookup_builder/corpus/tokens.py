"""Word boundaries and span hashes of a whole batch of text at once, with no Python loop over its words.

A token is a run of letters, marks and digits in any script, or one other visible character. The hash of a span ignores
case, and does not tell a space from a hyphen.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from staticlookup._arrays import Array

_SEPARATOR, _SYMBOL, _DIGIT, _LETTER, _CAPITAL = range(5)
_LAST_CODE = 0x33479  # past the last letter in Unicode
_BASE = 0x9E3779B97F4A7C15
_APOSTROPHE = ord("'")
_READ_AS = {"-": " ", "\u2010": " ", "\u2011": " ", "’": "'", "ς": "σ", "İ": "i"}

# The case of a span: 'apple', 'Apple', 'NATO', or a capital that opens a sentence and so says nothing.
LOWER, CAPITALISED, UPPER, OPENING = CASES = range(4)
_BEFORE_AN_OPENING = [ord(mark) for mark in '.!?:"“']


class Tokens:
    """The tokens of `contexts`, joined by line breaks; all offsets are into that joined `text`."""

    def __init__(self, contexts: Sequence[str]) -> None:
        self.text = "\n".join(contexts)
        self.context_starts = np.cumsum([0, *map(len, contexts)]) + np.arange(len(contexts) + 1)
        kind_of, folded_of = _character_tables()
        # Blank padding lets every token look a few characters ahead, and behind by wrapping round.
        self._codes = codes = np.frombuffer((self.text + "\n\n\n").encode("utf-32-le"), np.uint32).astype(np.intp)
        folded, kinds = folded_of.take(codes, mode="clip"), kind_of.take(codes, mode="clip")
        self._kinds = kinds

        in_word = kinds >= _DIGIT
        inner = np.flatnonzero(folded == _APOSTROPHE)
        inner = inner[in_word[inner - 1] & in_word[inner + 1]]
        # "cat's" holds 'cat' and "l'eau" holds 'eau', but "don't" holds no 'don'.
        in_word[inner[(folded[inner + 1] == ord("t")) & ~in_word[inner + 2]]] = True
        visible, joined = kinds != _SEPARATOR, in_word[1:] & in_word[:-1]
        self.starts = np.flatnonzero(visible & ~np.concatenate([[False], joined]))
        self.ends = np.flatnonzero(visible[:-1] & ~joined) + 1
        after_apostrophe = np.searchsorted(self.starts, inner[~in_word[inner]] + 1)
        self.is_clitic = np.zeros(len(self.starts), bool)
        self.is_clitic[after_apostrophe] = self.ends[after_apostrophe] - self.starts[after_apostrophe] <= 2
        first_kinds = kinds.take(self.starts)
        self.starts_with_letter, self.is_capitalised = first_kinds >= _LETTER, first_kinds == _CAPITAL
        self.first_tokens = np.searchsorted(self.starts, self.context_starts)

        powers, self._inverse_powers = _powers(len(codes).bit_length())
        self._powers = powers[: len(codes)]
        self._sums = self._running_sums(folded)

    def hashes(self, starts: Array, ends: Array) -> Array:
        hashes: Array = (self._sums[ends] - self._sums[starts]) * self._inverse_powers[starts]
        return hashes

    def hashes_of_runs(self, length: int) -> Array:
        """Of the `length` tokens that begin at each token, while there are as many."""
        before, after, inverse_powers = self._at_tokens
        count = max(len(before) - length + 1, 0)
        hashes: Array = (after[length - 1 :] - before[:count]) * inverse_powers[:count]
        return hashes

    def cased_hashes(self, starts: Array, ends: Array) -> Array:
        hashes: Array = (self._cased_sums[ends] - self._cased_sums[starts]) * self._inverse_powers[starts]
        return hashes

    def characters_at(self, offsets: Array) -> Array:
        """As code points; a line break just outside the text."""
        return np.asarray(self._codes[offsets])

    def spaces_in_contexts(self) -> Array:
        spaces: Array = np.diff(np.searchsorted(np.flatnonzero(self._codes == ord(" ")), self.context_starts))
        return spaces

    @cached_property
    def case_is_forced(self) -> Array:
        """Which tokens have the capital that any word would have there."""
        opens, capitals = np.zeros(len(self.starts) + 1, bool), np.flatnonzero(self.is_capitalised)
        opens[capitals] = np.isin(self._codes[self.starts[capitals - 1]], _BEFORE_AN_OPENING)
        opens[self.first_tokens] = True
        return np.asarray(opens[:-1] & self.is_capitalised)

    def cases_in_context(self, first: Array, last: Array) -> Array:
        """Of the runs from the tokens `first` to the tokens `last`."""
        cases = self.cases(self.starts[first], self.ends[last])
        return np.where(self.case_is_forced[first] & (cases == CAPITALISED), OPENING, cases)

    def cases(self, starts: Array, ends: Array) -> Array:
        capitalised = self._kinds[starts] == _CAPITAL
        upper = capitalised & (self._kinds[ends - 1] == _CAPITAL)
        cases: Array = capitalised.astype(np.intp) + upper
        return cases

    def context_of_tokens(self) -> Array:
        return np.repeat(np.arange(len(self.first_tokens) - 1), np.diff(self.first_tokens))

    @cached_property
    def _at_tokens(self) -> tuple[Array, Array, Array]:
        return self._sums.take(self.starts), self._sums.take(self.ends), self._inverse_powers.take(self.starts)

    @cached_property
    def _cased_sums(self) -> Array:
        folded = _character_tables()[1].take(self._codes, mode="clip")
        return self._running_sums(folded * np.uint64(2) + (self._kinds == _CAPITAL))

    def _running_sums(self, characters: Array) -> Array:
        """Uses up `characters`, since a new array of that size costs as much as the sums."""
        characters *= self._powers
        sums = np.empty(len(characters) + 1, np.uint64)
        sums[0] = 0
        np.cumsum(characters, out=sums[1:])
        return sums


@cache
def _character_tables() -> tuple[Array, Array]:
    kinds, folded = [], []
    for character in map(chr, range(_LAST_CODE + 2)):
        category = unicodedata.category(character)
        read = _READ_AS.get(character, " " if character.isspace() and character != "\n" else character.lower())
        folded.append(ord(read[0]))
        if read.isspace():
            kinds.append(_SEPARATOR)
        elif category[0] == "L":
            kinds.append(_CAPITAL if category in ("Lu", "Lt") else _LETTER)
        else:
            # Marks and joiners sit inside the words of many scripts.
            kinds.append(_DIGIT if category[0] in "MN" or character in "_\u200c\u200d" else _SYMBOL)
    return np.array(kinds, np.uint8), np.array(folded, np.uint64)


@cache
def _powers(bits: int) -> tuple[Array, Array]:
    """Powers of the base and of its inverse modulo 2**64, which turn running sums into the hash of any span."""
    bases = (_BASE, pow(_BASE, -1, 2**64))
    powers, inverses = (np.cumprod(np.full(1 << bits, base, np.uint64)) for base in bases)
    return powers * np.uint64(_BASE), inverses
