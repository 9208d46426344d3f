"""The chunks met so far, each with its row of weighted vector. Threads may read while one of them adds."""

import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from staticlookup._arrays import Array, Floats
from staticlookup._sentences.phrases import word_codes
from staticlookup._sentences.scan import FingerprintIndex, Scan, fingerprints_of
from staticlookup._sentences.terms import Terms
from staticlookup._text.words import is_initials, word_in_chunk

_MOST_BYTES = 256 << 20
_BYTES_TO_A_CHUNK = 300
NOTHING = 0  # the row of zeros


class Entry(NamedTuple):
    """`left` and `right` are the codes that `Phrases` takes."""

    row: int
    left: int
    right: int
    number: int


class ChunkCache:
    def __init__(self, terms: Terms, table_size: int, cased: bool) -> None:
        self._terms = terms
        self._cased = cased
        self._lock = threading.Lock()
        self.rows: Floats = np.zeros((1024, terms.width), np.float32)
        self.terms: list[str | int] = [""]  # what each row in use stands for
        self._chunk_bytes = 0
        self.is_full = False
        self._word_rows = {"": NOTHING}
        self._phrase_rows = np.zeros(table_size, np.int32)
        self.entries: dict[bytes, Entry] = {}
        # The entries again by number, for whole-array use. Number 0 is none, with a fingerprint that no chunk has.
        self._index = FingerprintIndex()
        self._fingerprints: Array = np.array([[0, 1]], np.uint64)
        self._codes: Array = np.zeros((1, 2), np.uint64)
        self._row_numbers: Array = np.zeros(1, np.int32)

    def entries_of(self, chunks: list[bytes]) -> list[Entry]:
        try:
            return list(map(self.entries.__getitem__, chunks))
        except KeyError:
            with self._lock:
                self._learn([chunk for chunk in dict.fromkeys(chunks) if chunk not in self.entries])
            return list(map(self.entries.__getitem__, chunks))

    def columns_of(self, scan: Scan) -> tuple[Array, Array, Array]:
        """The row, left code and right code of each chunk."""
        numbers = self._index.guess(scan.fingerprints).astype(np.intp)
        differs = self._fingerprints.take(numbers, axis=0, mode="clip") != scan.fingerprints
        if len(missed := np.flatnonzero(differs.view(np.uint16).ravel() != 0)):
            numbers[missed] = [entry.number for entry in self.entries_of(scan.chunks(missed))]
        left, right = self._codes.take(numbers, axis=0, mode="clip").T
        return self._row_numbers.take(numbers, mode="clip"), left, right

    def phrase_row(self, position: int) -> int:
        return int(self._phrase_rows.item(position) or self.phrase_rows(np.array([position]))[0])

    def phrase_rows(self, positions: Array) -> Array:
        if not (rows := self._phrase_rows[positions]).all():
            with self._lock:
                new = np.unique(positions[self._phrase_rows[positions] == NOTHING]).tolist()
                self._phrase_rows[new] = self._append(new, self._terms.of_phrases(new))
            rows = self._phrase_rows[positions]
        return np.asarray(rows)

    def _learn(self, chunks: list[bytes]) -> None:
        """Arrays are filled before anything points into them."""
        readings = [self._read(chunk) for chunk in chunks]
        words = list(dict.fromkeys(word for word, _, _ in readings if word not in self._word_rows))
        if words:
            self._word_rows.update(zip(words, self._append(words, self._terms.of_chunks(words)), strict=True))
        first = len(self.entries) + 1
        entries = [
            Entry(self._word_rows[word], left, right, i) for i, (word, left, right) in enumerate(readings, first)
        ]
        columns, fingerprints = np.array(entries, np.uint64).reshape(-1, 4), fingerprints_of(chunks)
        self._fingerprints = _extended(self._fingerprints, first, fingerprints)
        self._codes = _extended(self._codes, first, columns[:, 1:3])
        self._row_numbers = _extended(self._row_numbers, first, columns[:, 0])
        self._index.offer(fingerprints, columns[:, 3])
        self.entries.update(zip(chunks, entries, strict=True))
        self._chunk_bytes += sum(map(len, chunks)) * 2 + len(chunks) * _BYTES_TO_A_CHUNK
        self.is_full = len(self.terms) * self.rows.strides[0] + self._chunk_bytes > _MOST_BYTES

    def _read(self, chunk: bytes) -> tuple[str, int, int]:
        """The chunk without the punctuation around it, and its two codes."""
        text = chunk.decode()
        if not self._cased:
            text = text.lower()
        if text.isalnum():
            return text, *word_codes(text.lower())
        word, opens_bare, ends_bare = word_in_chunk(text)
        left, right = word_codes(word.lower())
        return f"{word}." if is_initials(word) else word, left if ends_bare else 0, right if opens_bare else 0

    def _append(self, terms: Sequence[str | int], rows: Floats) -> range:
        first = len(self.terms)
        self.rows = _extended(self.rows, first, rows)
        self.terms += terms
        return range(first, len(self.terms))


def _extended(array: Array, used: int, more: Array) -> Array:
    """`array`, or a larger copy, with `more` after its first `used` rows."""
    if used + len(more) > len(array):
        array, old = np.zeros((2 * (used + len(more)), *array.shape[1:]), array.dtype), array
        array[:used] = old[:used]
    array[used : used + len(more)] = more
    return array
