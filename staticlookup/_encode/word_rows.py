"""Encoding with the weighted word rows: one text at a time for a few, and as a sparse product for many."""

import math
from collections.abc import Sequence
from itertools import chain, compress, repeat
from typing import TYPE_CHECKING

import numpy as np

from staticlookup._encode.phrases import Phrases, token_codes
from staticlookup._encode.sentence_rows import tokens_of
from staticlookup._forking import LOCK, cached_property
from staticlookup._lookup.lexicon import WordLexicon
from staticlookup._maths.linalg import Array, Floats, unit
from staticlookup._text.english import DIGITS_OF, contractions, symbol_words
from staticlookup._text.normalise import symbol_names
from staticlookup._text.tokens import BREAK, has_word, is_number, unstretched, word_parts

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# A phrase keeps a share of its words, so that a paraphrase which splits it up stays close.
_WORD_SHARE = 0.5

Word = tuple[str, int | None]  # its text, and the position of its row if it has one

_MOST_BYTES = 256 << 20
_BYTES_TO_A_TERM = 300
_NOTHING = 0  # the row of zeros

_FEW_CHARACTERS = 2_000
_BATCH_CHARACTERS = 1_000_000
# What a text costs apart from its words, which also keeps a batch of empty texts small.
_CHARACTERS_TO_A_ROW = 40


class Terms:
    """A term is a token, or the position of a phrase.

    Numbers have rows much alike, yet '4 killed' is not '43 killed'. With `marks` each also adds a direction of its
    own, as long as a rare word's, and so do a name such as C# that has no row and a word in a script the table lacks.
    """

    def __init__(self, lexicon: WordLexicon, marks: bool) -> None:
        self._lexicon = lexicon
        self._words = words = lexicon.part
        self._composer = lexicon.composer
        self._weights = lexicon.weights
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
            if found := self._lexicon.match(spelling.decode()):
                return [(text, found[0])]
        if not has_word(text):
            return [word for word in self._words_of(symbol_words(text)) if word[1] is not None]
        if is_number(token) or symbol_names(text) or (parts := word_parts(token)) == [token]:
            return [(text.lstrip("'"), None)]
        found_in = {part: self._words_in(part) for part in set(parts)}
        return [word for part in parts for word in found_in[part]]

    def _words_of(self, words: list[str]) -> list[Word]:
        return [(word, self._lexicon.find(word)) for word in words]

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


class TokenCache:
    def __init__(self, terms: Terms, table_size: int) -> None:
        self._terms = terms
        self.terms: list[bytes | int] = [b""]  # what each row in use stands for
        self.rows: Floats = np.zeros((1024, terms.width), np.float32)
        self.codes: Array = np.zeros((1024, 2), np.uint64)  # of each row's token, as `Phrases` takes them
        self.is_full = False
        self._bytes = 0
        self._token_rows: dict[bytes, int] = {}
        self._phrase_rows = np.zeros(table_size, np.int32)

    def token_rows(self, tokens: list[bytes]) -> list[int]:
        try:
            return list(map(self._token_rows.__getitem__, tokens))
        except KeyError:
            with LOCK:
                new = [token for token in dict.fromkeys(tokens) if token not in self._token_rows]
                codes = np.array(list(map(token_codes, new)), np.uint64).reshape(-1, 2)
                self._bytes += sum(map(len, new))
                self._token_rows.update(zip(new, self._append(new, self._terms.of_tokens(new), codes), strict=True))
            return list(map(self._token_rows.__getitem__, tokens))

    def phrase_row(self, position: int) -> int:
        return int(self._phrase_rows.item(position) or self.phrase_rows(np.array([position]))[0])

    def phrase_rows(self, positions: Array) -> Array:
        if not (rows := self._phrase_rows[positions]).all():
            with LOCK:
                new = np.unique(positions[self._phrase_rows[positions] == _NOTHING]).tolist()
                self._phrase_rows[new] = self._append(new, self._terms.of_phrases(new), np.zeros((len(new), 2)))
            rows = self._phrase_rows[positions]
        return np.asarray(rows)

    def _append(self, terms: Sequence[bytes | int], rows: Floats, codes: Array) -> range:
        """Arrays are filled before anything points into them."""
        first = len(self.terms)
        self.rows, self.codes = _extended(self.rows, first, rows), _extended(self.codes, first, codes)
        self.terms += terms
        self._bytes += rows.nbytes + len(terms) * _BYTES_TO_A_TERM
        self.is_full = self._bytes > _MOST_BYTES
        return range(first, len(self.terms))


