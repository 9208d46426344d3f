"""Another language's rows for sentences: each word's mixture, applied to the English rows trained for them."""

from itertools import chain, compress

import numpy as np

from staticlookup._encode.sentence_rows import SentenceRowEncoder
from staticlookup._encode.word_rows import LanguageWords, Weighted
from staticlookup._forking import cached_property
from staticlookup._lookup.language import Language
from staticlookup._maths.linalg import Array, Floats, row_norms, unit
from staticlookup._store.data import SentenceRows
from staticlookup._store.language import StoredLanguage
from staticlookup._text.english import DIGITS_OF

# These were chosen on the STS benchmark's dev set in Spanish, German and Chinese.
_LENGTH_POWER = 0.85
_SMOOTHING, _FREQUENCY_POWER = 1e-3, 0.4
_MEAN_WEIGHT, _COMMON_WORDS = 0.5, 1000
_SPELLING_WEIGHT, _LETTERS = 0.4, 4
_NUMBER_WEIGHT, _NAME_WEIGHT = 1.6, 0.8

_LONGEST_SPELLING = 40
_DIRECTIONS = 4096


def open_language_words(language: Language) -> LanguageWords:
    """A copy has no mixtures, and an English table may have no sentence rows. Their word rows are summed."""
    stored = language.table.base
    if isinstance(stored, StoredLanguage) and (rows := stored.english.sentence_rows()) is not None:
        return (MixedSentenceRows if stored is language.table else AdaptedSentenceRows)(language, stored, rows)
    return LanguageWords(language)


