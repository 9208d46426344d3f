"""`staticlookup index`, `search`, `duplicates`, `clusters` and `tag`."""

import io
import json
import re
import sys
import warnings
from collections.abc import Iterator
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from staticlookup._cli.options import (
    EncodingOption,
    JsonOption,
    LanguageOption,
    OverwriteOption,
    SheetOption,
    TableOption,
    in_language,
    note,
    open_table,
    show_columns,
    show_json,
    table_places,
)
from staticlookup._errors import InputError
from staticlookup._table import Table
from staticlookup._text.english import counted

if TYPE_CHECKING:
    from staticlookup.documents import Index
    from staticlookup.documents._readers import Choices, Documents

_Source = Annotated[
    Path, typer.Argument(help="A saved index, a folder of files, a sheet, JSON lines, or a file with a text to a line.")
]
_Column = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME|N", help="The texts' column in a sheet, or their field in JSON; repeat to join several."
    ),
]
_IdColumn = Annotated[
    str | None, typer.Option(metavar="NAME|N", help="A column or field to show in place of the file and line.")
]
_CHARACTERS_SHOWN = 200
_EXAMPLES_SHOWN = 3
_CHARACTERS_FOR_A_BAR = 1_000_000
_TEXTS_FOR_A_BAR = 10_000

_COLUMNS = ("line", "start", "end", "text", "key", "synset", "pos", "score", "gloss")


def index(
    source: _Source,
    folder: Annotated[Path, typer.Argument(help="Where to save the index.")],
    table: TableOption = None,
    language: LanguageOption = None,
    column: _Column = None,
    id_column: _IdColumn = None,
    add: Annotated[bool, typer.Option("--add", help="Add to the index in FOLDER, instead of replacing it.")] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the index in FOLDER, even if it has another source's texts.")
    ] = False,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Index texts, to search them by meaning."""
    from staticlookup._files.disk import is_same_place
    from staticlookup.documents import Index
    from staticlookup.documents._index import save_with_inputs
    from staticlookup.documents._origins import check_nothing_is_dropped, input_of, inputs_of
    from staticlookup.documents._readers import Choices
    from staticlookup.documents._storage import check_exists, check_folder, is_index, taking_turns

    if add and overwrite:
        raise InputError("--add keeps the index's texts and --overwrite drops them; give one of the two")
    check_folder(folder)
    choices, chosen = Choices(tuple(column or ()), id_column, encoding, sheet), in_language(table, language)
    is_copy = not add and is_index(source)
    if not is_copy and is_same_place(source, folder):
        raise InputError(f"{folder} cannot hold both the files and their index; choose another folder")
    if add:
        check_exists(folder)
    documents = None if is_copy else _read(source, choices)
    with taking_turns(folder):
        if documents is None:
            built, inputs = _opened(source, chosen, choices, reencode=True), inputs_of(source, folder)
        elif add:
            built, inputs = _opened(folder, chosen, Choices()), inputs_of(folder, folder)
        else:
            built, inputs = Index((), chosen), []
        if documents and inputs is not None and (read := input_of(source, sheet, folder)) not in inputs:
            inputs.append(read)
        if not (add or overwrite):
            texts = documents.texts if documents else map(built.text, range(len(built)))
            check_nothing_is_dropped(folder, source, inputs, texts)
        added = _add(built, documents) if documents else len(built)
        save_with_inputs(built, folder, inputs, overwrite=overwrite)
    if as_json:
        show_json({"folder": str(folder), "texts": len(built), "added": added, "digest": built.table.digest})
    else:
        show_columns([[f"wrote {folder}: {counted(len(built), 'text')}{f', {added:,} of them new' if add else ''}"]])


def search(
    source: _Source,
    query: Annotated[str | None, typer.Argument(help="By default, each line of standard input is a query.")] = None,
    topn: Annotated[int, typer.Option("--topn", "-n", min=1, metavar="N", help="How many answers.")] = 10,
    table: TableOption = None,
    language: LanguageOption = None,
    column: _Column = None,
    id_column: _IdColumn = None,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find the texts that are nearest in meaning to a query."""
    texts = _index_of(source, in_language(table, language), column, id_column, encoding, sheet)
    if query is None and sys.stdin.isatty():
        note(f"{counted(len(texts), 'text')}; type a query on each line")
    for asked in _typed_queries() if query is None else [query]:
        hits = texts.search(asked, topn)
        if not hits:
            note(f"nothing found: the table can make nothing of {asked!r:.80}, or of any text")
        if as_json and query is None:
            print(json.dumps({"query": asked, "hits": [vars(hit) for hit in hits]}))
        elif as_json:
            show_json([vars(hit) for hit in hits])
        else:
            rows = [(f"{hit.score:.3f}", _label(texts, hit.index), _excerpt(hit.passage)) for hit in hits]
            show_columns(rows if query is not None else [*rows, ("", "", "")])
        sys.stdout.flush()


def duplicates(
    source: _Source,
    threshold: Annotated[
        float,
        typer.Option(
            metavar="SCORE", help="How alike two texts must be, up to 1. Below 0.95, they may be in other words."
        ),
    ] = 0.95,
    exact: Annotated[bool, typer.Option("--exact", help="Take no short cuts, however many texts there are.")] = False,
    table: TableOption = None,
    language: LanguageOption = None,
    column: _Column = None,
    id_column: _IdColumn = None,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
    as_json: JsonOption = False,
) -> None:
    """List groups of texts that are copies of one another, each with its earliest first."""
    if not 0 < threshold <= 1:
        raise typer.BadParameter("--threshold should be above 0 and at most 1")
    texts = _index_of(source, in_language(table, language), column, id_column, encoding, sheet)
    groups = texts.duplicates(threshold, exact=exact, progress=len(texts) >= _TEXTS_FOR_A_BAR)
    if as_json:
        show_json([[_fields(texts, each.index) | vars(each) for each in group.members] for group in groups])
        return
    for group in groups:
        show_columns([*((_label(texts, i), _excerpt(texts.text(i))) for i in group), ("", "")])
    note(f"{sum(map(len, groups)) - len(groups):,} of {counted(len(texts), 'text')} repeat an earlier one")


