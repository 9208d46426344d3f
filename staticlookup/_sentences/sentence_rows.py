"""Encoding with the rows that were trained for sentences."""

import os
from functools import partial

import numpy as np

from staticlookup._arrays import Floats
from staticlookup._format.encoder import SentenceRows
from staticlookup._sentences.engine import IS_COMPILED, Vocabulary, tokens_of
from staticlookup._text.cleaning import clean
from staticlookup._text.tokens import BREAK, is_number

_CHARACTERS_TO_A_THREAD = 50_000
_TEXTS_TO_A_TASK = 10_000
_MOST_THREADS = 8


def open_vocabulary(rows: SentenceRows) -> Vocabulary:
    return Vocabulary(rows.keys, rows.codes, rows.scales, partial(clean, accents=False))


def key_of(word: str) -> bytes:
    """What a word or phrase is among the sentence rows' keys, in lower case."""
    return b" ".join(tokens_of(word, accents=False)).lower().strip(BREAK + b" ")


class RowSums:
    def __init__(self, rows: SentenceRows) -> None:
        self._vocabulary = open_vocabulary(rows)
        self._width = rows.codes.shape[1]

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
        words = (token for token in tokens_of(text, accents=False) if token != BREAK and not is_number(token))
        return [word.decode() for word in dict.fromkeys(words) if not self._vocabulary.has(word)]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
