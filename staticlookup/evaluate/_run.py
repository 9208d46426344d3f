"""Running tasks on tables."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from staticlookup._errors import InputError, UnavailableError
from staticlookup._maths.statistics import estimate, paired_test
from staticlookup._sources.names import BUNDLED_NAME
from staticlookup._table import Table, stored_of
from staticlookup._vectors import Vectors
from staticlookup.evaluate._datasets import DataFolder
from staticlookup.evaluate._evaluated_table import EvaluatedTable, Settings
from staticlookup.evaluate._results import Comparison, Entry, Evaluation, Measure, Result, Skipped, Task
from staticlookup.evaluate._tasks.catalogue import choose

Name = str | os.PathLike[str]
Source = Table | Name | None


def evaluate(
    tables: Source | Sequence[Source] | Mapping[str, Source] = None,
    tasks: Name | Sequence[Name] = "default",
    *,
    unknown: str = "skip",
    match: str = "lower",
    spectrum: float = 1.0,
    level: str | None = None,
    german: Source = None,
    offline: bool = False,
    progress: Callable[[str], None] | None = None,
) -> Evaluation:
    """Score a table, or several, on tasks, groups of tasks and pair files, and return the `Evaluation`.

    A table is a `Table` or anything that `load` takes; a mapping gives them names. Each table after the first gets a
    paired test against the first. `progress` is told each task's name as it starts, and the other arguments are the
    options of `staticlookup eval`. Raises `InputError` for an unknown task or a bad file, and `StaticLookupError` if no
    table can take a task that was asked for by name; other such tasks go to `skipped`.
    """
    chosen = choose([tasks] if isinstance(tasks, str | os.PathLike) else tasks)
    settings = Settings(unknown, match, spectrum, level, None if german is None else stored_of(german))
    evaluated_tables = [EvaluatedTable(name, stored_of(source), settings) for name, source in _named(tables).items()]
    folder = DataFolder(offline=offline) if any(task.datasets for task, _ in chosen) else None
    # Users' files are read first, so that a mistake in one costs no waiting.
    own = {task: task.read() for task, _ in chosen if task.group == "files"}
    evaluation = Evaluation([], [])
    for task, is_required in chosen:
        if progress:
            progress(task.name)
        measured, skipped = {}, []
        data = own.get(task)
        for evaluated in evaluated_tables:
            try:
                evaluated.require(*task.parts)
                if data is None and folder and task.datasets:
                    data = task.load(folder)
                measured[evaluated] = list(task.measure(data, evaluated))
            except UnavailableError as error:
                skipped.append(Skipped(task.name, evaluated.name, str(error)))
        if is_required and not measured:
            raise UnavailableError(f"cannot run {task.name}: {skipped[0].reason}")
        evaluation.skipped.extend(skipped)
        _record(evaluation, task, measured, evaluated_tables)
    return evaluation


def _named(tables: Source | Sequence[Source] | Mapping[str, Source]) -> dict[str, Source]:
    named: dict[str, Source] = {}
    sources: Sequence[Source] = []
    if tables is None or isinstance(tables, Table | str | os.PathLike):
        sources = [tables]
    elif isinstance(tables, Vectors) or not tables:
        raise InputError(f"expected a whole table, or a list of them, found {tables!r:.80}")
    elif isinstance(tables, Mapping):
        named.update(cast(Mapping[str, Source], tables))
    else:
        sources = tables
    for number, source in enumerate(sources, 1):
        place = stored_of(source).folder if isinstance(source, Table) else source
        name = BUNDLED_NAME if place is None else os.fspath(place)
        named[f"{name} ({number})" if name in named else name] = source
    return named


def _record(
    evaluation: Evaluation,
    task: Task,
    measured: dict[EvaluatedTable, list[Measure]],
    evaluated_tables: list[EvaluatedTable],
) -> None:
    by_suffix: dict[str, dict[EvaluatedTable, Measure]] = {}
    for evaluated, measures in measured.items():
        for measure in measures:
            by_suffix.setdefault(measure.suffix, {})[evaluated] = measure
    for measures_of in by_suffix.values():
        for evaluated, measure in measures_of.items():
            result = _result(task, evaluated, measure)
            if evaluated is not evaluated_tables[0] and evaluated_tables[0] in measures_of:
                result = replace(
                    result, comparison=_compare(evaluated_tables[0].name, measures_of[evaluated_tables[0]], measure)
                )
            evaluation.results.append(result)
            evaluation._entries.append(Entry(task, result, measure.details))


def _result(task: Task, evaluated: EvaluatedTable, measure: Measure) -> Result:
    chosen = np.flatnonzero(measure.scored)
    score, low, high = map(_defined, estimate(measure.statistic(chosen), measure.units(chosen)))
    notes = [*measure.notes, *evaluated.knowledge.cautions(task.group)]
    if score is None:
        notes.append("no score: the table covers too few items, or they do not vary")
    return Result(
        task=task.name + measure.suffix,
        score=score,
        covered=int(measure.covered.sum()),
        total=len(measure.covered),
        scored=len(chosen),
        low=low,
        high=high,
        metric=measure.metric,
        unknown=measure.unknown,
        split=task.split,
        level=measure.level,
        table=evaluated.name,
        knowledge=evaluated.knowledge.names,
        fitted_to=measure.fitted_to,
        beside={name: float(value) for name, value in measure.beside.items() if math.isfinite(value)},
        notes=tuple(notes),
        comparison=None,
    )


def _compare(against: str, first: Measure, second: Measure) -> Comparison | None:
    if not (first.is_paired and second.is_paired):
        return None
    chosen = np.flatnonzero(first.scored & second.scored)
    interval, p = paired_test(first.statistic(chosen), second.statistic(chosen), first.units(chosen))
    difference, low, high = map(_defined, interval)
    return Comparison(against, difference, low, high, _defined(p), len(chosen))


def _defined(value: float) -> float | None:
    return value if math.isfinite(value) else None
