"""Keys and their rows: the mapping that every query builds on."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from staticlookup._arrays import Array, Floats, row_norms, unit
from staticlookup._errors import InputError, UnknownKeyError
from staticlookup._format.read import StoredPart, StoredTable
from staticlookup._lookup.columns import number_at
from staticlookup._lookup.matching import find_key, find_row, has_names
from staticlookup._lookup.near_keys import NearKeys
from staticlookup._lookup.neighbours import Neighbours
from staticlookup._lookup.results import Match
from staticlookup._lookup.terms import KEY_TYPES, Key, Term, as_text, checked_vector, direction
from staticlookup._lookup.weights import Weights
from staticlookup._text.words import has_word

if TYPE_CHECKING:
    from staticlookup._lookup.compose import Composer


class KeyedRows(Mapping[str, Floats]):
    _part: StoredPart
    _stored: StoredTable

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
        if isinstance(key_or_keys, KEY_TYPES) or not isinstance(key_or_keys, Iterable):
            return self.get_vector(key_or_keys)
        return self._part.take([self.get_index(key) for key in key_or_keys])

    @property
    def vector_size(self) -> int:
        return self._stored.manifest.dimensions

    @cached_property
    def vectors(self) -> Floats:
        """Every row, read-only. A plain float32 table gives its mapped file; any other is expanded in memory."""
        vectors = self._part.take(slice(None))
        vectors.flags.writeable = False
        return vectors

    @cached_property
    def norms(self) -> Floats:
        return row_norms(self.vectors)

    @cached_property
    def index_to_key(self) -> list[str]:
        return list(self)

    @cached_property
    def key_to_index(self) -> dict[str, int]:
        return {key: position for position, key in enumerate(self)}

    def has_index_for(self, key: Key) -> bool:
        return key in self

    def get_index(self, key: Key, default: int | None = None) -> int:
        if (position := self._find(key)) is not None:
            return position
        if default is not None:
            return default
        raise UnknownKeyError(str(key), self._near.suggestions(key) if isinstance(key, str) else ())

    def get_vector(self, key: Key, norm: bool = False) -> Floats:
        vector: Floats = self._part.take([self.get_index(key)])[0]
        return direction(vector) if norm else vector

    def get_normed_vectors(self) -> Floats:
        return unit(self._part.take(slice(None)))

    def fill_norms(self, force: bool = False) -> None:
        """Does nothing, as `norms` fills itself and rows never change. Scripts written for gensim call it."""

    def get_vecattr(self, key: Key, attr: str) -> int | None:
        """gensim's one attribute, `count`: how often the key occurs in the corpus, or None where that is unknown."""
        if attr != "count":
            raise UnknownKeyError(attr, ["count"])
        return number_at(self._part, "frequency", self.get_index(key))

    def get_mean_vector(
        self,
        keys: Iterable[Term],
        weights: Sequence[float] | Array | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> Floats:
        terms = list(keys)
        if not terms:
            raise InputError("cannot compute a mean of no keys")
        shares = np.ones(len(terms)) if weights is None else np.asarray(weights, dtype=np.float64)
        if shares.shape != (len(terms),):
            raise InputError(f"found {len(terms)} keys but {shares.size} weights")
        used = [i for i, term in enumerate(terms) if not ignore_missing or isinstance(term, np.ndarray) or term in self]
        total = shares[used] @ self._rows([terms[i] for i in used], norm=pre_normalize)
        mean = np.asarray(total / (np.abs(shares[used]).sum() or 1), dtype=np.float32)
        return direction(mean) if post_normalize else mean

    def lookup(self, text: str) -> Match:
        """Tries harder than `[]`, and says how: `exact`, `case`, `variant`, `lemma` or, among words, `composed`."""
        part = self._part
        if found := find_row(part, as_text(text, "the text to look up")):
            position, how = found
            return Match(self.get_vector(position), part.keys[position], how, number_at(part, "count", position))
        if part.name != "words" or not has_word(text):
            raise UnknownKeyError(text, self._near.suggestions(text))
        vector, parts = self._composer.compose(text)
        return Match(vector, None, "composed", None, parts)

    def _find(self, key: object) -> int | None:
        if isinstance(key, str):
            return find_key(self._part, key)
        return int(key) if isinstance(key, (int, np.integer)) and 0 <= key < len(self) else None

    def _own_key(self, key: str) -> str:
        return self._part.keys[self.get_index(key)] if has_names(self._part) else key

    def _row(self, term: Term, norm: bool = False) -> Floats:
        """As in gensim, `norm` applies to a key's vector but not to a vector given outright."""
        return self.get_vector(term, norm) if isinstance(term, KEY_TYPES) else checked_vector(term, self.vector_size)

    def _rows(self, terms: Sequence[Term], norm: bool = False) -> Floats:
        return np.array([self._row(term, norm) for term in terms], np.float32).reshape(len(terms), self.vector_size)

    @cached_property
    def _neighbours(self) -> Neighbours:
        return Neighbours(self._part)

    @cached_property
    def _near(self) -> NearKeys:
        return NearKeys(self._part)

    @cached_property
    def _weights(self) -> Weights:
        return Weights(self._part)

    @cached_property
    def _composer(self) -> "Composer":
        from staticlookup._lookup.compose import Composer

        return Composer(self._part, self._near, self._weights)
