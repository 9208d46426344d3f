"""Commands for running text."""

import typer

from staticlookup._cli import documents, tag


def add_commands(app: typer.Typer) -> None:
    for command in (documents.index, documents.search, documents.duplicates, documents.clusters, tag.tag):
        app.command()(command)
