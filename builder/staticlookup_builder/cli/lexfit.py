"""`builder lexfit`."""

from pathlib import Path
from typing import Annotated

import typer

from staticlookup_builder.cli import options


def lexfit(
    model: Annotated[str, typer.Argument(help="A Hugging Face model's id or folder.")],
    out: Annotated[Path, typer.Argument(help="A new folder for the tuned model.")],
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A setting; may be repeated.")
    ] = None,
    device: options.Device = options.DeviceName.auto,
) -> None:
    """Tune a teacher on synonyms and antonyms, by default WordNet's. Then build with --model OUT.

    The settings are synonyms, antonyms, without, senses, layers, pieces, epochs, batch, rate and seed.
    """
    from staticlookup_builder.refine.chain import parse_settings, report_findings
    from staticlookup_builder.refine.lexical.lexfit import LexFit, tune_model

    chosen = parse_settings(LexFit, ",".join(settings or []))
    report_findings(chosen, *tune_model(model, out, chosen, device), typer.echo)
    typer.echo(f"wrote {out}; build with --model {out}")
