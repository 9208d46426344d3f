"""The parts of a table that `--level` names."""

from collections.abc import Collection, Sequence

from staticlookup._errors import InputError
from staticlookup._format.data import LEVELS

# The word level with what its lookups need.
WORD_PARTS = ("words", "pieces", "forms")
# The one extra that serves every level. The others are kept contexts and sentences, which can be large.
TRANSFORM = "transform"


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
