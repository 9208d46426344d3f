"""Adding up the rows of a text's chunks: one text at a time for a few, and as a sparse product for many."""

import math
import os
from itertools import compress, repeat
from typing import TYPE_CHECKING

import numpy as np

from staticlookup._arrays import Array, Floats
from staticlookup._errors import InputError
from staticlookup._format.read import StoredPart
from staticlookup._lookup.compose import Composer
from staticlookup._lookup.weights import Weights
from staticlookup._sentences.chunk_cache import NOTHING, ChunkCache
from staticlookup._sentences.phrases import Phrases
from staticlookup._sentences.scan import Scan
from staticlookup._sentences.terms import Terms

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_FEW_CHARACTERS = 2_000
_BATCH_CHARACTERS = 1_000_000
_CHARACTERS_TO_A_THREAD = 250_000
# What a text costs apart from its words, which also keeps a batch of empty texts small.
_CHARACTERS_TO_A_ROW = 40
_MOST_THREADS = 4
_ONES = np.ones(_FEW_CHARACTERS, np.float32)


class Encoder:
    def __init__(self, words: StoredPart, composer: Composer, weights: Weights, *, mark_numbers: bool) -> None:
        keys = list(words.keys)
        minor = words.numbers("minor")
        offered = repeat(True) if minor is None else (minor == 0).tolist()
        self.terms = Terms(words, composer, weights, mark_numbers)
        self._phrases = Phrases(compress(enumerate(keys), offered))
        self._cache_settings = self.terms, len(keys), any(key != key.lower() for key in keys)
        self._cache = ChunkCache(*self._cache_settings)

    def encode(self, texts: list[str]) -> Floats:
        """A unit vector for each text."""
        if len(texts) == 1 and isinstance(texts[0], str):
            return self.encode_one(texts[0])[None]
        if not all(issubclass(kind, str) for kind in set(map(type, texts))):
            position, text = next((i, text) for i, text in enumerate(texts) if not isinstance(text, str))
            raise InputError(f"expected a text at position {position}, found {text!r:.80}")
        size = sum(map(len, texts)) + _CHARACTERS_TO_A_ROW * len(texts)
        if size <= _FEW_CHARACTERS:
            return np.array(list(map(self.encode_one, texts)), np.float32).reshape(len(texts), self.terms.width)
        threads = min(_cores(), _MOST_THREADS, size // _CHARACTERS_TO_A_THREAD) or 1
        count = threads * math.ceil(size / (threads * _BATCH_CHARACTERS))
        if count == 1:
            return self._encode_batch(texts)
        from concurrent.futures import ThreadPoolExecutor

        vectors = np.empty((len(texts), self.terms.width), np.float32)
        step = math.ceil(len(texts) / count)
        batches = [slice(start, start + step) for start in range(0, len(texts), step)]
        with ThreadPoolExecutor(threads) as pool:  # NumPy and SciPy release the interpreter's lock
            list(pool.map(self._encode_batch, [texts[part] for part in batches], [vectors[part] for part in batches]))
        return vectors

    def encode_one(self, text: str) -> Floats:
        total = self._total(text)
        total *= 1 / (math.sqrt(total.dot(total)) or 1)
        return total

    def _total(self, text: str) -> Floats:
        if len(text) > _FEW_CHARACTERS:
            return np.asarray(self._totals([text])[0])
        cache = self._current_cache()
        if not (entries := cache.entries_of(text.encode("utf-8", "replace").split())):
            return np.zeros(self.terms.width, np.float32)
        found, left, right, _ = zip(*entries)  # noqa: B905 (`strict` is slow enough to show here)
        rows = list(found)
        for start, end, position in self._phrases.find_few(left, right):
            rows[start:end] = [cache.phrase_row(position)] + [NOTHING] * (end - start - 1)
        total: Floats = _ONES[: len(rows)].dot(cache.rows.take(rows, 0))
        return total

    def guessed_words(self, text: str) -> list[str]:
        cache = self._current_cache()
        entries = cache.entries_of(text.encode("utf-8", "replace").split())
        chunks = dict.fromkeys(str(cache.terms[entry.row]) for entry in entries if entry.row != NOTHING)
        return list(dict.fromkeys(word for chunk in chunks for word in self.terms.guessed(chunk)))

    def weighted_total(self, words: list[str], weights: Array) -> Floats:
        """The sum for `words`, each taken by itself and times a further weight."""
        cache = self._current_cache()
        entries = cache.entries_of([word.encode("utf-8", "replace") for word in words])
        rows, places = np.unique(np.array([entry.row for entry in entries], np.intp), return_inverse=True)
        return np.asarray(np.bincount(places, weights, len(rows)) @ cache.rows[rows], dtype=np.float32)

    def _encode_batch(self, texts: list[str], out: Floats | None = None) -> Floats:
        totals = self._totals(texts)
        norms = np.sqrt(np.vecdot(totals, totals))
        norms[norms == 0] = 1
        return np.asarray(np.multiply(totals, 1 / norms[:, None], out=totals if out is None else out))

    def _totals(self, texts: list[str]) -> Floats:
        counts, cache = self.count_terms(texts)
        return np.asarray(counts @ cache.rows[: counts.shape[1]])

    def count_terms(self, texts: list[str]) -> tuple["csr_array", ChunkCache]:
        """How often each text holds each of the cache's terms."""
        from scipy.sparse import csr_array

        cache, scan = self._current_cache(), Scan(texts)
        rows, left, right = cache.columns_of(scan)
        if len(rows):
            left[scan.bounds - 1] = 0  # no phrase runs on into the next text
            starts, ends, positions = self._phrases.find_many(left, right)
            for offset in range(1, (ends - starts).max(initial=0)):
                rows[np.minimum(starts + offset, ends - 1)] = NOTHING
            rows[starts] = cache.phrase_rows(positions)
        return csr_array((np.ones(len(rows), np.float32), rows, scan.bounds), (len(texts), len(cache.terms))), cache

    def _current_cache(self) -> ChunkCache:
        if self._cache.is_full:
            self._cache = ChunkCache(*self._cache_settings)
        return self._cache


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
