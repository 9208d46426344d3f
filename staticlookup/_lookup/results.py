"""What queries return."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from staticlookup._maths.linalg import Floats

How = Literal["exact", "case", "variant", "lemma", "composed"]


class Neighbour(NamedTuple):
    """A key, and its cosine with the query."""

    key: str
    score: float

    def __repr__(self) -> str:
        # As a plain pair, so that a script written for gensim prints what it always did.
        return repr(tuple(self))


@dataclass(frozen=True)
class Match:
    """The answer of `lookup`. A composed vector has no `key`; `parts` names the words and pieces that it came from, and
    `corrections` pairs each word that was taken for a typo with the key that it was taken for."""

    vector: Floats = field(repr=False, compare=False)
    key: str | None
    how: How
    count: int | None
    parts: tuple[str, ...] = ()
    corrections: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Matches:
    """The answer of `lookup_batch`, with an entry to each text. A composed or missing one has no key."""

    vectors: Floats = field(repr=False, compare=False)
    keys: list[str | None]
    how: list[How | Literal["missing"]]


@dataclass(frozen=True)
class Sense:
    """One meaning of a lemma. Senses found by clustering have no `synset` or `pos`, and examples as their `gloss`."""

    key: str
    synset: str | None
    pos: str | None
    gloss: str
    count: int | None
    vector: Floats = field(repr=False, compare=False)


@dataclass(frozen=True)
class ScoredSense(Sense):
    """A sense with its share of the evidence: the scores of one answer sum to 1."""

    score: float


@dataclass(frozen=True)
class Tag:
    """A word or phrase as it stands from `start` to `end` in a text, and its likeliest sense there."""

    text: str
    start: int
    end: int
    sense: ScoredSense


@dataclass(frozen=True)
class Synset:
    """One of WordNet's sets of synonyms. `offset` is Princeton's, as `02121620-n`, where the table has them."""

    name: str
    lemmas: tuple[str, ...]
    gloss: str
    offset: str | None
    count: int | None
    vector: Floats = field(repr=False, compare=False)
