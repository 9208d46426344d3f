"""One level of a table: a mapping from keys to vectors, with gensim's queries."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from staticlookup._arrays import Array, Floats, unit
from staticlookup._errors import UnknownKeyError
from staticlookup._format.read import StoredPart
from staticlookup._query import neighbours
from staticlookup._query.columns import number_at
from staticlookup._query.compose import Composer
from staticlookup._query.matching import find_row
from staticlookup._query.near_keys import NearKeys
from staticlookup._query.results import Match, Neighbour
from staticlookup._query.tokens import has_word
from staticlookup._query.weights import Weights
from staticlookup._search import Searcher

Key = str | int | np.integer[Any]
Term = Key | Array
Terms = Term | Iterable[Term | tuple[Term, float]] | None
_KEY_TYPES = (str, int, np.integer)


class Vectors(Mapping[str, Floats]):
    """A read-only mapping from keys to float32 vectors. As in gensim, a row number may stand for a key."""

    def __init__(self, part: StoredPart) -> None:
        self._part = part

    # A mapping would compare by contents, which arrays cannot do.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __len__(self) -> int:
        return len(self._part)

    def __iter__(self) -> Iterator[str]:
        return iter(self._part.keys)

    def __contains__(self, key: object) -> bool:
        return self._find(key) is not None

    def __getitem__(self, key_or_keys: Key | Iterable[Key]) -> Floats:
        if isinstance(key_or_keys, _KEY_TYPES) or not isinstance(key_or_keys, Iterable):
            return self.get_vector(key_or_keys)
        return self._part.take([self.get_index(key) for key in key_or_keys])

    @property
    def vector_size(self) -> int:
        return self._part.table.manifest.dimensions

    @cached_property
    def vectors(self) -> Floats:
        """Every row, read-only. A float32 table gives its mapped file; any other is expanded in memory."""
        vectors = self._part.take(slice(None))
        vectors.flags.writeable = False
        return vectors

    @cached_property
    def index_to_key(self) -> list[str]:
        return list(self)

    @cached_property
    def key_to_index(self) -> dict[str, int]:
        return {key: position for position, key in enumerate(self)}

    def get_index(self, key: Key, default: int | None = None) -> int:
        if (position := self._find(key)) is not None:
            return position
        if default is not None:
            return default
        raise UnknownKeyError(str(key), self._near.suggestions(key) if isinstance(key, str) else ())

    def get_vector(self, key: Key, norm: bool = False) -> Floats:
        vector: Floats = self._part.take([self.get_index(key)])[0]
        return unit(vector) if norm else vector

    def lookup(self, text: str) -> Match:
        """The vector for `text` and how it was found: exact, case, variant, lemma or, among words, composed."""
        part = self._part
        if found := find_row(part, text):
            position, how = found
            return Match(self.get_vector(position), part.keys[position], how, number_at(part, "count", position))
        if part.name != "words" or not has_word(text):
            raise UnknownKeyError(text, self._near.suggestions(text))
        vector, parts = self._composer.compose(text)
        return Match(vector, None, "composed", None, parts)

    def similarity(self, w1: Key, w2: Key) -> float:
        return min(1.0, max(-1.0, float(unit(self[w1]) @ unit(self[w2]))))

    def most_similar(
        self,
        positive: Terms = None,
        negative: Terms = None,
        topn: int = 10,
        *,
        restrict_vocab: int | None = None,
        exact: bool = False,
    ) -> list[Neighbour]:
        total = np.zeros(self.vector_size, np.float32)
        keys = set()
        for sign, terms in ((1, positive), (-1, negative)):
            for term in [] if terms is None else [terms] if isinstance(terms, (*_KEY_TYPES, np.ndarray)) else terms:
                if isinstance(term, np.ndarray):
                    total += sign * term
                else:
                    total += sign * self.get_vector(term, norm=True)
                    keys.add(term)
        among = slice(0, restrict_vocab) if restrict_vocab else None
        search = lambda queries, k: self._searcher.nearest(queries, k, exact=exact, among=among)
        return neighbours.nearest(self._part, search, unit(total)[None], [keys.__contains__], topn, len(keys))[0]

    def _find(self, key: object) -> int | None:
        if isinstance(key, str):
            return self._part.keys.find(key)
        return int(key) if isinstance(key, (int, np.integer)) and 0 <= key < len(self) else None

    @cached_property
    def _searcher(self) -> Searcher:
        return Searcher(self._part)

    @cached_property
    def _near(self) -> NearKeys:
        return NearKeys(self._part)

    @cached_property
    def _weights(self) -> Weights:
        return Weights(self._part)

    @cached_property
    def _composer(self) -> Composer:
        return Composer(self._part, self._near, self._weights)
