"""Search of 4-bit rows: FAISS's fast scan reads every row's own codes, and the best are scored again exactly.

There is no index to build or tune. FAISS only copies the codes into its order, once.
"""

from typing import Any

import numpy as np

from staticlookup._maths.linalg import INT4_LEVELS, Array, Floats
from staticlookup._search.exact import Neighbours, RowReader, Selection, as_index, best
from staticlookup._search.scan import one_faiss_thread, spread

# FAISS adds up a row's terms in 16 bits.
MOST_DIMENSIONS = 360
_SPARE_CANDIDATES = 14
_DEEPER = 4
_GROUP = 48
# An estimate is off by about 0.002, since the terms are rounded to 8 bits and the codes' lengths differ slightly.
_CLEARANCE = 0.008


class FlatSearch:
    """`codes` are those of the rows at the positions `covered`, and no query may ask for another."""

    def __init__(self, rows: RowReader, covered: Array, codes: Array) -> None:
        import faiss

        self._faiss: Any = faiss
        self._rows = rows
        self._covered = covered
        width = 2 * codes.shape[1]
        # One quantiser to each dimension, all with the same levels.
        self._plain = faiss.IndexPQ(width, width, 4, faiss.METRIC_INNER_PRODUCT)
        levels = np.tile(INT4_LEVELS / np.float32(np.sqrt(rows.dimensions)), width)
        faiss.copy_array_to_vector(levels, self._plain.pq.centroids)
        self._plain.is_trained = True
        self._plain.add_sa_codes(np.ascontiguousarray(codes))
        self._scanner = self._faiss.IndexPQFastScan(self._plain)

    def nearest(self, queries: Floats, k: int, among: Selection) -> Neighbours:
        positions, cosines = np.empty((len(queries), k), np.int64), np.empty((len(queries), k), np.float32)
        allowed = None
        if len(among) < len(self._covered):
            allowed = np.zeros(self._rows.count, np.bool_)
            allowed[as_index(among)] = True
        depth = (k + _SPARE_CANDIDATES) * len(self._covered) // len(among)

        def attempt(group: list[int]) -> list[int]:
            """Answer these queries, and return those in doubt."""
            doubtful = []
            for i, estimates, found in zip(group, *self._scan(queries[group], depth), strict=True):
                found = self._covered[found[found >= 0]]
                found = found if allowed is None else found[allowed[found]]
                nearest, scores = best(found, self._rows.rescore(queries[i], found), k)
                if len(scores) == k and scores[-1] > estimates[-1] + _CLEARANCE:
                    positions[i], cosines[i] = nearest, scores
                else:
                    doubtful.append(i)
            return doubtful

        pending, threads = list(range(len(queries))), self._faiss.omp_get_max_threads()
        while pending and depth <= len(self._covered) // 8:
            groups = [pending[start : start + _GROUP] for start in range(0, len(pending), _GROUP)]
            pending = [i for doubtful in spread(attempt, groups, threads) for i in doubtful]
            depth *= _DEEPER
        if pending:
            positions[pending], cosines[pending] = self._rows.nearest(queries[pending], k, among)
        return positions, cosines

    def _scan(self, queries: Floats, depth: int) -> tuple[Floats, Array]:
        if self._rows.dimensions % 2:
            queries = np.pad(queries, ((0, 0), (0, 1)))
        with one_faiss_thread():
            found: tuple[Floats, Array] = self._scanner.search(queries, depth)
        return found
