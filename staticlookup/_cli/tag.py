"""`staticlookup tag`."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from staticlookup._cli.opening import open_table, table_places
from staticlookup._table import Table
from staticlookup._terminal import (
    EncodingOption,
    JsonOption,
    LanguageOption,
    OverwriteOption,
    TableOption,
    note,
    show_columns,
)

_COLUMNS = ("line", "start", "end", "text", "key", "synset", "pos", "score", "gloss")


def tag(
    file: Annotated[Path, typer.Argument(help="A text file, or - for standard input.")],
    output: Annotated[Path | None, typer.Argument(help="A CSV file to write; by default the tags are printed.")] = None,
    table: TableOption = None,
    language: LanguageOption = None,
    encoding: EncodingOption = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Tag the content words and phrases of a file with their senses."""
    from staticlookup._userfiles.decoding import decoded
    from staticlookup._userfiles.documents import read_document
    from staticlookup._userfiles.outputs import check_outputs, headed

    is_piped = file == Path("-")
    if output is not None:
        if as_json:
            raise typer.BadParameter("OUTPUT is a CSV file, so it cannot go with --json")
        inputs = ["/dev/stdin" if is_piped else file, *table_places(table, language)]
        check_outputs([(output, headed(_COLUMNS, _separator(output)))], inputs, overwrite)
    opened = open_table(table, language)
    text = decoded(file, sys.stdin.buffer.read(), encoding) if is_piped else read_document(file, encoding)
    rows = _rows(opened, text)
    if output is not None:
        _write(output, rows)
    elif as_json:
        print("[" + ",\n ".join(map(json.dumps, rows)) + "]")
    else:
        shown = ((r["line"], r["text"], r["synset"] or r["key"], f"{r['score']:.2f}", r["gloss"]) for r in rows)
        show_columns([[" ".join(str(cell).split()) for cell in row] for row in shown])


def _rows(table: Table, text: str) -> Iterator[dict[str, Any]]:
    """One at a time, since each tag holds a vector."""
    line, counted_to = 1, 0
    for found in table._disambiguator.tag(text):
        line, counted_to = line + text.count("\n", counted_to, found.start), found.start
        fields = {"line": line, **vars(found), **vars(found.sense)}
        yield {name: fields[name] for name in _COLUMNS}


def _separator(path: Path) -> str:
    return "\t" if path.suffix.lower() == ".tsv" else ","


def _write(path: Path, rows: Iterator[dict[str, Any]]) -> None:
    import io
    from itertools import chain

    from staticlookup._userfiles.compression import writing
    from staticlookup._userfiles.sheets import write_csv

    # Excel takes a file for UTF-8 only if it has a byte-order mark.
    with writing(path) as stream, io.TextIOWrapper(stream, "utf-8-sig", newline="") as file:
        write_csv(file, chain([_COLUMNS], (list(row.values()) for row in rows)), separator=_separator(path))
    note(f"wrote {path}")
