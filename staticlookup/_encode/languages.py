"""Encoding another language by the path of English's sentence rows.

A language has too many forms to list, so its vocabulary grows: a token is looked up when a text first holds it.
"""

import re
from collections import defaultdict
from itertools import chain

import numpy as np

from staticlookup._encode.language_rows import open_language_words
from staticlookup._encode.sentence_rows import Vocabulary, split_clean
from staticlookup._encode.word_rows import WORD_SHARE
from staticlookup._forking import LOCK, cached_property
from staticlookup._lookup.language import Language
from staticlookup._maths.linalg import Floats, blocks
from staticlookup._store.data import SentenceRows
from staticlookup._store.tensors import pack_rows
from staticlookup._text.normalise import clean, without_markup
from staticlookup._text.tokens import BREAK

_MOST_BYTES = 64 << 20
_TEXTS_AT_ONCE = 4096
_ROWS_AT_ONCE = 4096
_LONGEST_PHRASE = 4
_WITH_A_COMMA = re.compile(r"[0-9]+(?:[.,][0-9]+)+")
_THOUSANDS = re.compile(r"\.(?=[0-9]{3}(?![0-9]))")

Phrase = tuple[bytes, int]  # its key, or the part after the first word; and its row in the table


class _Rows:
    """A phrase's scale is NaN until a text holds it, since a common word opens hundreds."""

    def __init__(self, room: int, width: int) -> None:
        self.codes, self.scales = np.zeros((room, width), np.int8), np.full(room, np.nan, np.float32)
        self.vocabulary = Vocabulary(b"", self.codes, self.scales, str.encode)
        self.tokens = {BREAK}
        self.phrases: dict[int, Phrase] = {}
        self.count = 0

    def put(self, rows: slice | list[int], vectors: Floats) -> None:
        packed = pack_rows(vectors, "int8")
        self.codes[rows], self.scales[rows] = packed["vectors"], packed["scales"]


class LanguageEncoder:
    def __init__(self, language: Language) -> None:
        self._language, self._pipeline = language, language.pipeline
        self._words = open_language_words(language)
        self._width = language.table.manifest.dimensions
        self._room = max(_MOST_BYTES // self._width, SentenceRows.HASHED)
        self._rows = _Rows(self._room, self._width)

    def encode(self, texts: list[str]) -> Floats:
        vectors = np.empty((len(texts), self._width), np.float32)
        for block in blocks(len(texts), _TEXTS_AT_ONCE):
            self._fill(list(map(self._clean, texts[block])), vectors[block])
        return vectors

    def encode_one(self, text: str) -> Floats:
        vector = np.empty(self._width, np.float32)
        self._fill([self._clean(text)], vector[None])
        return vector

    def guessed_words(self, text: str) -> list[str]:
        words = dict.fromkeys(self._pipeline.words(without_markup(self._language.mend(text).text)))
        return [word for word in words if word[0].isalpha() and self._words.weighted(word).row is None]

    def _clean(self, text: str) -> bytes:
        text = self._pipeline.with_spaces(self._language.mend(text).text)
        if self._pipeline.thousands == ".":
            text = _WITH_A_COMMA.sub(lambda number: _THOUSANDS.sub("", number[0]).replace(",", "."), text)
        return clean(self._pipeline.lower(text) if self._pipeline.is_dotless else text, accents=True)

    def _fill(self, texts: list[bytes], out: Floats) -> None:
        rows = self._rows
        if not rows.vocabulary.encode(texts, out, True):
            rows = self._with_tokens(set(chain.from_iterable(map(split_clean, texts))))
            rows.vocabulary.encode(texts, out)
        if len(unfinished := np.isnan(out[:, 0]).nonzero()[0]):
            texts, again = [texts[i] for i in unfinished], out[unfinished]
            self._make_phrases(rows, set(chain.from_iterable(map(rows.vocabulary.rows, texts))))
            rows.vocabulary.encode(texts, again)
            out[unfinished] = again

    def _with_tokens(self, tokens: set[bytes]) -> _Rows:
        """When the rows are full, it starts again, with room for these tokens however many they are."""
        with LOCK:
            room = self._room
            while not self._add(self._rows, list(tokens - self._rows.tokens)):
                self._rows, room = _Rows(room, self._width), 2 * room
            return self._rows

    def _add(self, rows: _Rows, tokens: list[bytes]) -> bool:
        """Other threads may be reading, so a token's key comes after its vector and its phrases."""
        phrases = [phrase for token in dict.fromkeys(map(bytes.lower, tokens)) for phrase in self._opened_by(token)]
        first, keys = rows.count + len(phrases), [*(key for key, _ in phrases), *tokens]
        if first + len(tokens) > len(rows.scales):
            return False
        for block in blocks(len(tokens), _ROWS_AT_ONCE):
            vectors = self._vectors(tokens[block])
            rows.put(slice(first + block.start, first + block.start + len(vectors)), vectors)
        if not rows.vocabulary.add(b"\n".join([*keys, b""])):
            return False
        rows.phrases.update(enumerate(phrases, rows.count))
        rows.tokens.update(tokens)
        rows.count += len(keys)
        return True

    def _vectors(self, tokens: list[bytes]) -> Floats:
        """A token may hold several words, as `l'homme` does."""
        texts = [token.decode() for token in tokens]
        groups = [[text] if text.isalpha() else self._pipeline.words(text) for text in texts]
        weighted = iter(self._words.weigh(list(chain.from_iterable(groups))))
        vectors = np.zeros((len(tokens), self._width), np.float32)
        for vector, group in zip(vectors, groups, strict=True):
            for _ in group:
                vector += next(weighted).vector
        return vectors

    def _opened_by(self, token: bytes) -> list[Phrase]:
        """A phrase's first word may be inflected."""
        word, fold = token.decode(), self._pipeline.fold
        openings = dict.fromkeys(map(fold, filter(None, (self._pipeline.normal(word), self._language.lemma(word)))))
        return [(token + b" " + rest, row) for first in openings for rest, row in self._phrases.get(first, ())]

    @cached_property
    def _phrases(self) -> dict[str, list[Phrase]]:
        phrases, keys = defaultdict(list), self._language.keys
        for row in (rows[0] for folded, rows in self._language.rows_by_fold.items() if " " in folded):
            if 1 < len(tokens := split_clean(self._clean(keys[row]))) <= _LONGEST_PHRASE and BREAK not in tokens:
                phrases[self._pipeline.fold(tokens[0].decode())].append((b" ".join(tokens[1:]).lower(), row))
        return dict(phrases)

    def _make_phrases(self, rows: _Rows, used: set[int]) -> None:
        """A phrase takes the place of a share of its words. One of function words alone adds nothing."""
        with LOCK:
            if not (wanted := [row for row in used if np.isnan(rows.scales[row])]):
                return
            vectors = self._words.directions([rows.phrases[row][1] for row in wanted])
            for vector, row in zip(vectors, wanted, strict=True):
                words = rows.phrases[row][0].decode().split()
                terms = list(map(self._words.weighted, words))
                vector *= max(term.weight for term in terms)
                vector -= (1 - WORD_SHARE) * sum(term.vector for term in terms)
                vector *= self._words.has_content(words)
            rows.put(wanted, vectors)
