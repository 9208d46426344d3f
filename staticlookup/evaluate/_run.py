"""Running tasks on tables."""

import copy
import math
import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np

import staticlookup
from staticlookup._errors import InputError, UnavailableError
from staticlookup._files.sheets import split_choices
from staticlookup._maths.statistics import Statistic
from staticlookup._sources.names import BUNDLED_NAME
from staticlookup._sources.opening import installed_languages
from staticlookup._sources.vector_files.affixes import advice_on_affixes
from staticlookup._table import Table, TableOrSource, stored_of
from staticlookup._vectors import Vectors
from staticlookup.evaluate._datasets import DataFolder
from staticlookup.evaluate._evaluated_table import EvaluatedTable, Settings
from staticlookup.evaluate._results import Comparison, Entry, Evaluation, Measure, Result, Skipped, Task
from staticlookup.evaluate._tasks.catalogue import GROUPS, choose

Name = str | os.PathLike[str]
Tables = TableOrSource | Sequence[TableOrSource] | Mapping[str, TableOrSource]

_USERS_OWN = ("files", "collections")
# The groups of tasks that an option changes.
_HEEDED_BY: dict[str, Collection[str]] = {
    "unknown": GROUPS.keys() - {"geometry", "retrieval"} | {"files"},
    "match": GROUPS.keys() - {"geometry", "sentences", "retrieval"} | {"files"},
    "level": ("things", "geometry", "files"),
    "spectrum": ("things",),
    "german": ("translation",),
    "mode": ("retrieval", "collections"),
    "columns": ("files",),
    **dict.fromkeys(("encoding", "sheet"), _USERS_OWN),
}


def evaluate(
    tables: Tables = None,
    tasks: Name | Sequence[Name] = "default",
    *,
    unknown: str = "skip",
    match: str = "lower",
    spectrum: float = 1.0,
    level: str | None = None,
    german: TableOrSource = None,
    mode: str = "hybrid",
    offline: bool = False,
    progress: Callable[[str], None] | None = None,
    columns: str | Sequence[str | int] = (),
    encoding: str | None = None,
    sheet: str | None = None,
) -> Evaluation:
    """Score a table, or several, on tasks, groups of tasks, files of pairs or analogies, and folders in BEIR's
    layout, and return the `Evaluation`.

    A table is a `Table` or anything that `load` takes; a mapping gives them names. Each table after the first gets a
    paired test against the first. `progress` is told each task's name as it starts, and the other arguments are the
    options of `staticlookup eval`. Raises `InputError` for an unknown task or a bad file, and `StaticLookupError` if no
    table can take a task that was asked for by name; other such tasks go to `skipped`.
    """
    chosen = choose([tasks] if isinstance(tasks, str | os.PathLike) else tasks)
    settings = Settings(unknown, match, spectrum, level, None if german is None else stored_of(german), mode)
    evaluated_tables = [EvaluatedTable(name, stored_of(source), settings) for name, source in _named(tables).items()]
    if tasks == "default" and all(languages := {each.stored.language for each in evaluated_tables}):
        chosen = {task: False for task in GROUPS["all"] if task.language in (None, *languages)}
    folder = DataFolder(offline=offline) if any(task.datasets for task in chosen) else None
    # Users' files are read first, so that a mistake in one costs no waiting.
    columns = split_choices(columns)
    own = {task: task.read(columns, encoding, sheet) for task in chosen if task.group in _USERS_OWN}
    digest = None if settings.german is None else settings.german.manifest.digest
    options = vars(settings) | {"german": digest, "columns": columns, "encoding": encoding, "sheet": sheet}
    idle, version = _idle_options(options, chosen), staticlookup.__version__
    evaluation = Evaluation([], [])
    for task, is_required in chosen.items():
        if progress:
            progress(task.name)
        measured, skipped = {}, []
        data = own.get(task)
        for evaluated in evaluated_tables:
            try:
                evaluated.require_language(task.language)
                evaluated.require(*task.parts)
                if data is None and folder and task.datasets:
                    data = task.load(folder)
                measured[evaluated] = list(task.measure(data, evaluated))
            except UnavailableError as error:
                skipped.append(Skipped(task.name, evaluated.name, str(error)))
        if is_required and not measured:
            raise UnavailableError(f"cannot run {task.name}: {skipped[0].reason}")
        evaluation.skipped.extend(skipped)
        for evaluated, measure, comparison in _compared(measured, evaluated_tables[0]):
            result = _result(task, evaluated, measure, idle, comparison)
            result = replace(result, version=version, settings=copy.deepcopy(options))
            evaluation.results.append(result)
            evaluation._entries.append(Entry(task, result, measure.details))
    return evaluation


