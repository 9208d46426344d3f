"""`builder extend`."""

from pathlib import Path
from typing import Annotated

import typer

from staticlookup._terminal import sizes
from staticlookup_builder.cli import options


def extend(
    table: options.SourceTable,
    out: Annotated[Path, typer.Argument(help="The folder for the extended table.")],
    vocab: Annotated[str, typer.Option(metavar="FILE", help="The new words and phrases, one to a line.")],
    corpus: options.Corpus = None,
    contexts: options.Contexts = None,
    model: Annotated[
        str | None, typer.Option(metavar="ID|DIR", help="Default: the model that built the table.")
    ] = None,
    device: options.Device = options.DeviceName.auto,
    precision: options.Precision = None,
    settings: options.Settings = None,
    work: options.WorkOption = None,
) -> None:
    """Add words and phrases to a table, in its space, and write the result as a new one."""
    from staticlookup_builder.derive.extend import extend as extend_table

    flags = options.overrides(settings, vocab=vocab, corpus=corpus, contexts=contexts, model=model, precision=precision)
    result = extend_table(table, out, flags, device, work)
    print(f"Wrote {out}: added {sizes(result.added)}")
    print(f"New words with contexts: {result.with_contexts:,}. In the table already: {result.already_there:,}.")
    if result.bridge_cosine is not None:
        print(f"They came through a learned map; its mean cosine on held-out words is {result.bridge_cosine:.2f}.")
