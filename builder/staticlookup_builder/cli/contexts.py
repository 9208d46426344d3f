"""`builder contexts`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from staticlookup._terminal import show
from staticlookup_builder.cli import options


def contexts(
    word: str,
    table: Annotated[Path, typer.Option(metavar="DIR", help="A table built on this machine.")],
    work: options.WorkOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show the sentences behind a word's row, and the sense that each was given."""
    from staticlookup import load
    from staticlookup_builder.pipeline.evidence import contexts_of

    found = contexts_of(word, table, work)
    if as_json:
        print(json.dumps([context._asdict() for context in found], indent=2))
        return
    if not found:
        print(f"No context of {word!r} stands behind its row.")
    opened = load(table)
    for sense in dict.fromkeys(context.sense for context in found):
        if sense is None:
            print("no sense given")
        else:
            show(f"{sense}  {opened.sense(sense).gloss}" if "sense" in opened.levels else sense)
        for text, start, end, _ in (context for context in found if context.sense == sense):
            marked = f"{text[:start]}[{text[start:end]}]{text[end:]}"
            print("   ", "".join(character if character.isprintable() else " " for character in marked))
