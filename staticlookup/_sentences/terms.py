"""What each token or phrase adds to the vector of a sentence, in a table with only word rows."""

import numpy as np

from staticlookup._arrays import Floats, unit
from staticlookup._forking import cached_property
from staticlookup._format.read import StoredPart
from staticlookup._lookup.compose import Composer
from staticlookup._lookup.matching import find_row
from staticlookup._lookup.weights import Weights
from staticlookup._sentences.engine import tokens_of
from staticlookup._text.english import DIGITS_OF, contractions, symbol_words
from staticlookup._text.folding import symbol_names
from staticlookup._text.tokens import BREAK, is_number, unstretched, word_parts
from staticlookup._text.words import has_word

# A phrase keeps a share of its words, so that a paraphrase which splits it up stays close.
_WORD_SHARE = 0.5

Word = tuple[str, int | None]  # its text, and the position of its row if it has one


class Terms:
    """A term is a token, or the position of a phrase.

    Numbers have rows much alike, yet '4 killed' is not '43 killed'. With `marks` each also adds a direction of its
    own, as long as a rare word's, and so do a name such as C# that has no row and a word in a script the table lacks.
    """

    def __init__(self, words: StoredPart, composer: Composer, weights: Weights, marks: bool) -> None:
        self._words = words
        self._composer = composer
        self._weights = weights
        self._marks = marks
        self.width = words.table.manifest.dimensions

    def of_tokens(self, tokens: list[bytes]) -> Floats:
        return self._sums(list(map(self._words_in, tokens)))

    def of_phrases(self, positions: list[int]) -> Floats:
        apart = self._sums(list(map(self._words_of_phrase, positions)))
        return np.asarray(self._weighted(positions) + _WORD_SHARE * apart, dtype=np.float32)

    def row_shares(self, term: bytes | int) -> list[tuple[int, float]]:
        """The position of each row that a term adds, and its share before the word's own weight."""
        if isinstance(term, bytes):
            return [(position, 1) for _, position in self._words_in(term) if position is not None]
        apart = [(position, _WORD_SHARE) for _, position in self._words_of_phrase(term) if position is not None]
        return [(term, 1), *apart]

    def guessed(self, token: bytes) -> list[str]:
        """The words of a token that have no row."""
        return [] if is_number(token) else [word for word, position in self._words_in(token) if position is None]

    def _words_in(self, token: bytes) -> list[Word]:
        text = token.decode()
        if token in (BREAK, b""):
            return []
        # Without its apostrophe a contraction may be a word of another language, as `im` is.
        if (full := contractions().get(text.lower())) and ("'" in text or self._is_english):
            return self._words_of(full.split())
        for spelling in (token, *unstretched(token.lower())):
            if found := find_row(self._words, spelling.decode()):
                return [(text, found[0])]
        if not has_word(text):
            return [word for word in self._words_of(symbol_words(text)) if word[1] is not None]
        if is_number(token) or symbol_names(text) or (parts := word_parts(token)) == [token]:
            return [(text.lstrip("'"), None)]
        found_in = {part: self._words_in(part) for part in set(parts)}
        return [word for part in parts for word in found_in[part]]

    def _words_of(self, words: list[str]) -> list[Word]:
        return [(word, found[0] if (found := find_row(self._words, word)) else None) for word in words]

    def _words_of_phrase(self, position: int) -> list[Word]:
        return [word for token in tokens_of(self._words.keys[position]) for word in self._words_in(token)]

    @cached_property
    def _is_english(self) -> bool:
        return all(word in self._words.keys for word in ("not", "do"))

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
        if self._marks:
            strange = {i: text for i, text in unknown.items() if symbol_names(text) or self._composer.is_foreign(text)}
            if marked := _numbers(words) | strange:
                rows[list(marked)] += self._composer.arbitrary(marked.values())
        return rows

    def _weighted(self, positions: list[int]) -> Floats:
        return unit(self._words.take(positions)) * self._weights.of(positions)[:, None]


def _numbers(words: list[Word]) -> dict[int, str]:
    """The digits of each, by its place."""
    written = (DIGITS_OF.get(text.lower(), text) for text, _ in words)
    return {i: text for i, text in enumerate(written) if is_number(text.encode())}
