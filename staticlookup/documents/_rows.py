"""The unit vectors of whole texts and of their passages, kept in blocks so that adding more never copies them all."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from staticlookup._files.progress import progress_bar
from staticlookup._maths.linalg import Array, Floats
from staticlookup._search.approximate import faiss_threads
from staticlookup._search.exact import contenders
from staticlookup._search.threads import spread
from staticlookup._table import Table
from staticlookup._text.sentences import passages_in

BLOCK_ROWS = 16_384

# A sum of many words drifts towards their common topic, and loses whatever is said only once.
PASSAGE_CHARACTERS = 500
_BATCH_CHARACTERS = 2_000_000
_PROBES = 64
_ROUNDING = 1e-4

Span = tuple[int, int, int]


class Block(NamedTuple):
    vectors: Floats
    spans: Array  # to each vector: its text's index, and where it starts and ends in that text


class TextVectors:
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

    def followed_by(self, blocks: Iterable[Block], first: int) -> "TextVectors":
        """New rows: these, then those of texts that are numbered from 0, and now from `first`."""
        return TextVectors(
            [*self.blocks, *(Block(vectors, spans + np.array([first, 0, 0])) for vectors, spans in blocks)]
        )

    def sample(self, size: int, random: np.random.Generator) -> Floats:
        """About so many vectors, or all."""
        share = size / len(self)
        return np.concatenate([block.vectors[random.random(len(block.vectors)) < share] for block in self.blocks])


Rows = TextVectors  # stored pickles of an index name it so


def best_spans(blocks: list[Block], query: Floats, count: int) -> tuple[Array, Floats]:
    """The best span of each of the `count` best texts, and its cosine. A tie goes to the earlier text."""
    found = spread(lambda block: _best_of_block(block, query, count), blocks, faiss_threads())
    return _best_of_each_text(*map(np.concatenate, zip(*found, strict=True)), count=count)


def _best_of_block(block: Block, query: Floats, count: int) -> tuple[Array, Floats]:
    # Taken row by row, a cosine does not depend on how the rows fall into blocks.
    found, depth = np.vecdot(block.vectors, query), count
    while True:
        positions = contenders(found, depth, range(len(found)))
        spans, cosines = _best_of_each_text(block.spans[positions], found[positions].clip(-1, 1), count=count)
        if len(spans) == count or depth >= len(found):
            return spans, cosines
        depth *= 8  # a long text has filled the list with its passages


def _best_of_each_text(spans: Array, cosines: Floats, *, count: int) -> tuple[Array, Floats]:
    order = np.lexsort((spans[:, 1], spans[:, 0], -cosines))
    firsts = np.unique(spans[order, 0], return_index=True)[1]
    chosen = order[np.sort(firsts)[:count]]
    return spans[chosen], cosines[chosen]


def encode_texts(table: Table, texts: Sequence[str], progress: bool) -> tuple[list[Block], list[Block]]:
    """The rows of whole texts and of passages. A zero vector gets no row."""
    wholes: list[Block] = []
    passages: list[Block] = []
    with progress_bar("indexing", len(texts), " texts", is_shown=progress) as bar:
        for batch in _batches(texts):
            wholes += _blocks(table, texts, [(i, 0, len(texts[i])) for i in batch])
            long = [i for i in batch if len(texts[i]) > PASSAGE_CHARACTERS]
            spans = [(i, *passage) for i in long for passage in passages_in(texts[i], PASSAGE_CHARACTERS)]
            passages += _blocks(table, texts, spans)
            bar.update(len(batch))
    return wholes, passages


def is_still_encoded_so(table: Table, texts: Sequence[str], wholes: TextVectors, passages: TextVectors) -> bool:
    """Whether a sample of the rows is what `encode` gives today: a later release may read the same table better."""
    rows = passages.blocks + wholes.blocks
    step = (len(wholes) + len(passages)) // _PROBES or 1
    for vectors, spans in rows:
        sample = [i for i in range(0, len(spans), step) if spans[i, 2] - spans[i, 1] <= PASSAGE_CHARACTERS]
        today = table.encode([texts[index][start:end] for index, start, end in spans[sample].tolist()])
        if today.shape != vectors[sample].shape or not np.allclose(today, vectors[sample], atol=_ROUNDING):
            return False
    return True


def _batches(texts: Sequence[str]) -> Iterator[range]:
    start = characters = 0
    for end, text in enumerate(texts, 1):
        characters += len(text)
        if characters >= _BATCH_CHARACTERS or end - start == BLOCK_ROWS or end == len(texts):
            yield range(start, end)
            start, characters = end, 0


def _blocks(table: Table, texts: Sequence[str], spans: list[Span]) -> Iterator[Block]:
    for offset in range(0, len(spans), BLOCK_ROWS):
        batch = spans[offset : offset + BLOCK_ROWS]
        vectors = table.encode([texts[index][start:end] for index, start, end in batch])
        kept = vectors.any(axis=1)
        yield Block(vectors if kept.all() else vectors[kept], np.array(batch, np.int64)[kept])
