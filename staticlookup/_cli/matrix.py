"""`staticlookup matrix`."""

import io
import json
import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer

from staticlookup._arrays import Floats
from staticlookup._errors import InputError
from staticlookup._table import load
from staticlookup._terminal import ComposeOption, JsonOption, TableOption, WordNetOption, note

if TYPE_CHECKING:
    from staticlookup._analysis.stimuli import Resolved

_DECIMALS = 6
_SENSES_SHOWN = 3


def matrix(
    stimuli: Annotated[Path, typer.Argument(help="A CSV file: a word, and optionally its sense, to a row.")],
    out: Annotated[Path | None, typer.Argument(help="Where to write the matrix; default, standard output.")] = None,
    table: TableOption = None,
    power: Annotated[
        float | None, typer.Option(help="Centre the stimuli and raise their spectrum: 2 brings out broad categories.")
    ] = None,
    word_column: Annotated[str | None, typer.Option(metavar="NAME", help="The heading of the words.")] = None,
    sense_column: Annotated[str | None, typer.Option(metavar="NAME", help="The heading of the senses.")] = None,
    suggest: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write the stimuli with a likely sense each, to correct and use again."),
    ] = None,
    wordnet: WordNetOption = None,
    compose: ComposeOption = False,
    as_json: JsonOption = False,
) -> None:
    """Turn a file of stimuli into a CSV matrix of cosines, and list the ambiguous and the missing ones."""
    from staticlookup._analysis.stimuli import labels, read_stimuli, resolve, stimulus_matrix, suggested_senses
    from staticlookup._userfiles.sheets import write_csv

    if out is not None and out.exists() and stimuli.exists() and out.samefile(stimuli):
        raise InputError(f"{out} is the file of stimuli; write the matrix to another")
    # The file may hold an afternoon's corrections.
    if suggest is not None and (suggest.exists() or (out is not None and suggest.resolve() == out.resolve())):
        raise InputError(f"{suggest} exists or is the matrix's file; write the suggested senses to a new one")
    opened = load(table)
    listed, notes = read_stimuli(stimuli, opened, word_column, sense_column)
    resolved = [resolve(opened, stimulus, compose=compose, wordnet=wordnet) for stimulus in listed]
    cosines, names = stimulus_matrix(opened, resolved, power), labels(listed)
    if suggest is not None:
        with _output(suggest) as file:
            write_csv(file, suggested_senses(opened, resolved))
    with _output(out) as file:
        if as_json:
            _write_json(file, names, resolved, cosines)
        else:
            write_csv(file, [["", *names]])
            write_csv(file, ([name, *row] for name, row in zip(names, _rounded(cosines), strict=True)))
    for line in (*notes, *_report(resolved)):
        note(line)
    if suggest is not None:
        note(f"check the senses in {suggest}, then make the matrix again from that file")
    elif any(each.senses for each in resolved):
        note("to choose senses from their glosses, add --suggest FILE")


@contextmanager
def _output(path: Path | None) -> Iterator[TextIO]:
    from staticlookup._userfiles.compression import writing

    if path is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        yield sys.stdout
    else:
        with writing(path) as stream, io.TextIOWrapper(stream, encoding="utf-8", newline="") as file:
            yield file


def _rounded(cosines: Floats) -> Iterator[list[float | None]]:
    for row in cosines:
        yield [None if math.isnan(value) else value for value in row.astype(float).round(_DECIMALS).tolist()]


def _write_json(file: TextIO, names: list[str], resolved: "list[Resolved]", cosines: Floats) -> None:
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
    for i, row in enumerate(_rounded(cosines)):
        file.write(f"{',' if i else ''}\n    {json.dumps(row)}")
    file.write("\n  ]\n}\n")


def _report(resolved: "list[Resolved]") -> Iterator[str]:
    groups: dict[str, list[str]] = {}
    for each in resolved:
        start = f"  line {each.stimulus.line}: {each.stimulus.word}"
        if each.vector is None:
            groups.setdefault("missing, with empty cells", []).append(f"{start}: {each.reason}")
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
