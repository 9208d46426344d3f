"""The files of `staticlookup matrix`: the cosines of the stimuli, their suggested senses, and a report on them."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import staticlookup
from staticlookup._errors import InputError
from staticlookup._files.outputs import check_outputs, start_of
from staticlookup._maths.linalg import Floats
from staticlookup._table import Table
from staticlookup.analysis._drawing import FIGURE_SUFFIXES, check_figure, is_own_figure, save_heat_map
from staticlookup.analysis._inputs import File
from staticlookup.analysis._result import format_of, holds_cosines, plain_numbers, save_matrix, save_rows, text_output
from staticlookup.analysis._stimuli import (
    Resolved,
    labels,
    read_stimuli,
    resolve_all,
    stimulus_matrix,
    suggested_senses,
)

_DECIMALS = 6
_SENSES_SHOWN = 3
_GAPS = {"npy": "with NaN", "mat": "with NaN", "figure": "and left out"}


def write_matrix(
    file: File,
    table: Table,
    out: Path | None,
    suggest: Path | None,
    *,
    power: float | None,
    compose: bool,
    as_json: bool,
) -> list[str]:
    """Writes the files that `check_matrix_files` has passed, and returns the report."""
    listed, notes = read_stimuli(
        Path(file.path), table, file.word_column, file.sense_column, encoding=file.encoding, worksheet=file.sheet
    )
    resolved = resolve_all(table, listed, compose=compose, wordnet=file.wordnet)
    cosines, names = stimulus_matrix(table, resolved, power), labels(listed)
    form = _format_of(out)
    if as_json:
        with text_output(out) as stream:
            _write_json(stream, names, resolved, cosines)
    elif out and form == "figure":
        save_heat_map(out, cosines, names, f"staticlookup {staticlookup.__version__}, table {table.digest}")
    else:
        save_matrix(out, cosines, names, decimals=_DECIMALS)
    if suggest is not None:
        save_rows(suggest, suggested_senses(table, resolved))
    if file.wordnet and not any(each.sense for each in listed):
        notes.append("--wordnet has no effect, since no stimulus has a sense")
    notes += _report(resolved, _GAPS.get(form, "with empty cells"))
    if suggest is not None:
        notes.append(f"check the senses in {suggest}, then make the matrix again from that file")
    elif any(each.senses for each in resolved):
        notes.append("to choose senses from their glosses, add --suggest FILE")
    return notes


def check_matrix_files(
    inputs: list[str | Path | None], out: Path | None, suggest: Path | None, as_json: bool, overwrite: bool
) -> None:
    check_outputs([(out, _is_own_matrix), (suggest, lambda _: True)], inputs, overwrite)
    if suggest is not None and suggest.exists() and not overwrite:
        raise InputError(f"{suggest} exists and may hold your corrections; name a new file, or give --overwrite")
    if format_of(suggest) not in ("csv", "xlsx"):
        raise InputError(f"cannot write {suggest}: the suggested senses go in a .csv or .xlsx file")
    form = _format_of(out)
    if as_json and form != "csv":
        raise InputError(f"--json writes JSON, which {out} would not be; end its name in .json, or leave --json out")
    if out and form == "figure":
        check_figure(out)


def _format_of(out: Path | None) -> str:
    return "figure" if out and out.suffix.lower() in FIGURE_SUFFIXES else format_of(out)


def _is_own_matrix(path: Path) -> bool:
    start = start_of(path)
    if start.startswith(b'{\n  "labels": ['):
        return b'\n  "stimuli": [' in start
    return is_own_figure(path) or holds_cosines(path, _DECIMALS)


def _write_json(file: TextIO, names: list[str], resolved: list[Resolved], cosines: Floats) -> None:
    """A row at a time, since the whole matrix as Python numbers would be ten times its size."""
    explained = [(each, {**each.stimulus._asdict(), "reason": each.reason}) for each in resolved if each.reason]
    fields: dict[str, Any] = {
        "labels": names,
        "stimuli": [{**each.stimulus._asdict(), "key": each.key, "how": each.how} for each in resolved],
        "ambiguous": [
            {
                "line": each.stimulus.line,
                "word": each.stimulus.word,
                "senses": [{"key": sense.key, "synset": sense.synset, "gloss": sense.gloss} for sense in each.senses],
            }
            for each in resolved
            if each.senses
        ],
        "missing": [entry for each, entry in explained if each.vector is None],
        "doubtful": [entry for each, entry in explained if each.vector is not None],
    }
    file.write(json.dumps(fields, indent=2).removesuffix("\n}") + ',\n  "matrix": [')
    for i, row in enumerate(cosines):
        file.write(f"{',' if i else ''}\n    {json.dumps(plain_numbers(row, _DECIMALS))}")
    file.write("\n  ]\n}\n")


def _report(resolved: list[Resolved], gaps: str) -> Iterator[str]:
    groups: dict[str, list[str]] = {}
    for each in resolved:
        start = f"  line {each.stimulus.line}: {each.stimulus.word}"
        if each.vector is None:
            groups.setdefault(f"missing, {gaps}", []).append(f"{start}: {each.reason}")
        elif each.reason:
            groups.setdefault("doubtful, though used as given", []).append(f"{start}: {each.reason}")
        elif each.how not in ("exact", "sense", "synset"):
            found = "composed" if each.key is None else f"{each.key} ({each.how})"
            groups.setdefault("not in the table as written", []).append(f"{start} -> {found}")
        if each.senses:
            shown = ", ".join(sense.synset or sense.key for sense in each.senses[:_SENSES_SHOWN])
            more = ", ..." if len(each.senses) > _SENSES_SHOWN else ""
            heading = "ambiguous, so the word's vector stands for all its senses"
            groups.setdefault(heading, []).append(f"{start}: {len(each.senses)} senses ({shown}{more})")
    for heading, lines in sorted(groups.items()):
        yield f"{len(lines):,} {heading}:"
        yield from lines
    yield f"{sum(each.vector is not None for each in resolved):,} of {len(resolved):,} stimuli have a vector"