class MixedSentenceRows(LanguageWords):
    """Its vectors lie in the space of the English table's `encode`. A rare word's has a length of about 1."""

    def __init__(self, language: Language, stored: StoredLanguage, rows: SentenceRows) -> None:
        super().__init__(language)
        self._stored, self._rows, self._english = stored, rows, stored.english.part("words")
        self._places = {key: place for place, key in reversed(list(enumerate(rows.keys.split(b"\n"))))}
        self._scales = rows.scales / np.float32(rows.full_length)

    def weigh(self, words: list[str]) -> list[Weighted]:
        rows = [None if word.lstrip("-")[:1].isdigit() else self._row(word) for word in words]
        vectors = np.zeros((len(words), self._width), np.float32)
        if known := {i: row for i, row in enumerate(rows) if row is not None}:
            vectors[list(known)] = self._of_rows(list(known.values()))
        if unknown := [i for i, row in enumerate(rows) if row is None]:
            vectors[unknown] = self._of_unknown([words[i] for i in unknown])
        lengths = row_norms(vectors)
        vectors = lengths[:, None] * unit(unit(vectors) + _SPELLING_WEIGHT * self._spellings(words))
        return list(map(Weighted, rows, lengths.tolist(), vectors))

    def directions(self, rows: list[int]) -> Floats:
        return unit(self._of_rows(rows))

    def _of_unknown(self, words: list[str]) -> Floats:
        """A compound is its parts, and a name or a loan is English's. The rest is read as English is."""
        vectors = self._english_encoder.encode(words)
        for vector, word in zip(vectors, words, strict=True):
            if word.lstrip("-")[:1].isdigit():
                vector *= _NUMBER_WEIGHT
            elif parts := self._language.composer.from_subwords([word])[1][0]:
                if own := [row for row in map(self._language.keys.find, parts) if row is not None]:
                    vector[:] = self._of_rows(own).sum(axis=0)
                elif (row := self._english.keys.find(parts[0])) is not None:
                    vector[:] = self._of_english(np.array([row]))[0]
        return vectors

    def _of_rows(self, rows: list[int]) -> Floats:
        vectors = self._mixed(np.array(rows))
        return np.asarray(vectors + _MEAN_WEIGHT * np.outer(row_norms(vectors), self._mean))

    def _mixed(self, rows: Array) -> Floats:
        """Each is as long as its English words' rows are, and shorter if it is common, as a function word is."""
        weights, used = self._stored.terms(rows)
        weights = weights[:, : np.searchsorted(used, len(self._english))]
        english, totals = self._of_english(used[: weights.shape[1]]), weights.sum(axis=1)
        vectors = weights @ english
        if (lacking := totals == 0).any():  # only synsets
            vectors[lacking] = self._language.part.take(rows[lacking])
        lengths = np.exp(_LENGTH_POWER * (weights @ np.log(row_norms(english) + 1e-6)) / np.maximum(totals, 1))
        lemmas = self._stored.mixtures.lemmas[rows]
        shares = np.maximum(self._shares[rows], self._shares[lemmas] * (lemmas >= 0))
        lengths *= (_SMOOTHING / (_SMOOTHING + shares)) ** _FREQUENCY_POWER
        return np.asarray(lengths[:, None] * unit(vectors), np.float32)

    def _of_english(self, rows: Array) -> Floats:
        """A word with no sentence row has its word row."""
        words = [self._english.keys[row] for row in rows.tolist()]
        keys = map(str.encode, words)
        found = (key.isalnum() and (self._places.get(key) or self._places.get(key.lower(), 0)) for key in keys)
        places = np.fromiter(found, np.intp, len(rows))
        vectors = self._scales[places, None] * self._rows.codes[places]
        if not places.all():
            vectors[places == 0] = unit(self._english.take(rows[places == 0]))
        weights = [_NUMBER_WEIGHT if word in DIGITS_OF else _NAME_WEIGHT if word[:1].isupper() else 1 for word in words]
        return np.asarray(vectors * np.array(weights, np.float32)[:, None], np.float32)

    def _spellings(self, words: list[str]) -> Floats:
        """A direction that words with the same letters share, however well they were translated."""
        from zlib import crc32

        from scipy.sparse import csr_array

        pieces = list(map(self._pieces, words))
        columns = [crc32(piece.encode(errors="replace")) % _DIRECTIONS for piece in chain.from_iterable(pieces)]
        counts = np.ones(len(columns), np.float32), np.array(columns, np.intp), np.cumsum([0, *map(len, pieces)])
        return unit(csr_array(counts, (len(words), _DIRECTIONS)) @ self._directions)

    def _pieces(self, word: str) -> list[str]:
        folded = self._pipeline.fold(self._pipeline.normal(word))[:_LONGEST_SPELLING]
        if self._pipeline.is_run(folded):
            return list(folded)
        marked = "<" + self._pipeline.without_accents(folded)
        return [marked[start : start + _LETTERS] for start in range(max(1, len(marked) + 1 - _LETTERS))]

    @cached_property
    def _directions(self) -> Floats:
        return self._language.composer.arbitrary(f"<{number}>" for number in range(_DIRECTIONS))

    @cached_property
    def _shares(self) -> Floats:
        return np.asarray(self._stored.mixtures.frequency / self._language.weights.corpus_size, np.float32)

    @cached_property
    def _mean(self) -> Floats:
        """What the words of any text have in common, which mixing weakens."""
        common = np.argsort(-self._shares, kind="stable")[:_COMMON_WORDS]
        terms = self._shares[common, None] * self._mixed(common)
        return np.asarray(terms.sum(axis=0) / (row_norms(terms).sum() or 1))

    @cached_property
    def _english_encoder(self) -> SentenceRowEncoder:
        return SentenceRowEncoder(self._rows)


class AdaptedSentenceRows(MixedSentenceRows):
    """Each word's row moves as its word row did, and takes the weight that adapting gave it."""

    def _of_rows(self, rows: list[int]) -> Floats:
        old, part = self._stored.part("words"), self._language.part
        is_old, vectors = np.array(rows) < len(old), unit(part.take(rows))
        if own := list(compress(rows, is_old.tolist())):
            mixed = super()._of_rows(own)
            vectors[is_old] = row_norms(mixed)[:, None] * unit(unit(mixed) + vectors[is_old] - unit(old.take(own)))
        weights = self._language.weights
        return np.asarray(vectors * (weights.of(rows) / weights.by_frequency(rows))[:, None])
