"""Texts in other words: each in turn joins the nearest kept text that it does not disagree with, or is kept itself.

No list of pairs is made, so many texts that are all alike cost no more than as many different ones.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from staticlookup._maths.linalg import Array, Floats, blocks
from staticlookup._search.scan import faiss_can_load, one_faiss_thread, spread
from staticlookup.documents._rows import nearest, threads

MOST_COMPARED_IN_FULL = 30_000
_STEP = 1024
_CANDIDATES = 4
_PROBED_LISTS = 4
_LISTS_TO_A_ROOT = 2
_ROWS_TO_A_CENTRE = 25


class _KeptInFull:
    """Compares a text with every one that was kept."""

    def __init__(self, vectors: Floats) -> None:
        self._vectors = np.empty_like(vectors)
        self._count = 0

    def add(self, vectors: Floats) -> None:
        self._vectors[self._count : self._count + len(vectors)] = vectors
        self._count += len(vectors)

    def nearest(self, queries: Floats) -> tuple[Array, Floats]:
        return nearest(queries, self._vectors[: self._count], min(_CANDIDATES, self._count))


class _KeptInLists:
    """Sorts the kept texts into lists by k-means, and compares a text with those in its nearest few lists."""

    def __init__(self, vectors: Floats) -> None:
        import faiss

        lists = _LISTS_TO_A_ROOT * math.isqrt(len(vectors))
        sample = vectors[np.random.default_rng(0).permutation(len(vectors))[: lists * _ROWS_TO_A_CENTRE]]
        index: Any = faiss.index_factory(sample.shape[1], f"IVF{lists},Flat", faiss.METRIC_INNER_PRODUCT)
        index.cp.min_points_per_centroid = 1  # or FAISS prints a warning
        index.nprobe = _PROBED_LISTS
        index.max_codes = 4 * _PROBED_LISTS * len(vectors) // lists  # texts with one vector would fill one list
        self._index: Any = index
        with one_faiss_thread():
            self._index.train(sample)

    def add(self, vectors: Floats) -> None:
        with one_faiss_thread():
            self._index.add(vectors)

    def nearest(self, queries: Floats) -> tuple[Array, Floats]:
        with one_faiss_thread():
            cosines, positions = self._index.search(queries, _CANDIDATES)
        return positions, cosines


def find_rewordings(
    vectors: Floats, score: Callable[[int, int, float], float], threshold: float, exact: bool
) -> Iterator[tuple[int, float]]:
    """For each text, the one that it joins or else itself, and its score. `score` takes two texts and their cosine."""
    is_exact = exact or len(vectors) <= MOST_COMPARED_IN_FULL or not faiss_can_load()
    kept = _KeptInFull(vectors) if is_exact else _KeptInLists(vectors)
    kept_rows: list[int] = []
    for step in blocks(len(vectors), _STEP):
        batch = vectors[step]
        near: list[list[tuple[float, int]]] = [[] for _ in batch]
        if kept_rows:
            found = spread(kept.nearest, np.array_split(batch, min(threads(), len(batch))), threads())
            positions, cosines = map(np.concatenate, zip(*found, strict=True))
            for i, rank in np.argwhere(cosines >= threshold).tolist():
                near[i].append((float(cosines[i, rank]), kept_rows[positions[i, rank]]))
        among, is_kept = batch @ batch.T, np.zeros(len(batch), bool)
        for i, row in enumerate(range(step.start, step.start + len(batch))):
            close = np.flatnonzero(is_kept & (among[i] >= threshold))
            near[i] += [
                (float(among[i, j]), step.start + int(j)) for j in close[np.argsort(-among[i, close])][:_CANDIDATES]
            ]
            scored = ((other, score(other, row, cosine)) for cosine, other in sorted(near[i])[::-1][:_CANDIDATES])
            joined = next((each for each in scored if each[1] >= threshold), (row, 1.0))
            is_kept[i] = joined[0] == row
            yield joined
        kept.add(batch[is_kept])
        kept_rows += (step.start + np.flatnonzero(is_kept)).tolist()
