"""Results as the Markdown sections of a table's card: benchmarks, and social bias."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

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
from staticlookup.evaluate._results import Result
from staticlookup.evaluate._tasks.catalogue import GROUPS, TASKS

_BIAS_TESTS = {task.name: task.title.removeprefix("WEAT: ") for task in GROUPS["bias"]}
_CONTROL = "weat-flowers"
_SIGNIFICANT = 0.05
_OWN, _HELD_OUT = "This table", "Held out"

Column = dict[str, Result]  # one table's scores, by task


def score_sections(
    scores: Sequence[Result],
    about: Mapping[str, Any],
    held_out: Sequence[Result] = (),
    beside: Mapping[str, Sequence[Result]] | None = None,
) -> str:
    """`_store/card.py` tells these grids and lists from a user's notes by their shape, so keep the two in step."""
    others = {code(label): each for label, each in (beside or {}).items()}
    tables = {_HELD_OUT: held_out, _OWN: scores, **others}
    benchmarks, bias = (
        {
            label: column
            for label, each in tables.items()
            if (column := {score.task: score for score in each if (score.task in _BIAS_TESTS) == is_bias})
        }
        for is_bias in (False, True)
    )
    bias.pop(_HELD_OUT, None)
    return "\n\n".join([SCORES_HEADING, *_benchmarks(benchmarks, about), BIAS_HEADING, *_bias(bias)])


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
    yield grid(["Task", "Split", "Metric", *columns, "Covered", "Unknown words", "Outside knowledge"], rows)
    yield from _notes({label: columns[label] for label in (_HELD_OUT, _OWN) if label in columns})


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


def _notes(columns: dict[str, Column]) -> Iterator[str]:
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
