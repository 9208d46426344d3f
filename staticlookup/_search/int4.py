"""Scoring and searching 4-bit rows as they are stored, where `_int4.c` was compiled.

With AVX2, a search reads only the rows' signs, a quarter of their bytes. Those estimate each cosine with an error of
known size (RaBitQ; Gao and Long 2024). Each row that might reach the best is then scored in whole numbers, and the few
that are left are scored exactly. So a query with no clear neighbours costs more, and is answered as well.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any

import numpy as np

from staticlookup._forking import cached_property
from staticlookup._maths.linalg import INT4_LEVELS, Array, Floats, blocks
from staticlookup._search.exact import Neighbours, RowReader, Selection
from staticlookup._search.threads import spread, thread_count

_MOST_DIMENSIONS = 4_096
_QUERIES_TO_A_TASK = 32
_ROWS_AT_ONCE = 4_096

_Rows: Any = None
with suppress(ImportError):
    _Rows = import_module("staticlookup._search._int4").Rows


def is_compiled_for(dimensions: int) -> bool:
    return _Rows is not None and dimensions <= _MOST_DIMENSIONS


def can_scan_signs() -> bool:
    return hasattr(_Rows, "nearest")


class Int4Reader(RowReader):
    """`stored` gives the codes and the scales of the rows that `take` decodes."""

    def __init__(
        self,
        take: Callable[[Array | slice], Floats],
        stored: Callable[[Array | slice], list[Array]],
        shape: tuple[int, int],
        name: str,
    ) -> None:
        super().__init__(take, shape, name, in_place=False)
        self._stored = stored

    def rescore(self, query: Floats, positions: Array) -> Floats:
        cosines = np.empty(len(positions), np.float32)
        try:
            for block in blocks(len(positions), _ROWS_AT_ONCE):
                self._compiled(positions[block]).cosines(query, cosines[block])
        except FloatingPointError:
            raise self._not_finite() from None
        return cosines

    def ranked(self, row: int, positions: list[int]) -> tuple[list[int], list[float]]:
        try:
            ranked: tuple[list[int], list[float]] = self._all.ranked(row, positions)
        except FloatingPointError:
            raise self._not_finite() from None
        return ranked

    def directions(self, positions: Sequence[int]) -> Floats:
        directions = np.empty((len(positions), self.dimensions), np.float32)
        try:
            self._all.directions(list(positions), directions)
        except FloatingPointError:
            raise self._not_finite() from None
        return directions

    def scan(self, queries: Floats, k: int, among: Selection) -> Neighbours:
        """Does as `nearest` does, by the rows' signs."""
        allowed = (among.start, among.stop, b"") if isinstance(among, range) else (0, 0, np.ascontiguousarray(among))
        positions, cosines = np.empty((len(queries), k), np.int64), np.empty((len(queries), k), np.float32)
        nearest = self._all.nearest
        try:
            if len(queries) <= _QUERIES_TO_A_TASK:
                nearest(queries, k, *allowed, positions, cosines)
            else:
                tasks = blocks(len(queries), _QUERIES_TO_A_TASK)
                spread(lambda i: nearest(queries[i], k, *allowed, positions[i], cosines[i]), tasks, thread_count())
        except FloatingPointError:
            raise self._not_finite() from None
        return positions, cosines

    @cached_property
    def _all(self) -> Any:
        return self._compiled(slice(self.count))

    def _compiled(self, positions: Array | slice) -> Any:
        codes, scales = self._stored(positions)
        return _Rows(codes, np.asarray(scales, np.float32), INT4_LEVELS, self.dimensions)
