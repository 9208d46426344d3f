"""The commonest words of a corpus."""

from collections.abc import Iterable

import numpy as np

from staticlookup._arrays import Array
from staticlookup_builder.corpus.tokens import Tokens

_MAX_WORD_CHARS = 64
_MIN_WORDS_TRACKED = 1_000_000
_MERGE_EVERY = 2_000_000


def commonest_words(batches: Iterable[list[str]], limit: int, min_frequency: int) -> list[str]:
    """Up to `limit` words in lower case, commonest first. A word starts with a letter.

    Memory is bounded by forgetting the rarest words once far more than `limit` are being tracked.
    """
    tally = _Tally(max(_MIN_WORDS_TRACKED, 10 * limit))
    for contexts in batches:
        tokens = Tokens(contexts)
        wanted = tokens.starts_with_letter & ~tokens.is_clitic & (tokens.ends - tokens.starts <= _MAX_WORD_CHARS)
        tally.add(tokens, tokens.starts[wanted], tokens.ends[wanted])
    tally.merge()
    wanted = tally.counts >= max(min_frequency, np.sort(tally.counts)[-limit:].min(initial=np.iinfo(np.int64).max))
    words = map(tally.words.__getitem__, tally.hashes[wanted].tolist())
    return [word for _, word in sorted(zip((-tally.counts[wanted]).tolist(), words, strict=True))[:limit]]


class _Tally:
    def __init__(self, capacity: int) -> None:
        self.hashes, self.counts = np.empty(0, np.uint64), np.empty(0, np.int64)
        self.words: dict[int, str] = {}
        self._capacity = capacity
        self._pending: list[tuple[Array, Array]] = []
        self._pending_size = 0

    def add(self, tokens: Tokens, starts: Array, ends: Array) -> None:
        hashes = tokens.hashes(starts, ends)
        # Sorting hashes with their positions in the low bits is several times faster than argsort.
        low_bits = np.uint64((1 << len(hashes).bit_length()) - 1)
        order = (np.sort(hashes & ~low_bits | np.arange(len(hashes), dtype=np.uint64)) & low_bits).astype(np.intp)
        firsts = np.flatnonzero(np.diff(hashes[order], prepend=np.uint64(0)))
        examples = order[firsts]
        self._pending.append((hashes[examples], np.diff(firsts, append=len(order))))
        self._pending_size += len(examples)
        unseen = examples[~self._merged_already(hashes[examples])]
        for key, start, end in zip(
            hashes[unseen].tolist(), starts[unseen].tolist(), ends[unseen].tolist(), strict=True
        ):
            if key not in self.words:
                self.words[key] = tokens.text[start:end].replace("İ", "i").lower().replace("’", "'")
        if self._pending_size > min(_MERGE_EVERY, 4 * len(self.hashes)):
            self.merge()

    def merge(self) -> None:
        hashes, counts = map(np.concatenate, zip((self.hashes, self.counts), *self._pending, strict=True))
        self.hashes, places = np.unique(hashes, return_inverse=True)
        self.counts = np.bincount(places, counts).astype(np.int64)
        self._pending, self._pending_size = [], 0
        if len(self.hashes) > self._capacity:
            kept = np.sort(np.argsort(-self.counts, kind="stable")[: self._capacity // 2])
            self.hashes, self.counts = self.hashes[kept], self.counts[kept]
            self.words = {key: self.words[key] for key in self.hashes.tolist()}

    def _merged_already(self, hashes: Array) -> Array:
        if not len(self.hashes):
            return np.zeros(len(hashes), bool)
        known: Array = self.hashes.take(np.searchsorted(self.hashes, hashes), mode="clip") == hashes
        return known
