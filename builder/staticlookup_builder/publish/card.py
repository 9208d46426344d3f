"""Revising a table's card. What a revision does not name stays: the licence, the scores and the user's own text."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, NonNegativeInt, TypeAdapter, ValidationError

from staticlookup import InputError
from staticlookup._files.atomic import replacing
from staticlookup._files.decoding import read_text
from staticlookup._files.disk import is_same_place
from staticlookup._sources.names import BUNDLED_NAME, Repository
from staticlookup._sources.opening import open_stored
from staticlookup._store.card import (
    SCORES_HEADING,
    SOURCES_HEADING,
    UNKNOWN,
    code,
    grid,
    knowledge_text,
    listed,
    number,
    render_card,
)
from staticlookup._store.credits import END_OF_CARD, LICENCE_ID, Credits
from staticlookup._store.manifest import CARD, MANIFEST, Manifest
from staticlookup._store.provenance import Supervision, without_paths
from staticlookup._store.read import StoredTable
from staticlookup.evaluate._tasks.bias import TESTS
from staticlookup.evaluate._tasks.catalogue import TASKS

_MAX_BYTES = 10_000_000
_ADVICE = "write it with `staticlookup eval --table TABLE --json`"

_BIAS_TESTS = {f"weat-{name}": test for name, test in TESTS.items()}
_CONTROL = "weat-flowers"
_SIGNIFICANT = 0.05
_OWN, _HELD_OUT = "This table", "Held out"


class Score(BaseModel):
    """The fields of a `Result` that a card shows."""

    model_config = ConfigDict(allow_inf_nan=False)

    task: str
    score: float | None
    covered: NonNegativeInt
    total: NonNegativeInt
    scored: NonNegativeInt | None = None
    low: float | None = None
    high: float | None = None
    table: str = ""
    level: str = ""
    metric: str = ""
    unknown: str = ""
    split: str | None = None
    knowledge: list[str] | None = None
    fitted_to: list[str] = []
    beside: dict[str, float] = {}
    notes: list[str] = []


def read_scores(path: Path, manifest: Manifest) -> list[Score]:
    """The scores of the table with this manifest."""
    scores = _read_any_scores(path)
    table = scores[0].table
    scored = Path(table, MANIFEST)
    if table == BUNDLED_NAME or (table and scored.is_file() and Manifest.read(scored.parent).files != manifest.files):
        raise InputError(f"{path} holds the scores of another table, {table}; {_ADVICE}")
    return scores


def _read_held_out_scores(path: Path, manifest: Manifest) -> list[Score]:
    """The card says what these are the scores of, so their table must be at hand to show it."""
    scores = _read_any_scores(path)
    scored = Path(scores[0].table, MANIFEST)
    if not scored.is_file():
        raise InputError(
            f"{path} holds the scores of {scored.parent}, which is no table here; run this where `eval` ran"
        )
    about = Manifest.read(scored.parent).about
    if differing := [name for name in ("model", "corpus", "coverage") if about.get(name) != manifest.about.get(name)]:
        raise InputError(
            f"{path} holds the scores of {scored.parent}, which is another build: its {differing[0]} differs"
        )
    theirs, ours = (
        {(step, name) for step, names in Supervision.of(each, scored).left_out for name in names}
        for each in (about, manifest.about)
    )
    if theirs <= ours:
        raise InputError(f"{path} holds the scores of {scored.parent}, which leaves out no more pairs than this table")
    return scores


def _read_any_scores(path: Path) -> list[Score]:
    text = read_text(path, max_bytes=_MAX_BYTES)
    try:
        scores = TypeAdapter(list[Score]).validate_json(text)
    except ValidationError as error:
        fault = error.errors()[0]
        place = "".join(f" entry {step + 1}" if isinstance(step, int) else f", {step}" for step in fault["loc"])
        raise InputError(f"{path}{place}: {fault['msg']}; {_ADVICE}") from None
    if (tables := len({score.table for score in scores})) != 1:
        raise InputError(f"{path} holds the scores of {tables} tables, and a card takes those of one; {_ADVICE}")
    return scores


Column = dict[str, Score]  # one table's scores, by task


def measured_sections(
    scores: Sequence[Score],
    about: Mapping[str, Any],
    held_out: Sequence[Score] = (),
    beside: Mapping[str, Sequence[Score]] | None = None,
) -> str:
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
    return "\n\n".join([SCORES_HEADING, *_benchmarks(benchmarks, about), "## Social bias", *_bias(bias)])


def _benchmarks(columns: dict[str, Column], about: Mapping[str, Any]) -> Iterator[str]:
    if _OWN not in columns:
        yield "None were recorded. `staticlookup eval --table TABLE` measures them."
        return
    yield (
        "Measured with `staticlookup eval`. A range is a 95% interval. Dev sets may have guided the table's settings; "
        "test sets should not have. Covered items are those that the table answers from its own rows."
    )
    if _HELD_OUT in columns:
        yield (
            f"**{_HELD_OUT}** is the headline: the same build, with the benchmarks' pairs left out of the word "
            "relations that it was trained on. This table was trained on those too, which flatters its scores on them."
        )
    rows = []
    for task, score in columns[_OWN].items():
        cells = (_score_cell(column.get(task), label) for label, column in columns.items())
        filled = f", {score.scored:,} scored" if score.scored not in (None, score.covered) else ""
        covered = f"{score.covered:,} of {score.total:,}{filled}"
        described = [_task_cell(score), code(score.split or ""), code(score.metric)]
        rows.append([*described, *cells, covered, code(score.unknown), _knowledge_cell(score, about)])
    yield grid(["Task", "Split", "Metric", *columns, "Covered", "Unknown words", "Outside knowledge"], rows)
    yield from _notes({label: columns[label] for label in (_HELD_OUT, _OWN) if label in columns})


def _task_cell(score: Score) -> str:
    if (task := TASKS.get(score.task) or TASKS.get(score.task.removesuffix(f"-{score.level}"))) is None:
        return _task_name(score.task)
    return f"{code(score.task)}: {task.title}" + (f", {code(score.level)} level" if task.group == "things" else "")


def _task_name(task: str) -> str:
    return code(without_paths(task, "corpus" if "." in task else ""))


def _score_cell(score: Score | None, label: str) -> str:
    if score is None or score.score is None:
        return "none"
    text = f"**{number(score.score)}**" if label == _HELD_OUT else number(score.score)
    if label in (_HELD_OUT, _OWN):
        return text if score.low is None else f"{text} ({number(score.low)} to {number(score.high)})"
    return text if score.scored in (None, score.total) else f"{text} on {score.scored:,}"


def _knowledge_cell(score: Score, about: Mapping[str, Any]) -> str:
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
        yield "It was not measured. `staticlookup eval bias --table TABLE` measures it."
        return
    yield (
        "The Word Embedding Association Test (Caliskan, Bryson and Narayanan 2017) gives an effect size from about -2 "
        "to 2. Above 0, the vectors make the association that is named. The p is one-sided, from permutations. "
        "Flowers and insects are a control, on which people agree."
    )
    rows = (
        [_BIAS_TESTS[task].title, *(_effect_cell(column.get(task)) for column in columns.values())]
        for task in columns[_OWN]
    )
    yield grid(["Association", *columns], rows)
    yield "\n".join(f"- {label}: {_verdict(column)}" for label, column in columns.items())
    yield (
        "The builder does nothing to remove bias. The lists are short and American, and a rare name has a poor "
        "vector, so a small effect is no proof of fairness."
    )


def _effect_cell(score: Score | None) -> str:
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


def write_card(
    table: Path,
    *,
    licence: str | None,
    scores: Path | None,
    held_out: Path | None,
    beside: Mapping[str, Path],
    notes: Path | None,
) -> Path:
    """Revise the table's card, and return its path. Raises `InputError` for a bad licence or file of scores."""
    stored = open_folder(table)
    manifest, measured = stored.manifest, None
    if scores:
        measured = measured_sections(
            read_scores(scores, manifest),
            manifest.about,
            _read_held_out_scores(held_out, manifest) if held_out else [],
            {label: _read_any_scores(path) for label, path in beside.items()},
        )
    elif held_out or beside:
        raise InputError("--held-out and --beside stand next to the table's own scores; give those with --scores")
    if notes and is_same_place(notes, stored.folder / CARD):
        raise InputError(f"{notes} is the card itself; give --notes a file of the text for its end")
    own_text = f"\n{read_text(notes)}" if notes else None
    card = revised_card(stored.folder, manifest, None, licence=licence, measured=measured, own_text=own_text)
    # The temporary file lies outside the folder, which may hold nothing but the table.
    folder = stored.folder.resolve()
    with replacing(folder / CARD, beside=folder.with_name(f"{folder.name}.{CARD}")) as temporary:
        temporary.write_text(card, encoding="utf-8", newline="\n")
    return stored.folder / CARD


