"""The search of one part of a table."""

from collections.abc import Iterator

import numpy as np

from staticlookup._arrays import Array, Floats, row_norms
from staticlookup._format.read import StoredPart

_BLOCK_VALUES = 1 << 22


class Searcher:
    """`among` is a slice or distinct positions. Queries have unit length; a zero vector has cosine 0 with all."""

    def __init__(self, part: StoredPart) -> None:
        self._part = part

    def nearest(
        self, queries: Floats, k: int, *, exact: bool = False, among: Array | slice | None = None
    ) -> tuple[Array, Floats]:
        """Positions in the part and cosines of each query's `k` nearest rows: best first, ties by position."""
        candidates = np.arange(len(self._part))[slice(None) if among is None else among]
        candidates.sort()
        k = min(k, len(candidates))
        positions, cosines = np.empty((len(queries), k), np.int64), np.empty((len(queries), k), np.float32)
        for start in range(0, len(queries) if k else 0, 64):
            block = self.cosines(queries[start : start + 64], None if among is None else candidates)
            for i, scores in enumerate(block, start):
                best = np.flatnonzero(scores >= np.partition(scores, -k)[-k])
                best = best[np.argsort(-scores[best], kind="stable")[:k]]
                positions[i], cosines[i] = candidates[best], scores[best]
        return positions, cosines

    def cosines(self, queries: Floats, among: Array | slice | None = None) -> Floats:
        """The cosine of each query with each row, in the order of `among`."""
        blocks = [np.empty((len(queries), 0), np.float32)]
        for rows in self._blocks(among):
            norms = row_norms(rows)
            blocks.append(queries @ rows.T / np.where(norms > 0, norms, 1))
        return np.concatenate(blocks, axis=1).clip(-1, 1)

    def _blocks(self, among: Array | slice | None) -> Iterator[Floats]:
        step = _BLOCK_VALUES // self._part.table.manifest.dimensions
        chosen = None if among is None else np.arange(len(self._part))[among]
        for start in range(0, len(self._part if chosen is None else chosen), step):
            yield self._part.take(slice(start, start + step) if chosen is None else chosen[start : start + step])
