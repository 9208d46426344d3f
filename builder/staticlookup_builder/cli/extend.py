"""`builder extend`."""

from pathlib import Path
from typing import Annotated

import typer

import staticlookup_builder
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
    flags = options.overrides(settings, corpus=corpus, contexts=contexts, model=model, precision=precision)
    written = staticlookup_builder.extend(table, out, vocab, device=device, work=work, **flags)
    found = written.about["steps"][-1]["findings"]
    print(f"Wrote {out}: added {sizes(found['added'])}")
    if "bridge_cosine" in found:
        print(f"They came through a learned map; its mean cosine on held-out words is {found['bridge_cosine']:.2f}.")
