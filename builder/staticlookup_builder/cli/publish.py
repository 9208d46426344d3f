"""`builder card` and `builder publish`."""

from pathlib import Path
from typing import Annotated

import typer

from staticlookup import InputError

Table = Annotated[Path, typer.Argument(help="The table's folder.")]
Licence = Annotated[str | None, typer.Option("--licence", "--license", help="The table's licence, such as cc-by-4.0.")]
Scores = Annotated[
    Path | None, typer.Option(metavar="FILE", help="For the card: the output of `staticlookup eval --json`.")
]


def card(
    table: Table,
    licence: Licence = None,
    scores: Scores = None,
    held_out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The headline: scores of the same build without the benchmarks' pairs."),
    ] = None,
    beside: Annotated[
        list[str] | None, typer.Option(metavar="LABEL=FILE", help="Scores of another table, to show beside these.")
    ] = None,
    notes: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Markdown for the card's end, in place of what is there.")
    ] = None,
) -> None:
    """Write a licence and scores into a table's README.md, which `builder publish` then keeps."""
    from staticlookup_builder.publish import write_card

    others = {}
    for argument in beside or ():
        label, _, file = argument.partition("=")
        if not (label and file) or label in others:
            raise InputError(f"--beside {argument}: expected LABEL=FILE, with a label of its own")
        others[label] = Path(file).expanduser()
    typer.echo(
        f"wrote {write_card(table, licence=licence, scores=scores, held_out=held_out, beside=others, notes=notes)}"
    )


def publish(
    table: Table,
    repository: Annotated[str, typer.Argument(metavar="OWNER/NAME", help="Created if it does not exist.")],
    tag: Annotated[str | None, typer.Option(help="A name for this release, to load as OWNER/NAME@TAG.")] = None,
    private: Annotated[bool, typer.Option("--private", help="Publish only to a private repository.")] = False,
    with_sentences: Annotated[
        bool, typer.Option("--with-sentences", help="Make public any sentences of its corpus that the table keeps.")
    ] = False,
    licence: Licence = None,
    scores: Scores = None,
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
        commit = upload(release, private=private, with_sentences=with_sentences)
        typer.echo(f"published {release.repository} as commit {commit}")
        typer.echo(f'load it with staticlookup.load("{release.repository}")')
