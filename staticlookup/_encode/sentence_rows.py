"""Encoding with the rows that were trained for sentences, compiled where that was built and otherwise in Python.

`PythonVocabulary` is the definition. `_compiled.c` does the same faster, and the tests hold the two equal.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from importlib import import_module

import numpy as np

from staticlookup._lookup.lexicon import WordLexicon
from staticlookup._maths.linalg import Array, Floats, unit
from staticlookup._store.data import SentenceRows
from staticlookup._text.normalise import clean
from staticlookup._text.tokens import BREAK, is_number, split_tokens, unstretched, word_parts

_HASHED_TO_A_WORD = 8
_ANY_NUMBER = b"<number>"
_CONTINUATION = b"##"
_LONGEST_WORD = 100
_LONGEST_PIECE = 32
_SHORTEST_INNER_WORD = 4
_ALL_BITS = (1 << 64) - 1
_ROWS_AT_ONCE = 4096
_COUNT_POWER = 0.75  # a repeat says less than the first mention

_CHARACTERS_TO_A_THREAD = 50_000
_TEXTS_TO_A_TASK = 10_000
_MOST_THREADS = 8


class PythonVocabulary:
    """`keys` has a line for each row of `codes`, and `clean` readies a text for `split_tokens`."""

    def __init__(self, keys: bytes, codes: Array, scales: Array, clean: Callable[[str], bytes]) -> None:
        lines = keys.split(b"\n")[:-1]
        self._rows = {key: row for row, key in reversed(list(enumerate(lines))) if key}
        self._openings = {key[:end] for key in lines if b" " in key for end in range(len(key)) if key[end] == ord(" ")}
        self._codes, self._scales, self._clean = codes, scales, clean
        self._of_token = lru_cache(1 << 16)(self._of_new_token)

    def rows(self, text: str) -> list[int]:
        """Gives each token's rows, followed by those of the phrases that start with it."""
        tokens = split_tokens(self._clean(text))
        rows: list[int] = []
        for start, token in enumerate(tokens):
            rows += self._of_token(token)
            phrase, end = token.lower(), start + 1
            while phrase in self._openings and end < len(tokens):
                phrase, end = phrase + b" " + tokens[end].lower(), end + 1
                rows += self._found(phrase)
        return rows

    def encode(self, texts: list[str], out: Floats) -> None:
        """Fills `out` with the direction of each text's sum."""
        out[:] = 0
        for total, text in zip(out, texts, strict=True):
            rows, counts = np.unique(np.array(self.rows(text), np.intp), return_counts=True)
            weights = self._scales[rows] * counts.astype(np.float32) ** _COUNT_POWER
            for start in range(0, len(rows), _ROWS_AT_ONCE):
                some = slice(start, start + _ROWS_AT_ONCE)
                total += weights[some] @ self._codes[rows[some]]
        out[:] = unit(out)

    def has(self, token: bytes) -> bool:
        return bool(self._found(token, token.lower()))

    def _found(self, *keys: bytes) -> list[int]:
        """Gives the row of the first that has one."""
        return [self._rows[key] for key in keys if key in self._rows][:1]

    def _of_new_token(self, token: bytes) -> list[int]:
        if token == BREAK:
            return []
        if is_number(token):
            return self._found(token, _ANY_NUMBER) + _hashed_rows(token)
        if rows := self._found(token, token.lower()):
            return rows
        if len(token) > _LONGEST_WORD:
            return _hashed_rows(token)
        if rows := self._found(*unstretched(token.lower())):
            return rows
        parts = word_parts(token)
        of_parts = [self._found(part, part.lower()) or self._pieces(part.lower().lstrip(b"'")) for part in parts]
        is_read = all(of_parts) and sum(map(len, parts)) == len(token)
        return [row for rows in of_parts for row in rows] + ([] if is_read else _hashed_rows(token))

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


Vocabulary, _split_tokens, IS_COMPILED = PythonVocabulary, split_tokens, False
with suppress(ImportError):
    _compiled = import_module("staticlookup._encode._compiled")
    Vocabulary, _split_tokens, IS_COMPILED = _compiled.Vocabulary, _compiled.split_tokens, True


def tokens_of(text: str, accents: bool = True) -> list[bytes]:
    """Gives words, numbers by value and symbols in UTF-8, without markup. Punctuation becomes `BREAK`."""
    return _split_tokens(clean(text, accents))


class SentenceRowEncoder:
    ANY_NUMBER = _ANY_NUMBER  # the key of a number that has none of its own
    BREAK = BREAK  # what punctuation is within a key

    def __init__(self, rows: SentenceRows, words: WordLexicon | None = None) -> None:
        self._mend = mend = (lambda text: words.mend(text).text) if words else str
        self._vocabulary = Vocabulary(rows.keys, rows.codes, rows.scales, lambda text: clean(mend(text), accents=False))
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
        vector = np.empty(self._width, np.float32)
        self._vocabulary.encode([text], vector[None])
        return vector

    def encode(self, texts: list[str]) -> Floats:
        vectors = np.empty((len(texts), self._width), np.float32)
        threads = sum(map(len, texts)) // _CHARACTERS_TO_A_THREAD if IS_COMPILED else 1
        if threads < 2 or (threads := min(threads, _cores(), _MOST_THREADS)) < 2:
            self._vocabulary.encode(texts, vectors)
            return vectors
        from concurrent.futures import ThreadPoolExecutor

        step = min(len(texts) // threads + 1, _TEXTS_TO_A_TASK)
        tasks = [slice(start, start + step) for start in range(0, len(texts), step)]
        with ThreadPoolExecutor(threads) as pool:  # the compiled code releases the interpreter's lock
            list(pool.map(self._vocabulary.encode, (texts[task] for task in tasks), (vectors[task] for task in tasks)))
        return vectors

    def guessed_words(self, text: str) -> list[str]:
        words = (token for token in self.tokens(self._mend(text)) if token != BREAK and not is_number(token))
        return [word.decode() for word in dict.fromkeys(words) if not self._vocabulary.has(word)]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
