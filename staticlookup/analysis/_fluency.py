"""Scoring verbal fluency: the steps from one response to the next, and the clusters that they form."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from staticlookup._errors import InputError
from staticlookup._files.outputs import check_outputs, headed
from staticlookup._maths.linalg import Array, unit
from staticlookup._table import TableOrSource
from staticlookup.analysis._columns import Cells
from staticlookup.analysis._finding import Finder, FoundItems
from staticlookup.analysis._inputs import PathLike, described
from staticlookup.analysis._responses import Lists, ResponseList
from staticlookup.analysis._result import Result, record, records_as_rows, save_records, save_rows


@dataclass(frozen=True)
class FluencyScore:
    """One list: its `responses`, those `found` in the table, and the `repeats` among them. `mean_step` is the mean
    cosine of one found response with the next. `mean_cluster_size` counts every word of a cluster. `columns` has
    the list's ids, and the other cells of the study's file that hold for a whole list."""

    name: str
    responses: int
    found: int
    repeats: int
    mean_step: float
    switches: int
    clusters: int
    mean_cluster_size: float
    columns: Cells = field(default_factory=dict, compare=False, repr=False)


@dataclass(frozen=True)
class FluencyStep:
    """One response, at its `position` from 1 in the list `name`. `cosine` is with the last one found before it, and
    `switch` says whether it ends that one's cluster. A missing response has no `cluster`. `columns` has the other
    cells of its row."""

    name: str
    position: int
    response: str
    key: str | None
    cosine: float
    switch: bool
    cluster: int | None
    columns: Cells = field(default_factory=dict, compare=False, repr=False)


@dataclass(frozen=True, kw_only=True, eq=False)
class Fluency(Result):
    """`lists` has a score to each list, which is what `save` writes, and `steps` an entry to each response."""

    _analysis = "fluency"
    _headings = ("name", "responses", "found")

    lists: list[FluencyScore] = field(repr=False)
    steps: list[FluencyStep] = field(repr=False)

    def save_steps(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write a row to each response, as CSV or .xlsx. Raises `InputError` for another format or, without
        `overwrite`, for an existing file that holds something else; and `OSError`."""
        header, rows = records_as_rows(self.steps)
        check_outputs([(path := Path(path).expanduser(), headed(header))], (), overwrite)
        save_rows(path, header, rows)

    def _write(self, path: Path | None) -> None:
        save_records(path, self.lists)


def fluency(
    lists: Lists,
    *,
    table: TableOrSource = None,
    threshold: float | None = None,
    level: str | None = None,
    compose: bool = False,
) -> Fluency:
    """Returns the scores of a file of responses, one list, several, or a mapping of them by name.

    A switch is a step whose cosine is below that of the steps on both sides (Hills, Jones and Todd 2012), or, if a
    `threshold` is given, below that. Raises `InputError` if the lists cannot be read or no response is found.
    """
    if threshold is not None and not -1 <= threshold <= 1:
        raise InputError(f"the threshold is a cosine, from -1 to 1; found {threshold}")
    finder = Finder(table, level, compose)
    scored, found, notes = finder.find_lists(lists, partial(_score, threshold), "stepped over", together=True)
    scores, steps = [score for score, _ in scored], [step for _, own in scored for step in own]
    made = record(finder, lists=described(lists), threshold=threshold)
    return Fluency(**made, stimuli=found, notes=notes, lists=scores, steps=steps)


def _score(threshold: float | None, given: ResponseList, rows: FoundItems) -> tuple[FluencyScore, list[FluencyStep]]:
    known = np.flatnonzero(rows.present)
    directions = unit(rows.vectors[known])
    between = np.vecdot(directions[:-1], directions[1:]).clip(-1, 1)
    cosines, switches = np.full(len(rows.found), np.nan), np.zeros(len(rows.found), bool)
    cosines[known[1:]], switches[known[1:]] = between, _drops(between) if threshold is None else between < threshold
    columns = rows.found, cosines.round(6).tolist(), switches.tolist(), (1 + switches.cumsum()).tolist(), given.cells
    name = given.name
    steps = [
        FluencyStep(
            name, place, each.label, each.key, cosine, switch, None if each.how == "missing" else cluster, cells
        )
        for place, (each, cosine, switch, cluster, cells) in enumerate(zip(*columns, strict=True), 1)
    ]
    distinct = {(rows.found[i].key or rows.found[i].label).casefold() for i in known}
    clusters = int(switches.sum()) + bool(len(known))
    score = FluencyScore(
        name,
        responses=len(steps),
        found=len(known),
        repeats=len(known) - len(distinct),
        mean_step=round(float(between.mean()), 6) if len(between) else np.nan,
        switches=int(switches.sum()),
        clusters=clusters,
        mean_cluster_size=round(len(known) / clusters, 6) if clusters else np.nan,
        columns=given.columns,
    )
    return score, steps


def _drops(cosines: Array) -> Array:
    """The first and the last step have a neighbour on one side only, so they are never switches."""
    drops = np.zeros(len(cosines), bool)
    drops[1:-1] = (cosines[1:-1] < cosines[:-2]) & (cosines[1:-1] < cosines[2:])
    return drops
