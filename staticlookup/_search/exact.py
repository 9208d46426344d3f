"""Exact search: every row is scored, a block at a time."""

from collections.abc import Callable

import numpy as np

from staticlookup._arrays import Array, Floats
from staticlookup._errors import TableError

Selection = Array | range
Neighbours = tuple[Array, Floats]

_BLOCK_VALUES = 1 << 18  # rows that have to be gathered or widened stay in the processor's cache
_WIDE_BLOCK_VALUES = 1 << 22
_MAX_SCORES = 1 << 25
_MAX_QUERIES = 256
# BLAS rounds equal rows differently according to where they lie, by far less than this.
_ROUNDING = 1e-5


class Rows:
    """A matrix that `take` reads piece by piece as float32. `in_place` says that a slice of it costs no copy."""

    def __init__(self, take: Callable[[Array | slice], Floats], shape: tuple[int, int], name: str, in_place: bool):
        self.take = take
        self.count, self.dimensions = shape
        self._name = name
        self._in_place = in_place
        # Filled in as rows are first read. Threads that race write the same values.
        self._norms = np.zeros(self.count, np.float32)

    @classmethod
    def of(cls, matrix: Array, name: str) -> "Rows":
        return cls(lambda block: np.ascontiguousarray(matrix[block], np.float32), matrix.shape, name, in_place=True)

    def nearest(self, queries: Floats, k: int, among: Selection) -> Neighbours:
        """The `k` best of `among`, which has at least that many."""
        positions, cosines = np.empty((len(queries), k), np.int64), np.empty((len(queries), k), np.float32)
        for start in range(0, len(queries), _MAX_QUERIES):
            group = queries[start : start + _MAX_QUERIES]
            step = _MAX_SCORES // len(group)
            for first in range(0, len(among), step):
                segment, kept = among[first : first + step], min(k, first)
                for i, scores in enumerate(self.cosines(group, segment), start):
                    found = np.concatenate([positions[i, :kept], _contenders(scores, k, segment)])
                    filled = min(k, len(found))
                    positions[i, :filled], cosines[i, :filled] = best(found, self.rescore(queries[i], found), k)
        return positions, cosines

    def rescore(self, query: Floats, positions: Array) -> Floats:
        """Cosines taken one row at a time, so that a row's score is the same on every path and in every batch."""
        cosines = np.empty(len(positions), np.float32)
        step = _BLOCK_VALUES // self.dimensions
        for start in range(0, len(positions), step):
            rows = self.take(positions[start : start + step])
            norms = self._measure(rows)
            np.divide(np.vecdot(rows, query), norms, out=cosines[start : start + step])
        return _bounded(cosines)

    def cosines(self, queries: Floats, among: Selection) -> Floats:
        cosines = np.empty((len(queries), len(among)), np.float32)
        wide = len(queries) > 1 or (self._in_place and isinstance(among, range))
        step = (_WIDE_BLOCK_VALUES if wide else _BLOCK_VALUES) // self.dimensions
        for start in range(0, len(among), step):
            block = as_index(among[start : start + step])
            rows, scores = self.take(block), cosines[:, start : start + step]
            norms = self._norms_of(block, rows)
            np.matmul(queries, rows.T, out=scores)
            scores /= norms
        return _bounded(cosines)

    def units(self, block: Array | slice) -> Floats:
        rows = self.take(block)
        return rows / self._norms_of(block, rows)[:, None]

    def _norms_of(self, block: Array | slice, rows: Floats) -> Floats:
        norms: Floats = self._norms[block]
        if not norms.all():
            self._norms[block] = norms = self._measure(rows)
        return norms

    def _measure(self, rows: Floats) -> Floats:
        """Lengths to divide by: 1 for a zero row, whose cosines are then 0."""
        with np.errstate(all="ignore"):
            norms: Floats = np.sqrt(np.vecdot(rows, rows))
        if not norms.max() < np.inf:
            raise TableError(f"{self._name}: a vector holds NaN or infinity; fetch or build the table again")
        norms[norms == 0] = 1
        return norms


def best(positions: Array, cosines: Floats, k: int) -> Neighbours:
    order = np.lexsort((positions, -cosines))[:k]
    return positions[order], cosines[order]


def as_index(selection: Selection) -> Array | slice:
    return slice(selection.start, selection.stop) if isinstance(selection, range) else selection


def _contenders(scores: Floats, k: int, segment: Selection) -> Array:
    floor = np.partition(scores, -k)[-k] if k < len(scores) else -1
    chosen = np.flatnonzero(scores >= floor - _ROUNDING)
    return chosen + segment.start if isinstance(segment, range) else segment[chosen]


def _bounded(cosines: Floats) -> Floats:
    np.minimum(cosines, 1, out=cosines)
    return np.maximum(cosines, -1, out=cosines)
