"""The vectors of whole texts, a segment at a time, for clustering."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from staticlookup._maths.linalg import Array, Floats, unit
from staticlookup._search.texts import decoded
from staticlookup.documents._contents import Contents


class Block(NamedTuple):
    vectors: Floats
    spans: Array  # to each vector, a row that starts with its text's index


class TextVectors:
    """Leaves out the texts that have no vector."""

    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._kept = [np.flatnonzero(each["steps"][each["firsts"][:-1]]) for each in contents.segments]

    def __len__(self) -> int:
        return sum(map(len, self._kept))

    @property
    def blocks(self) -> Iterator[Block]:
        return self._blocks(self._kept)

    def sample(self, size: int, random: np.random.Generator) -> Floats:
        """About so many vectors, or all."""
        share = size / len(self)
        chosen = [kept[random.random(len(kept)) < share] for kept in self._kept]
        return np.concatenate([block.vectors for block in self._blocks(chosen)])

    def _blocks(self, chosen: list[Array]) -> Iterator[Block]:
        for start, segment, texts in zip(self._contents.starts, self._contents.segments, chosen, strict=False):
            if len(rows := segment["firsts"][texts]):
                vectors = decoded(segment.rows.codes[rows], segment["steps"][rows], self._contents.dimensions)
                yield Block(unit(vectors), (start + texts)[:, None])


Rows = TextVectors  # stored pickles of an index name it so, and `Block`
