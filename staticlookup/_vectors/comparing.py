"""How alike given keys, vectors and lists of them are."""

import logging
import math
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from staticlookup._arrays import Array, Floats, unit
from staticlookup._errors import InputError
from staticlookup._lookup.terms import EmptyListError, Key, Term, as_list, direction
from staticlookup._maths.comparing import cosine_matrix, movers_distance
from staticlookup._vectors.rows import KeyedRows

_log = logging.getLogger("staticlookup")


class Comparing(KeyedRows):
    def similarity(self, w1: Term, w2: Term) -> float:
        return _cosine(self._row(w1), self._row(w2))

    def distance(self, w1: Term, w2: Term) -> float:
        return 1 - self.similarity(w1, w2)

    def n_similarity(self, ws1: Sequence[Term], ws2: Sequence[Term]) -> float:
        if not (len(ws1) and len(ws2)):
            raise EmptyListError("cannot compare an empty list of keys")
        return _cosine(self.get_mean_vector(ws1, pre_normalize=False), self.get_mean_vector(ws2, pre_normalize=False))

    def distances(self, word_or_vector: Term, other_words: Iterable[Key] = ()) -> Floats:
        """Cosine distances to `other_words`, or to every row."""
        towards = direction(self._row(word_or_vector))
        others = list(other_words)
        return 1 - (self.cosine_similarities(towards, self[others]) if others else self._neighbours.cosines(towards))

    @staticmethod
    def cosine_similarities(vector_1: Array, vectors_all: Array) -> Floats:
        return np.asarray(np.clip(unit(np.asarray(vectors_all)) @ direction(np.asarray(vector_1)), -1, 1))

    def similarity_matrix(self, keys: Iterable[Term], *, power: float | None = None) -> Floats:
        """The cosine of each key or vector with each.

        With `power` they are first centred on their own mean, and their singular values raised to that power: 1 only
        centres, and 2 brings out broad categories.
        """
        return cosine_matrix(self._rows(as_list(keys, "keys")), power)

    def wmdistance(self, document1: Iterable[str], document2: Iterable[str], norm: bool = True) -> float:
        """Word mover's distance between two lists of words; infinite if either has none that the table knows."""
        bags = [Counter(word for word in document if word in self) for document in (document1, document2)]
        if not all(bags):
            return math.inf
        first, second = ((self._rows(list(bag), norm), np.array(list(bag.values()))) for bag in bags)
        return movers_distance(*first, *second)

    def rank_by_centrality(self, words: Iterable[str], use_norm: bool = True) -> list[tuple[float, str]]:
        words = list(words)
        known = [word for word in words if word in self]
        if len(known) < len(words):
            _log.warning("ignoring words that are not in the table: %s", [word for word in words if word not in self])
        if not known:
            raise InputError(f"none of the words {words!r:.200} is in the table")
        rows = self._rows(known, norm=use_norm)
        return sorted(zip((rows @ direction(rows.mean(axis=0))).tolist(), known, strict=True), reverse=True)

    def doesnt_match(self, words: Iterable[str]) -> str:
        return self.rank_by_centrality(words)[-1][1]

    def most_similar_to_given(self, key1: Key, keys_list: Sequence[Key]) -> Key:
        if not len(keys_list):
            raise InputError("cannot choose from an empty list of keys")
        return keys_list[int(self.distances(key1, keys_list).argmin())]

    def closer_than(self, key1: Key, key2: Key) -> list[str]:
        """The keys that are closer to `key1` than `key2` is, in the table's order."""
        return [self._part.keys[position] for position in self._closer(key1, key2).tolist()]

    def rank(self, key1: Key, key2: Key) -> int:
        """The place of `key2` among the neighbours of `key1`, from 1."""
        return len(self._closer(key1, key2)) + 1

    def _closer(self, key1: Key, key2: Key) -> Array:
        cosines = self._neighbours.cosines(self.get_vector(key1, norm=True))
        closer = np.flatnonzero(cosines > cosines[self.get_index(key2)])
        return np.delete(closer, closer == self.get_index(key1))


def _cosine(first: Floats, second: Floats) -> float:
    return min(1.0, max(-1.0, float(direction(first) @ direction(second))))