def _extended(array: Array, used: int, more: Array) -> Array:
    """`array`, or a larger copy, with `more` after its first `used` rows."""
    if used + len(more) > len(array):
        array, old = np.zeros((2 * (used + len(more)), *array.shape[1:]), array.dtype), array
        array[:used] = old[:used]
    array[used : used + len(more)] = more
    return array


class WordSums:
    def __init__(self, lexicon: WordLexicon, *, marks: bool) -> None:
        self.terms = Terms(lexicon, marks)
        self._words = words = lexicon.part
        self._cache = TokenCache(self.terms, len(words))

    def encode(self, texts: list[str]) -> Floats:
        size = sum(map(len, texts)) + _CHARACTERS_TO_A_ROW * len(texts)
        if size <= _FEW_CHARACTERS:
            return np.array(list(map(self.encode_one, texts)), np.float32).reshape(len(texts), self.terms.width)
        vectors = np.empty((len(texts), self.terms.width), np.float32)
        step = math.ceil(len(texts) / math.ceil(size / _BATCH_CHARACTERS))
        for start in range(0, len(texts), step):
            counts, cache = self.count_terms(texts[start : start + step])
            vectors[start : start + step] = unit(counts @ cache.rows[: counts.shape[1]])
        return vectors

    def encode_one(self, text: str) -> Floats:
        if len(text) > _FEW_CHARACTERS:
            return np.asarray(self.encode([text])[0])
        cache = self._current_cache()
        rows = cache.token_rows(tokens_of(text))
        for start, end, position in self._phrases.find_few(*cache.codes.take(rows, 0).T.tolist()):
            rows[start:end] = [cache.phrase_row(position)] + [_NOTHING] * (end - start - 1)
        total: Floats = np.add.reduce(cache.rows.take(rows, 0))
        total *= 1 / (math.sqrt(total.dot(total)) or 1)
        return total

    def guessed_words(self, text: str) -> list[str]:
        tokens = dict.fromkeys(tokens_of(text))
        return list(dict.fromkeys(word for token in tokens for word in self.terms.guessed(token)))

    def weighted_total(self, words: list[str], weights: Array) -> Floats:
        """The sum for `words`, each taken by itself and times a further weight."""
        cache, tokens = self._current_cache(), list(map(tokens_of, words))
        rows, places = np.unique(np.array(cache.token_rows(list(chain(*tokens))), np.intp), return_inverse=True)
        shares = np.bincount(places, np.repeat(weights, list(map(len, tokens))), len(rows))
        return np.asarray(shares @ cache.rows[rows], dtype=np.float32)

    def count_terms(self, texts: list[str]) -> tuple["csr_array", TokenCache]:
        """How often each text holds each of the cache's terms."""
        from scipy.sparse import csr_array

        cache, tokens = self._current_cache(), list(map(tokens_of, texts))
        bounds = np.cumsum([0, *map(len, tokens)])
        rows = np.array(cache.token_rows(list(chain.from_iterable(tokens))), np.int64)
        if len(rows):
            left, right = cache.codes[rows].T
            left[bounds - 1] = 0  # no phrase runs on into the next text
            starts, ends, positions = self._phrases.find_many(left, right)
            for offset in range(1, (ends - starts).max(initial=0)):
                rows[np.minimum(starts + offset, ends - 1)] = _NOTHING
            rows[starts] = cache.phrase_rows(positions)
        return csr_array((np.ones(len(rows), np.float32), rows, bounds), (len(texts), len(cache.terms))), cache

    @cached_property
    def _phrases(self) -> Phrases:
        minor = self._words.numbers("minor")
        return Phrases(compress(enumerate(self._words.keys), repeat(True) if minor is None else (minor == 0).tolist()))

    def _current_cache(self) -> TokenCache:
        if self._cache.is_full:
            self._cache = TokenCache(self.terms, len(self._words))
        return self._cache
