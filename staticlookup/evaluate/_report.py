"""An evaluation written out: the HTML report, and CSV."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from staticlookup._report.blocks import Block, DotPlot, Grid, Section, Series, cell_text
from staticlookup._report.page import page_html
from staticlookup._userfiles.outputs import first_rows, start_of
from staticlookup._userfiles.sheets import write_csv
from staticlookup.evaluate._results import Evaluation, Result
from staticlookup.evaluate._summary import comparisons_grid, knowledge_text, remarks, results_grid, skipped_lines

_HOW_TO_READ = (
    "Intervals are 95% bootstrap intervals. Dev sets may have guided a table's settings; test sets should not have. "
    "Tables that cover different items are best compared by the paired test, which takes the items that both score."
)


def save_html(evaluation: Evaluation, path: str | os.PathLike[str]) -> None:
    """Write one self-contained page with the scores, their plots and the data's credits. Raises `StaticLookupError`
    without the `eval` extra, and `OSError` if the file cannot be written."""
    page = page_html(f"Evaluation of {', '.join(evaluation.tables)}", list(_sections(evaluation)))
    Path(path).write_text(page, encoding="utf-8", errors="replace")


def save_csv(evaluation: Evaluation, path: str | os.PathLike[str]) -> None:
    """Write a row to each result. Raises `OSError` if the file cannot be written."""
    # Excel takes a file for UTF-8 only if it has a byte-order mark.
    with Path(path).open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        write_csv(file, _csv_rows(evaluation.results))


def is_own_html(path: Path) -> bool:
    start = start_of(path)
    return start.startswith(b"<!DOCTYPE html>") and _HOW_TO_READ[:40].encode() in start


def is_own_csv(path: Path) -> bool:
    return first_rows(path, 1) == list(_csv_rows([]))


def _csv_rows(results: Sequence[Result]) -> Iterator[Sequence[object]]:
    plain = (
        "task",
        "table",
        "level",
        "split",
        "metric",
        "score",
        "low",
        "high",
        "covered",
        "scored",
        "total",
        "unknown",
    )
    paired = ("against", "difference", "low", "high", "p", "shared")
    yield [
        *plain,
        "knowledge",
        "beside",
        "notes",
        *(f"paired_{name}" for name in paired),
        "version",
        "digest",
        "settings",
    ]
    for result in results:
        yield [
            *(getattr(result, name) for name in plain),
            knowledge_text(result),
            "; ".join(f"{name} {value}" for name, value in result.beside.items()),
            "; ".join(result.notes),
            *(getattr(result.comparison, name, None) for name in paired),
            result.version,
            result.digest,
            json.dumps(result.settings),
        ]


def _sections(evaluation: Evaluation) -> Iterator[Section]:
    results = evaluation.results
    summary: list[Block] = [_HOW_TO_READ]
    summary += [grid for grid in (results_grid(results), comparisons_grid(results)) if grid.rows]
    summary += [*remarks(results), *skipped_lines(evaluation)]
    # Geometry and bias are on scales of their own.
    if scores := [entry.result for entry in evaluation._entries if entry.task.group not in ("geometry", "bias")]:
        summary.append(_overview(scores))
    yield Section("Scores", summary)

    for task in dict.fromkeys(entry.task for entry in evaluation._entries if entry.details):
        blocks: list[Block] = []
        for table in evaluation.tables:
            shown = [e for e in evaluation._entries if e.task is task and e.result.table == table and e.details]
            if shown:
                scores_text = "; ".join(f"{e.result.metric}: {cell_text(e.result.score)}" for e in shown)
                blocks.append(f"{table}, {shown[0].result.level} level. {scores_text}")
                blocks += [block for entry in shown for block in entry.details]
        yield Section(task.title, blocks)

    if datasets := dict.fromkeys(dataset for entry in evaluation._entries for dataset in entry.task.datasets):
        rows = [(dataset.name, dataset.citation, dataset.licence) for dataset in datasets]
        yield Section("Data", [Grid("", ("Set", "Cite", "Licence"), rows)])


def _overview(results: Sequence[Result]) -> DotPlot:
    tasks = list(dict.fromkeys(result.task for result in results))
    series = {result.table: np.full((3, len(tasks)), np.nan) for result in results}
    for result in results:
        series[result.table][:, tasks.index(result.task)] = np.array([result.score, result.low, result.high], float)
    return DotPlot("Scores and 95% intervals", "score", tasks, {name: Series(*rows) for name, rows in series.items()})
