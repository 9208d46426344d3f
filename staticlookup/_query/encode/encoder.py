"""Adding up the rows of a text's chunks: one text at a time for a few, and as a sparse product for many."""

import math
import os
from collections.abc import Callable

import numpy as np

from staticlookup._arrays import Floats, row_norms
from staticlookup._errors import InputError
from staticlookup._format.read import StoredPart
from staticlookup._query.compose import Composer
from staticlookup._query.encode.memory import NOTHING, Memory
from staticlookup._query.encode.phrases import Phrases
from staticlookup._query.encode.scan import Scan
from staticlookup._query.encode.terms import Terms
from staticlookup._query.near_keys import leading_keys
from staticlookup._query.weights import Weights

_FEW_CHARACTERS = 2_000
_BATCH_CHARACTERS = 100_000
_MOST_THREADS = 8
_ONES = np.ones(_FEW_CHARACTERS, np.float32)


class Encoder:
    def __init__(self, words: StoredPart, composer: Composer, weights: Weights) -> None:
        keys = leading_keys(words)
        self.terms = Terms(words, composer, weights)
        self._phrases = Phrases(keys)
        self._has_phrases = bool(self._phrases)
        self._memory_settings = self.terms, len(keys), any(key != key.lower() for key in keys)
        self._memory = Memory(*self._memory_settings)

    def encode(self, texts: list[str]) -> Floats:
        """A unit vector for each text."""
        if len(texts) == 1 and isinstance(texts[0], str):
            return self.encode_one(texts[0])[None]
        try:
            size = sum(map(str.__len__, texts)) + len(texts)
        except TypeError:
            position, text = next((i, text) for i, text in enumerate(texts) if not isinstance(text, str))
            raise InputError(f"expected a text at position {position}, found {text!r:.80}") from None
        vectors = np.empty((len(texts), self.terms.width), np.float32)
        if size <= _FEW_CHARACTERS:
            for i, text in enumerate(texts):
                vectors[i] = self.encode_one(text)
        else:
            step = -(-len(texts) // -(-size // _BATCH_CHARACTERS))
            _in_threads(
                lambda at: self._fill(vectors[at : at + step], texts[at : at + step]), range(0, len(texts), step)
            )
        return vectors

    def encode_one(self, text: str) -> Floats:
        total = self.total(text)
        total *= 1 / (math.sqrt(total.dot(total)) or 1)
        return total

    def total(self, text: str) -> Floats:
        """The weighted sum for one text."""
        if len(text) > _FEW_CHARACTERS:
            return self._totals([text])[0]
        memory = self._current_memory()
        entries = memory.entries_of(text.encode(errors="replace").split())
        if not entries:
            return np.zeros(self.terms.width, np.float32)
        found, left, right, _ = zip(*entries)
        rows = list(found)
        if self._has_phrases:
            for start, end, position in self._phrases.find_few(left, right):
                rows[start:end] = [memory.phrase_rows(np.array([position]))[0]] + [NOTHING] * (end - start - 1)
        return _ONES[: len(rows)].dot(memory.rows.take(rows, axis=0))

    def _fill(self, vectors: Floats, texts: list[str]) -> None:
        totals = self._totals(texts)
        norms = row_norms(totals)
        np.multiply(totals, 1 / np.where(norms > 0, norms, 1)[:, None], out=vectors)

    def _totals(self, texts: list[str]) -> Floats:
        from scipy.sparse import csr_array

        memory, scan = self._current_memory(), Scan(texts)
        rows, left, right = memory.columns_of(scan)
        if self._has_phrases and len(rows):
            left[scan.bounds - 1] = 0  # no phrase runs on into the next text
            starts, ends, positions = self._phrases.find_many(left, right)
            for offset in range(1, (ends - starts).max(initial=0)):
                rows[np.minimum(starts + offset, ends - 1)] = NOTHING
            rows[starts] = memory.phrase_rows(positions)
        weighted = memory.rows
        counts = csr_array((np.ones(len(rows), np.float32), rows, scan.bounds), (len(texts), len(weighted)))
        return np.asarray(counts @ weighted)

    def _current_memory(self) -> Memory:
        if self._memory.is_full:
            self._memory = Memory(*self._memory_settings)
        return self._memory


def _in_threads(work: Callable[[int], None], items: range) -> None:
    """NumPy and SciPy release the interpreter's lock for most of the work."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if (threads := min(cores, len(items), _MOST_THREADS)) < 2:
        for item in items:
            work(item)
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, items))
