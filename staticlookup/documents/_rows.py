"""Unit vectors of stretches of text, kept in blocks so that adding more never copies them all."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from staticlookup._arrays import Array, Floats
from staticlookup._maths.alignment import nearest_rows
from staticlookup._search.scan import faiss_can_load
from staticlookup._search.threads import one_faiss_thread, spread

BLOCK_ROWS = 16_384


class Block(NamedTuple):
    vectors: Floats
    spans: Array  # to each vector: its text's index, and where it starts and ends in that text


class Rows:
    def __init__(self, blocks: Iterable[Block] = ()) -> None:
        self.blocks: list[Block] = []
        for block in blocks:
            # Joining only blocks of like size copies each row a few times, however few are added at once.
            while self.blocks and len(self.blocks[-1].spans) < min(2 * len(block.spans), BLOCK_ROWS // 2):
                block = Block(*map(np.concatenate, zip(self.blocks.pop(), block, strict=True)))
            if len(block.spans):
                self.blocks.append(block)

    def __len__(self) -> int:
        return sum(len(block.spans) for block in self.blocks)

    def followed_by(self, blocks: Iterable[Block], first: int) -> "Rows":
        """New rows: these, then those of texts that are numbered from 0, and now from `first`."""
        return Rows([*self.blocks, *(Block(vectors, spans + np.array([first, 0, 0])) for vectors, spans in blocks)])

    def sample(self, size: int, random: np.random.Generator) -> Floats:
        """About so many vectors, or all."""
        share = size / len(self)
        return np.concatenate([block.vectors[random.random(len(block.vectors)) < share] for block in self.blocks])


def best_spans(blocks: list[Block], query: Floats, count: int) -> tuple[Array, Floats]:
    """The best span of each of the `count` best texts, and its cosine. A tie goes to the earlier text."""
    found = spread(lambda block: _best_of_block(block, query, count), blocks, threads())
    return _best_of_each_text(*map(np.concatenate, zip(*found, strict=True)), count=count)


def nearest(queries: Floats, vectors: Floats, count: int) -> tuple[Array, Floats]:
    """For each query, the positions and cosines of the `count` nearest of `vectors`, which has at least so many."""
    if not faiss_can_load():
        return nearest_rows(queries, vectors, count)
    import faiss

    with one_faiss_thread():
        cosines, positions = faiss.knn(queries, vectors, count, faiss.METRIC_INNER_PRODUCT)
    return positions, cosines


def threads() -> int:
    if not faiss_can_load():
        return 1
    import faiss

    return int(faiss.omp_get_max_threads())


def _best_of_block(block: Block, query: Floats, count: int) -> tuple[Array, Floats]:
    depth = count + 1
    while True:
        positions = nearest(query[None], block.vectors, min(depth, len(block.vectors)))[0][0]
        # Taken row by row, a cosine does not depend on how the rows fall into blocks.
        found = np.vecdot(block.vectors[positions], query).clip(-1, 1)
        spans, cosines = _best_of_each_text(block.spans[positions], found, count=count)
        # One long text may fill the list with its passages, and copies of a text may tie at its end.
        if depth >= len(block.vectors) or (len(spans) == count and cosines[-1] > found.min()):
            return spans, cosines
        depth *= 8


def _best_of_each_text(spans: Array, cosines: Floats, *, count: int) -> tuple[Array, Floats]:
    order = np.lexsort((spans[:, 1], spans[:, 0], -cosines))
    firsts = np.unique(spans[order, 0], return_index=True)[1]
    chosen = order[np.sort(firsts)[:count]]
    return spans[chosen], cosines[chosen]
