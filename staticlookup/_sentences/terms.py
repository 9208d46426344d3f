"""What each word, or run of words with no space in it, adds to the vector of a sentence."""

import numpy as np

from staticlookup._arrays import Floats, unit
from staticlookup._format.read import StoredPart
from staticlookup._lookup.compose import Composer
from staticlookup._lookup.matching import find_row
from staticlookup._lookup.weights import Weights
from staticlookup._text.english import split_apostrophes
from staticlookup._text.words import has_word, split_words

# A phrase keeps a share of its words, so that a paraphrase which splits it up stays close.
WORD_SHARE = 0.5
_SPELT = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_DIGITS_OF = {word: str(value) for value, word in enumerate(_SPELT, 2)}  # 'one' is mostly a pronoun


class Terms:
    """Numbers have rows much alike, yet '4 killed' is not '43 killed'. With `mark_numbers` each also adds a direction
    of its own, as long as a rare word's."""

    def __init__(self, words: StoredPart, composer: Composer, weights: Weights, mark_numbers: bool) -> None:
        self._words = words
        self._composer = composer
        self._weights = weights
        self._mark_numbers = mark_numbers
        self.width = words.table.manifest.dimensions

    def of_words(self, words: list[str]) -> Floats:
        known: dict[int, int] = {}
        unknown: dict[int, str] = {}
        compound: dict[int, list[str]] = {}
        for i, word in enumerate(words):
            if found := find_row(self._words, word):
                known[i] = found[0]
            elif (inner := _inner_words(word)) == [word]:
                unknown[i] = word
            else:
                compound[i] = inner
        rows = np.zeros((len(words), self.width), np.float32)
        rows[list(known)] = self._weighted(list(known.values()))
        if unknown:
            texts = list(unknown.values())
            rows[list(unknown)] = self._composer.from_subwords(texts)[0] * self._weights.of_unknown(texts)[:, None]
        if compound:
            rows[list(compound)] = self._sums(list(compound.values()))
        if self._mark_numbers and (numbers := {i: number for i, number in _numbers(words) if i not in compound}):
            rows[list(numbers)] += self._composer.arbitrary(numbers.values())
        return rows

    def of_phrases(self, positions: list[int]) -> Floats:
        apart = self._sums([split_words(self._words.keys[position]) for position in positions])
        return np.asarray(self._weighted(positions) + WORD_SHARE * apart, dtype=np.float32)

    def _weighted(self, positions: list[int]) -> Floats:
        return unit(self._words.take(positions)) * self._weights.of(positions)[:, None]

    def _sums(self, groups: list[list[str]]) -> Floats:
        numbers = {word: i for i, word in enumerate({word for group in groups for word in group})}
        rows = self.of_words(list(numbers))
        sums = np.zeros((len(groups), self.width), np.float32)
        for total, group in zip(sums, groups, strict=True):
            for word in group:
                total += rows[numbers[word]]
        return sums


def _numbers(words: list[str]) -> list[tuple[int, str]]:
    """The place and the digits of each."""
    written = (_DIGITS_OF.get(word.lower(), word) for word in words)
    return [(i, word) for i, word in enumerate(written) if word[:1].isdigit()]


def _inner_words(word: str) -> list[str]:
    if word.isalnum():
        return [word]
    words = list(filter(has_word, split_words(word)))
    return split_apostrophes(word) if words == [word] and "'" in word else words
