"""`builder cloze`."""

import json
from typing import Annotated

import typer

from staticlookup_builder.cli import options


def cloze(
    model: Annotated[
        str, typer.Argument(help="A masked language model's id or folder.")
    ] = "google-bert/bert-base-uncased",
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list of the findings.")] = False,
    device: options.Device = options.DeviceName.auto,
) -> None:
    """Ask a model for nouns' properties, as in 'lemons are [MASK].', and score it on McRae's norms."""
    from staticlookup._report import terminal_lines
    from staticlookup_builder.study.cloze import MaskFiller, findings_grid, load_norms, probe

    norms = load_norms()
    findings = probe(MaskFiller(model, device), norms)
    if as_json:
        print(json.dumps([finding.to_dict() for finding in findings], indent=2))
    else:
        print(*terminal_lines(findings_grid(findings)), sep="\n")
        print(
            f"\nOf {findings[0].total} nouns, {findings[0].covered} have a property that is one token, and are scored."
        )