def clusters(
    source: _Source,
    count: Annotated[int, typer.Option("--count", "-n", min=1, metavar="N", help="How many clusters.")] = 10,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Another seed may give other clusters.")] = 0,
    table: TableOption = None,
    language: LanguageOption = None,
    column: _Column = None,
    id_column: _IdColumn = None,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Sort texts into topics, and show the words and most typical texts of each; --json lists every text."""
    texts = _index_of(source, in_language(table, language), column, id_column, encoding, sheet)
    found = texts.clusters(count, seed=seed)
    if as_json:
        show_json([{"words": each.words, "texts": [_fields(texts, i) for i in each.indices]} for each in found])
        return
    for cluster in found:
        show_columns([[f"{counted(len(cluster.indices), 'text')}: {', '.join(cluster.words)}"]])
        examples = [("", _label(texts, i), _excerpt(texts.text(i))) for i in cluster.indices[:_EXAMPLES_SHOWN]]
        show_columns([*examples, ("", "", "")])


def _typed_queries() -> Iterator[str]:
    if isinstance(sys.stdin, io.TextIOWrapper):
        # Windows would read a pipe in its code page, and PowerShell may put a byte-order mark first.
        sys.stdin.reconfigure(encoding=None if sys.stdin.isatty() else "utf-8-sig", errors="surrogateescape")
    for number, line in enumerate(sys.stdin, 1):
        if re.search("[\udc80-\udcff]", line):
            raise InputError(f"standard input line {number}: not UTF-8 text; save the queries in UTF-8")
        if query := line.strip():
            yield query


def _index_of(source: Path, table: Table | str | None, columns: list[str] | None, *others: str | None) -> "Index":
    from staticlookup.documents import Index
    from staticlookup.documents._readers import Choices
    from staticlookup.documents._storage import FILE_NAME, is_index, is_lone_file

    choices = Choices(tuple(columns or ()), *others)
    if source.name == FILE_NAME and is_index(source.parent):
        source = source.parent
    if is_index(source) or is_lone_file(source):
        return _opened(source, table, choices)
    built = Index((), table)
    _add(built, _read(source, choices))
    return built


def _opened(folder: Path, table: Table | str | None, choices: "Choices", *, reencode: bool = False) -> "Index":
    from staticlookup.documents import Index

    if any(vars(choices).values()):
        raise InputError(f"{folder} is a saved index, so it has no columns, worksheets or encoding to choose")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        opened = Index.open(folder, table, reencode=reencode, progress=sys.stderr.isatty())
    for warning in caught:
        if warning.category is UserWarning:
            note(f"{warning.message}: `staticlookup index FOLDER FOLDER` does")
    return opened


def _read(source: Path, choices: "Choices") -> "Documents":
    from staticlookup.documents._readers import read_documents
    from staticlookup.documents._storage import is_index

    if is_index(source):
        raise InputError(f"{source} is a saved index; add the files that it was made from")
    documents = read_documents(source, choices)
    for each in documents.notes:
        note(each)
    return documents


def _add(built: "Index", documents: "Documents") -> int:
    """How many were new: a text that the index already has from the same source is not added again."""
    texts, sources = documents.texts, documents.sources
    if held := {(built.source(i), built.text(i)) for i in range(len(built))}:
        is_new = [entry not in held for entry in zip(sources, texts, strict=True)]
        texts, sources = list(compress(texts, is_new)), list(compress(sources, is_new))
    built.add(texts, sources=sources, progress=sum(map(len, texts)) >= _CHARACTERS_FOR_A_BAR)
    return len(texts)


def _fields(texts: "Index", position: int) -> dict[str, Any]:
    return {"index": position, "source": texts.source(position), "text": texts.text(position)}


def _label(texts: "Index", position: int) -> str:
    return texts.source(position) or str(position)


def _excerpt(text: str) -> str:
    line = " ".join(text[: 10 * _CHARACTERS_SHOWN].split())
    return line if len(line) <= _CHARACTERS_SHOWN else line[: _CHARACTERS_SHOWN - 3] + "..."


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
    from staticlookup._files.decoding import decoded
    from staticlookup._files.outputs import check_outputs, headed
    from staticlookup.documents._readers import read_document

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
    for found in table._tagger.tag(text):
        line, counted_to = line + text.count("\n", counted_to, found.start), found.start
        fields = {"line": line, **vars(found), **vars(found.sense)}
        yield {name: fields[name] for name in _COLUMNS}


def _separator(path: Path) -> str:
    return "\t" if path.suffix.lower() == ".tsv" else ","


def _write(path: Path, rows: Iterator[dict[str, Any]]) -> None:
    import io
    from itertools import chain

    from staticlookup._files.decoding import writing
    from staticlookup._files.sheets import write_csv

    # Excel takes a file for UTF-8 only if it has a byte-order mark.
    with writing(path) as stream, io.TextIOWrapper(stream, "utf-8-sig", newline="") as file:
        write_csv(file, chain([_COLUMNS], (list(row.values()) for row in rows)), separator=_separator(path))
    note(f"wrote {path}")
