"""Lists of lists as flat arrays, and lists of text as tensors."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np

from staticlookup._maths.linalg import Array

Columns = TypeVar("Columns", bound=tuple[Array, ...])


def ranges(starts: Array, lengths: Array) -> Array:
    """`range(start, start + length)` for each pair, end to end."""
    return np.arange(lengths.sum()) + np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)  # type: ignore[no-any-return]


def joined(tables: Sequence[Columns]) -> Columns:
    """Named tuples of arrays, end to end."""
    return type(tables[0])(*map(np.concatenate, zip(*tables, strict=True)))


def ranks(sorted_groups: Array) -> Array:
    """Each entry's place in its group."""
    sizes = np.bincount(sorted_groups)
    return ranges(np.zeros_like(sizes), sizes)


class Ragged(NamedTuple):
    """List `i` is `values[bounds[i]:bounds[i + 1]]`."""

    bounds: Array
    values: Array

    @staticmethod
    def of(lists: Sequence[Sequence[int]]) -> "Ragged":
        return Ragged(np.cumsum([0, *map(len, lists)]), np.fromiter(chain.from_iterable(lists), np.int64))

    @staticmethod
    def grouped(owners: Array, values: Array, count: int) -> "Ragged":
        bounds = np.concatenate([[0], np.bincount(owners, minlength=count).cumsum()])
        return Ragged(bounds, values[np.argsort(owners, kind="stable")])

    def expand(self, chosen: Array) -> tuple[Array, Array]:
        """The values of the chosen lists, and for each its place in `chosen`: places first."""
        lengths = self.bounds[chosen + 1] - self.bounds[chosen]
        return np.repeat(np.arange(len(chosen)), lengths), self.values[ranges(self.bounds[chosen], lengths)]


def pack_lines(lines: Iterable[str]) -> Array:
    return np.frombuffer("\n".join(lines).encode(), np.uint8)


def unpack_lines(packed: Array) -> list[str]:
    return packed.tobytes().decode().split("\n") if len(packed) else []
