"""An evaluation written out: for the terminal, as the HTML report, as CSV, and as sections of a table's card."""

import json
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from staticlookup._files.outputs import headed, start_of
from staticlookup._report import DotPlot, Grid, Report, cell_text
from staticlookup._store.card import (
    BIAS_HEADING,
    SCORE_TEXTS,
    SCORES_HEADING,
    UNKNOWN,
    code,
    grid,
    knowledge_text,
    listed,
    number,
)
from staticlookup._store.provenance import without_paths
from staticlookup.evaluate._datasets import DataFolder
from staticlookup.evaluate._results import Evaluation, Result
from staticlookup.evaluate._tasks.catalogue import GROUPS, TASKS, choose

_HOW_TO_READ = (
    "Intervals are 95%: by the jackknife for RSA, and otherwise by the bootstrap. "
    "Dev sets may have guided a table's settings; test sets should not have. "
    "Tables that cover different items are best compared by the paired test, which takes the items that both score."
)
# The columns of a CSV file.
_FIELDS = ("task", "table", "level", "split", "metric", "score", "low", "high", "covered", "scored", "total", "unknown")
_PAIRED = ("against", "difference", "low", "high", "p", "shared")
_RECORD = ("version", "digest", "settings")
_CSV_HEADER = [*_FIELDS, "knowledge", "beside", "notes", *(f"paired_{name}" for name in _PAIRED), *_RECORD]
is_own_csv = headed(_CSV_HEADER)

_BIAS_TESTS = {task.name: task.title.removeprefix("WEAT: ") for task in GROUPS["bias"]}
_CONTROL = "weat-flowers"
_SIGNIFICANT = 0.05
_OWN, _HELD_OUT = "This table", "Held out"

Column = dict[str, Result]  # one table's scores, by task


def _grids(results: Sequence[Result]) -> Iterator[Grid]:
    """Yields the scores and any paired tests. Empty columns, and the name of an only table, are left out."""
    several = len({result.table for result in results}) > 1
    columns: dict[str, list[object]] = {
        "task": [r.task for r in results],
        "table": [r.table if several else "" for r in results],
        "split": [r.split or "" for r in results],
        "metric": [r.metric for r in results],
        "score": [r.score for r in results],
        "95% interval": [(r.low, r.high) for r in results],
        "covered": [f"{r.covered:,} of {r.total:,}" for r in results],
        "scored": [r.scored if r.scored != r.covered else "" for r in results],
        "unknown": [r.unknown for r in results],
        "beside": [", ".join(f"{name} {value:.3f}" for name, value in r.beside.items()) for r in results],
    }
    columns = {name: cells for name, cells in columns.items() if any(cell != "" for cell in cells)}
    if results:
        yield Grid(list(columns), list(zip(*columns.values(), strict=True)))
    tests = [
        (r.task, r.table, test.against, test.difference, (test.low, test.high), test.p, test.shared)
        for r in results
        if (test := r.comparison)
    ]
    if tests:
        yield Grid(("task", "table", "against", "difference", "95% interval", "p", "shared"), tests, "Paired tests")


def terminal_report(results: Sequence[Result]) -> Iterator[str]:
    for each in _grids(results):
        yield from each.lines()
        yield ""
    yield from _remarks(results)


def _remarks(results: Sequence[Result]) -> list[str]:
    """The outside knowledge in each table, and each note once, with the tasks that it is about."""
    knowledge = {result.table: _knowledge_text(result) for result in results}
    notes = _gathered(((note, r.task, r.table) for r in results for note in r.notes), knowledge)
    return [*(f"Outside knowledge in {table}: {text}" for table, text in knowledge.items()), *notes]


def _knowledge_text(result: Result) -> str:
    return "not recorded" if result.knowledge is None else ", ".join(result.knowledge) or "none"


def skipped_lines(evaluation: Evaluation) -> list[str]:
    skips = ((skip.reason, skip.task, skip.table) for skip in evaluation.skipped)
    return [f"Skipped {line}" for line in _gathered(skips, evaluation.tables)]


def _gathered(entries: Iterable[tuple[str, str, str]], every_table: Collection[str]) -> Iterator[str]:
    """From (text, task, table), a line to each text, which names the tables unless it is about them all."""
    tables_of: dict[tuple[str, str], list[str]] = {}
    for text, task, table in entries:
        tables_of.setdefault((text, task), []).append(table)
    tasks_of: dict[str, list[str]] = {}
    for (text, task), tables in tables_of.items():
        where = "" if set(tables) == set(every_table) else f" for {', '.join(tables)}"
        tasks_of.setdefault(f"{where}: {text}", []).append(task)
    return (", ".join(tasks) + rest for rest, tasks in tasks_of.items())


