"""Near-duplicates: each text in turn joins the most similar text that was kept, or is kept itself.

No list of pairs is made, so a million copies of one text cost no more than a million different texts.
"""

import math
from collections.abc import Sequence
from typing import Any
from zlib import crc32

import numpy as np

from staticlookup._arrays import Array, Floats, unit
from staticlookup._maths.rows import blocks
from staticlookup._search.scan import faiss_can_load
from staticlookup._search.threads import one_faiss_thread, spread
from staticlookup._text.words import split_words
from staticlookup.documents._encoding import PASSAGE_CHARACTERS
from staticlookup.documents._progress import progress_bar
from staticlookup.documents._rows import Rows, nearest, threads

MOST_COMPARED_IN_FULL = 30_000
_STEP = 1024
_PROBED_LISTS = 4
_LISTS_TO_A_ROOT = 2
_ROWS_TO_A_CENTRE = 25
_ROUNDING = 1e-5


class _KeptInFull:
    """Compares a text with every one that was kept."""

    def __init__(self, rows: Rows) -> None:
        self._vectors = np.empty((len(rows), rows.blocks[0].vectors.shape[1]), np.float32)
        self._count = 0

    def add(self, vectors: Floats) -> None:
        self._vectors[self._count : self._count + len(vectors)] = vectors
        self._count += len(vectors)

    def nearest(self, queries: Floats) -> tuple[Array, Floats]:
        return nearest(queries, self._vectors[: self._count], 1)


class _KeptInLists:
    """Sorts the kept texts into lists by k-means, and compares a text with those in its nearest few lists."""

    def __init__(self, rows: Rows) -> None:
        import faiss

        lists = _LISTS_TO_A_ROOT * math.isqrt(len(rows))
        sample = rows.sample(lists * _ROWS_TO_A_CENTRE, np.random.default_rng(0))
        index: Any = faiss.index_factory(sample.shape[1], f"IVF{lists},Flat", faiss.METRIC_INNER_PRODUCT)
        index.cp.min_points_per_centroid = 1  # or FAISS prints a warning
        index.nprobe = _PROBED_LISTS
        self._index: Any = index
        with one_faiss_thread():
            self._index.train(sample)

    def add(self, vectors: Floats) -> None:
        with one_faiss_thread():
            self._index.add(vectors)

    def nearest(self, queries: Floats) -> tuple[Array, Floats]:
        with one_faiss_thread():
            cosines, positions = self._index.search(queries, 1)
        return positions, cosines


def find_duplicates(texts: Sequence[str], rows: Rows, threshold: float, exact: bool, progress: bool) -> list[list[int]]:
    if not len(rows):
        return []
    is_exact = exact or len(rows) <= MOST_COMPARED_IN_FULL or not faiss_can_load()
    kept = _KeptInFull(rows) if is_exact else _KeptInLists(rows)
    kept_indices = np.empty(len(rows), np.int64)
    count = 0
    groups: dict[int, list[int]] = {}
    with progress_bar("comparing", len(rows), progress) as bar:
        for block in rows.blocks:
            for step in blocks(len(block.spans), _STEP):
                indices = block.spans[step, 0]
                vectors = _with_wording(block.vectors[step], [texts[i] for i in indices])
                originals, cosines = np.full(len(indices), -1), np.full(len(indices), -np.inf, np.float32)
                if count:
                    found = spread(kept.nearest, np.array_split(vectors, min(threads(), len(vectors))), threads())
                    positions, cosines = (np.concatenate(each)[:, 0] for each in zip(*found, strict=True))
                    originals = kept_indices[positions]
                is_kept = _settle(vectors, indices, originals, cosines, threshold * (1 - _ROUNDING))
                for original, index in zip(originals[~is_kept].tolist(), indices[~is_kept].tolist(), strict=True):
                    groups.setdefault(original, [original]).append(index)
                kept.add(vectors[is_kept])
                kept_indices[count : count + is_kept.sum()] = indices[is_kept]
                count += int(is_kept.sum())
                bar.update(len(indices))
    return sorted(groups.values())


def _with_wording(vectors: Floats, texts: list[str]) -> Floats:
    """Long texts on one topic have nearly the same vector. So as a text grows, up to half of what is compared becomes a
    hash of its distinct words (Weinberger et al. 2009), which only a near copy shares."""
    width, mixed = vectors.shape[1], vectors.copy()
    for i, text in enumerate(texts):
        if len(text) > PASSAGE_CHARACTERS:
            hashes = np.array(
                [crc32(word.encode(errors="replace")) for word in set(split_words(text.lower()))], np.int64
            )
            wording = unit(np.bincount((hashes >> 1) % width, 2 * (hashes & 1) - 1, width))
            mixed[i] = unit(vectors[i] + min(1, math.log10(len(text) / PASSAGE_CHARACTERS)) * wording)
    return mixed


def _settle(vectors: Floats, indices: Array, originals: Array, cosines: Floats, threshold: float) -> Array:
    """Which texts of one step are kept. `originals` and `cosines` come from earlier steps, and are improved in place
    wherever a text that is kept in this step is nearer."""
    among = np.triu(vectors @ vectors.T, 1)
    for i in np.flatnonzero((among >= threshold).any(axis=1)):
        if cosines[i] < threshold:
            is_nearer = among[i] > cosines
            originals[is_nearer], cosines[is_nearer] = indices[i], among[i, is_nearer]
    return cosines < threshold
