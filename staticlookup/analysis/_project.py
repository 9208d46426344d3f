"""Placing words on a scale between two sets of poles (Garí Soler and Apidianaki 2020; Grand et al. 2022)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from staticlookup._errors import InputError
from staticlookup._lookup.arguments import as_list
from staticlookup._maths.linalg import Floats, unit
from staticlookup._table import TableOrSource
from staticlookup.analysis._finding import Finder, FoundItems
from staticlookup.analysis._inputs import Stimuli, as_item, described, stimuli_of
from staticlookup.analysis._result import Result, record, save_matrix

_SHORTEST_SCALE = 1e-4


@dataclass(frozen=True, kw_only=True, eq=False)
class Projection(Result):
    """A score to each of `stimuli`: -1 at the mean of the low poles, 1 at that of the high ones, NaN if missing."""

    _analysis = "project"
    _headings = ("word", "score")

    scores: Floats = field(repr=False)

    def _write(self, path: Path | None) -> None:
        labels, cells = [each.label for each in self.stimuli], [each.columns for each in self.stimuli]
        save_matrix(path, self.scores[:, None], labels, ["score"], name="scores", cells=cells)


def project(
    stimuli: Stimuli,
    low: str | Iterable[str],
    high: str | Iterable[str],
    *,
    table: TableOrSource = None,
    level: str | None = None,
    compose: bool = False,
) -> Projection:
    """Returns the place of each stimulus on the line from the `low` poles to the `high` ones, which are words, senses
    or synsets. Raises `InputError` if a pole is unknown, the poles coincide, or no stimulus is found."""
    finder = Finder(table, level, compose)
    poles = _poles(finder, low, high)
    start, end = (unit(each.vectors).mean(axis=0) for each in poles)
    if np.linalg.norm(end - start) < _SHORTEST_SCALE:
        raise InputError("the low and the high poles have the same vectors, so no scale runs between them")
    items, notes, cells, _ = stimuli_of(stimuli, finder.table)
    rows = finder.find(items, cells, together=True)
    finder.require(rows.found, 1, "a projection")
    notes += finder.notes(rows.found, "their scores are NaN")
    changed = (each for side in poles for each in side.found if each.how != "exact")
    notes += [*(f"of the poles, {note}" for note in finder.notes(changed, "")), *_strays(*poles)]
    low_keys, high_keys = ([each.key or each.label for each in side.found] for side in poles)
    made = record(finder, stimuli=described(stimuli), low=low_keys, high=high_keys)
    return Projection(**made, stimuli=rows.found, notes=notes, scores=_places(unit(rows.vectors), start, end))


def _places(directions: Floats, start: Floats, end: Floats) -> Floats:
    return np.asarray(2 * (directions - start) @ (end - start) / ((end - start) @ (end - start)) - 1, np.float32)


def _poles(finder: Finder, low: str | Iterable[str], high: str | Iterable[str]) -> list[FoundItems]:
    """Both ends are one list, so that each tells the other's case and senses."""
    starts = [low] if isinstance(low, str) else as_list(low, "low")
    ends = [high] if isinstance(high, str) else as_list(high, "high")
    found, vectors = finder.find(list(map(as_item, starts + ends)), together=True)
    poles = [FoundItems(found[part], vectors[part]) for part in (slice(len(starts)), slice(len(starts), None))]
    for side, rows in zip(("low", "high"), poles, strict=True):
        finder.require(rows.found, max(len(rows.found), 1), f"the scale's {side} end")
    return poles


def _strays(low: FoundItems, high: FoundItems) -> Iterator[str]:
    """A pole that the others put on the wrong side is often meant in another sense."""
    for own, opposite in ((low, high), (high, low)):
        directions, far_end = unit(own.vectors), unit(opposite.vectors).mean(axis=0)
        for place, found in enumerate(own.found if len(own.found) > 2 else ()):
            rest = np.delete(directions, place, axis=0).mean(axis=0)
            if np.linalg.norm(far_end - rest) >= _SHORTEST_SCALE and _places(directions[place], rest, far_end) > 0:
                yield f"the other poles put {found.label!r} nearer the opposite end; check it, or name its sense"
