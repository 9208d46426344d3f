"""What each word, or run of words with no space in it, adds to the vector of a sentence."""

import numpy as np

from staticlookup._arrays import Floats, unit
from staticlookup._format.read import StoredPart
from staticlookup._lookup.compose import Composer
from staticlookup._lookup.matching import find_row
from staticlookup._lookup.weights import Weights
from staticlookup._text.english import split_apostrophes
from staticlookup._text.folding import symbol_names
from staticlookup._text.words import has_word, split_words

# A phrase keeps a share of its words, so that a paraphrase which splits it up stays close.
_WORD_SHARE = 0.5
_SPELT = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_DIGITS_OF = {word: str(value) for value, word in enumerate(_SPELT, 2)}  # 'one' is mostly a pronoun


Word = tuple[str, int | None]  # its text, and the position of its row if it has one


class Terms:
    """A term is a chunk's text, or the position of a phrase.

    Numbers have rows much alike, yet '4 killed' is not '43 killed'. With `mark_numbers` each also adds a direction
    of its own, as long as a rare word's, and so does a name such as C# that has no row.
    """

    def __init__(self, words: StoredPart, composer: Composer, weights: Weights, mark_numbers: bool) -> None:
        self._words = words
        self._composer = composer
        self._weights = weights
        self._mark_numbers = mark_numbers
        self.width = words.table.manifest.dimensions

    def of_chunks(self, texts: list[str]) -> Floats:
        return self._sums(list(map(self._words_in, texts)))

    def of_phrases(self, positions: list[int]) -> Floats:
        apart = self._sums(list(map(self._words_of_phrase, positions)))
        return np.asarray(self._weighted(positions) + _WORD_SHARE * apart, dtype=np.float32)

    def row_shares(self, term: str | int) -> list[tuple[int, float]]:
        """The position of each row that a term adds, and its share before the word's own weight."""
        if isinstance(term, str):
            return [(position, 1) for _, position in self._words_in(term) if position is not None]
        apart = [(position, _WORD_SHARE) for _, position in self._words_of_phrase(term) if position is not None]
        return [(term, 1), *apart]

    def guessed(self, text: str) -> list[str]:
        """The words of a chunk that have no row."""
        return [word for word, position in self._words_in(text) if position is None]

    def _words_in(self, text: str) -> list[Word]:
        if found := find_row(self._words, text):
            return [(text, found[0])]
        if (inner := _inner_words(text)) == [text]:
            return [(text, None)]
        found_in = {each: self._words_in(each) for each in set(inner)}
        return [word for each in inner for word in found_in[each]]

    def _words_of_phrase(self, position: int) -> list[Word]:
        return [word for text in split_words(self._words.keys[position]) for word in self._words_in(text)]

    def _sums(self, groups: list[list[Word]]) -> Floats:
        """Nearly every group is one word, so first words are taken all at once."""
        sums = np.zeros((len(groups), self.width), np.float32)
        filled = [i for i, group in enumerate(groups) if group]
        sums[filled] = self._of_words([groups[i][0] for i in filled])
        if later := list({word for group in groups for word in group[1:]}):
            rows = dict(zip(later, self._of_words(later), strict=True))
            for i in filled:
                for word in groups[i][1:]:
                    sums[i] += rows[word]
        return sums

    def _of_words(self, words: list[Word]) -> Floats:
        known = {i: position for i, (_, position) in enumerate(words) if position is not None}
        rows = np.zeros((len(words), self.width), np.float32)
        rows[list(known)] = self._weighted(list(known.values()))
        if unknown := {i: text for i, (text, position) in enumerate(words) if position is None}:
            texts = list(unknown.values())
            rows[list(unknown)] = self._composer.from_subwords(texts)[0] * self._weights.of_unknown(texts)[:, None]
        symbolic = {i: text for i, text in unknown.items() if not text.isalnum() and symbol_names(text)}
        if self._mark_numbers and (marked := _numbers(words) | symbolic):
            rows[list(marked)] += self._composer.arbitrary(marked.values())
        return rows

    def _weighted(self, positions: list[int]) -> Floats:
        return unit(self._words.take(positions)) * self._weights.of(positions)[:, None]


def _numbers(words: list[Word]) -> dict[int, str]:
    """The digits of each, by its place."""
    written = (_DIGITS_OF.get(text.lower(), text) for text, _ in words)
    return {i: text for i, text in enumerate(written) if text[:1].isdigit()}


def _inner_words(word: str) -> list[str]:
    if word.isalnum() or symbol_names(word) == [word]:
        return [word]
    words = list(filter(has_word, split_words(word)))
    return split_apostrophes(word) if words == [word] and "'" in word else words
