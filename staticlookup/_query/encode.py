"""Sentence vectors: the sum of the words' directions, weighted by smooth inverse frequency."""

import threading
from collections.abc import Iterator, Sequence
from itertools import compress, count, pairwise

import numpy as np

from staticlookup._arrays import Floats, unit
from staticlookup._errors import InputError
from staticlookup._format.read import StoredPart
from staticlookup._query.compose import Composer
from staticlookup._query.matching import find_row
from staticlookup._query.near_keys import leading_keys
from staticlookup._query.tokens import has_word, set_apart, split, split_apostrophes
from staticlookup._query.weights import Weights

_BATCH_CHARACTERS = 1 << 18
_REMEMBERED_BYTES = 64 << 20
_FEW_TOKENS = 128
# Ends each text of a batch. It cannot be a token otherwise, since `set_apart` turns it into a space.
_END = "_"
COMPOSED_WEIGHT = 1.0


class Encoder:
    """Each distinct token is looked up once and remembered, weight included, so a batch is one sparse product."""

    def __init__(self, words: StoredPart, composer: Composer, weights: Weights) -> None:
        self._words = words
        self._composer = composer
        self._weights = weights
        self._width = words.table.manifest.dimensions
        self._lock = threading.Lock()
        keys = leading_keys(words)
        self._cased = any(key != key.lower() for key in keys)
        self._phrases = _phrases(keys, self._cased)
        self._openings = {phrase[:end] for phrase in self._phrases for end in range(2, len(phrase) + 1)}
        self._forget()

    def sums(self, texts: Sequence[str]) -> Floats:
        for number, text in enumerate(texts):
            if not isinstance(text, str):
                raise InputError(f"expected a text at position {number}, found {text!r:.80}")
        sums = np.empty((len(texts), self._width), np.float32)
        for batch in _batches(texts):
            sums[batch] = self._batch_sums(texts[batch])
        return sums

    def context(self, word: str, text: str) -> Floats:
        return self.sums([text])[0]

    def tokens(self, texts: Sequence[str]) -> list[str]:
        """The tokens of all `texts`, each text followed by the end mark, with the table's phrases as single tokens."""
        joined = "\n".join([text.replace("\n", " ") for text in texts]) + "\n"
        tokens = set_apart(joined if self._cased else joined.lower()).replace("\n", f" {_END} ").split()
        if self._phrases:
            self._join_phrases(tokens)
        return tokens

    def _join_phrases(self, tokens: list[str]) -> None:
        """Longest match from the left. The phrase takes its first token's place, and the others are left empty."""
        for start in list(compress(count(), map(self._openings.__contains__, pairwise(tokens)))):
            end, found = start + 2, 0
            while (opening := tuple(tokens[start:end])) in self._openings:
                if opening in self._phrases:
                    found = end
                end += 1
            if found:
                tokens[start:found] = [self._phrases[tuple(tokens[start:found])]] + [""] * (found - start - 1)

    def _batch_sums(self, texts: Sequence[str]) -> Floats:
        tokens = self.tokens(texts)
        with self._lock:
            if self._rows.nbytes > _REMEMBERED_BYTES:
                self._forget()
            if new := set(tokens).difference(self._ids):
                self._remember(list(new))
            ids = np.fromiter(map(self._ids.__getitem__, tokens), np.int32, len(tokens))
            rows = self._rows
        if len(texts) == 1 and len(ids) <= _FEW_TOKENS:
            return np.asarray(rows[ids].sum(axis=0, keepdims=True))
        from scipy.sparse import csr_array

        bounds = np.concatenate([[0], np.flatnonzero(ids == 0) + 1], dtype=np.int32)
        return np.asarray(csr_array((np.ones(len(ids), np.float32), ids, bounds), (len(texts), len(rows))) @ rows)

    def _forget(self) -> None:
        self._ids = {_END: 0, "": 1}
        self._rows = np.zeros((256, self._width), np.float32)

    def _remember(self, tokens: list[str]) -> None:
        start, end = len(self._ids), len(self._ids) + len(tokens)
        if end > len(self._rows):
            grown = np.zeros((2 * end, self._width), np.float32)
            grown[:start] = self._rows[:start]
            self._rows = grown
        self._rows[start:end] = self._weighted(tokens)
        self._ids.update(zip(tokens, count(start)))

    def _weighted(self, tokens: list[str]) -> Floats:
        rows = np.zeros((len(tokens), self._width), np.float32)
        known = {}
        for i, token in enumerate(tokens):
            if not has_word(token):
                continue
            if found := find_row(self._words, token):
                known[i] = found[0]
            elif "'" in token:
                rows[i] = self._weighted(split_apostrophes(token)).sum(axis=0)
            else:
                rows[i] = COMPOSED_WEIGHT * self._composer.from_subwords(token).vector
        positions = list(known.values())
        rows[list(known)] = unit(self._words.take(positions)) * self._weights.of(positions)[:, None]
        return rows


def _phrases(keys: list[str], cased: bool) -> dict[tuple[str, ...], str]:
    """The keys that are several tokens long, by their tokens. A key in lower case also matches with capitals."""
    keys = [key for key in keys if not key.isalnum() and has_word(key)]
    spellings = [(key, key) for key in keys]
    if cased:
        spellings += [(casing(key), key) for key in keys if key.islower() for casing in (str.capitalize, str.title)]
    return {tuple(tokens): key for spelling, key in reversed(spellings) if len(tokens := split(spelling)) > 1}


def _batches(texts: Sequence[str]) -> Iterator[slice]:
    start = size = 0
    for end, text in enumerate(texts, 1):
        size += len(text) + 1
        if size >= _BATCH_CHARACTERS or end == len(texts):
            yield slice(start, end)
            start, size = end, 0
