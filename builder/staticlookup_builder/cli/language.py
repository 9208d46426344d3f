"""`builder language`."""

from pathlib import Path
from typing import Annotated

import typer

import staticlookup_builder
from staticlookup._terminal import megabytes
from staticlookup_builder.cli import options


def language(
    code: Annotated[str, typer.Argument(help="The language's ISO 639 code, such as eu.")],
    out: Annotated[Path, typer.Argument(help="The folder for the language.")],
    table: Annotated[str, typer.Option(metavar="T", help="The English table whose space it joins.")] = "bundled",
    wordnet: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A list in the Open Multilingual Wordnet's form; may be repeated."),
    ] = None,
    dictionary: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A word and its English to a row, in either order.")
    ] = None,
    corpus: options.Corpus = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="ID|DIR", help="A multilingual teacher. Default: paraphrase-multilingual-MiniLM-L12-v2."),
    ] = None,
    device: options.Device = options.DeviceName.auto,
    precision: options.Precision = None,
    work: options.WorkOption = None,
) -> None:
    """Make another language in an English table's space, from wordnet lists or a dictionary, and a teacher."""
    written = staticlookup_builder.language(
        code,
        out,
        table=table,
        wordnets=wordnet or (),
        dictionary=dictionary,
        corpus=corpus or (),
        model=model,
        precision=precision or "auto",
        device=device,
        work=work,
    )
    print(f"Wrote {out} ({megabytes(out)}): {written!r}")
    print(
        f"Use it with `staticlookup similar WORD{'' if table == 'bundled' else f' --table {table}'} --language {out}`."
    )
