"""Commands for running text."""

import typer


def add_commands(app: typer.Typer) -> None:
    pass
