"""What wordnets and dictionaries say of each word, as weights on the English table's rows."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from staticlookup._maths.linalg import Array, Floats, row_norms, unit
from staticlookup._store.read import StoredTable
from staticlookup_builder.languages.vocabulary import Word

# These were chosen on Spanish Multi-SimLex.
_TAG_COUNT_POWER = 0.15
_ENGLISH_LEMMAS = 3
_LEMMA_WEIGHT = 0.8


class EnglishRows:
    """The rows that a language's are mixed from, each of length 1: the words, and then any synsets."""

    def __init__(self, table: StoredTable) -> None:
        self.table = table
        self.words = table.part("words")
        self.keys = list(self.words.keys)
        parts = [table.part(name) for name in ("words", "synsets") if name in table.manifest.parts]
        self.vectors = np.concatenate([unit(part.take_checked(slice(None))) for part in parts])

    @cached_property
    def tag_counts(self) -> Array:
        """How often each synset was seen in English text."""
        synsets = {name: place for place, name in enumerate(self.table.part("synsets").keys)}
        counts = np.zeros(len(synsets))
        if "senses" in self.table.manifest.parts:
            senses = self.table.part("senses")
            if (prior := senses.numbers("prior")) is not None:
                for name, count in zip(senses.texts("synset") or (), prior.clip(0).tolist(), strict=False):
                    counts[synsets.get(name, 0)] += count * (name in synsets)
        return counts

    @cached_property
    def lemma_rows(self) -> list[list[int]]:
        """The words of each synset."""
        rows, synsets = {key: row for row, key in enumerate(self.keys)}, self.table.part("synsets")
        lines = synsets.texts("lemmas") or [""] * len(synsets)
        return [[rows[lemma] for lemma in line.split("\t") if lemma in rows] for line in lines]

    def of_length_one(self, weights: csr_array) -> csr_array:
        """Scaled so that each row of weights gives a unit vector, or nothing."""
        lengths = row_norms(self.mixed(weights))
        return csr_array(weights.multiply(1 / np.where(lengths > 0, lengths, 1)[:, None]))

    def mixed(self, weights: csr_array) -> Floats:
        return np.asarray(weights @ self.vectors, dtype=np.float32)

    def weights(self, rows: Sequence[dict[int, float]]) -> csr_array:
        columns = np.array([column for row in rows for column in row], np.int64)
        values = np.array([value for row in rows for value in row.values()], np.float32)
        return csr_array((values, columns, np.cumsum([0, *map(len, rows)])), (len(rows), len(self.vectors)))


def listed_weights(words: Sequence[Word], english: EnglishRows) -> csr_array:
    """A word's synsets, the English words that most of them share, and its translations."""
    first = len(english.keys)
    synsets = [
        {
            first + each: lists * (1 + english.tag_counts[each]) ** _TAG_COUNT_POWER
            for each, lists in word.senses.items()
        }
        for word in words
    ]
    lemmas = [_shared_lemmas(word, english) for word in words]
    translations = [dict.fromkeys(word.english, 1.0) for word in words]
    by_synset, by_lemma, translated = (
        english.of_length_one(english.weights(rows)) for rows in (synsets, lemmas, translations)
    )
    return english.of_length_one(by_synset + _LEMMA_WEIGHT * by_lemma + translated)


def _shared_lemmas(word: Word, english: EnglishRows) -> dict[int, float]:
    votes: Counter[int] = Counter()
    for synset, lists in word.senses.items():
        for row in (rows := english.lemma_rows[synset]):
            votes[row] += lists / len(rows)  # type: ignore[assignment]
    return dict(votes.most_common(min(_ENGLISH_LEMMAS, 1 + len(word.senses))))
