"""Keys spelt nearly like a text, and which a typo stands for: a noisy channel (Kernighan, Church and Gale 1990).

A key is likely if it is common and the slips from it are usual. It must beat the chance that the word is one that the
table lacks, such as a name, which is high if its letters follow each other as they do in the keys.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from math import log
from typing import NamedTuple

import numpy as np

from staticlookup._forking import cached_property
from staticlookup._maths.linalg import Array, blocks
from staticlookup._store.read import StoredPart
from staticlookup._text.normalise import as_typed

# Keys come commonest first, and past these a large table is mostly names and typos itself.
SEARCHED_KEYS = 200_000
_LONGEST_TEXT = 100
_OUTLINED_AT_ONCE = 8192

# What each sign adds to the log odds of a typo, as fitted by `python -m benchmarks.typos --fit`.
WEIGHTS = {
    # Of the word
    "any": 1.5,
    "letters": 0.8,
    "shortness": -3.0,
    "surprise by letter": 1.5,
    # Of the key
    "rarity": -0.7,
    "great rarity": -0.7,
    "name": -5.6,
    # Of the two together
    "several edits": -3.7,
    "first letter": -2.7,
    "last letter": -1.0,
    "same ending": 0.6,
    "anagram": 1.5,
    "same letters": 1.0,
    "plural": -3.4,
    # Of each slip
    "undoubled": 2.3,
    "dropped": 1.3,
    "swapped": 0.6,
    "same sound": 0.6,
    "doubled": 0.0,
    "echoed": -0.1,
    "other vowel": 0.0,
    "neighbour added": -0.6,
    "neighbouring key": -1.0,
    "added": -1.4,
    "other letter": -1.8,
}

_LETTERS_FOR_AN_EDIT = (3, 6)  # the first, and the second
MOST_EDITS = len(_LETTERS_FOR_AN_EDIT)
_LONGEST_ACRONYM = 5
_COMMONEST, _COMMON = 100, 20_000  # as ranks
_VOWELS = "aeiouyаеиоуыэюяαεηιουω"
_SOUNDS_ALIKE = ("ck", "cq", "kq", "cs", "sz", "ct", "st", "dt", "bp", "fv", "gj", "mn", "sx")
_KEYBOARD = {
    letter: column + row / 2 + row * 0.87j
    for row, letters in enumerate(("qwertyuiop", "asdfghjkl", "zxcvbnm"))
    for column, letter in enumerate(letters)
}
_ORDER, _SMOOTHING, _ALPHABET = 4, 10, 30
_FEWEST_COUNTED, _MOST_COUNTED = 100, 100_000
_HASH_BITS, _HASH_FACTOR = 19, np.uint32(2654435761)


class Reading(NamedTuple):
    """One way in which a word may have come from the key at `position`."""

    position: int
    edits: int
    signs: dict[str, float]

    @property
    def log_odds(self) -> float:
        return sum(WEIGHTS[sign] * value for sign, value in self.signs.items())


class NearKeys:
    def __init__(self, part: StoredPart, is_name: Callable[[str], bool]) -> None:
        self.count = min(len(part), SEARCHED_KEYS)
        self._part = part
        self._is_name = is_name

    def within(self, text: str, edits: int) -> list[tuple[int, int]]:
        """Gives the edit distance and row of each key within `edits` of `text`, nearest and then commonest first."""
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        if len(text) > _LONGEST_TEXT:
            return []
        typed = as_typed(text)
        (lengths, letters), (length, own) = self._outlines, _outlines([typed])
        # An edit changes the length by one at most, and trades at most one letter for another.
        close = np.flatnonzero((abs(lengths - length) <= edits) & (np.bitwise_count(letters ^ own) <= 2 * edits))
        keys = {position: self.typed[position] for position in close.tolist()}
        found = process.extract(typed, keys, scorer=OSA.distance, score_cutoff=edits, limit=50)
        return sorted((int(distance), position) for _, distance, position in found)

    def likeliest(self, word: str, most_edits: int) -> Reading | None:
        """Gives None if the word is likelier to be spelt as it was meant."""
        # A key that differs only in its accents is certain.
        best = max(self.readings(word, most_edits), key=lambda each: (not each.edits, each.log_odds), default=None)
        return best if best and (best.log_odds > 0 or not best.edits) else None

    def readings(self, word: str, most_edits: int = MOST_EDITS) -> Iterator[Reading]:
        allowed = min(most_edits, sum(len(word) >= letters for letters in _LETTERS_FOR_AN_EDIT))
        is_code = any(map(str.isdigit, word)) or (word.isupper() and len(word) <= _LONGEST_ACRONYM)
        if not (near := self.within(word, 0 if is_code else allowed)) or not (typed := as_typed(word)):
            return
        shared = {
            "any": 1,
            "letters": len(typed),
            "shortness": 10 / len(typed),
            "surprise by letter": self._letters.surprise(typed) / (len(typed) + 1),
        }
        for edits, position in near:
            key, meant = self._part.keys[position], self.typed[position]
            rarity = log(position + _COMMONEST)
            signs = shared | {
                "rarity": rarity,
                "great rarity": max(0, rarity - log(_COMMON)),
                "name": self._is_name(key),
                "several edits": edits > 1,
                "first letter": typed[0] != meant[:1],
                "last letter": typed[-1] != meant[-1:],
                "same ending": typed[-3:] == meant[-3:],
                "anagram": sorted(typed) == sorted(meant),
                "same letters": set(typed) == set(meant),
                "plural": typed == f"{meant}s" or meant == f"{typed}s",
            }
            for slips in _slips(typed, meant, edits):
                yield Reading(position, edits, signs | Counter(slips))

    @cached_property
    def lowered(self) -> list[str]:
        """Gives the searched keys in lower case, at a cost that stops growing with the table."""
        return self._part.keys.first_text(self.count).lower().split("\n")[:-1]

    @cached_property
    def typed(self) -> list[str]:
        """Gives the searched keys, as typed."""
        return [key if key.isascii() else as_typed(key) for key in self.lowered]

    @cached_property
    def _outlines(self) -> tuple[Array, Array]:
        some = (_outlines(self.typed[block]) for block in blocks(max(len(self.typed), 1), _OUTLINED_AT_ONCE))
        lengths, letters = map(np.concatenate, zip(*some, strict=True))
        return lengths, letters

    @cached_property
    def _letters(self) -> "_LetterModel":
        """A few keys tell nothing of how words are spelt, so then every letter is as likely."""
        keys = self.typed
        return _LetterModel(keys[:: len(keys) // _MOST_COUNTED + 1] if len(keys) >= _FEWEST_COUNTED else [])


def _outlines(words: list[str]) -> tuple[Array, Array]:
    """Gives each word's length, and the set of its letters as 32 bits."""
    lengths = np.fromiter(map(len, words), np.int32, len(words))
    codes = np.frombuffer(" ".join([*words, ""]).encode("utf-32-le", "surrogatepass"), np.uint32)
    return lengths, np.bitwise_or.reduceat(np.uint32(1) << (codes & 31), np.cumsum(lengths + 1) - lengths - 1)


