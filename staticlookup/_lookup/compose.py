"""A vector for text that has no row, from the words and subword pieces in it and the words spelt nearly like it."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from itertools import count
from typing import NamedTuple

import numpy as np

from staticlookup._forking import cached_property
from staticlookup._lookup.columns import optional_part
from staticlookup._lookup.language import language_of
from staticlookup._lookup.lexicon import find_row, has_names
from staticlookup._lookup.stems import Stems
from staticlookup._lookup.typos import MOST_EDITS, NearKeys, Reading, Typos, leading_keys
from staticlookup._lookup.weights import Weights
from staticlookup._maths.linalg import Floats, row_norms, unit
from staticlookup._store.data import CONTINUATION, UNKNOWN_PIECE
from staticlookup._store.read import StoredPart
from staticlookup._text.english import split_apostrophes
from staticlookup._text.normalise import has_latin_letter, symbol_names, unaccented
from staticlookup._text.tokens import has_word, split_words

_LONGEST_WORD = 100
_LONGEST_PIECE = 24
_SHORTEST_STEM = 3
# Each correction reads through the keys, and in a long text no one word matters much.
_MOST_WORDS_TO_CORRECT = 50
_CORRECTION_SHARE = 0.7
_STEM_DOUBT = np.float32(0.5)  # a word that only starts like another is not its synonym


class Composed(NamedTuple):
    vector: Floats
    parts: tuple[str, ...]
    corrections: tuple[tuple[str, str], ...] = ()


class Composer:
    def __init__(self, words: StoredPart, near: NearKeys, weights: Weights) -> None:
        self._words = words
        self._typos = Typos(words, near)
        self._weights = weights
        self._language = language_of(words.table)
        self._stems = self._language and Stems(self._language)

    def compose(self, text: str, correct: bool) -> Composed:
        """`text` must hold a letter or digit. The result is as long as a typical row."""
        words: Counter[str] = Counter()
        tokens = [word.text for word in self._language.split(text)] if self._language else split_words(text)
        for token, times in Counter(filter(has_word, tokens)).items():
            clipped = "'" in token and not self._language and not find_row(self._words, token)
            for word in split_apostrophes(token) if clipped else [token]:
                words[word] += times
        total = np.zeros(self._words.table.manifest.dimensions, np.float32)
        parts: list[str] = []
        corrections: list[tuple[str, str]] = []
        for word, times in words.items():
            if found := find_row(self._words, word):
                total += times * self._weights.of([found[0]]) @ unit(self._words.take([found[0]]))
                parts.append(self._words.keys[found[0]])
            else:
                guess = self._unknown_word(word, may_be_typo=correct and len(words) <= _MOST_WORDS_TO_CORRECT)
                total += times * guess.vector
                parts += guess.parts
                corrections += guess.corrections
        if names := symbol_names(text):
            total += self.arbitrary(names).sum(axis=0)  # or C# and C++ would both be C
        vector = unit(total if total.any() else self.arbitrary([text])[0]) * self._typical_length
        return Composed(vector, tuple(parts), tuple(corrections))

    def from_subwords(self, words: list[str]) -> tuple[Floats, list[tuple[str, ...]]]:
        """For each word, a unit vector from its pieces or from the table's words inside it, and the keys of those."""
        if self._stems:
            vectors, parts = zip(*map(self._stems.compose, words), strict=True)
            is_guess = [
                len(keys) == 1 and keys[0].lower() != word.lower() for word, keys in zip(words, parts, strict=True)
            ]
            return unit(np.array(vectors) + _STEM_DOUBT * np.c_[is_guess] * self.arbitrary(words)), list(parts)
        cut = _split_stems if self._pieces is None else _split_pieces
        splits = [[] if self.is_foreign(word) else cut(self._subwords, word[:_LONGEST_WORD].lower()) for word in words]
        used = {position for positions in splits for position in positions}
        keys, rows = {}, {}
        for part, positions in ((self._pieces, [i for i in used if i >= 0]), (self._words, [i for i in used if i < 0])):
            if part is not None and positions:
                places = [max(position, ~position) for position in positions]
                for position, place, row in zip(positions, places, part.take(places), strict=True):
                    keys[position] = key = part.keys[place]
                    rows[position] = row * len(key.removeprefix(CONTINUATION))
        totals = np.zeros((len(words), self._words.table.manifest.dimensions), np.float32)
        for total, positions in zip(totals, splits, strict=True):
            for position in positions:
                total += rows[position]
        return unit(totals), [tuple(keys[position] for position in positions) for positions in splits]

    def is_foreign(self, word: str) -> bool:
        """In a script that the table's words do not use. A teacher may have pieces for its letters, but all alike."""
        return not word.isascii() and self._pieces is not None and self._is_latin and not has_latin_letter(word)

    def _unknown_word(self, word: str, may_be_typo: bool) -> Composed:
        (vector,), (parts,) = self.from_subwords([word])
        sound = parts == (word.lower(),)  # a word that is a piece in itself is spelt right
        edits = MOST_EDITS
        if self._language:  # nor is a compound or a name a typo; and one character of Chinese is no slip
            sound |= parts == (word,) or self._language.writing.is_run(word)
            if len(parts) > 1:  # though a typo often holds a short word by chance
                sound, edits = sound or min(map(len, parts)) > _SHORTEST_STEM, 1
        if may_be_typo and not sound and (typo := self._typos.likeliest(word, edits)):
            return self._corrected(word, vector, parts, typo)
        if not parts or UNKNOWN_PIECE in parts:
            vector = unit(vector + self.arbitrary([word])[0])
        return Composed(vector, parts)

    def _corrected(self, word: str, vector: Floats, parts: tuple[str, ...], typo: Reading) -> Composed:
        """The key that was meant does not replace the pieces, since the word may be a rare one and no typo."""
        meant, row = self._words.keys[typo.position], unit(self._words.take([typo.position]))[0]
        if self._language or not typo.edits:  # a language's stems are too loose a guess to add
            return Composed(row, (meant,), ((word, meant),))
        vector = unit(_CORRECTION_SHARE * row + (1 - _CORRECTION_SHARE) * vector)
        return Composed(vector, tuple(dict.fromkeys((meant, *parts))), ((word, meant),))

    def arbitrary(self, words: Iterable[str]) -> Floats:
        """Directions fixed by the spelling, so that words the table knows nothing of do not pass for synonyms."""
        width = self._words.table.manifest.dimensions
        digests = (hashlib.shake_128(word.casefold().encode(errors="surrogatepass")).digest(width) for word in words)
        return unit(np.frombuffer(b"".join(digests), np.uint8).reshape(-1, width) - np.float32(127.5))

    @cached_property
    def _pieces(self) -> StoredPart | None:
        return optional_part(self._words.table, "pieces")

    @cached_property
    def _is_latin(self) -> bool:
        words = [key for key in self._words.keys[:1000] if key.isalpha()]
        return sum(map(has_latin_letter, words)) >= 0.9 * len(words)

    @cached_property
    def _subwords(self) -> dict[str, int]:
        """Each piece's position, and as `~position` each word in lower case that may stand in for a piece."""
        subwords: dict[str, int] = {}
        if self._pieces is None or has_names(self._words):
            subwords = {
                key.lower(): ~position for position, key in reversed(list(enumerate(leading_keys(self._words))))
            }
        if self._pieces is not None:
            subwords = dict(zip(self._pieces.keys, count())) | subwords
        return subwords

    @cached_property
    def _typical_length(self) -> np.float32:
        lengths = row_norms(self._words.take(slice(1000)))
        return np.float32(lengths.mean() if lengths.any() else 1)


def _split_stems(words: dict[str, int], word: str) -> list[int]:
    """Greedy longest match, passing over letters that start no word."""
    positions = []
    start = 0
    while start < len(word):
        for end in range(min(len(word), start + _LONGEST_PIECE), start + _SHORTEST_STEM - 1, -1):
            if (position := words.get(word[start:end])) is not None:
                positions.append(position)
                start = end
                break
        else:
            start += 1
    return positions


def _split_pieces(pieces: dict[str, int], word: str) -> list[int]:
    """Greedy longest match, as WordPiece does."""
    find = pieces.get
    if not word.isascii() and any(find(character) is None for character in word):
        word = unaccented(word)
    positions = []
    start = 0
    while start < len(word):
        prefix = CONTINUATION if start else ""
        for end in range(min(len(word), start + _LONGEST_PIECE), start, -1):
            if (position := find(prefix + word[start:end])) is not None:
                break
        else:
            position = find(word[start])
            position = find(UNKNOWN_PIECE) if position is None else position
        if position is not None:
            positions.append(position)
        start = end
    return positions
