"""`builder build`."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import staticlookup_builder
from staticlookup import InputError, Table
from staticlookup._terminal import megabytes
from staticlookup_builder.cli import options

if TYPE_CHECKING:
    from staticlookup_builder.pipeline.estimate import Estimate
    from staticlookup_builder.runtime.work import Share


def build(
    out: Annotated[Path, typer.Argument(help="The folder for the table. A table already there is replaced.")],
    recipe: Annotated[str | None, typer.Option(metavar="NAME|FILE", help="Settings to start from.")] = None,
    model: options.ModelName = None,
    corpus: options.Corpus = None,
    vocab: options.Vocab = None,
    common_words: Annotated[
        int | None,
        typer.Option(metavar="N", help="Add the corpus's commonest words. Default: 20,000, or 0 with --vocab."),
    ] = None,
    contexts: options.Contexts = None,
    levels: Annotated[str | None, typer.Option(metavar="LIST", help="Default: word,sense,concept,synset.")] = None,
    layers: Annotated[
        str | None, typer.Option(metavar="LIST", help="Layers to average; 0 is the embeddings. Default: by the model.")
    ] = None,
    device: options.Device = options.DeviceName.auto,
    precision: options.Precision = None,
    settings: options.Settings = None,
    work: options.WorkOption = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the tokens, time and disk needed; write nothing.")
    ] = False,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS|local", help="Scan and encode on a Ray cluster; local starts one.")
    ] = None,
    shard: Annotated[
        str | None,
        typer.Option(metavar="I/N", help="Be task I, from 0, of N on a shared work folder. Run without it to merge."),
    ] = None,
) -> None:
    """Build a table from a model and a corpus. Run it again to resume."""
    from staticlookup_builder.recipe import load_recipe

    flags = options.overrides(
        settings,
        model=model,
        corpus=corpus,
        vocab=vocab,
        common_words=common_words,
        contexts=contexts,
        levels=levels,
        layers=layers,
        precision=precision,
    )
    chosen = load_recipe(recipe, flags)
    share = None if shard is None else _parse_share(shard)
    if dry_run + (ray is not None) + (share is not None) > 1:
        raise InputError("give only one of --dry-run, --ray and --shard")
    from staticlookup_builder.pipeline import estimate, run
    from staticlookup_builder.runtime.work import default_work_folder
    from staticlookup_builder.runtime.workers.local import Machine

    if dry_run:
        _print_estimate(estimate.estimate(out, chosen, device, work))
        return
    folder = work or default_work_folder(out)
    try:
        if share:
            run.build_share(out, chosen, device, work, Machine(), share)
            print(f"Task {shard} is done in {folder}. Once all are, run the same command without --shard.")
        else:
            _print_summary(out, staticlookup_builder.build(out, chosen, device=device, work=work, ray=ray))
    except KeyboardInterrupt:
        print(f"\nStopped. Finished work is kept in {folder}; run the same command to carry on.", file=sys.stderr)
        raise typer.Exit(130) from None


def _parse_share(text: str) -> "Share":
    from staticlookup_builder.runtime.work import Share

    found = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text.strip())
    if not found or int(found[1]) >= int(found[2]):
        raise InputError(f"--shard {text!r}: expected I/N with I from 0 to N - 1, such as 0/8 for the first of eight")
    return Share(int(found[1]), int(found[2]))


def _print_estimate(cost: "Estimate") -> None:
    from staticlookup_builder.runtime.progress import duration

    print("keys:  ", ", ".join(f"{count:,} {level}s" for level, count in cost.keys.items()))
    shares = ", ".join(f"{purpose} {count:,}" for purpose, count in cost.tokens.items())
    print(f"tokens: {sum(cost.tokens.values()):,} ({shares})")
    speed = f"{cost.tokens_per_second:,.0f} tokens/s in {cost.backend}"
    print(f"time:   about {duration(cost.seconds)} to encode, at {speed}")
    table, work = (f"{size / 1e6:,.0f} MB" for size in (cost.table_bytes, cost.work_bytes))
    print(f"disk:   about {table} for the table and {work} for the work folder")


def _print_summary(out: Path, table: Table) -> None:
    about = table.about
    print(f"Built {out}: {table.vector_size} dimensions, {megabytes(out)}, encoded in {about['model']['backend']}")
    print(f"{'level':<9}{'keys':>10}{'with contexts':>22}{'contexts':>12}")
    for level, found in about["coverage"].items():
        share = found["with_contexts"] / found["keys"]
        print(f"{level:<9}{found['keys']:>10,}{found['with_contexts']:>15,} ({share:>4.0%}){found['contexts']:>12,}")
