"""All of an index's texts at one moment. A change gives new contents, which share the segments that it left alone."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from staticlookup._forking import cached_property
from staticlookup._maths.linalg import Array
from staticlookup._search.texts import PythonScanner, Scanner
from staticlookup.documents import _segments
from staticlookup.documents._filters import Where, conditions_of
from staticlookup.documents._records import Id, Record, line_of
from staticlookup.documents._segments import Segment, gathered, id_hashes


class Items(NamedTuple):
    """Texts, with the ids and lines of their records."""

    texts: list[str]
    ids: list[Id | None]
    lines: list[bytes]

    @classmethod
    def of(cls, texts: Iterable[str], records: list[Record]) -> "Items":
        return cls(list(texts), [record.id for record in records], list(map(line_of, records)))

    def take(self, positions: list[int]) -> "Items":
        return Items(
            [self.texts[i] for i in positions], [self.ids[i] for i in positions], [self.lines[i] for i in positions]
        )


class Contents:
    def __init__(self, dimensions: int, segments: Iterable[Segment] = ()) -> None:
        self.dimensions, self.segments = dimensions, list[Segment]()
        for segment in segments:
            while self.segments and _are_worth_joining(self.segments[-1], segment):
                [segment] = gathered([self.segments.pop(), segment])
            self.segments.append(segment)
        self.starts = [0, *accumulate(segment.count for segment in self.segments)]

    def __len__(self) -> int:
        return self.starts[-1]

    def place(self, position: int) -> tuple[Segment, int]:
        number = bisect_right(self.starts, position) - 1
        return self.segments[number], position - self.starts[number]

    def text(self, position: int) -> str:
        segment, own = self.place(position)
        return segment.texts[own]

    def record(self, position: int) -> Record:
        segment, own = self.place(position)
        return Record(*segment.records[own])

    def texts(self) -> Iterator[str]:
        return chain.from_iterable(segment.texts for segment in self.segments)

    def records(self) -> Iterator[Record]:
        return map(Record._make, chain.from_iterable(segment.records for segment in self.segments))

    def positions(self, ids: Iterable[Id | None]) -> dict[Id, list[int]]:
        """Of the ids that are here. Only the command repeats one, when two files use it."""
        found = defaultdict(list)
        if self.segments and (wanted := set(ids) - {None}):
            hashes = np.unique(id_hashes(list(wanted)))
            for start, segment in zip(self.starts, self.segments, strict=False):
                for own in sorted(segment.with_ids(hashes)):
                    if (name := Record(*segment.records[own]).id) is not None and name in wanted:
                        found[name].append(start + own)
        return dict(found)

    def fields(self) -> list[str]:
        return sorted({field for record in self.records() for field in record.metadata or ()})

    def matching(self, where: Where) -> Array:
        matching = np.ones(len(self), bool)
        for field, ranges in conditions_of(where).items():
            found = np.zeros(len(self), bool)
            for start, segment in zip(self.starts, self.segments, strict=False):
                segment.column(field).mark(ranges, found[start:])
            matching &= found
        return matching

    def changed(
        self,
        removed: Iterable[int],
        items: Items,
        places: Mapping[int, int],
        encode: Callable[[Items], list[Segment]],
    ) -> "Contents":
        """`places` has the item that takes each of some positions. The other items come last."""
        changes: dict[Segment, dict[int, int | None]] = defaultdict(dict)
        for position, item in (dict.fromkeys(removed) | dict(places)).items():
            segment, own = self.place(position)
            changes[segment][own] = item
        segments = [
            each
            for old in self.segments
            for each in (_changed(old, changes[old], items, encode) if old in changes else [old])
        ]
        if placed := set(places.values()):
            items = items.take([item for item in range(len(items.texts)) if item not in placed])
        return Contents(self.dimensions, segments + encode(items))

    @cached_property
    def scanner(self) -> PythonScanner:
        return Scanner([segment.rows for segment in self.segments], self.dimensions)

    @cached_property
    def mean_length(self) -> float:
        return max(sum(int(segment["lengths"].sum()) for segment in self.segments), 1) / max(len(self), 1)

    @cached_property
    def has_words(self) -> Array:
        """Whether each text has a term or a vector."""
        parts = (segment.rows for segment in self.segments)
        each = ((rows.lengths > 0) | (rows.steps[rows.firsts[:-1]] > 0) for rows in parts)
        return np.concatenate([np.zeros(0, bool), *each])


def _are_worth_joining(first: Segment, second: Segment) -> bool:
    """Joining only segments of like size copies each text a few times, however few are added at once."""
    return first.row_count < 2 * second.row_count and first.row_count + second.row_count <= _segments.MOST_ROWS


def _changed(
    old: Segment, changes: dict[int, int | None], items: Items, encode: Callable[[Items], list[Segment]]
) -> list[Segment]:
    """A text that is as it was keeps its rows."""
    replaced = {own: item for own, item in changes.items() if item is not None}
    rewritten = {own: item for own, item in replaced.items() if old.texts[own] != items.texts[item]}
    lines = old.records.split() if len(rewritten) < len(replaced) else []
    kept = {own: item for own, item in replaced.items() if own not in rewritten and lines[own] != items.lines[item]}
    if kept:
        ids = [Record(*each).id for each in old.records]
        for own, item in kept.items():
            ids[own], lines[own] = items.ids[item], items.lines[item]
        old = old.with_records(ids, lines)
    if not rewritten and len(replaced) == len(changes):
        return [old]
    chosen = np.arange(old.count)
    chosen[list(rewritten)] = old.count + np.arange(len(rewritten))
    chosen = np.delete(chosen, list(changes.keys() - replaced.keys()))
    return gathered([old, *encode(items.take(list(rewritten.values())))], chosen)
