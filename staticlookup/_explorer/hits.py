"""What the pages say of a search: each hit's passage among the text around it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from staticlookup import InputError
from staticlookup.documents import Hit, Index

_AT_FIRST, _MOST_HITS, _LONGEST_QUERY = 20, 1000, 2000
_AROUND, _LONGEST_PASSAGE = 160, 1500  # characters


class Excerpt(NamedTuple):
    """The passage is in `pieces`, of which every second is a word that matches the query."""

    hit: Hit
    label: str
    before: str
    pieces: list[str]
    after: str


@dataclass(frozen=True)
class Found:
    """`more` is how many hits to ask for next, or 0 if there are no more."""

    excerpts: list[Excerpt]
    more: int

    def sheet(self) -> Iterator[Sequence[object]]:
        yield "rank", "score", "id", "source", "page", "start", "end", "passage"
        for rank, (hit, *_) in enumerate(self.excerpts, 1):
            yield rank, round(hit.score, 4), hit.id, hit.source, hit.page, hit.start, hit.end, hit.passage


def search(index: Index, query: str, wanted: str) -> Found:
    """`wanted` is the number of hits, as an address gives it."""
    if len(query) > _LONGEST_QUERY:
        raise InputError(f"a query may have {_LONGEST_QUERY:,} characters, and this has {len(query):,}")
    count = min(int(wanted), _MOST_HITS) if re.fullmatch("[1-9][0-9]{0,8}", wanted) else _AT_FIRST
    hits = index.search(query, count + 1)
    has_more = len(hits) > count and count < _MOST_HITS
    return Found(list(map(_excerpt, hits[:count])), has_more * min(2 * count, _MOST_HITS))


def _excerpt(hit: Hit) -> Excerpt:
    text, start, end = hit.text, hit.start, min(hit.end, hit.start + _LONGEST_PASSAGE)
    before, after = text[max(0, start - _AROUND) : start], text[end : end + _AROUND]
    if start > _AROUND:
        before = "…" + before.split(" ", 1)[-1]
    if end + _AROUND < len(text):
        after = after.rsplit(" ", 1)[0] + "…"
    label = hit.source or (f"Text {hit.index + 1:,}" if hit.id is None else str(hit.id))
    return Excerpt(hit, label, before, _pieces(text[start:end], hit.words), after)


def _pieces(passage: str, words: list[str]) -> list[str]:
    """A word is marked where it is whole, or the part of a `camelCase` name, or in a script without spaces."""
    if not words:
        return [passage]
    any_word = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    letter = "[a-zà-ÿа-я]"
    return re.split(f"(?:(?<!{letter})(?<![A-Z])|(?=[A-Z]))({any_word})(?!{letter})", passage)
