"""Exact search: every row is scored, a block at a time.

It is plain NumPy, so the builder can use it: FAISS and torch in one process can crash on macOS.
"""

from collections.abc import Callable, Sequence

import numpy as np

from staticlookup._errors import TableError
from staticlookup._maths.linalg import Array, Floats, blocks, direction, row_norms, unit

Selection = Array | range
Neighbours = tuple[Array, Floats]

_BLOCK_VALUES = 1 << 18  # rows that have to be gathered or widened stay in the processor's cache
_WIDE_BLOCK_VALUES = 1 << 22
_MAX_SCORES = 1 << 25
_MAX_QUERIES = 256
# BLAS rounds equal rows differently according to where they lie, by far less than this.
_ROUNDING = 1e-5

_SCORES_AT_ONCE = 1 << 23
_FEWEST_QUERIES = 64
_GROUP = 32
_WORTH_GROUPING = 4 * _GROUP  # scores to each that is wanted
_CSLS_NEIGHBOURS = 10
# A target's CSLS penalty is measured among so many of the source's commonest rows.
_CSLS_SOURCE_ROWS = 50_000


class RowReader:
    """Searches a matrix that `take` reads piece by piece as float32. Equal rows tie, and the earlier comes first.

    `in_place` says that a slice of the matrix costs no copy.
    """

    def __init__(self, take: Callable[[Array | slice], Floats], shape: tuple[int, int], name: str, in_place: bool):
        self.take = take
        self.count, self.dimensions = shape
        self._name = name
        self._in_place = in_place
        # Filled in as rows are first read. Threads that race write the same values.
        self._norms = np.zeros(self.count, np.float32)

    @classmethod
    def of(cls, matrix: Array, name: str) -> "RowReader":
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
                    found = np.concatenate([positions[i, :kept], contenders(scores, k, segment)])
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

    def ranked(self, row: int, positions: list[int]) -> tuple[list[int], list[float]]:
        """Orders these positions by their cosines with `row`, as `nearest` would."""
        listed = np.array(positions)
        ordered, cosines = best(listed, self.rescore(self.directions([row])[0], listed), len(listed))
        return ordered.tolist(), cosines.tolist()

    def directions(self, positions: Sequence[int]) -> Floats:
        """Gives the `direction` of a few rows."""
        self._measure(rows := self.take(np.array(positions)))
        return np.array(list(map(direction, rows)))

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

    @np.errstate(all="ignore")
    def _measure(self, rows: Floats) -> Floats:
        """Lengths to divide by: 1 for a zero row, whose cosines are then 0."""
        norms: Floats = np.sqrt(np.vecdot(rows, rows))
        if not norms.max() < np.inf:
            raise self._not_finite()
        norms[norms == 0] = 1
        return norms

    def _not_finite(self) -> TableError:
        return TableError(f"{self._name}: a vector holds NaN or infinity; fetch or build the table again")


def best(positions: Array, cosines: Floats, k: int) -> Neighbours:
    order = np.lexsort((positions, -cosines))[:k]
    return positions[order], cosines[order]


def as_index(selection: Selection) -> Array | slice:
    return slice(selection.start, selection.stop) if isinstance(selection, range) else selection


def contenders(scores: Floats, k: int, segment: Selection) -> Array:
    """The rows that may be among the best `k` once they are scored again."""
    highest = _group_maxima(scores) if len(scores) > _WORTH_GROUPING * k else scores
    floor = np.partition(highest, -k)[-k] if k < len(scores) else -1
    chosen = np.flatnonzero(scores >= floor - _ROUNDING)
    return chosen + segment.start if isinstance(segment, range) else segment[chosen]


def _bounded(cosines: Floats) -> Floats:
    np.minimum(cosines, 1, out=cosines)
    return np.maximum(cosines, -1, out=cosines)


def nearest_rows(
    queries: Floats, rows: Floats, count: int, *, cosine: bool = True, penalties: Floats | None = None
) -> Neighbours:
    """For each query, best first, the `count` rows that score highest, and those scores.

    The score is the cosine, or else the dot product, which saves measuring rows of unit length. Each row's penalty is
    taken off. Rounding decides among equal rows, so this suits large batches, where `RowReader.nearest` is slower.
    """
    count = min(int(count), len(rows))
    if cosine:
        lengths = row_norms(rows)
        lengths[lengths == 0] = 1
    positions, found = np.empty((len(queries), count), np.int64), np.empty((len(queries), count), np.float32)
    for block in blocks(len(queries), max(_FEWEST_QUERIES, _SCORES_AT_ONCE // len(rows))):
        scores = (unit(queries[block]) if cosine else queries[block]) @ rows.T
        if cosine:
            scores /= lengths
        if penalties is not None:
            scores -= penalties
        columns = _highest(scores, count)
        highest = np.take_along_axis(scores, columns, axis=1)
        order = np.lexsort((columns, -highest), axis=1)
        positions[block], found[block] = np.take_along_axis(columns, order, 1), np.take_along_axis(highest, order, 1)
    return positions, found


def _highest(scores: Floats, count: int) -> Array:
    """The columns of each row's `count` highest scores, in no order."""
    if count == 1:
        return np.asarray(scores.argmax(axis=1)[:, None])
    if scores.shape[1] <= _WORTH_GROUPING * count:
        return np.argpartition(scores, -count, axis=1)[:, -count:]
    # They lie in the groups with the highest maxima, or among the columns left over.
    maxima = _group_maxima(scores)
    groups = maxima.shape[1]
    members = (_highest(maxima, count)[:, :, None] + groups * np.arange(_GROUP)).reshape(len(scores), -1)
    columns = np.hstack([members, np.tile(np.arange(groups * _GROUP, scores.shape[1]), (len(scores), 1))])
    return np.take_along_axis(columns, _highest(np.take_along_axis(scores, columns, axis=1), count), axis=1)


def _group_maxima(scores: Floats) -> Floats:
    """The highest of each group of evenly spaced columns, which is far quicker to find than a partition."""
    whole = scores[..., : scores.shape[-1] // _GROUP * _GROUP]
    return np.asarray(whole.reshape(*scores.shape[:-1], _GROUP, -1).max(axis=-2))


def nearest_by_csls(queries: Floats, source: Floats, target: Floats, count: int) -> Neighbours:
    """The best rows of `target` for vectors of `source`, both in one space, by cross-domain similarity local scaling
    (Conneau et al. 2018): twice the cosine, less each side's mean cosine with its ten nearest on the other side."""
    query_penalties = nearest_rows(queries, target, _CSLS_NEIGHBOURS)[1].mean(axis=1, keepdims=True)
    target_penalties = nearest_rows(target, source[:_CSLS_SOURCE_ROWS], _CSLS_NEIGHBOURS)[1].mean(axis=1)
    positions, scores = nearest_rows(queries, target, count, penalties=target_penalties / 2)
    return positions, 2 * scores - query_penalties
