"""A segment: some thousands of texts with their vectors and postings. It never changes, so threads share it freely, and
a change to an index makes and saves only the segments that it touches."""

import uuid
from collections.abc import Callable, Sequence
from hashlib import blake2b
from typing import Any

import numpy as np

from staticlookup._forking import cached_property
from staticlookup._maths.linalg import Array
from staticlookup._search.texts import BELOW_HASH, HASH, TextRows, moved, postings_of, rows_in
from staticlookup.documents._filters import Column
from staticlookup.documents._records import Id, Lines, line_of

MOST_ROWS = 8192  # but for a single text

ARRAYS = {
    **{"codes": "u1", "steps": "<f4", "spans": "<u4", "firsts": "<u4"},
    **{"lengths": "<u4", "postings": "<u8", "ids": "<u8"},
}
MEMBERS = (*ARRAYS, "texts", "records")

Reader = Callable[[str], bytes]


class Segment:
    """`members` are as docs/format.md lists them. Those that it lacks come from `read`, when they are first needed."""

    def __init__(
        self, count: int, row_count: int, members: dict[str, Any], read: Reader | None = None, name: str | None = None
    ) -> None:
        self.name, self.count, self.row_count = name or uuid.uuid4().hex, count, row_count
        self._members, self._read = members, read
        self._columns: dict[str, Column] = {}

    def __getitem__(self, member: str) -> Any:
        if (found := self._members.get(member)) is None:
            assert self._read
            raw = self._read(member)
            found = self._members[member] = np.frombuffer(raw, ARRAYS[member]) if member in ARRAYS else Lines(raw)
        return found

    def dump(self, member: str) -> bytes:
        if isinstance(found := self[member], list):
            found = Lines.of(map(line_of, found))
        return found.raw if isinstance(found, Lines) else bytes(found.astype(ARRAYS[member], copy=False).tobytes())

    @cached_property
    def rows(self) -> TextRows:
        firsts, codes = self["firsts"], self["codes"].reshape(self.row_count, -1)
        owners = firsts[:-1]
        if self.row_count > self.count:
            owners = np.arange(self.count, dtype=np.uint32).repeat(np.diff(firsts))
        return TextRows(codes, self["steps"], firsts, owners, self["lengths"], self["postings"])

    @cached_property
    def texts(self) -> list[str] | Lines:
        return self["texts"]  # type: ignore[no-any-return]

    @cached_property
    def records(self) -> Lines:
        return self["records"]  # type: ignore[no-any-return]

    def has_passages(self, text: int) -> bool:
        return self.row_count > self.count and self.rows.firsts.item(text + 1) > self.rows.firsts.item(text) + 1

    def span(self, text: int, row: int) -> list[int]:
        """Where the text's own row of that number starts and ends."""
        start = 2 * (self.rows.firsts.item(text) + row)
        return self["spans"][start : start + 2].tolist()  # type: ignore[no-any-return]

    def with_ids(self, hashes: Array) -> list[int]:
        """Gives the texts whose id has one of these sorted hashes."""
        ids = self["ids"]
        if len(hashes) > len(ids):
            return rows_in(ids[hashes.take(hashes.searchsorted(ids & HASH), mode="clip") == ids & HASH]).tolist()  # type: ignore[no-any-return]
        firsts = ids.searchsorted(hashes)
        return rows_in(ids[_ranges(firsts, ids.searchsorted(hashes | BELOW_HASH) - firsts)]).tolist()  # type: ignore[no-any-return]

    def column(self, field: str) -> Column:
        if field not in self._columns:
            self._columns[field] = Column(own.get(field) if own else None for _, _, own, _ in self["records"])
        return self._columns[field]

    def with_records(self, ids: list[Id | None], lines: list[bytes]) -> "Segment":
        members = {name: self[name] for name in MEMBERS if name not in ("ids", "records")}
        named = [position for position, each in enumerate(ids) if each is not None]
        members["ids"] = postings_of(id_hashes([ids[position] for position in named]), np.array(named, np.intp))
        return Segment(self.count, self.row_count, members | {"records": Lines.of(lines)})


def hashed(text: str) -> bytes:
    """Gives a little-endian number whose bits below `HASH` are still to be cleared."""
    return blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).digest()


def id_hashes(ids: Sequence[Id | None]) -> Array:
    return np.asarray(np.frombuffer(b"".join(map(hashed, map(str, ids))), "<u8") & HASH)


def gathered(segments: Sequence[Segment], chosen: Array | None = None) -> list[Segment]:
    """Gives new segments with the `chosen` texts, which are numbered through the `segments`; by default with all."""
    sizes = np.concatenate([np.diff(each["firsts"]) for each in segments]).astype(np.intp)
    starts = np.cumsum([0, *(each.count for each in segments)])
    chosen = np.arange(len(sizes)) if chosen is None else chosen
    made, ends, first = [], np.cumsum(sizes[chosen]), 0
    while first < len(chosen):
        last = max(first + 1, int(ends.searchsorted((ends[first - 1] if first else 0) + MOST_ROWS, "right")))
        some = chosen[first:last]
        origins = starts.searchsorted(some, "right") - 1
        made.append(_gathered(segments, origins, some - starts[origins], sizes[some]))
        first = last
    return made


def _gathered(segments: Sequence[Segment], origins: Array, texts: Array, sizes: Array) -> Segment:
    firsts = np.concatenate([[0], np.cumsum(sizes)]).astype(np.uint32)
    count, row_count = len(texts), int(firsts[-1])
    codes = np.empty((row_count, segments[0].rows.codes.shape[1]), np.uint8)
    steps, spans = np.empty(row_count, np.float32), np.empty((row_count, 2), np.uint32)
    lengths, written, lines = np.empty(count, np.uint32), np.empty(count, object), np.empty(count, object)
    postings, ids = [], []
    for origin in np.unique(origins):
        old, places = segments[origin], np.flatnonzero(origins == origin)
        own = texts[places]
        rows, targets = _ranges(old["firsts"][own], sizes[places]), _ranges(firsts[places], sizes[places])
        codes[targets], steps[targets] = old.rows.codes[rows], old["steps"][rows]
        spans[targets], lengths[places] = old["spans"].reshape(-1, 2)[rows], old["lengths"][own]
        written[places] = np.array(list(old.texts), object)[own]
        lines[places] = np.array(old.records.split(), object)[own]
        postings.append(moved(old["postings"], _mapping(old.row_count, rows, targets)))
        ids.append(moved(old["ids"], _mapping(old.count, own, places)))
    members = {"codes": codes, "steps": steps, "spans": spans.ravel(), "firsts": firsts, "lengths": lengths}
    # They are runs in order, which a stable sort merges.
    members |= {"postings": np.sort(np.concatenate(postings), kind="stable"), "ids": np.sort(np.concatenate(ids))}
    return Segment(count, row_count, {**members, "texts": written.tolist(), "records": Lines.of(lines)})


def _ranges(starts: Array, sizes: Array) -> Array:
    return np.arange(sizes.sum()) + (starts - np.cumsum(sizes) + sizes).repeat(sizes)  # type: ignore[no-any-return, unused-ignore]


def _mapping(size: int, sources: Array, targets: Array) -> Array:
    mapping = np.full(size, -1, np.intp)
    mapping[sources] = targets
    return mapping
