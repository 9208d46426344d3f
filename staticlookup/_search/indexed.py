"""Search through an index: scan the codes, re-rank the best exactly, and look harder where the answer is in doubt."""

import math
from pathlib import Path

import numpy as np

from staticlookup._arrays import Array, Floats
from staticlookup._search.exact import Neighbours, Rows, Selection, as_index, best
from staticlookup._search.index import Index, damaged
from staticlookup._search.probing import CALIBRATED_K
from staticlookup._search.scan import Scanner
from staticlookup._search.threads import spread

_MAX_GROUP = 64
_MAX_CANDIDATES = 1 << 20
_DEEPER = 5
_CLEARANCE = 3.0


class IndexedSearch:
    def __init__(self, rows: Rows, index: Index, path: Path) -> None:
        self._rows = rows
        self._index = index
        self._path = path
        self._scanner = Scanner(index)
        # Half of an estimate's usual error. Copies of one row have no scatter, but their estimate is no surer for it.
        self._least_scatter = 0.1 * float(index.levels[-1])

    def nearest(self, queries: Floats, k: int, among: Selection) -> Neighbours:
        positions, cosines = np.empty((len(queries), k), np.int64), np.empty((len(queries), k), np.float32)
        planned = max(k, CALIBRATED_K)
        probes, depth = self._index.probes, math.ceil(self._index.depth * planned / CALIBRATED_K)
        allowed = None
        if len(among) < self._rows.count:
            mask = np.zeros(self._rows.count, np.bool_)
            mask[as_index(among)] = True
            allowed = np.packbits(mask, bitorder="little")

        def attempt(group: list[int]) -> list[int]:
            """Answer these queries, and return those in doubt."""
            doubtful = []
            scanned = self._scanner.scan(queries[group], planned, probes, depth, allowed)
            for i, candidates in zip(group, scanned, strict=True):
                if answer := self._rerank(queries[i], candidates, k):
                    positions[i], cosines[i] = answer
                else:
                    doubtful.append(i)
            return doubtful

        pending, threads = list(range(len(queries))), self._scanner.threads
        # Re-ranking more than this costs as much as scoring every row.
        while pending and depth <= len(among) // 8:
            size = max(1, min(_MAX_GROUP, _MAX_CANDIDATES // depth, math.ceil(len(pending) / threads)))
            groups = [pending[start : start + size] for start in range(0, len(pending), size)]
            pending = [i for doubtful in spread(attempt, groups, threads) for i in doubtful]
            probes, depth = len(self._index.sizes), depth * _DEEPER
        if pending:
            positions[pending], cosines[pending] = self._rows.nearest(queries[pending], k, among)
        return positions, cosines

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
        return (positions[:k], cosines[:k]) if cosines[-1] > mean + _CLEARANCE * scatter else None
