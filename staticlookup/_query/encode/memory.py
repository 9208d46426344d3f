"""The chunks met so far, each with its row of weighted vector. Threads may read while one of them adds."""

import re
import threading
from typing import NamedTuple

import numpy as np

from staticlookup._arrays import Array, Floats
from staticlookup._query.encode.phrases import word_code
from staticlookup._query.encode.scan import Recogniser, Scan, prints_of
from staticlookup._query.encode.terms import Terms
from staticlookup._query.matching import tidy

_AROUND = "!\"$%&'()*,-./:;<=>?@[\\]^_`{|}~“”„«»¡¿।。、"  # not + or #, for the sake of C++ and C#
_INITIALS = re.compile(r"(\w\.)+\w")
_MOST_BYTES = 256 << 20
_BYTES_TO_A_CHUNK = 300
NOTHING = 0  # the row of zeros


class Entry(NamedTuple):
    """`left` and `right` are the codes that `Phrases` takes."""

    row: int
    left: int
    right: int
    number: int


class Memory:
    def __init__(self, terms: Terms, table_size: int, cased: bool) -> None:
        self._terms = terms
        self._cased = cased
        self._lock = threading.Lock()
        self.rows: Floats = np.zeros((1024, terms.width), np.float32)
        self._row_count = 1
        self._word_rows = {"": NOTHING}
        self._phrase_rows = np.zeros(table_size, np.int32)
        self.entries: dict[bytes, Entry] = {}
        # The entries again by number, for whole-array use. Number 0 is none, with a print that no chunk has.
        self._recogniser = Recogniser()
        self._prints = np.tile(np.array([0, 1], np.uint64), (1, 1))
        self._columns = np.zeros((3, 2), np.uint64)

    @property
    def is_full(self) -> bool:
        return self._row_count * self.rows.strides[0] + len(self.entries) * _BYTES_TO_A_CHUNK > _MOST_BYTES

    def entries_of(self, chunks: list[bytes]) -> list[Entry]:
        try:
            return list(map(self.entries.__getitem__, chunks))
        except KeyError:
            with self._lock:
                self._learn([chunk for chunk in dict.fromkeys(chunks) if chunk not in self.entries])
            return list(map(self.entries.__getitem__, chunks))

    def columns_of(self, scan: Scan) -> tuple[Array, Array, Array]:
        """The row, left code and right code of each chunk."""
        numbers = self._recogniser.guess(scan.prints).astype(np.intp)
        differs = self._prints.take(numbers, axis=0, mode="clip") != scan.prints
        if len(missed := np.flatnonzero(differs.view(np.uint16).ravel() != 0)):
            numbers[missed] = [entry.number for entry in self.entries_of(scan.chunks(missed))]
        rows, left, right = (column.take(numbers, mode="clip") for column in self._columns)
        return rows.astype(np.int32), left, right

    def phrase_rows(self, positions: Array) -> Array:
        if not (rows := self._phrase_rows[positions]).all():
            with self._lock:
                new = np.unique(positions[self._phrase_rows[positions] == NOTHING])
                self._phrase_rows[new] = self._append(self._terms.of_phrases(new.tolist()))
            rows = self._phrase_rows[positions]
        return np.asarray(rows)

    def _learn(self, chunks: list[bytes]) -> None:
        """Arrays are filled before anything points into them."""
        readings = [self._read(chunk) for chunk in chunks]
        words = list(dict.fromkeys(word for word, _, _ in readings if word not in self._word_rows))
        if words:
            self._word_rows.update(zip(words, self._append(self._terms.of_words(words)), strict=True))
        first = len(self.entries) + 1
        entries = [Entry(self._word_rows[word], *codes, i) for i, (word, *codes) in enumerate(readings, first)]
        numbers, prints = np.arange(first, first + len(entries)), prints_of(chunks)
        self._prints = _with_room(self._prints, first + len(entries))
        self._prints[numbers] = prints
        self._columns = _with_room(self._columns.T, first + len(entries)).T
        self._columns[:, numbers] = np.array(entries, np.uint64).reshape(-1, 4).T[:3]
        self._recogniser.offer(prints, numbers)
        self.entries.update(zip(chunks, entries, strict=True))

    def _read(self, chunk: bytes) -> tuple[str, int, int]:
        """The chunk without the punctuation around it, and its two codes."""
        text = chunk.decode()
        if not self._cased:
            text = text.lower()
        if text.isalnum():
            code = word_code(text.lower())
            return text, code, code
        text = tidy(text).strip()
        word = text.strip(_AROUND).removesuffix("'s")
        code = word_code(word.lower())
        left, right = code * text.endswith(word), code * text.startswith(word)
        return f"{word}." if _INITIALS.fullmatch(word) and word[0].isalpha() else word, left, right

    def _append(self, rows: Floats) -> range:
        added = range(self._row_count, self._row_count + len(rows))
        self.rows = _with_room(self.rows, added.stop)
        self.rows[added.start : added.stop] = rows
        self._row_count = added.stop
        return added


def _with_room(array: Array, length: int) -> Array:
    if length <= len(array):
        return array
    grown = np.empty_like(array, shape=(2 * length, *array.shape[1:]))
    grown[: len(array)] = array
    return grown
