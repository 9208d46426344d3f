"""What an index returns."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from staticlookup._forking import cached_property
from staticlookup._text.pages import page_at


class _Matching:
    __slots__ = ("_matches",)  # so that `vars` of a hit stays plain data


@dataclass(frozen=True)
class Hit(_Matching):
    """A text, its `index` among the index's texts, and the `source`, `id` and `metadata` that were given with it.
    `text[start:end]` is the passage that suits the query best. With `mode="vector"`, `score` is the query's cosine with
    that, which may also be the whole of a long text. Other scores only order the hits of one query."""

    index: int
    text: str
    score: float
    source: str | None
    start: int
    end: int
    id: str | int | None = None
    metadata: dict[str, Any] = field(default_factory=dict, hash=False)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"words": self.words}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"id": None, "metadata": {}} | state)

    @property
    def passage(self) -> str:
        """The part of the text that was matched."""
        return self.text[self.start : self.end]

    @cached_property
    def words(self) -> list[str]:
        """The passage's words that match the query's, as the passage has them; none if only the meaning matched."""
        return self._matches(self.passage) if hasattr(self, "_matches") else []

    @property
    def page(self) -> int | None:
        """The passage's page in a PDF or Word file, from 1. None for a text without pages, or a match with them all."""
        return None if "\f" in self.passage.rstrip() else page_at(self.text, self.start)


def hit_of(fields: dict[str, Any], matches: Callable[[str], list[str]]) -> Hit:
    """Several times quicker than a frozen class's own way, and finds the `words` only if they are asked for."""
    hit = object.__new__(Hit)
    object.__setattr__(hit, "__dict__", fields)
    object.__setattr__(hit, "_matches", matches)
    return hit


@dataclass(frozen=True)
class Cluster:
    """The `indices` of texts on one topic, the most typical first, and some `words` and phrases that name it."""

    words: list[str]
    indices: list[int] = field(repr=False)


@dataclass(frozen=True)
class Duplicate:
    """A text's `index`, its `score` with the first text of its group, and whether it is an `exact` copy of that."""

    index: int
    score: float
    exact: bool


class DuplicateGroup(list[int]):
    """A list of indices: a text to keep, then the later ones that repeat it. `members` has a `Duplicate` to each."""

    def __init__(self, members: Iterable[Duplicate] = ()) -> None:
        self.members = list(members)
        super().__init__(member.index for member in self.members)
