"""The table's own words, which `encode` falls back on, and which of them a word with one slip stands for.

It is the noisy channel of `_lookup/typos.py`, cut down to what `words.h` can judge in a few microseconds.
"""

import re
from collections.abc import Callable, Container, Iterator
from functools import cache
from math import exp, log
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np

from staticlookup._lookup.typos import replacement_kind
from staticlookup._maths.linalg import INT4_LEVELS, Array, Floats
from staticlookup._store.read import StoredPart
from staticlookup._text.normalise import unaccented

# What each sign adds to the log odds of a typo, as fitted by `python -m benchmarks.encode_typos --fit`.
# `words.h` lists them in the same order.
WEIGHTS = {
    # Of the word
    "any": 2.69,
    "letters": 0.33,
    "shortness": -1.28,
    "capital": -2.0,
    "has a row": -1.62,
    "own rarity": 1.03,
    "surprise by letter": 0.88,
    "pieces": 1.24,
    # Of the key
    "rarity": -0.92,
    "name": -1.64,
    "no sentence row": -2.1,
    # Of the two together
    "added surprise": 0.2,
    "first letter": -0.59,
    "last letter": -1.13,
    # Of the slip
    "undoubled": 2.96,
    "dropped": 2.95,
    "doubled": 0.86,
    "plural": -3.65,
    "added": -1.06,
    "swapped": 2.16,
    "other vowel": -0.78,
    "same sound": -0.66,
    "neighbouring key": 0.83,
    "other letter": -0.92,
}

_LETTERS = [letter.encode() for letter in ascii_lowercase]
_FEWEST_LETTERS, _MOST_LETTERS = 3, 24
_MOST_LETTERS_OF_A_KEY = 5  # a slip in a short word often makes some rare key
_COMMONEST, _RARE = 100, 100_000  # as ranks
_MOST_KEYS = 1_000_000
_FEWEST_KEYS = 20_000  # a smaller table lacks too many real words for that to be a sign
_COUNTED_BYTES = 600_000
_SYMBOLS, _SMOOTHING = 27, 10


class TableWords(NamedTuple):
    """The compiled code reads these in order."""

    keys: bytes  # a line to each, without accents
    vectors: Array  # as they are stored
    borrowed: Array  # the synsets' vectors
    rows: Array  # each key's row among the vectors, or if negative the borrowed; none if they are in order
    levels: Floats
    surprises: Floats  # of each letter after each two
    weights: Floats  # `WEIGHTS`, then that of each letter typed for each other; none if nothing is to be corrected
    length: float  # of a word's row in a sum
    part: StoredPart

    @classmethod
    def of(cls, part: StoredPart, length: float) -> "TableWords":
        @cache
        def plain(letters: bytes) -> bytes:
            return unaccented(letters.decode(errors="replace")).encode()

        keys = re.sub(rb"[\xc3-\xff][\x80-\xff]+", lambda found: plain(found[0]), part.keys.first_lines(_MOST_KEYS))
        tensors = part.table.tensors(part.name)
        rows = np.asarray(tensors.get("rows", ()), np.int32)
        borrowed = part.table.tensors("synsets") if (rows < 0).any() else tensors
        replaced = (WEIGHTS[replacement_kind(got, wanted)] for got in ascii_lowercase for wanted in ascii_lowercase)
        weights = np.array([*WEIGHTS.values(), *replaced] if len(part) >= _FEWEST_KEYS else [], np.float32)
        vectors = tensors["vectors"], borrowed["vectors"]
        return cls(keys, *vectors, rows, INT4_LEVELS, _surprises(keys[:_COUNTED_BYTES]), weights, length, part)


def _surprises(keys: bytes) -> Floats:
    codes = np.frombuffer(b"\n\n" + keys.lower(), np.uint8) - np.uint8(ord("a") - 1)
    codes = np.where(codes < _SYMBOLS, codes, 0).astype(np.int16)
    triples = (codes[:-2] * _SYMBOLS + codes[1:-1]) * _SYMBOLS + codes[2:]
    counts = np.bincount(triples, minlength=_SYMBOLS**3).reshape(_SYMBOLS, _SYMBOLS, _SYMBOLS)
    counts[:, 0] = counts[:, 0].sum(axis=0)  # a word's first letter follows nothing
    pairs = counts.sum(axis=0) + 0.5
    smoothed = counts + _SMOOTHING * pairs / pairs.sum(axis=1, keepdims=True)
    return np.asarray(-np.log(smoothed / smoothed.sum(axis=2, keepdims=True)), np.float32)


