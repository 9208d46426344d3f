"""Exact search: every row is scored, a block at a time."""

from collections.abc import Callable

import numpy as np

from staticlookup._errors import TableError
from staticlookup._maths.linalg import Array, Floats, row_norms, unit

Selection = Array | range
Neighbours = tuple[Array, Floats]

_BLOCK_VALUES = 1 << 18  # rows that have to be gathered or widened stay in the processor's cache
_WIDE_BLOCK_VALUES = 1 << 22
_MAX_SCORES = 1 << 25
_MAX_QUERIES = 256
# BLAS rounds equal rows differently according to where they lie, by far less than this.
_ROUNDING = 1e-5

_SCORES_AT_ONCE = 1 << 23
_BLOCK_ROWS = 4096
_CSLS_NEIGHBOURS = 10
# A target's crowding is measured among so many of the source's commonest rows.
_CSLS_SOURCE_ROWS = 50_000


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


def fit_rotation(source: Floats, target: Floats, pairs: Array) -> Floats:
    """The orthogonal matrix that best turns the directions of `source[pairs[:, 0]]` to those of
    `target[pairs[:, 1]]` (Schönemann 1966). Where the widths differ, it is orthogonal along its shorter side."""
    cross = np.zeros((source.shape[1], target.shape[1]))
    for start in range(0, len(pairs), _BLOCK_ROWS):
        first, second = pairs[start : start + _BLOCK_ROWS].T
        cross += unit(source[first]).T @ unit(target[second])
    left, _, right = np.linalg.svd(cross, full_matrices=False)
    return np.asarray(left @ right, dtype=np.float32)


def nearest_rows(queries: Floats, rows: Floats, count: int, handicap: Floats | None = None) -> tuple[Array, Floats]:
    """For each query, best first, the `count` rows of highest cosine less their `handicap`, and those scores.

    This is plain numpy for the builder's sake: FAISS and torch in one process can crash on macOS.
    """
    count = min(int(count), len(rows))
    lengths = row_norms(rows)
    lengths[lengths == 0] = 1
    positions, scores = np.empty((len(queries), count), np.int64), np.empty((len(queries), count), np.float32)
    step = max(64, _SCORES_AT_ONCE // len(rows))
    for block in (slice(start, start + step) for start in range(0, len(queries), step)):
        cosines = unit(queries[block]) @ rows.T
        cosines /= lengths
        if handicap is not None:
            cosines -= handicap
        best = np.argpartition(cosines, -count, axis=1)[:, -count:]
        found = np.take_along_axis(cosines, best, axis=1)
        order = np.lexsort((best, -found), axis=1)
        positions[block], scores[block] = np.take_along_axis(best, order, 1), np.take_along_axis(found, order, 1)
    return positions, scores


def nearest_by_csls(queries: Floats, source: Floats, target: Floats, count: int) -> tuple[Array, Floats]:
    """The best rows of `target` for vectors of `source`, both in one space, by cross-domain similarity local scaling
    (Conneau et al. 2018): twice the cosine, less each side's mean cosine with its ten nearest on the other side."""
    query_crowding = nearest_rows(queries, target, _CSLS_NEIGHBOURS)[1].mean(axis=1, keepdims=True)
    target_crowding = nearest_rows(target, source[:_CSLS_SOURCE_ROWS], _CSLS_NEIGHBOURS)[1].mean(axis=1)
    positions, scores = nearest_rows(queries, target, count, target_crowding / 2)
    return positions, 2 * scores - query_crowding