def _idle_options(options: Mapping[str, Any], tasks: Collection[Task]) -> list[str]:
    """A note on each option that is set, but that none of the tasks heeds."""
    defaults: dict[str, Any] = vars(Settings()) | {"columns": []}
    groups = {task.group for task in tasks}
    given = [name for name, value in options.items() if value != defaults.get(name)]
    idle = [name for name in given if groups.isdisjoint(_HEEDED_BY[name])]
    return [f"--{name} has no effect on the tasks that were run" for name in idle]


def _named(tables: Tables) -> dict[str, TableOrSource]:
    if tables is None or isinstance(tables, Table | str | os.PathLike):
        tables = [tables]
    if isinstance(tables, Vectors) or not tables:
        raise InputError(f"expected a whole table, or a list of them, found {tables!r:.80}")
    if isinstance(tables, Mapping):
        return dict(cast(Mapping[str, TableOrSource], tables))
    named: dict[str, TableOrSource] = {}
    for number, source in enumerate(tables, 1):
        place = stored_of(source).folder if isinstance(source, Table) else source
        name = BUNDLED_NAME if place is None else os.fspath(place)
        if name in map(str, installed_languages().values()):
            name = Path(name).name
        named[f"{name} ({number})" if name in named else name] = source
    return named


def _compared(
    measured: dict[EvaluatedTable, list[Measure]], first: EvaluatedTable
) -> Iterator[tuple[EvaluatedTable, Measure, Comparison | None]]:
    """Yields each measure for every table in turn, with its paired test against the first table."""
    by_suffix: dict[str, dict[EvaluatedTable, Measure]] = {}
    for evaluated, measures in measured.items():
        for measure in measures:
            by_suffix.setdefault(measure.suffix, {})[evaluated] = measure
    for measures_of in by_suffix.values():
        baseline = measures_of.get(first)
        for evaluated, measure in measures_of.items():
            comparison = None
            if baseline and evaluated is not first and measure.is_paired:
                shared = np.flatnonzero(baseline.scored & measure.scored)
                interval, p = baseline.statistic(shared).paired_test(measure.statistic(shared))
                difference, low, high = map(_defined, interval)
                comparison = Comparison(first.name, difference, low, high, _defined(p), len(shared))
            yield evaluated, measure, comparison


def _result(
    task: Task, evaluated: EvaluatedTable, measure: Measure, idle: list[str], test: Comparison | None
) -> Result:
    statistic = measure.statistic(np.flatnonzero(measure.scored))
    score, low, high = map(_defined, statistic.estimate())
    notes = [*measure.notes, *evaluated.supervision.cautions(task.group), *idle]
    if low is not None and isinstance(statistic, Statistic) and statistic.resamples_objects:
        notes.append("the pairs share their words, so the interval resamples words")
    if score is None:
        notes.append("no score: the table covers too few items, or they do not vary")
    if not measure.covered.any() and evaluated.has("words"):
        notes += filter(None, [advice_on_affixes(evaluated.part("words").keys)])
    return Result(
        task=task.name + measure.suffix,
        score=score,
        covered=int(measure.covered.sum()),
        total=len(measure.covered),
        scored=int(measure.scored.sum()),
        low=low,
        high=high,
        metric=measure.metric,
        unknown=measure.unknown,
        split=task.split,
        level=measure.level,
        table=evaluated.name,
        knowledge=evaluated.supervision.names,
        fitted_to=measure.fitted_to,
        beside={name: float(value) for name, value in measure.beside.items() if math.isfinite(value)},
        notes=tuple(notes),
        comparison=test,
        digest=evaluated.stored.manifest.digest,
    )


def _defined(value: float) -> float | None:
    return value if math.isfinite(value) else None
