"""What an index returns."""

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
    """The `indices` of texts on one topic, the most typical first, and some `words` of theirs that set them apart."""

    words: list[str]
    indices: list[int] = field(repr=False)
