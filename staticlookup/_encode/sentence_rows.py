"""Encoding with the rows that were trained for sentences, compiled where that was built and otherwise in Python.

`PythonVocabulary` is the definition. `_compiled.c` does the same faster, and the tests hold the two equal.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from itertools import chain, compress, count, pairwise
from typing import TYPE_CHECKING

import numpy as np

from staticlookup._encode.typos import Reading, Speller, TableWords, likeliest
from staticlookup._forking import cached_property
from staticlookup._lookup.lexicon import WordLexicon
from staticlookup._maths.linalg import Array, Floats, aligned_copy, blocks, unit
from staticlookup._search.threads import spread, thread_count
from staticlookup._store.data import SentenceRows
from staticlookup._text.memo import Memo
from staticlookup._text.mend import may_need_mending
from staticlookup._text.normalise import clean, clean_alone
from staticlookup._text.tokens import BREAK, is_number, split_tokens, unstretched, word_parts

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_HASHED_TO_A_WORD = 8
_ANY_NUMBER = b"<number>"
_CONTINUATION = b"##"
_LONGEST_WORD = 100
_LONGEST_PIECE = 32
_SHORTEST_INNER_WORD = 4
_ALL_BITS = (1 << 64) - 1
_ROWS_AT_ONCE = 4096
_TEXTS_AT_ONCE = 256
_FIRST_WORD = 1 << 23
_WORD_LENGTH = 1.25  # a word too rare for a sentence row says more than most that have one
_COUNT_POWER = 0.75  # a repeat says less than the first mention

_FLOAT32 = np.dtype(np.float32)  # quicker to allocate by than the type
_CHARACTERS_TO_A_THREAD = 50_000
_TEXTS_TO_A_TASK = 10_000
_TEXTS_MEASURED = 200
_MOST_THREADS = 8


class PythonVocabulary:
    """`keys` has a line for each row of `codes`, and `clean` readies a string for `split_tokens`. A token with no such
    row is sought among the table's `words`. With no keys at first, it grows: `add` gives each token its row.

    Only the compiled code reads `clean_character`, which spares it most calls of `clean`.
    """

    def __init__(
        self,
        keys: bytes,
        codes: Array,
        scales: Array,
        clean: Callable[[str], bytes],
        words: TableWords | None = None,
        clean_character: Callable[[str], bytes | None] | None = None,
    ) -> None:
        self._codes, self._scales, self._clean, self._words = codes, scales, clean, words
        self._speller = words and Speller(words)
        self._rows: dict[bytes, int] = {}
        self._openings: set[bytes] = set()
        self._first_pairs: set[tuple[bytes, ...]] = set()
        self._count, self._is_growing = 0, not keys
        self._read = Memo(self._read_token)
        self.add(keys)

    def add(self, keys: bytes) -> bool:
        """They take the next rows, if there is room."""
        if self._count + len(lines := keys.split(b"\n")[:-1]) > len(self._codes):
            return False
        for words in (key.split(b" ") for key in lines if b" " in key):
            self._openings.update(b" ".join(words[:end]) for end in range(2, len(words)))
            self._first_pairs.add(tuple(words[:2]))
        for row, key in enumerate(lines, self._count):
            self._rows.setdefault(key, row)
        self._count += len(lines)
        return True

    def rows(self, text: str | bytes) -> list[int]:
        """Gives each token's rows, and then the phrases'. The table's words are numbered from `_FIRST_WORD`."""
        return self._find_rows(text, listed_only=False) or []

    def encode(self, texts: Sequence[str | bytes], out: Floats, listed_only: bool = False) -> bool:
        """Fills `out` with the direction of each text's sum. With `listed_only`, it gives up at a token with no row."""
        for block in blocks(len(texts), _TEXTS_AT_ONCE):
            found = []
            for text in texts[block]:
                if (rows := self._find_rows(text, listed_only)) is None:
                    return False
                found.append(rows)
            out.reshape(len(texts), -1)[block] = unit(self._sums(found))
        return True

    def has(self, token: bytes) -> bool:
        return bool(self._found(token, token.lower()) or self._word_row(token))

    def readings(self, token: bytes) -> list[Reading]:
        """Gives the words that a token with no sentence row may be a typo for."""
        if not self._speller:
            return []
        return list(self._speller.readings(token, lambda: len(self._pieces(token.lower())), self._rows))

    def _sums(self, found: list[list[int]]) -> Floats:
        totals, step = np.zeros((len(found), self._codes.shape[1]), np.float32), 2 * _FIRST_WORD
        starts = np.arange(0, step * len(found), step)
        places = np.fromiter(chain.from_iterable(found), np.int64) + starts.repeat(list(map(len, found)))
        places, counts = np.unique(places, return_counts=True)
        rows, weights = places % step, counts.astype(np.float32) ** _COUNT_POWER
        scaled = weights * self._scales.take(rows, mode="clip")
        for total, start, end in zip(
            totals, *places.searchsorted([starts, starts + _FIRST_WORD]).tolist(), strict=True
        ):
            for first in range(start, end, _ROWS_AT_ONCE):
                some = slice(first, min(first + _ROWS_AT_ONCE, end))
                total += scaled[some].dot(self._codes.take(rows[some], axis=0).astype(np.float32))
        if self._words and len(words := np.flatnonzero(rows >= _FIRST_WORD)):
            for chosen in (words[block] for block in blocks(len(words), _ROWS_AT_ONCE)):
                vectors = unit(self._words.part.take(rows[chosen] - _FIRST_WORD))
                np.add.at(totals, places[chosen] // step, self._words.length * weights[chosen, None] * vectors)
        return totals

    def _find_rows(self, text: str | bytes, listed_only: bool) -> list[int] | None:
        if not (tokens := split_tokens(text if isinstance(text, bytes) else self._clean(text))):
            return []
        if listed_only and None in map(self._listed, tokens):
            return None
        of_tokens, words = zip(
            *map(self._read_token if self._is_growing else self._read.__getitem__, tokens), strict=True
        )
        rows = list(chain.from_iterable(of_tokens))
        for start in compress(count(), map(self._first_pairs.__contains__, pairwise(words))):
            phrase = words[start]
            for end in range(start + 1, len(words)):
                rows += self._found(phrase := phrase + b" " + words[end])
                if phrase not in self._openings:
                    break
        return rows

    def _read_token(self, token: bytes) -> tuple[tuple[int, ...], bytes]:
        """Gives its rows and the word that was meant, in lower case."""
        rows, meant = self._find_unlisted(token) if (own := self._listed(token)) is None else (own, token.lower())
        return tuple(rows), meant

    def _found(self, *keys: bytes) -> list[int]:
        """Gives the row of the first that has one."""
        for key in keys:
            if key in self._rows:
                return [self._rows[key]]
        return []

    def _word_row(self, word: bytes) -> list[int]:
        position = self._speller.position(word) if self._speller else None
        return [] if position is None else [_FIRST_WORD + position]

    def _listed(self, token: bytes) -> list[int] | None:
        if token == BREAK:
            return []
        if self._is_growing:
            return self._found(token) or None
        if is_number(token):
            return self._found(token, _ANY_NUMBER) + _hashed_rows(token)
        return self._found(token, token.lower()) or None

    def _find_unlisted(self, token: bytes) -> tuple[list[int], bytes]:
        word = token.lower()
        if len(token) > _LONGEST_WORD:
            return _hashed_rows(token), word
        if rows := self._found(*unstretched(word)):
            return rows, word
        if meant := likeliest(self.readings(token)):
            return self._found(meant) or self._word_row(meant), meant
        if rows := self._word_row(token):
            return rows, word
        parts = word_parts(token)
        of_parts = [
            self._found(part, part.lower()) or self._word_row(part) or self._pieces(part.lower().lstrip(b"'"))
            for part in parts
        ]
        is_read = all(of_parts) and sum(map(len, parts)) == len(token)
        return [row for rows in of_parts for row in rows] + ([] if is_read else _hashed_rows(token)), word

    def _pieces(self, word: bytes) -> list[int]:
        """Cuts as WordPiece does, but a whole word may also continue another. It gives none unless they cover it."""
        rows, start = [], 0
        while start < len(word):
            for end in range(min(len(word), start + _LONGEST_PIECE), start, -1):
                piece = word[start:end]
                keys = [_CONTINUATION + piece] if start else []
                if found := self._found(*keys, *([piece] if not start or len(piece) >= _SHORTEST_INNER_WORD else [])):
                    break
            else:
                return []
            rows += found
            start = end
        return rows


def _hashed_rows(token: bytes) -> list[int]:
    state = 0xCBF29CE484222325
    for byte in token.lower():  # FNV-1a
        state = (state ^ byte) * 0x100000001B3 & _ALL_BITS
    rows = []
    for _ in range(_HASHED_TO_A_WORD):
        state = (state ^ state >> 32) * 0x9E3779B97F4A7C15 + 1 & _ALL_BITS
        rows.append((state >> 32) % SentenceRows.HASHED)
    return rows


Vocabulary, split_clean, IS_COMPILED = PythonVocabulary, split_tokens, False
with suppress(ImportError):
    _compiled = import_module("staticlookup._encode._compiled")
    Vocabulary, split_clean, IS_COMPILED = _compiled.Vocabulary, _compiled.split_tokens, True


def tokens_of(text: str, accents: bool = True) -> list[bytes]:
    """Gives words, numbers by value and symbols in UTF-8, without markup. Punctuation becomes `BREAK`."""
    return split_clean(clean(text, accents))


def _clean_character(character: str) -> bytes | None:
    """Cleans one beyond ASCII, in an English text with no markup. Gives None if that may depend on its neighbours."""
    return None if may_need_mending(character) else clean_alone(character)


class SentenceRowEncoder:
    ANY_NUMBER = _ANY_NUMBER  # the key of a number that has none of its own
    BREAK = BREAK  # what punctuation is within a key
    is_number = staticmethod(is_number)

    def __init__(self, rows: SentenceRows, words: WordLexicon | None = None) -> None:
        self._rows, self._words = rows, words
        self._mend = mend = str if words is None else lambda text: words.mend(text).text
        self._clean = lambda text: clean(mend(text), accents=False)
        self._vocabulary = Vocabulary(rows.keys, rows.codes, rows.scales, self._clean, None, _clean_character)
        self._fill: Callable[[list[str], Floats], object] = self._fill_at_first if words else self._vocabulary.encode
        self._width = rows.codes.shape[1]
        self.rows = self._vocabulary.rows

    @staticmethod
    def tokens(text: str) -> list[bytes]:
        return tokens_of(text, accents=False)

    @classmethod
    def key(cls, word: str) -> bytes:
        """Gives what a word or phrase is among the keys, in lower case."""
        return b" ".join(cls.tokens(word)).lower().strip(BREAK + b" ")

    def encode_one(self, text: str) -> Floats:
        vector = np.empty(self._width, _FLOAT32)
        self._fill([text], vector)
        return vector

    def encode(self, texts: list[str]) -> Floats:
        vectors = np.empty((len(texts), self._width), np.float32)
        stride = len(texts) // _TEXTS_MEASURED + 1
        threads = stride * sum(map(len, texts[::stride])) // _CHARACTERS_TO_A_THREAD if IS_COMPILED else 1
        if threads < 2 or (most := min(thread_count(), _MOST_THREADS)) < 2:
            self._fill(texts, vectors)
        else:  # the compiled code releases the interpreter's lock
            self._fill = encode = self._with_words.encode  # or each thread would read the words
            tasks = blocks(len(texts), min(len(texts) // min(threads, most) + 1, _TEXTS_TO_A_TASK))
            spread(lambda task: encode(texts[task], vectors[task]), tasks, most)
        return vectors

    def guessed_words(self, text: str) -> list[str]:
        words = (token for token in self.tokens(self._mend(text)) if token != BREAK and not is_number(token))
        return [word.decode() for word in dict.fromkeys(words) if not self._with_words.has(word)]

    def terms(self, texts: list[str]) -> tuple["csr_array", Floats, Array]:
        """Gives weights and vectors, whose product is what `encode` scales to length 1, and the sentence rows that the
        first of those vectors are. The others are the rows of words."""
        from scipy.sparse import csr_array

        found = list(map(self._with_words.rows, texts))
        used, columns = np.unique(np.fromiter(chain.from_iterable(found), np.intp), return_inverse=True)
        bounds = np.cumsum([0, *map(len, found)])
        counts = csr_array((np.ones(len(columns), np.float32), columns, bounds), (len(texts), len(used)))
        counts.sum_duplicates()
        own = used[used < _FIRST_WORD]
        vectors = [self._rows.scales[own, None] * self._rows.codes[own]]
        if self._words:
            length = _WORD_LENGTH * self._rows.full_length
            vectors.append(length * unit(self._words.part.take(used[len(own) :] - _FIRST_WORD)))
        return counts.power(_COUNT_POWER), np.concatenate(vectors, dtype=np.float32), own

    def _fill_at_first(self, texts: list[str], out: Floats) -> None:
        """The table's words are read once a text needs them."""
        if not self._vocabulary.encode(texts, out, True):
            self._fill = self._with_words.encode
            self._fill(texts, out)

    @cached_property
    def _with_words(self) -> PythonVocabulary:
        rows = self._rows
        words = TableWords.of(self._words.part, _WORD_LENGTH * rows.full_length) if self._words else None
        return Vocabulary(rows.keys, _in_large_pages(rows.codes), rows.scales, self._clean, words, _clean_character)


def _in_large_pages(codes: Array) -> Array:
    """The compiled code reads rows a sixth sooner from NumPy's own memory than from a mapped file."""
    is_mapped = not codes.flags.writeable
    return aligned_copy(codes) if IS_COMPILED and is_mapped else codes