class Speller:
    def __init__(self, words: TableWords) -> None:
        self._words = words
        single = [(key, i) for i, key in enumerate(words.keys.split(b"\n")) if key and b" " not in key][::-1]
        self._own = dict(single)
        self._positions = {key.lower(): i for key, i in single} | self._own

    def position(self, word: bytes) -> int | None:
        """A word in lower case also stands for a name."""
        return self._positions.get(word, self._positions.get(word.lower()))

    def readings(self, token: bytes, pieces: Callable[[], int], read: Container[bytes]) -> Iterator["Reading"]:
        """`read` are the keys of the sentence rows, and `pieces` gives how many of them spell the token."""
        word, own = token.lower(), self.position(token)
        is_plain = token.isalpha() and token[1:].islower() and _FEWEST_LETTERS <= len(word) <= _MOST_LETTERS
        is_sure = own is not None and (token != word or len(word) > _MOST_LETTERS_OF_A_KEY)
        if (
            not is_plain
            or is_sure
            or not self._words.weights.size
            or not (edits := list(_edits(word, self._positions)))
        ):
            return
        surprise = self._surprise(word)
        shared = {
            "any": 1,
            "letters": len(word),
            "shortness": 10 / len(word),
            "capital": token != word,
            "has a row": own is not None,
            "own rarity": 0 if own is None else log((own + _COMMONEST) / _RARE),
            "surprise by letter": surprise / (len(word) + 1),
            "pieces": pieces(),
        }
        for meant, slip in edits:
            signs = {
                "rarity": log(self._positions[meant] + _COMMONEST),
                "name": meant not in self._own,
                "no sentence row": meant not in read,
                "added surprise": surprise - self._surprise(meant),
                "first letter": meant[0] != word[0],
                "last letter": meant[-1] != word[-1],
                slip: 1,
            }
            yield Reading(meant, shared | signs)

    def _surprise(self, word: bytes) -> float:
        codes = [0, 0, *(letter - ord("a") + 1 for letter in word), 0]
        return sum(map(self._words.surprises.item, codes, codes[1:], codes[2:]))


class Reading(NamedTuple):
    meant: bytes
    signs: dict[str, float]

    @property
    def odds(self) -> float:
        return exp(sum(WEIGHTS[sign] * value for sign, value in self.signs.items()))


def likeliest(readings: list[Reading]) -> bytes | None:
    """Gives None if the word is likelier to be spelt as it was meant."""
    odds = [reading.odds for reading in readings]
    return readings[odds.index(max(odds))].meant if sum(odds) > 1 else None


def _edits(word: bytes, keys: Container[bytes]) -> Iterator[tuple[bytes, str]]:
    """Gives each of the `keys` that one slip turns into `word`, with the kind of slip."""
    for i in range(len(word) + 1):
        start, before, got, after = word[:i], word[i - 1 : i] if i else b"", word[i : i + 1], word[i + 1 :]
        for meant in filter(keys.__contains__, _with_each_letter(start, got + after)):
            if (wanted := meant[i : i + 1]) != got:
                yield meant, "undoubled" if wanted == before else "dropped"
        for meant in filter(keys.__contains__, _with_each_letter(start, after) if got else ()):
            if meant != word:
                yield meant, replacement_kind(got.decode(), chr(meant[i]))
        if got and got != after[:1]:
            if (meant := start + after) in keys:
                yield meant, "doubled" if got == before else "plural" if got + after == b"s" else "added"
            if after and (meant := start + after[:1] + got + after[1:]) in keys:
                yield meant, "swapped"


def _with_each_letter(start: bytes, end: bytes) -> list[bytes]:
    return (start + (end + b" " + start).join(_LETTERS) + end).split()
