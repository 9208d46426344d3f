"""A table held in memory: what the writer takes, and what `StoredTable.read` gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from staticlookup._arrays import Array, Floats

# The name of each level in settings and flags, and the part of a table that holds it.
LEVELS = {"word": "words", "sense": "senses", "concept": "concepts", "synset": "synsets"}
PARTS = (*LEVELS.values(), "pieces", "forms")
POS_BITS = {"n": 1, "v": 2, "a": 4, "r": 8}
UNKNOWN_COUNT = -1
CONTINUATION = "##"
UNKNOWN_PIECE = "[UNK]"


@dataclass(frozen=True)
class Part:
    """Keys, with one row of `vectors` and one entry of each column to a key."""

    keys: Sequence[str]
    vectors: Floats | None
    numbers: dict[str, Array] = field(default_factory=dict)
    texts: dict[str, Sequence[str]] = field(default_factory=dict)

    @property
    def matrix(self) -> Floats:
        """The vectors of a part that has them, which is every part but `forms`."""
        assert self.vectors is not None
        return self.vectors

    def select(self, positions: Sequence[int] | Array) -> "Part":
        chosen = np.asarray(positions, dtype=np.int64)
        return Part(
            [self.keys[i] for i in chosen],
            None if self.vectors is None else self.vectors[chosen],
            {name: column[chosen] for name, column in self.numbers.items()},
            {name: [column[i] for i in chosen] for name, column in self.texts.items()},
        )


@dataclass(frozen=True)
class TableData:
    """`about` is the manifest's record of where the table came from; `extras` are named groups of tensors."""

    parts: dict[str, Part]
    about: dict[str, Any] = field(default_factory=dict)
    extras: dict[str, dict[str, Array]] = field(default_factory=dict)