def open_folder(table: Path) -> StoredTable:
    if table.is_file():
        raise InputError(f"{table} is a file; make a table of it with `staticlookup convert`, and publish that")
    return open_stored(table)


def revised_card(
    folder: Path,
    manifest: Manifest,
    repository: Repository | None,
    *,
    licence: str | None,
    measured: str | None,
    own_text: str | None = None,
) -> str:
    """Writing a table replaces its card, so scores that are found there are this table's."""
    if licence is not None and not LICENCE_ID.fullmatch(licence := licence.lower()):
        raise InputError(f"{licence!r} is not one of the Hub's licence identifiers, such as cc-by-4.0 or apache-2.0")
    present = read_text(folder / CARD) if (folder / CARD).is_file() else ""
    generated, marker, kept = present.partition(END_OF_CARD)
    if present.strip() and not marker:
        if licence or measured or own_text:
            raise InputError(f"{folder / CARD} is your own card; add the licence and scores to it, or delete it")
        return present
    stated = Credits.stated_in(present)
    start, end = (generated.find(f"\n\n{heading}\n") for heading in (SCORES_HEADING, SOURCES_HEADING))
    if measured is None and 0 <= start < end:
        measured = generated[start:end].strip()
    name, tag = repository or (None, None)
    # New notes replace the old, but never the credits, which the sources' licences demand.
    sections = (stated if own_text else Credits.stated_in(generated)).sections
    credits = Credits(licence or stated.licence, tuple(each for each in sections if each not in (own_text or "")))
    card = render_card(manifest, repository=name, tag=tag, credits=credits, measured=measured)
    return card + (own_text or kept.removeprefix("\n"))
