"""A table held in memory, and the parts that each level needs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from staticlookup._errors import InputError
from staticlookup._maths.linalg import Array, Floats

# The name of each level in settings and flags, and the part of a table that holds it.
LEVELS = {"word": "words", "sense": "senses", "concept": "concepts", "synset": "synsets"}
PARTS = (*LEVELS.values(), "pieces", "forms")
POS_BITS = {"n": 1, "v": 2, "a": 4, "r": 8}
UNKNOWN_COUNT = -1
CONTINUATION = "##"
UNKNOWN_PIECE = "[UNK]"

# The word level with what its lookups need.
WORD_PARTS = ("words", "pieces", "forms")
# The one extra that serves every level. The others are kept contexts and sentences, which can be large.
TRANSFORM = "transform"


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


def parts_named(levels: Sequence[str], held: Collection[str], holder: object) -> list[str]:
    """`levels` may be singular or plural, and separated by commas. None at all means every level that is held."""
    names = [name.strip().lower() for text in levels for name in text.split(",")]
    available = [level for level, part in LEVELS.items() if part in held]
    for name in names:
        if name.removesuffix("s") not in LEVELS:
            raise InputError(f"unknown level {name!r}; the levels are {', '.join(LEVELS)}")
        if name.removesuffix("s") not in available:
            raise InputError(f"{holder} has no {name} level; it has {', '.join(available)}")
    return list(dict.fromkeys(LEVELS[name.removesuffix("s")] for name in names or available))
