"""Scoring the divergent association task (Olson, Nahas, Chmoulevitch, Cropper and Webb 2021)."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from staticlookup._errors import InputError
from staticlookup._maths.linalg import cosine_matrix
from staticlookup._maths.rsa import upper_triangle
from staticlookup._table import TableOrSource
from staticlookup.analysis._columns import Cells
from staticlookup.analysis._finding import Finder, FoundItems
from staticlookup.analysis._inputs import described
from staticlookup.analysis._responses import Lists, ResponseList
from staticlookup.analysis._result import Result, record, save_records

_MOST_WORDS = 1000


@dataclass(frozen=True)
class DivergentScore:
    """100 times the mean cosine distance between the `words` that were used; NaN if there were too few. `columns`
    has the list's ids and other cells in the study's file."""

    name: str
    score: float
    words: list[str]
    columns: Cells = field(default_factory=dict, compare=False, repr=False)


@dataclass(frozen=True, kw_only=True, eq=False)
class DivergentAssociation(Result):
    """`lists` has a score to each participant."""

    _analysis = "dat"
    _headings = ("name", "score", "words")

    lists: list[DivergentScore] = field(repr=False)

    def _write(self, path: Path | None) -> None:
        save_records(path, self.lists)


def divergent_association(
    lists: Lists, *, table: TableOrSource = None, count: int = 7, level: str | None = None, compose: bool = False
) -> DivergentAssociation:
    """Returns how far apart the first `count` known and distinct words of each list are. `lists` is as for `fluency`.
    Raises `InputError` if they cannot be read or no response is found."""
    if not 2 <= count <= _MOST_WORDS:
        raise InputError(f"the count of words should be from 2 to {_MOST_WORDS:,}, found {count}")
    finder = Finder(table, level, compose)
    scores, found, notes = finder.find_lists(lists, partial(_score, count), "passed over")
    if short := [each.name for each in scores if np.isnan(each.score)]:
        notes.append(f"{len(short):,} with under {count} usable words, and so no score: {', '.join(short):.200}")
    made = record(finder, lists=described(lists), count=int(count))
    return DivergentAssociation(**made, stimuli=found, notes=notes, lists=scores)


def _score(count: int, given: ResponseList, rows: FoundItems) -> DivergentScore:
    firsts: dict[str, int] = {}
    for place in np.flatnonzero(rows.present).tolist():
        firsts.setdefault((rows.found[place].key or rows.found[place].label).casefold(), place)
    used = list(firsts.values())[:count]
    words = [rows.found[place].label for place in used]
    if len(used) < count:
        return DivergentScore(given.name, np.nan, words, given.columns)
    distance = 1 - float(upper_triangle(cosine_matrix(rows.vectors[used])).mean())
    return DivergentScore(given.name, round(100 * distance, 4), words, given.columns)
