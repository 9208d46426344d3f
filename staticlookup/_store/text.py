"""Columns of text, one entry to a line, and the hash index over a column of keys. Opening either parses nothing."""

import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import overload

import numpy as np

from staticlookup._errors import TableError
from staticlookup._maths.linalg import Array
from staticlookup._store.tensors import Buffer

# Only ASCII is folded, so that the index does not depend on the Unicode tables of the Python that wrote it.
_LOWER = bytes(range(256)).lower()
_SEPARATORS = b" -_"


def count_lines(text: Buffer) -> int:
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))  # quicker than `bytes.count`


def line_offsets(text: Buffer) -> Array:
    """Where each line starts, then where the last one ends."""
    ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n"))
    offsets = np.zeros(len(ends) + 1, np.uint32 if len(text) < 2**32 else np.uint64)
    np.add(ends, 1, out=offsets[1:], casting="unsafe")
    return offsets


def fold(key: bytes, by_lemma: bool) -> bytes:
    """What the index hashes. Spellings of a word fold alike, as do the sense keys of a lemma."""
    return (key.partition(b"%")[0] if by_lemma else key).translate(_LOWER, _SEPARATORS)


def build_index(text: bytes, by_lemma: bool) -> dict[str, Array]:
    keys = text.split(b"\n")[:-1]
    count = len(keys) // 2 + 1
    buckets = np.fromiter((zlib.crc32(fold(key, by_lemma)) for key in keys), np.uint32, len(keys)) % count
    starts = np.concatenate([[0], np.bincount(buckets, minlength=count).cumsum()])
    return {
        "index.starts": starts.astype(np.uint32),
        "index.members": np.argsort(buckets, kind="stable").astype(np.uint32),
    }


class Lines(Sequence[str]):
    def __init__(self, text: Buffer, offsets: Array, path: Path) -> None:
        self._text = text
        self._offsets = offsets.data  # a memoryview indexes several times faster than an array
        self._count = len(offsets) - 1
        self._path = path

    def __len__(self) -> int:
        return self._count

    @overload
    def __getitem__(self, position: int) -> str: ...
    @overload
    def __getitem__(self, position: slice) -> list[str]: ...
    def __getitem__(self, position: int | slice) -> str | list[str]:
        if isinstance(position, slice):
            return [self[i] for i in range(len(self))[position]]
        return self._decode(self._raw(position if 0 <= position < self._count else range(self._count)[position]))

    def __iter__(self) -> Iterator[str]:
        lines = self._decode(self._text[:]).split("\n")[:-1]
        if len(lines) != len(self):
            raise TableError(f"{self._path}: expected {len(self):,} lines, found {len(lines):,}")
        return iter(lines)

    def take(self, positions: list[int]) -> list[str]:
        text, offsets, decode = self._text, self._offsets, self._decode
        return [decode(text[offsets[i] : offsets[i + 1] - 1]) for i in positions]

    def first_text(self, count: int) -> str:
        return self._decode(self.first_lines(count))

    def first_lines(self, count: int) -> bytes:
        return self._text[: self._offsets[min(count, len(self))]]

    def extended(self, lines: Sequence[str]) -> "Lines":
        return Lines(*self._followed_by(lines), self._path)

    def _followed_by(self, lines: Sequence[str]) -> tuple[bytes, Array]:
        more = "".join(f"{line}\n" for line in lines).encode()
        offsets = np.append(self._offsets, len(self._text) + line_offsets(more)[1:].astype(np.uint64))
        return self._text[:] + more, offsets

    def _raw(self, position: int) -> bytes:
        return self._text[self._offsets[position] : self._offsets[position + 1] - 1]

    def _decode(self, raw: bytes) -> str:
        try:
            return raw.decode()
        except UnicodeDecodeError:
            raise TableError(f"{self._path}: not UTF-8, so the table is damaged; fetch or build it again") from None


class Keys(Lines):
    def __init__(self, text: Buffer, offsets: Array, path: Path, starts: Array, members: Array, by_lemma: bool) -> None:
        super().__init__(text, offsets, path)
        self._starts = starts.data
        self._members = members.data
        self._by_lemma = by_lemma

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and self.find(key) is not None

    def find(self, key: str) -> int | None:
        raw, text, offsets = key.encode("utf-8", "surrogatepass"), self._text, self._offsets
        for position in self._bucket(fold(raw, self._by_lemma)):
            if text[offsets[position] : offsets[position + 1] - 1] == raw:
                return position
        return None

    def alike(self, key: str) -> list[int]:
        """Positions, in order, of the keys equal to `key` but for ASCII case, spaces, hyphens and underscores.

        Among sense keys only the lemma is compared.
        """
        return list(self._alike(key).values())

    def in_any_case(self, key: str) -> dict[bytes, int]:
        """The keys that are `alike` with their positions, but letters beyond ASCII may differ in case too."""
        if key.isascii():
            return self._alike(key)
        casings = {key, key.lower(), key.casefold(), key.capitalize(), key.title(), key.upper()}
        return {other: position for casing in casings for other, position in self._alike(casing).items()}

    def with_other_cases(self, key: str) -> tuple[int, set[str]] | None:
        """The key's position, and the keys that are it `in_any_case`."""
        found = self.in_any_case(key)
        position = found.get(key.encode("utf-8", "surrogatepass"))
        return None if position is None else (position, {key} if len(found) == 1 else set(map(self._decode, found)))

    def _alike(self, key: str) -> dict[bytes, int]:
        text, offsets, by_lemma, found = self._text, self._offsets, self._by_lemma, {}
        for position in self._bucket(folded := fold(key.encode("utf-8", "surrogatepass"), by_lemma)):
            if fold(raw := text[offsets[position] : offsets[position + 1] - 1], by_lemma) == folded:
                found[raw] = position
        return found

    def extended(self, lines: Sequence[str]) -> "Keys":
        """The new keys join the buckets that there are."""
        starts = np.array(self._starts, np.int64)
        hashes = np.array([zlib.crc32(fold(key.encode(), self._by_lemma)) for key in lines], np.int64)
        order = np.argsort(buckets := hashes % (len(starts) - 1), kind="stable")
        members = np.insert(np.array(self._members, np.uint32), starts[buckets[order] + 1], len(self) + order)
        starts += np.bincount(buckets + 1, minlength=len(starts)).cumsum()
        return Keys(*self._followed_by(lines), self._path, starts, members, self._by_lemma)

    def _bucket(self, folded: bytes) -> list[int]:
        bucket = zlib.crc32(folded) % (len(self._starts) - 1)
        positions = self._members[self._starts[bucket] : self._starts[bucket + 1]].tolist()
        if positions and max(positions) >= self._count:
            return self._without_later(positions)
        return positions

    def _without_later(self, positions: list[int]) -> list[int]:
        raise TableError(f"{self._path}: the key index is damaged; fetch or build the table again")


class LeadingKeys(Keys):
    """The first of a column's keys, with the index of them all."""

    def _without_later(self, positions: list[int]) -> list[int]:
        return [position for position in positions if position < self._count]
