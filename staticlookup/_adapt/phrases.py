"""A corpus's phrases: its compounds, and the runs of words that go together far more often than by chance."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from staticlookup._adapt.vocabulary import Vocabulary
from staticlookup._maths.linalg import Array

_BITS, _MOST_WORDS = 15, 4  # a run of words is one integer
_MOST_PHRASES, _MOST_COUNTED = 2_000, 2_000_000
_LEAST_COUNT, _LEAST_COMPOUND_COUNT = 5, 3
_LEAST_COHESION = 0.4
_LEAST_FIRST_WEIGHT = 0.3  # below it lie words such as `like` and `used`
_WHOLE = 0.9  # a pair that is so often in one longer run is only a part of that


class Phrase(NamedTuple):
    text: str
    words: tuple[int, ...]
    uses: int
    cohesion: float  # normalised pointwise mutual information (Bouma 2009), at its weakest joint


class Phrases:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        found = {phrase.words: phrase for phrase in (*self._collocations(), *self._compounds())}
        self.found = sorted(found.values(), key=lambda phrase: -phrase.uses * phrase.cohesion)[:_MOST_PHRASES]
        codes = np.array([_code(phrase.words) for phrase in self.found], np.int64)
        self._order, self._codes = codes.argsort(), np.sort(codes)
        self._opens = np.zeros(vocabulary.end + 1, bool)
        self._opens[[phrase.words[0] for phrase in self.found]] = True

    def places(self, words: Array) -> Iterator[tuple[Array, Array, int]]:
        """Gives, for each length, the numbers of the phrases in a block and where they start."""
        starts = np.flatnonzero(self._opens[words])
        codes = words[starts] + np.int64(1)
        for length in range(2, _MOST_WORDS + 1):
            codes = (codes << _BITS) + words.take(starts + length - 1, mode="clip") + 1
            places = self._codes.searchsorted(codes).clip(max=len(self._codes) - 1)
            is_phrase = self._codes[places] == codes
            yield self._order[places[is_phrase]], starts[is_phrase], length

    def _collocations(self) -> Iterator[Phrase]:
        vocabulary, size = self._vocabulary, self._vocabulary.corpus.size
        codes, counts = self._count_runs()
        uses = dict(zip(codes.tolist(), counts.tolist(), strict=True)) | dict(enumerate(vocabulary.counts.tolist(), 1))
        inside: dict[int, int] = {}  # a pair's uses in the commonest run of three that holds it
        for code, count in sorted(zip(codes.tolist(), counts.tolist(), strict=True), key=lambda each: each[1]):
            if code >> 2 * _BITS:
                inside[code >> _BITS] = inside[code % (1 << 2 * _BITS)] = count
        for code, count in zip(codes.tolist(), counts.tolist(), strict=True):
            words = tuple((code >> shift) % (1 << _BITS) - 1 for shift in (2 * _BITS, _BITS, 0) if code >> shift)
            halves = ((_code(words[:cut]), _code(words[cut:])) for cut in range(1, len(words)))
            chance = max(uses.get(first, count) * uses.get(last, count) for first, last in halves) / size
            cohesion = float(np.log(count / chance) / np.log(1 + size / count))
            is_name = vocabulary.may_be_noun[words[-1]] and vocabulary.weights[words[0]] >= _LEAST_FIRST_WEIGHT
            if (
                is_name
                and cohesion >= _LEAST_COHESION
                and len(set(words)) == len(words)
                and inside.get(code, 0) < _WHOLE * count
            ):
                spellings = [vocabulary.words[word].spellings[0] for word in words]
                text = " ".join(spellings)
                yield Phrase(text.lower() if any(map(str.islower, spellings)) else text, words, count, cohesion)

    def _count_runs(self) -> tuple[Array, Array]:
        """Counts the runs of two and three content words. If there are too many, the rarest are forgotten."""
        codes, counts = np.zeros(0, np.int64), np.zeros(0, np.int64)
        for words in self._vocabulary.blocks():
            has_content, numbers = self._vocabulary.is_content[words], words + np.int64(1)
            starts = np.flatnonzero(has_content[:-1] & has_content[1:])
            pairs = (numbers[starts] << _BITS) + numbers[starts + 1]
            triples = ((pairs << _BITS) + numbers[starts + 2])[has_content[starts + 2]]
            new, times = np.unique(np.concatenate([pairs, triples]), return_counts=True)
            places = codes.searchsorted(new)
            is_old = np.append(codes, 0)[places] == new
            counts[places[is_old]] += times[is_old]
            codes, counts = (
                np.insert(old, places[~is_old], more[~is_old]) for old, more in ((codes, new), (counts, times))
            )
            if len(codes) > _MOST_COUNTED:
                kept = counts > np.median(counts)
                codes, counts = codes[kept], counts[kept]
        return codes[counts >= _LEAST_COUNT], counts[counts >= _LEAST_COUNT]

    def _compounds(self) -> Iterator[Phrase]:
        """The commonest spelling comes last."""
        for text, count in reversed(self._vocabulary.corpus.compounds.most_common(_MOST_PHRASES)):
            words = self._vocabulary.numbers_in(text)
            if count >= _LEAST_COMPOUND_COUNT and 1 < len(words) <= _MOST_WORDS and self._vocabulary.other not in words:
                yield Phrase(text, words, count, _LEAST_COHESION)


def _code(words: tuple[int, ...]) -> int:
    return sum((word + 1) << _BITS * place for place, word in enumerate(reversed(words)))
