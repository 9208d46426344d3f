"""Encoding with the word rows: one text at a time for a few, and as a sparse product for many."""

import math
from itertools import chain, compress, repeat
from typing import TYPE_CHECKING

import numpy as np

from staticlookup._arrays import Array, Floats, unit
from staticlookup._forking import cached_property
from staticlookup._format.read import StoredPart
from staticlookup._lookup.compose import Composer
from staticlookup._lookup.weights import Weights
from staticlookup._sentences.engine import tokens_of
from staticlookup._sentences.phrases import Phrases
from staticlookup._sentences.terms import Terms
from staticlookup._sentences.token_cache import NOTHING, TokenCache

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_FEW_CHARACTERS = 2_000
_BATCH_CHARACTERS = 1_000_000
# What a text costs apart from its words, which also keeps a batch of empty texts small.
_CHARACTERS_TO_A_ROW = 40


class WordSums:
    def __init__(self, words: StoredPart, composer: Composer, weights: Weights, *, marks: bool) -> None:
        self.terms = Terms(words, composer, weights, marks)
        self._words = words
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
            rows[start:end] = [cache.phrase_row(position)] + [NOTHING] * (end - start - 1)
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
                rows[np.minimum(starts + offset, ends - 1)] = NOTHING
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