def _slips(typed: str, meant: str, edits: int, start: int = 0) -> Iterator[tuple[str, ...]]:
    """Gives each series of `edits` kinds of slip that turns `meant` into `typed`."""
    if not edits or typed == meant:
        if typed == meant:
            yield ()
        return
    i = next(i for i in range(start, len(typed) + 1) if typed[i : i + 1] != meant[i : i + 1])
    got, wanted, before = typed[i : i + 1], meant[i : i + 1], typed[i - 1 : i]
    ways = []  # the kind of slip, and how many letters of `typed` and of `meant` it spans
    if got and wanted:
        ways.append((replacement_kind(got, wanted), 1, 1))
        if typed[i : i + 2] == meant[i : i + 2][::-1]:
            ways.append(("swapped", 2, 2))
        if got == "f" and meant[i : i + 2] == "ph":
            ways.append(("same sound", 1, 2))
    if wanted:
        ways.append(("undoubled" if wanted == before else "dropped", 0, 1))
    if got:
        is_beside = _are_neighbours(got, before) or _are_neighbours(got, wanted)
        kind = "echoed" if got in meant[max(i - 3, 0) : i + 3] else "neighbour added" if is_beside else "added"
        ways.append(("doubled" if got == before else kind, 1, 0))
    for kind, made, used in ways:
        slipped = typed[: i + made] + meant[i + used :]
        yield from ((kind, *rest) for rest in _slips(typed, slipped, edits - 1, i + made))


def replacement_kind(got: str, wanted: str) -> str:
    if got in _VOWELS and wanted in _VOWELS:
        return "other vowel"
    if "".join(sorted(got + wanted)) in _SOUNDS_ALIKE:
        return "same sound"
    return "neighbouring key" if _are_neighbours(got, wanted) else "other letter"


def _are_neighbours(first: str, second: str) -> bool:
    return first in _KEYBOARD and second in _KEYBOARD and abs(_KEYBOARD[first] - _KEYBOARD[second]) < 1.1


class _LetterModel:
    """It gives the chance of each letter after the three before it, from counts of hashed n-grams."""

    def __init__(self, words: list[str]) -> None:
        self._counts = [np.bincount(grams, minlength=1 << _HASH_BITS).astype(np.float32) for grams in _grams(words)]
        self._total = self._counts[0].sum() if words else 0

    def surprise(self, word: str) -> float:
        """Gives the negative log of the word's chance."""
        chance: Array = np.full(len(word) + 1, 1 / _ALPHABET)
        contexts = self._total
        for counts, grams in zip(self._counts, _grams([word]), strict=True):
            seen = np.minimum(counts[grams[_ORDER - 2 :]], self._total)
            chance = (np.minimum(seen[1:], contexts) + _SMOOTHING * chance) / (contexts + _SMOOTHING)
            contexts = seen[:-1]
        return float(-np.log(chance).sum())


def _grams(words: list[str]) -> Iterator[Array]:
    """Gives, for each n, the hash of the n-gram that ends at each character of the words, with gaps around them."""
    gap = "\n" * (_ORDER - 1)
    codes = np.frombuffer(f"{gap}{gap.join(words)}\n".encode("utf-32-le", "surrogatepass"), np.uint32)
    hashes = np.zeros_like(codes)
    for _ in range(_ORDER):
        hashes = (np.roll(hashes, 1) + codes) * _HASH_FACTOR
        yield hashes >> (32 - _HASH_BITS)
