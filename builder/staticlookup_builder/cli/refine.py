"""`builder refine`."""

from pathlib import Path
from typing import Annotated

import typer

from staticlookup._terminal import show, sizes
from staticlookup_builder.cli import options


def refine(
    table: options.SourceTable,
    out: Annotated[Path, typer.Argument(help="The folder for the new table.")],
    steps: Annotated[
        list[str] | None,
        typer.Option("--step", metavar="NAME[:SETTINGS]", help="A step, as abtt or pca:128; repeat it for a chain."),
    ] = None,
    dtype: Annotated[
        str | None, typer.Option(help="float32, float16, int8 or int4; by default the source's, or int8 for int4.")
    ] = None,
) -> None:
    """Apply a chain of steps to a table and write the result as a new one.

    \b
    Isotropy:           abtt, standardise, whiten, spectrum, pca, raunak, clusters
    Lexical knowledge:  hypernyms, relatives, retrofit, counter-fit, attract-repel, lear, glen
    What is offered:    withhold, respell
    Human judgements:   ridge, siamese
    Senses:             prototypes, autoextend, laser
    Other tables:       align, join, static-anchors
    Distillation:       distil, weigh, sentence-rows

    Settings are written as in retrofit:synonyms=pairs.tsv,weight=0.5.
    """
    from staticlookup_builder.refine import refine_table

    manifest = refine_table(table, out, steps or [], dtype=dtype, report=show)
    show(f"wrote {out}: {sizes(manifest.parts)}; {manifest.dimensions} dimensions")
