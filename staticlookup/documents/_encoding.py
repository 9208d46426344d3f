"""From texts to rows: one for each whole text, and for a long text one more for each of its passages."""

from collections.abc import Iterator, Sequence

import numpy as np

from staticlookup._table import Table
from staticlookup._text.spans import passages_in
from staticlookup.documents._progress import progress_bar
from staticlookup.documents._rows import BLOCK_ROWS, Block, Rows

# A sum of many words drifts towards their common topic, and loses whatever is said only once.
PASSAGE_CHARACTERS = 500
_BATCH_CHARACTERS = 2_000_000
_PROBES = 64
_ROUNDING = 1e-4

Span = tuple[int, int, int]


def encode_texts(table: Table, texts: Sequence[str], progress: bool) -> tuple[list[Block], list[Block]]:
    """The rows of whole texts and of passages. A zero vector gets no row."""
    wholes: list[Block] = []
    passages: list[Block] = []
    with progress_bar("indexing", len(texts), progress) as bar:
        for batch in _batches(texts):
            wholes += _blocks(table, texts, [(i, 0, len(texts[i])) for i in batch])
            long = [i for i in batch if len(texts[i]) > PASSAGE_CHARACTERS]
            spans = [(i, *passage) for i in long for passage in passages_in(texts[i], PASSAGE_CHARACTERS)]
            passages += _blocks(table, texts, spans)
            bar.update(len(batch))
    return wholes, passages


def is_still_encoded_so(table: Table, texts: Sequence[str], wholes: Rows, passages: Rows) -> bool:
    """Whether a sample of the rows is what `encode` gives today: a later release may read the same table better."""
    rows = passages.blocks + wholes.blocks
    step = (len(wholes) + len(passages)) // _PROBES or 1
    for vectors, spans in rows:
        sample = [i for i in range(0, len(spans), step) if spans[i, 2] - spans[i, 1] <= PASSAGE_CHARACTERS]
        today = table.encode([texts[index][start:end] for index, start, end in spans[sample].tolist()])
        if not np.allclose(today, vectors[sample], atol=_ROUNDING):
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
