"""A table: several levels in one space, acting as its word level."""

from collections.abc import Iterable
from functools import cached_property

from staticlookup._arrays import Floats, unit
from staticlookup._format.read import StoredPart, StoredTable
from staticlookup._query.encode import Encoder
from staticlookup._query.results import ScoredSense, Sense
from staticlookup._query.senses import describe_senses, rank_senses, sense_positions
from staticlookup._vectors import Vectors


class Table(Vectors):
    def __init__(self, stored: StoredTable) -> None:
        self._stored = stored

    @cached_property
    def _part(self) -> StoredPart:  # type: ignore[override]
        return self._stored.part("words")

    @property
    def words(self) -> Vectors:
        return self

    @cached_property
    def senses(self) -> Vectors:
        return Vectors(self._stored.part("senses"))

    @cached_property
    def concepts(self) -> Vectors:
        return Vectors(self._stored.part("concepts"))

    @cached_property
    def synsets(self) -> Vectors:
        return Vectors(self._stored.part("synsets"))

    def senses_of(self, word: str, pos: str | None = None) -> list[Sense]:
        senses = self._stored.part("senses")
        return describe_senses(senses, sense_positions(senses, word, pos))

    def disambiguate(self, word: str, context: str, pos: str | None = None) -> list[ScoredSense]:
        senses = self._stored.part("senses")
        return rank_senses(senses, sense_positions(senses, word, pos), self.encode(context))

    def encode(self, sentences: str | Iterable[str]) -> Floats:
        if isinstance(sentences, str):
            return unit(self._encoder.sums([sentences])[0])
        return unit(self._encoder.sums(list(sentences)))

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self._part, self._composer, self._weights)