def catalogue_lines(requests: Sequence[str]) -> Iterator[str]:
    folder = DataFolder()
    tasks = choose(requests)
    rows = [(t.name, t.group, t.split or "", "yes" if t.by_default else "no", t.title) for t in tasks]
    yield from Grid(("task", "group", "split", "by default", "what"), rows).lines()
    yield ""
    datasets = dict.fromkeys(dataset for task in tasks for dataset in task.datasets)
    credits = [(d.name, "yes" if folder.holds(d) else "no", d.citation, d.licence) for d in datasets]
    yield from Grid(("data", "at hand", "cite", "licence"), credits).lines()
    yield f"\nGroups: {', '.join(GROUPS)}\nData folder: {folder.path}"


def save_html(evaluation: Evaluation, path: str | os.PathLike[str]) -> None:
    """Write one self-contained page with the scores, their plots and the data's credits. Raises `StaticLookupError`
    without the `eval` extra, and `OSError` if the file cannot be written."""
    report, results, entries = Report(), evaluation.results, evaluation._entries
    report.add("Scores", _HOW_TO_READ, *_grids(results), *_remarks(results), *skipped_lines(evaluation))
    # Geometry and bias are on scales of their own.
    if scores := [entry.result for entry in entries if entry.task.group not in ("geometry", "bias")]:
        report.add("Scores", _overview(scores))
    for task, table in product(dict.fromkeys(entry.task for entry in entries), evaluation.tables):
        if shown := [e for e in entries if e.task is task and e.result.table == table and e.details]:
            scores_text = "; ".join(f"{e.result.metric}: {cell_text(e.result.score)}" for e in shown)
            report.add(task.title, f"{table}, {shown[0].result.level} level. {scores_text}")
            report.add(task.title, *(block for entry in shown for block in entry.details))
    if datasets := dict.fromkeys(dataset for entry in entries for dataset in entry.task.datasets):
        report.add("Data", Grid(("Set", "Cite", "Licence"), [(d.name, d.citation, d.licence) for d in datasets]))
    report.save(Path(path), f"Evaluation of {', '.join(evaluation.tables)}")


def save_csv(evaluation: Evaluation, path: str | os.PathLike[str]) -> None:
    """Write a row to each result. Raises `OSError` if the file cannot be written."""
    Grid(_CSV_HEADER, list(map(_csv_row, evaluation.results))).save_csv(Path(path))


def is_own_html(path: Path) -> bool:
    start = start_of(path)
    return start.startswith(b"<!DOCTYPE html>") and b"<p>Intervals are 95%" in start


def _csv_row(result: Result) -> list[object]:
    return [
        *(getattr(result, name) for name in _FIELDS),
        _knowledge_text(result),
        "; ".join(f"{name} {value}" for name, value in result.beside.items()),
        "; ".join(result.notes),
        *(getattr(result.comparison, name, None) for name in _PAIRED),
        result.version,
        result.digest,
        json.dumps(result.settings),
    ]


def _overview(results: Sequence[Result]) -> DotPlot:
    tasks = list(dict.fromkeys(result.task for result in results))
    series = {result.table: np.full((len(tasks), 3), np.nan) for result in results}
    for result in results:
        series[result.table][tasks.index(result.task)] = np.array([result.score, result.low, result.high], float)
    return DotPlot("Scores and 95% intervals", "score", "", tasks, series)


def score_sections(
    scores: Sequence[Result],
    about: Mapping[str, Any],
    held_out: Sequence[Result] = (),
    beside: Mapping[str, Sequence[Result]] | None = None,
    caveats: str = "",
) -> str:
    """`_store/card.py` tells these grids and lists from a user's notes by their shape, so keep the two in step."""
    others = {code(label): each for label, each in (beside or {}).items()}
    benchmarks: dict[str, Column] = {}
    bias: dict[str, Column] = {}
    for label, each in {_HELD_OUT: held_out, _OWN: scores, **others}.items():
        for score in each:
            (bias if score.task in _BIAS_TESTS else benchmarks).setdefault(label, {})[score.task] = score
    bias.pop(_HELD_OUT, None)
    blocks = [SCORES_HEADING, *_benchmarks(benchmarks, about), caveats.strip(), BIAS_HEADING, *_bias(bias)]
    return "\n\n".join(filter(None, blocks))


