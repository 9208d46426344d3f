"""Commands for a researcher's own data."""

import typer


def add_commands(app: typer.Typer) -> None:
    pass
