"""A table under evaluation, and the rules by which a benchmark's words meet its keys."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from staticlookup._errors import InputError, UnavailableError, UnknownKeyError
from staticlookup._forking import cached_property
from staticlookup._lookup.lexicon import GENSIM_KEYS, Policy, WordLexicon
from staticlookup._maths.linalg import Array, Floats, row_norms, unit
from staticlookup._store.data import LEVELS
from staticlookup._store.read import StoredPart, StoredTable
from staticlookup._table import Table, lexicon_of
from staticlookup.documents._ranking import MODES

MATCHES = ("lower", "exact", "gensim")
POLICIES = ("skip", "zero", "lookup")
MIXED = "mixed"  # in THINGS: an object's synset, or failing that its word
COMMONEST = GENSIM_KEYS  # as in gensim, only these may answer an analogy


@dataclass(frozen=True)
class Settings:
    unknown: str = "skip"
    match: str = "lower"
    spectrum: float = 1.0
    level: str | None = None
    german: StoredTable | None = None
    mode: str = "hybrid"

    def __post_init__(self) -> None:
        for name, choices in (("unknown", POLICIES), ("match", MATCHES), ("mode", MODES)):
            if (value := getattr(self, name)) not in choices:
                raise InputError(f"{name} is {value!r}; choose one of {', '.join(choices)}")
        if self.level not in (None, MIXED, *LEVELS):
            raise InputError(f"level is {self.level!r}; choose one of {', '.join([*LEVELS, MIXED])}")
        if not 0 <= self.spectrum <= 10:
            raise InputError(f"spectrum is {self.spectrum}; choose a power from 0 to 10")


class FoundRows(NamedTuple):
    """Unit vectors of some words, zero where there is none."""

    vectors: Floats
    known: Array  # has a row of its own
    found: Array  # has a vector, its own or from `lookup`


class EvaluatedTable:
    def __init__(self, name: str, stored: StoredTable, settings: Settings) -> None:
        self.name = name
        self.stored = stored
        self.settings = settings
        self.supervision = stored.supervision
        self.ranked_senses: dict[Hashable, list[str]] = {}  # the WSD tasks share their instances

    @cached_property
    def table(self) -> Table:
        return Table(self.stored)

    def has(self, part: str) -> bool:
        return bool(self.stored.manifest.parts.get(part))

    def require(self, *parts: str) -> None:
        if missing := [name for name in parts if not self.has(name)]:
            raise UnavailableError(f"the table has no {missing[0]}")

    def require_language(self, code: str | None) -> None:
        """A table that does not record its language may be in any."""
        own = self.stored.language or ("en" if "wordnet" in self.stored.manifest.about else code)
        if code not in (None, own):
            cure = "leave out --language" if code == "en" else f"give --language {code}"
            raise UnavailableError(f"it is in the language {code!r}, and the table in {own!r}; {cure}")

    def part(self, name: str) -> StoredPart:
        self.require(name)
        return self.stored.part(name)

    @cached_property
    def lexicon(self) -> WordLexicon:
        self.require("words")
        return lexicon_of(self.table)

    def spellings(self, word: str) -> list[int]:
        """Gives the positions of the keys that spell `word` in any case, the preferred one first."""
        return self.lexicon.spellings(word, cast(Policy, self.settings.match))

    def position(self, word: str, *, any_case: bool = False) -> int:
        """Gives the key that stands for `word`, or -1. A capitalised key is often a name, so it takes `any_case`."""
        policy = "any case" if any_case and self.settings.match == "lower" else cast(Policy, self.settings.match)
        return -1 if (row := self.lexicon.find(word, policy)) is None else row

    def rows(self, words: Sequence[str], *, any_case: bool = False) -> FoundRows:
        first = {word: self.position(word, any_case=any_case) for word in set(words)}
        vectors, known, _ = self.take("words", [first[word] for word in words])
        found = known.copy()
        if self.settings.unknown == "lookup":
            for i in np.flatnonzero(~known).tolist():
                with suppress(UnknownKeyError):
                    vectors[i], found[i] = unit(self.table.lookup(words[i], correct=False).vector), True
        return FoundRows(vectors, known, found)

    def take(self, part: str, positions: Sequence[int]) -> FoundRows:
        """The rows at these positions, where -1 stands for none."""
        chosen = np.asarray(positions, dtype=np.int64)
        known = chosen >= 0
        vectors = np.zeros((len(chosen), self.stored.manifest.dimensions), np.float32)
        vectors[known] = unit(self.part(part).take(chosen[known]))
        return FoundRows(vectors, known, known)

    def encode(self, texts: Sequence[str]) -> FoundRows:
        """A text is known if it gets a vector at all. Its unknown words are left to `Table.encode`."""
        vectors = self.table.encode(texts)
        known = row_norms(vectors) > 0
        return FoundRows(vectors, known, known)

    @property
    def policy_without_lookup(self) -> str:
        """Only words can be looked up; at the other levels what is unknown is then skipped."""
        return "zero" if self.settings.unknown == "zero" else "skip"

    def scored(self, found: Array) -> Array:
        """Which items count, given which have their vectors."""
        return np.ones_like(found) if self.settings.unknown == "zero" else found
