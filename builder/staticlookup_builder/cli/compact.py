"""`builder compact`."""

from pathlib import Path
from typing import Annotated

import typer

import staticlookup_builder
from staticlookup._terminal import megabytes, sizes
from staticlookup_builder.cli import options


def compact(
    table: options.SourceTable,
    out: Annotated[Path, typer.Argument(help="The folder for the new table.")],
    dimensions: Annotated[int, typer.Option(min=1, metavar="N", help="The principal components to keep.")] = 136,
    dtype: Annotated[str, typer.Option(metavar="int8|int4", help="int4 fits twice the dimensions.")] = "int8",
) -> None:
    """Write a table's compact form: fewer bits, fewer dimensions, and rows shared with the synsets."""
    written = staticlookup_builder.compact(table, out, dimensions, dtype)
    levels = {f"{level}s": len(getattr(written, f"{level}s")) for level in written.levels}
    typer.echo(f"wrote {out}: {sizes(levels)}; {written.vector_size} dimensions, {megabytes(out)}")
