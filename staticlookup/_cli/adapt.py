"""`staticlookup adapt`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from staticlookup._cli.options import (
    EncodingOption,
    JsonOption,
    SheetOption,
    TableChoice,
    note,
    show,
    show_columns,
    show_json,
)
from staticlookup._errors import InputError
from staticlookup._files.disk import lies_within
from staticlookup._text.english import counted

_LISTS = {"commonest_added": "The commonest new terms", "most_moved": "The words that moved most"}


def adapt(
    corpus: Annotated[
        Path, typer.Argument(help="A folder of files, a sheet, JSON lines, a file of text or a saved index.")
    ],
    out: Annotated[Path, typer.Argument(help="The folder for the adapted table.")],
    glossary: Annotated[Path | None, typer.Option(metavar="FILE", help="A term and its definition to a row.")] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME|N", help="The texts' column in a sheet, or their field in JSON; may be repeated."),
    ] = None,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
    *,
    chosen: TableChoice,
    as_json: JsonOption = False,
) -> None:
    """Teach a table the words and usage of a corpus, and write the result as a new one."""
    from staticlookup.documents import Index
    from staticlookup.documents._readers import Choices, SourceReader
    from staticlookup.documents._storage import is_index

    if lies_within(out, corpus):
        raise InputError(f"{out} is the corpus or lies inside it, where it would be read as text; choose another")
    if is_index(corpus):
        texts: Iterator[str] = map((index := Index.open(corpus)).text, range(len(index)))
    else:
        texts = (
            entry.text for entry in SourceReader(corpus, Choices(tuple(column or ()), None, encoding, sheet), note)
        )
    report = chosen.load().adapt(out, texts, glossary=glossary).about["adaptation"]
    if as_json:
        show_json({"folder": str(out), **report})
        return
    defined = f", {report['defined']:,} defined" if report["defined"] else ""
    read = counted(report["words"], "word")
    show(f"wrote {out} from {read}: {counted(report['added'], 'term')} added, {report['moved']:,} moved{defined}")
    for name, title in _LISTS.items():
        if report[name]:
            show(f"\n{title}:")
            rows = [
                (each["word"], f"{each['uses']:,}", *(", ".join(each[when]) for when in ("before", "after")))
                for each in report[name]
            ]
            show_columns([("", "uses", "before", "after"), *rows])
