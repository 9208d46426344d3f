"""`staticlookup index`, `search`, `duplicates`, `clusters` and `tag`."""

import io
import json
import re
import sys
from collections.abc import Iterator
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from staticlookup._cli.options import (
    EncodingOption,
    JsonOption,
    OverwriteOption,
    SheetOption,
    TableChoice,
    TopnOption,
    WordNetAloneOption,
    note,
    show_columns,
    show_json,
    table_places,
)
from staticlookup._errors import InputError
from staticlookup._lookup.results import Tag
from staticlookup._table import tagger_of
from staticlookup._text.english import counted

if TYPE_CHECKING:
    from staticlookup.documents import Hit, Index
    from staticlookup.documents._readers import Choices

_Source = Annotated[
    Path, typer.Argument(help="A saved index, a folder of files, a sheet, JSON lines, or a file with a text to a line.")
]
_CHARACTERS_SHOWN = 200
_EXAMPLES_SHOWN = 3
_WORDS_SHOWN = 8
_TEXTS_FOR_A_BAR = 10_000

_COLUMNS = ("line", "start", "end", "text", "key", "synset", "pos", "score", "gloss", "source")


class _Mode(StrEnum):
    hybrid = "hybrid"
    vector = "vector"
    keyword = "keyword"


class _Reading(NamedTuple):
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME|N", help="The texts' column in a sheet, or their field in JSON; repeat to join several."
        ),
    ] = None
    id_column: Annotated[
        str | None,
        typer.Option(metavar="NAME|N", help="A column or field of ids, which are shown in place of the file and line."),
    ] = None
    metadata: Annotated[
        list[str] | None, typer.Option(metavar="NAME|N", help="A column or field to keep for --where; may be repeated.")
    ] = None
    encoding: EncodingOption = None
    sheet: SheetOption = None

    def choices(self) -> "Choices":
        from staticlookup.documents._readers import Choices

        return Choices(tuple(self.column or ()), self.id_column, self.encoding, self.sheet, tuple(self.metadata or ()))

    def index_of(self, source: Path, chosen: TableChoice) -> "Index":
        from staticlookup.documents._indexing import open_source

        return open_source(source, chosen.source(), self.choices(), note)


def index(
    source: _Source,
    folder: Annotated[Path, typer.Argument(help="Where to save the index.")],
    *,
    chosen: TableChoice,
    reading: _Reading,
    add: Annotated[
        bool, typer.Option("--add", help="Bring the index in FOLDER up to date with SOURCE, and keep its other texts.")
    ] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the index in FOLDER, even if it has another source's texts.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Index texts, to search them by their words and their meaning."""
    from staticlookup.documents._indexing import save_index

    built, done = save_index(source, folder, chosen.source(), reading.choices(), note, add=add, overwrite=overwrite)
    if as_json:
        show_json({"folder": str(folder), "texts": len(built), **done._asdict(), "digest": built.table.digest})
    else:
        changes = f"; {done.added:,} new, {done.changed:,} changed, {done.removed:,} removed" if add else ""
        show_columns([[f"wrote {folder}: {counted(len(built), 'text')}{changes}"]])


def search(
    source: _Source,
    query: Annotated[str | None, typer.Argument(help="By default, each line of standard input is a query.")] = None,
    topn: TopnOption = 10,
    *,
    mode: Annotated[_Mode, typer.Option(help="Rank by words and meaning, by cosines, or by BM25.")] = _Mode.hybrid,
    where: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FIELD=VALUE", help="Only texts with such metadata; also <, <=, > and >=. May be repeated."
        ),
    ] = None,
    query_language: Annotated[
        str | None, typer.Option(metavar="CODE", help="The query's language, if it is not the texts'.")
    ] = None,
    chosen: TableChoice,
    reading: _Reading,
    as_json: JsonOption = False,
) -> None:
    """Find the texts that best match a query, by its words and its meaning."""
    from staticlookup.documents._indexing import conditions_for

    texts = reading.index_of(source, chosen)
    conditions = conditions_for(texts, where, note) if where else None
    if query is None and sys.stdin.isatty():
        note(f"{counted(len(texts), 'text')}; type a query on each line")
    for asked in _typed_queries() if query is None else [query]:
        hits = texts.search(asked, topn, where=conditions, mode=mode.value, language=query_language)
        if not hits:
            note(f"nothing found for {asked!r:.80}{' among the texts that --where allows' if where else ''}")
        if as_json:
            found = list(map(_hit_fields, hits))
            show_json(found) if query is not None else print(json.dumps({"query": asked, "hits": found}))
        else:
            rows = [(f"{hit.score:.3f}", _place(hit), _marked(hit)) for hit in hits]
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
    *,
    chosen: TableChoice,
    reading: _Reading,
    as_json: JsonOption = False,
) -> None:
    """List groups of texts that are copies of one another, each with its earliest first."""
    if not 0 < threshold <= 1:
        raise typer.BadParameter("--threshold should be above 0 and at most 1")
    texts = reading.index_of(source, chosen)
    groups = texts.duplicates(threshold, exact=exact, progress=len(texts) >= _TEXTS_FOR_A_BAR)
    if as_json:
        show_json([[_fields(texts, each.index) | vars(each) for each in group.members] for group in groups])
        return
    for group in groups:
        show_columns([*((_label(texts, i), _excerpt(texts.text(i))) for i in group), ("", "")])
    note(f"{sum(map(len, groups)) - len(groups):,} of {counted(len(texts), 'text')} repeat an earlier one")