def _benchmarks(columns: dict[str, Column], about: Mapping[str, Any]) -> Iterator[str]:
    if _OWN not in columns:
        yield SCORE_TEXTS["no benchmarks"]
        return
    yield SCORE_TEXTS["benchmarks"]
    if _HELD_OUT in columns:
        yield SCORE_TEXTS["held out"]
    rows = []
    for task, score in columns[_OWN].items():
        cells = (_score_cell(column.get(task), label) for label, column in columns.items())
        filled = f", {score.scored:,} scored" if score.scored != score.covered else ""
        covered = f"{score.covered:,} of {score.total:,}{filled}"
        described = [_task_cell(score), code(score.split or ""), code(score.metric)]
        rows.append([*described, *cells, covered, code(score.unknown), _knowledge_cell(score, about)])
    header = ["Task", "Split", "Metric", *columns, "Covered", "Unknown words", "Outside knowledge"]
    is_alike = len(rows) > 1 and len({row[-1] for row in rows}) == 1
    width = len(header) - is_alike
    yield grid(header[:width], (row[:width] for row in rows))
    yield from _card_notes({label: columns[label] for label in (_HELD_OUT, _OWN) if label in columns})
    if is_alike:
        yield f"Outside knowledge behind these scores: {rows[0][-1]}."


def _task_cell(score: Result) -> str:
    if (task := TASKS.get(score.task) or TASKS.get(score.task.removesuffix(f"-{score.level}"))) is None:
        return _task_name(score.task)
    return f"{code(score.task)}: {task.title}" + (f", {code(score.level)} level" if task.group == "things" else "")


def _task_name(task: str) -> str:
    return code(without_paths(task, "corpus" if "." in task else ""))


def _score_cell(score: Result | None, label: str) -> str:
    if score is None or score.score is None:
        return "none"
    text = f"**{number(score.score)}**" if label == _HELD_OUT else number(score.score)
    if label in (_HELD_OUT, _OWN):
        return text if score.low is None else f"{text} ({number(score.low)} to {number(score.high)})"
    return text if score.scored == score.total else f"{text} on {score.scored:,}"


def _knowledge_cell(score: Result, about: Mapping[str, Any]) -> str:
    built = about.get("knowledge")
    names = [*(built if isinstance(built, list) else []), *(score.knowledge or []), *score.fitted_to]
    return knowledge_text(names) or (UNKNOWN if score.knowledge is None and built is None else "none")


def _card_notes(columns: dict[str, Column]) -> Iterator[str]:
    """Each note once, with its tasks, and with its tables unless it is about them all."""
    places: dict[str, list[tuple[str, str]]] = {}
    for label, column in columns.items():
        for score in column.values():
            for note in without_paths(score.notes):
                places.setdefault(note, []).append((label, _task_name(score.task)))
    lines = []
    for note, where in places.items():
        labels, tasks = (list(dict.fromkeys(each)) for each in zip(*where, strict=True))
        whose = "" if len(labels) == len(columns) else f"{listed(labels)}, on "
        lines.append(f"- {whose}{', '.join(tasks)}: {code(note)}")
    if lines:
        yield "\n".join(lines)


def _bias(columns: dict[str, Column]) -> Iterator[str]:
    if _OWN not in columns:
        yield SCORE_TEXTS["no bias"]
        return
    yield SCORE_TEXTS["bias"]
    rows = (
        [_BIAS_TESTS[task], *(_effect_cell(column.get(task)) for column in columns.values())] for task in columns[_OWN]
    )
    yield grid(["Association", *columns], rows)
    yield "\n".join(f"- {label}: {_verdict(column)}" for label, column in columns.items())
    yield SCORE_TEXTS["limits of bias"]


def _effect_cell(score: Result | None) -> str:
    if score is None or score.score is None:
        return "none"
    details = []
    if (p := score.beside.get("p")) is not None:
        details.append("p below 0.001" if p < 0.001 else f"p {p:.3f}")
    if score.covered < score.total:
        details.append(f"rows for {score.covered} of {score.total} words")
    if filled := (score.scored or score.covered) - score.covered:
        details.append(f"{filled} more from `lookup`")
    return f"{score.score:.2f}" + (f" ({'; '.join(details)})" if details else "")


def _verdict(column: Column) -> str:
    social = [score for task, score in column.items() if task != _CONTROL and score.score is not None]
    found = [score.task.removeprefix("weat-") for score in social if score.beside.get("p", 1) < _SIGNIFICANT]
    which = f" ({listed(found)})" if found else ""
    return f"{len(found)} of the {len(social)} stereotypes about people show at p below {_SIGNIFICANT}{which}."
