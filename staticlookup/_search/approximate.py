"""Approximate search: FAISS scans short codes for candidates, which are then scored exactly.

A query whose answer is uncertain is tried again with more candidates, and in the end by exact search.
"""

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from staticlookup._maths.linalg import INT4_LEVELS, Array, Floats
from staticlookup._search.exact import Neighbours, RowReader, Selection, as_index, best
from staticlookup._search.ivf import CALIBRATED_K, Index, damaged
from staticlookup._search.scan import Scanner, faiss_threads, one_faiss_thread, spread

_MAX_CANDIDATES = 1 << 20

_INDEX_GROWTH = 5
_INDEX_GROUP = 64
_CLEARANCE_IN_DEVIATIONS = 3.0

# FAISS adds up a row's terms in 16 bits.
MOST_DIMENSIONS = 360
_FLAT_GROWTH = 4
_FLAT_GROUP = 48
_SPARE_CANDIDATES = 14
# An estimate is off by about 0.002, since the terms are rounded to 8 bits and the codes' lengths differ slightly.
_CLEARANCE_IN_COSINE = 0.008

# Takes some queries and how many candidates to scan for, and gives each one's answer, or None if that is uncertain.
Attempt = Callable[[Floats, int], list[Neighbours | None]]


class IndexedSearch:
    def __init__(self, rows: RowReader, index: Index, path: Path) -> None:
        self._rows = rows
        self._index = index
        self._path = path
        self._scanner = Scanner(index)
        # Half of an estimate's usual error. Copies of one row have no scatter, but their estimate is no surer for it.
        self._least_scatter = 0.1 * float(index.levels[-1])

    def nearest(self, queries: Floats, k: int, among: Selection) -> Neighbours:
        planned = max(k, CALIBRATED_K)
        first_depth = math.ceil(self._index.depth * planned / CALIBRATED_K)
        allowed = np.packbits(_mask(self._rows, among), bitorder="little") if len(among) < self._rows.count else None

        def attempt(group: Floats, depth: int) -> list[Neighbours | None]:
            probes = self._index.probes if depth == first_depth else len(self._index.sizes)
            scanned = self._scanner.scan(group, planned, probes, depth, allowed)
            return [self._rerank(query, candidates, k) for query, candidates in zip(group, scanned, strict=True)]

        depths = _depths(first_depth, _INDEX_GROWTH, len(among))
        return _until_certain(attempt, depths, _INDEX_GROUP, self._rows, queries, k, among)

    def _rerank(self, query: Floats, candidates: Array, k: int) -> Neighbours | None:
        """The best `k`, unless rows that the scan passed over may well be better.

        Those rows resemble the later candidates, so the answer must stand clear of the scatter of their true cosines.
        """
        if candidates[-1] == -1:
            return None
        if candidates.view(np.uint64).max() >= self._rows.count:
            raise damaged(self._path, "it names a row that does not exist")
        scores = self._rows.rescore(query, candidates)
        positions, cosines = best(candidates, scores, max(k, 10))
        if (positions[1:] == positions[:-1]).any():
            raise damaged(self._path, "it names a row twice")
        later = scores[len(scores) // 2 :]
        mean = float(later.sum()) / len(later)
        deviations = later - mean
        scatter = max(math.sqrt(deviations.dot(deviations) / len(later)), self._least_scatter)
        return (positions[:k], cosines[:k]) if cosines[-1] > mean + _CLEARANCE_IN_DEVIATIONS * scatter else None


class FlatSearch:
    """Scans the 4-bit rows of a table by their own codes, so there is no index to build or tune.

    `codes` are those of the rows at the positions `covered`, and no query may ask for another.
    """

    def __init__(self, rows: RowReader, covered: Array, codes: Array) -> None:
        import faiss

        self._rows = rows
        self._covered = covered
        width = 2 * codes.shape[1]
        # One quantiser to each dimension, all with the same levels.
        self._plain: Any = faiss.IndexPQ(width, width, 4, faiss.METRIC_INNER_PRODUCT)
        levels = np.tile(INT4_LEVELS / np.float32(np.sqrt(rows.dimensions)), width)
        faiss.copy_array_to_vector(levels, self._plain.pq.centroids)
        self._plain.is_trained = True
        self._plain.add_sa_codes(np.ascontiguousarray(codes))
        self._scanner: Any = faiss.IndexPQFastScan(self._plain)  # type: ignore[arg-type, unused-ignore]

    def nearest(self, queries: Floats, k: int, among: Selection) -> Neighbours:
        allowed = _mask(self._rows, among) if len(among) < len(self._covered) else None

        def attempt(group: Floats, depth: int) -> list[Neighbours | None]:
            with one_faiss_thread():
                scanned = self._scanner.search(np.pad(group, ((0, 0), (0, 1))) if group.shape[1] % 2 else group, depth)
            answers: list[Neighbours | None] = []
            for query, estimates, found in zip(group, *scanned, strict=True):
                found = self._covered[found[found >= 0]]
                found = found if allowed is None else found[allowed[found]]
                positions, cosines = best(found, self._rows.rescore(query, found), k)
                is_certain = len(cosines) == k and cosines[-1] > estimates[-1] + _CLEARANCE_IN_COSINE
                answers.append((positions, cosines) if is_certain else None)
            return answers

        depths = _depths((k + _SPARE_CANDIDATES) * len(self._covered) // len(among), _FLAT_GROWTH, len(self._covered))
        return _until_certain(attempt, depths, _FLAT_GROUP, self._rows, queries, k, among)


def _depths(depth: int, growth: int, count: int) -> Iterator[int]:
    while depth <= count // 8:  # re-ranking more costs as much as scoring every row
        yield depth
        depth *= growth


def _until_certain(
    attempt: Attempt, depths: Iterator[int], most: int, rows: RowReader, queries: Floats, k: int, among: Selection
) -> Neighbours:
    """Attempts at each depth, `most` queries at a time, those that are still uncertain."""
    positions, cosines = np.empty((len(queries), k), np.int64), np.empty((len(queries), k), np.float32)

    def uncertain_among(group: list[int]) -> list[int]:
        uncertain = []
        for i, answer in zip(group, attempt(queries[group], depth), strict=True):
            if answer is None:
                uncertain.append(i)
            else:
                positions[i], cosines[i] = answer
        return uncertain

    pending, threads = list(range(len(queries))), faiss_threads()
    while pending and (depth := next(depths, 0)):
        size = max(1, min(most, _MAX_CANDIDATES // depth, math.ceil(len(pending) / threads)))
        groups = [pending[start : start + size] for start in range(0, len(pending), size)]
        pending = [i for uncertain in spread(uncertain_among, groups, threads) for i in uncertain]
    if pending:
        positions[pending], cosines[pending] = rows.nearest(queries[pending], k, among)
    return positions, cosines


def _mask(rows: RowReader, among: Selection) -> Array:
    mask = np.zeros(rows.count, np.bool_)
    mask[as_index(among)] = True
    return mask
