"""`builder compact`."""

from pathlib import Path
from typing import Annotated

import typer

from staticlookup._terminal import sizes
from staticlookup_builder.cli import options


def compact(
    table: options.SourceTable,
    out: Annotated[Path, typer.Argument(help="The folder for the new table.")],
    dimensions: Annotated[int, typer.Option(min=1, metavar="N", help="The principal components to keep.")] = 136,
) -> None:
    """Write a table's compact form: int8, fewer dimensions, and rows shared with the synsets."""
    from staticlookup_builder.derive.compact import compact_table

    manifest = compact_table(table, out, dimensions)
    megabytes = sum(path.stat().st_size for path in out.iterdir()) / 1e6
    typer.echo(f"wrote {out}: {sizes(manifest.parts)}; {manifest.dimensions} dimensions, {megabytes:,.1f} MB")
