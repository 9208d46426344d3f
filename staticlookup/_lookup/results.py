"""What queries return."""

from dataclasses import dataclass, field
from typing import ClassVar, Literal, NamedTuple

from staticlookup._maths.linalg import Floats

How = Literal["exact", "case", "variant", "lemma", "composed"]

_KINDS = {
    "noun": "Tops act animal artifact attribute body cognition communication event feeling food group location motive "
    "object person phenomenon plant possession process quantity relation shape state substance time",
    "verb": "body change cognition communication competition consumption contact creation emotion motion perception "
    "possession social stative weather",
}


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
    """One sense of a lemma. `source` says who wrote the `gloss`, such as `WordNet 3.0` or `model-written`. Senses found
    by clustering have no `synset`, `pos` or `source`, and examples as their `gloss`."""

    key: str
    synset: str | None
    pos: str | None
    gloss: str
    count: int | None
    vector: Floats = field(repr=False, compare=False)
    source: str | None = field(default=None, kw_only=True, compare=False)


@dataclass(frozen=True)
class ScoredSense(Sense):
    """A sense with its share of the evidence: the scores of one answer sum to 1."""

    score: float


@dataclass(frozen=True)
class Meaning:
    """Senses of a word that are close enough to count as one, commonest first, and the first one's `gloss`. `share`
    estimates their part in the word's use today, and `vector` is their mean by that use, of length 1."""

    share: float
    pos: str | None
    gloss: str
    senses: tuple[Sense, ...] = field(repr=False)
    vector: Floats = field(repr=False, compare=False)


@dataclass(frozen=True)
class Tag:
    """A word or phrase as it stands from `start` to `end` in a text, and its likeliest sense there."""

    text: str
    start: int
    end: int
    sense: ScoredSense


@dataclass(frozen=True)
class Synset:
    """One of WordNet's sets of synonyms. `offset` is Princeton's, as `02121620-n`, where the table has them.

    `hypernyms` names the synsets that it is a kind or an instance of, and `hyponyms` those that are its own kinds and
    instances; both name only synsets that the table has. `category` is one of WordNet's 45 `CATEGORIES`, such
    as `noun.animal`, and `source` says who wrote the `gloss`.
    """

    # The lexicographer files, in the order of their numbers in a sense key.
    CATEGORIES: ClassVar[tuple[str, ...]] = (
        *("adj.all", "adj.pert", "adv.all"),
        *(f"{pos}.{kind}" for pos, kinds in _KINDS.items() for kind in kinds.split()),
        "adj.ppl",
    )

    name: str
    lemmas: tuple[str, ...]
    gloss: str
    offset: str | None
    count: int | None
    vector: Floats = field(repr=False, compare=False)
    hypernyms: tuple[str, ...] = field(default=(), compare=False)
    hyponyms: tuple[str, ...] = field(default=(), compare=False, repr=False)
    category: str | None = field(default=None, compare=False)
    source: str | None = field(default=None, compare=False)