def clusters(
    source: _Source,
    count: Annotated[
        int | None, typer.Option("--count", "-n", min=1, metavar="N", help="How many; default, as many as suit them.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Another seed may give other clusters.")] = 0,
    *,
    chosen: TableChoice,
    reading: _Reading,
    as_json: JsonOption = False,
) -> None:
    """Sort texts into topics, and show the words and most typical texts of each; --json lists every text."""
    texts = reading.index_of(source, chosen)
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


def _fields(texts: "Index", position: int) -> dict[str, Any]:
    return {"index": position, "source": texts.source(position), "text": texts.text(position), "id": texts.id(position)}


def _hit_fields(hit: "Hit") -> dict[str, Any]:
    metadata = json.loads(json.dumps(hit.metadata), parse_constant=lambda _: None)  # JSON has no NaN
    return vars(hit) | {"metadata": metadata, "words": hit.words, "page": hit.page}


def _label(texts: "Index", position: int) -> str:
    return texts.source(position) or str(position if (own := texts.id(position)) is None else own)


def _place(hit: "Hit") -> str:
    label = hit.source or str(hit.index if hit.id is None else hit.id)
    return label if hit.page is None else f"{label} page {hit.page}"


def _marked(hit: "Hit") -> str:
    """Gives the stretch of the passage with the most matched words, and names them."""
    line = " ".join(hit.passage[: 10 * _CHARACTERS_SHOWN].split())
    places = [place for word in hit.words if (place := line.find(word)) >= 0]
    reach = _CHARACTERS_SHOWN * 2 // 3
    first = max(sorted(places), key=lambda start: sum(start <= place < start + reach for place in places), default=0)
    start = max(0, min(first - _CHARACTERS_SHOWN // 6, len(line) - _CHARACTERS_SHOWN + 4))
    start = line.find(" ", start, first) + 1 or start if start and len(line) > _CHARACTERS_SHOWN else 0
    shown = _excerpt(("..." if start else "") + line[start:])
    return f"{shown}  [{', '.join(hit.words[:_WORDS_SHOWN])}]" if hit.words else shown


def _excerpt(text: str) -> str:
    line = " ".join(text[: 10 * _CHARACTERS_SHOWN].split())
    return line if len(line) <= _CHARACTERS_SHOWN else line[: _CHARACTERS_SHOWN - 3] + "..."


def tag(
    file: Annotated[Path, typer.Argument(help="A text file, or - for standard input.")],
    output: Annotated[Path | None, typer.Argument(help="A CSV file to write; by default the tags are printed.")] = None,
    *,
    chosen: TableChoice,
    wordnet: WordNetAloneOption = None,
    encoding: EncodingOption = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Tag the content words and phrases of a file with their senses."""
    from staticlookup._files.decoding import decoded, writing
    from staticlookup._files.outputs import check_outputs, headed
    from staticlookup._files.sheets import write_csv
    from staticlookup.documents._readers import read_document

    is_piped = file == Path("-")
    separator = "\t" if output and output.suffix.lower() == ".tsv" else ","
    if output is not None:
        if as_json:
            raise typer.BadParameter("OUTPUT is a CSV file, so it cannot go with --json")
        inputs = ["/dev/stdin" if is_piped else file, *table_places(*chosen)]
        check_outputs([(output, headed(_COLUMNS, separator))], inputs, overwrite)
    opened = chosen.load()
    text = decoded(file, sys.stdin.buffer.read(), encoding) if is_piped else read_document(file, encoding)
    rows = _rows(text, tagger_of(opened, wordnet).tag(text))
    if output is not None:
        # Excel takes a file for UTF-8 only if it has a byte-order mark.
        with writing(output) as stream, io.TextIOWrapper(stream, "utf-8-sig", newline="") as sheet:
            write_csv(sheet, chain([_COLUMNS], (list(row.values()) for row in rows)), separator=separator)
        note(f"wrote {output}")
    elif as_json:
        print("[" + ",\n ".join(map(json.dumps, rows)) + "]")
    else:
        shown = ((r["line"], r["text"], r["synset"] or r["key"], f"{r['score']:.2f}", r["gloss"]) for r in rows)
        show_columns([[" ".join(str(cell).split()) for cell in row] for row in shown])


def _rows(text: str, tags: Iterator[Tag]) -> Iterator[dict[str, Any]]:
    """Yields one at a time, since each tag holds a vector."""
    line, counted_to = 1, 0
    for found in tags:
        line, counted_to = line + text.count("\n", counted_to, found.start), found.start
        fields = {"line": line, **vars(found), **vars(found.sense)}
        yield {name: fields[name] for name in _COLUMNS}
