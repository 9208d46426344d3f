"""Results put into words and rows, for the terminal and the report alike."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from staticlookup._report.blocks import Grid, terminal_lines
from staticlookup.evaluate._datasets import DataFolder
from staticlookup.evaluate._results import Evaluation, Result
from staticlookup.evaluate._tasks.catalogue import GROUPS, choose


def results_grid(results: Sequence[Result]) -> Grid:
    """Columns that would be empty, and the table's name where there is only one, are left out."""
    several = len({result.table for result in results}) > 1
    columns: dict[str, list[object]] = {
        "task": [r.task for r in results],
        "table": [r.table if several else "" for r in results],
        "split": [r.split or "" for r in results],
        "metric": [r.metric for r in results],
        "score": [r.score for r in results],
        "95% interval": [_interval(r.low, r.high) for r in results],
        "covered": [f"{r.covered:,} of {r.total:,}" for r in results],
        "scored": [r.scored if r.scored != r.covered else "" for r in results],
        "unknown": [r.unknown for r in results],
        "beside": [", ".join(f"{name} {value:.3f}" for name, value in r.beside.items()) for r in results],
    }
    columns = {name: cells for name, cells in columns.items() if any(cell != "" for cell in cells)}
    return Grid("", list(columns), list(zip(*columns.values(), strict=True)))


def comparisons_grid(results: Sequence[Result]) -> Grid:
    rows = [
        (r.task, r.table, test.against, test.difference, _interval(test.low, test.high), test.p, test.shared)
        for r in results
        if (test := r.comparison)
    ]
    return Grid("Paired tests", ("task", "table", "against", "difference", "95% interval", "p", "shared"), rows)


def terminal_report(results: Sequence[Result]) -> Iterator[str]:
    for grid in (results_grid(results), comparisons_grid(results)):
        if grid.rows:
            yield from terminal_lines(grid)
            yield ""
    yield from remarks(results)


def remarks(results: Sequence[Result]) -> list[str]:
    """The outside knowledge in each table, and each note once, with the tasks that it is about."""
    knowledge = {result.table: knowledge_text(result) for result in results}
    notes = _gathered(((note, r.task, r.table) for r in results for note in r.notes), knowledge)
    return [*(f"Outside knowledge in {table}: {text}" for table, text in knowledge.items()), *notes]


def knowledge_text(result: Result) -> str:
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
    tasks = [task for task, _ in choose(requests)]
    rows = [(t.name, t.group, t.split or "", "yes" if t.by_default else "no", t.title) for t in tasks]
    yield from terminal_lines(Grid("", ("task", "group", "split", "by default", "what"), rows))
    yield ""
    datasets = dict.fromkeys(dataset for task in tasks for dataset in task.datasets)
    credits = [(d.name, "yes" if folder.holds(d) else "no", d.citation, d.licence) for d in datasets]
    yield from terminal_lines(Grid("", ("data", "at hand", "cite", "licence"), credits))
    yield f"\nGroups: {', '.join(GROUPS)}\nData folder: {folder.path}"


def _interval(low: float | None, high: float | None) -> str:
    return "-" if low is None else f"{low:z.3f} to {high:z.3f}"
