"""`similar`."""

from typing import Annotated

import typer


def similar(word: str, table: Annotated[str | None, typer.Option()] = None) -> None:
    """The nearest neighbours of a word."""
    from staticlookup._load import load

    for key, score in load(table).most_similar(word):
        print(f"{score:.3f}  {key}")
