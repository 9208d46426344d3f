"""`builder publish`."""

from pathlib import Path
from typing import Annotated

import typer


def publish(
    table: Annotated[Path, typer.Argument(help="The table's folder.")],
    repository: Annotated[str, typer.Argument(metavar="OWNER/NAME", help="Created if it does not exist.")],
    tag: Annotated[str | None, typer.Option(help="A name for this release, to load as OWNER/NAME@TAG.")] = None,
    private: Annotated[bool, typer.Option("--private", help="Publish only to a private repository.")] = False,
    licence: Annotated[
        str | None, typer.Option("--licence", "--license", help="The table's licence, such as cc-by-4.0.")
    ] = None,
    scores: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For the card: the output of `staticlookup eval --json`.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the card and the files; send nothing.")] = False,
) -> None:
    """Upload a table to the Hugging Face Hub as a dataset repository, in one commit."""
    from staticlookup_builder.publish import prepare, upload

    release = prepare(table, repository, tag=tag, licence=licence, scores=scores)
    if dry_run:
        typer.echo(release.card)
        for name, size in release.sizes.items():
            typer.echo(f"{size:>15,}  {name}")
        typer.echo(f"dry run: nothing was sent to {release.repository}")
    else:
        commit = upload(release, private=private)
        typer.echo(f"published {release.repository} as commit {commit}")
        typer.echo(f'load it with staticlookup.load("{release.repository}")')
