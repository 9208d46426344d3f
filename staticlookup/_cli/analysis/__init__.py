"""Commands for a researcher's own data."""

import typer

from staticlookup._cli.analysis import lists, methods, rsa, stimuli


def add_commands(app: typer.Typer) -> None:
    app.command()(rsa.rsa)
    app.command()(stimuli.vectors)
    app.command()(stimuli.predict)
    app.command()(stimuli.project)
    app.command()(stimuli.figure)
    app.command()(lists.fluency)
    app.command()(lists.dat)
    app.command()(methods.methods)
