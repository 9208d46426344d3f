"""`builder study`, `cloze` and `lexfit`, which study or tune a model."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from staticlookup import InputError
from staticlookup_builder.cli import options

_TASKS = ["simlex", "ws353", "things-rsa"]
_WINDOWS = "0,2,5"
_WIDEST_WINDOW = 200


class Protocol(StrEnum):
    standard = "standard"
    thesis = "thesis"


def study(
    out: Annotated[Path, typer.Argument(help="The folder for report.html, results.json and results.csv.")],
    flags: options.RecipeFlags,
    recipe: options.RecipeName = None,
    model: options.ModelName = None,
    task: Annotated[
        list[str] | None,
        typer.Option(metavar="TASK|FILE", help=f"Ratings to score on; may be repeated. Default: {', '.join(_TASKS)}."),
    ] = None,
    subset: Annotated[
        int | None, typer.Option(metavar="N", min=3, help="Take only this many pairs or objects of each task.")
    ] = None,
    levels: Annotated[
        str | None, typer.Option(metavar="LIST", help="Levels to compare. Default: word,sense,concept,synset.")
    ] = None,
    layers: Annotated[str, typer.Option(metavar="LIST|all", help="Layers to compare; 0 is the embeddings.")] = "all",
    windows: Annotated[
        str | None,
        typer.Option(
            metavar="LIST|none", help=f"Shorter contexts to compare, in words each side. Default: {_WINDOWS}."
        ),
    ] = None,
    device: options.Device = options.DeviceName.auto,
    work: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The work folder. Default: beside OUT, as OUT.work.")
    ] = None,
    protocol: Annotated[
        Protocol, typer.Option(help="thesis: the objects, contexts and scores of Hansen 2022, from its recipe.")
    ] = Protocol.standard,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace results that are not those of an earlier study.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Sample the contexts, print the tokens and memory needed, and stop.")
    ] = False,
) -> None:
    """Score a model's words by layer, number of contexts, pooling and more. Run it again to resume."""
    from staticlookup_builder.recipe import load_recipe

    by_thesis = protocol is Protocol.thesis
    if by_thesis and (subset or windows):
        raise InputError("--protocol thesis fixes the items and what is compared; leave out --subset and --windows")
    chosen = load_recipe(recipe or ("thesis" if by_thesis else None), flags.overrides(model=model, levels=levels))
    layer_numbers = _numbers("--layers", layers, "all")
    sizes = _numbers("--windows", _WINDOWS if windows is None else windows, "none")
    if windows is None and chosen.context == "window":
        sizes = [size for size in sizes if size < chosen.window]
    if not all(0 <= size <= _WIDEST_WINDOW for size in sizes):
        raise InputError(f"--windows {windows!r}: a window has 0 to {_WIDEST_WINDOW} words each side")

    from staticlookup_builder.study import run

    lines = run.study(
        out,
        chosen,
        task or _TASKS,
        by_thesis=by_thesis,
        subset=subset,
        layers=layer_numbers,
        windows=sizes,
        device=device,
        work_folder=work,
        overwrite=overwrite,
        dry_run=dry_run,
    )
    print(*lines, sep="\n")


def _numbers(flag: str, text: str, no_list: str) -> list[int]:
    try:
        return [] if text.strip().lower() == no_list else sorted({int(item) for item in text.split(",")})
    except ValueError:
        raise InputError(f"{flag} {text!r}: expected whole numbers with commas between, or '{no_list}'") from None


def cloze(
    model: Annotated[
        str, typer.Argument(help="A masked language model's id or folder.")
    ] = "google-bert/bert-base-uncased",
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list of the findings.")] = False,
    device: options.Device = options.DeviceName.auto,
) -> None:
    """Ask a model for nouns' properties, as in 'lemons are [MASK].', and score it on McRae's norms."""
    from staticlookup_builder.study.cloze import MaskFiller, findings_grid, load_norms, probe

    norms = load_norms()
    findings = probe(MaskFiller(model, device), norms)
    if as_json:
        print(json.dumps([finding.to_dict() for finding in findings], indent=2))
    else:
        print(*findings_grid(findings).lines(), sep="\n")
        first = findings[0]
        print(f"\nOf {first.total} nouns, {first.covered} have a property that is one token, and are scored.")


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
