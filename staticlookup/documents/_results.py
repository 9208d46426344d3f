"""What an index returns."""

from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Hit:
    """A text, its `index` among those that were added, and its `source`, if one was given. `score` is the query's
    cosine with `text[start:end]`: the whole text, or the passage of a long one that suits the query best."""

    index: int
    text: str
    score: float
    source: str | None
    start: int
    end: int

    @property
    def passage(self) -> str:
        """The part of the text that was matched."""
        return self.text[self.start : self.end]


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
