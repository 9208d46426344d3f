"""Which of a user's words a table has, and telling of the rest."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from staticlookup import InputError
from staticlookup._arrays import Array
from staticlookup._text import counted
from staticlookup._userfiles import WordPair

Finder = Callable[[str], int | None]
_SHOWN = 5


def find_pairs(pairs: Iterable[WordPair], first: Finder, second: Finder) -> tuple[Array, Array, list[str]]:
    """The rows of each pair whose words are both known, which of the pairs those are, and the unknown words."""
    rows = []
    unknown: dict[str, None] = {}
    for pair in pairs:
        found = first(pair[0]), second(pair[1])
        unknown |= {word: None for word, row in zip(pair, found, strict=True) if row is None}
        rows.append([-1 if row is None else row for row in found])
    table = np.array(rows, np.int64).reshape(-1, 2)
    known = np.asarray((table >= 0).all(axis=1))
    return table[known], known, list(unknown)


def unknown_note(source: str, unknown: Sequence[str], skipped: int, total: int, what: str = "pairs") -> list[str]:
    """The line that tells of unknown keys, if there are any. Nothing being known is an error."""
    examples = ", ".join(f"{word!r:.40}" for word in unknown[:_SHOWN]) + (", ..." if len(unknown) > _SHOWN else "")
    if skipped == total:
        raise InputError(f"none of the {total:,} {what} of {source} is in the table; unknown: {examples}")
    keys = counted(len(unknown), "unknown key")
    return [f"{source}: skipped {skipped:,} of {total:,} {what} for {keys}: {examples}"] if unknown else []
