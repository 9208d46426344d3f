"""The commands that run a model, to build a table, or to study or tune the model; and `contexts`."""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import staticlookup_builder
from staticlookup import InputError, Table, load
from staticlookup._cli.options import show
from staticlookup_builder.cli import options
from staticlookup_builder.cli.options import megabytes, sizes

_TASKS = ["simlex", "ws353", "things-rsa"]
_WINDOWS = "0,2,5"
_WIDEST_WINDOW = 200


def build(
    out: Annotated[Path, typer.Argument(help="The folder for the table. A table already there is replaced.")],
    flags: options.RecipeFlags,
    recipe: options.RecipeName = None,
    model: options.ModelName = None,
    vocab: Annotated[str | None, typer.Option(metavar="FILE", help="One word or phrase to a line.")] = None,
    common_words: Annotated[
        int | None,
        typer.Option(metavar="N", help="Add the corpus's commonest words. Default: 20,000, or 0 with --vocab."),
    ] = None,
    levels: Annotated[str | None, typer.Option(metavar="LIST", help="Default: word,sense,concept,synset.")] = None,
    layers: Annotated[
        str | None, typer.Option(metavar="LIST", help="Layers to average; 0 is the embeddings. Default: by the model.")
    ] = None,
    device: options.Device = options.DeviceName.auto,
    work: options.WorkOption = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the tokens, time and disk needed; write nothing.")
    ] = False,
    ray: options.Ray = None,
    shard: Annotated[
        str | None,
        typer.Option(metavar="I/N", help="Be task I, from 0, of N on a shared work folder. Run without it to merge."),
    ] = None,
) -> None:
    """Build a table from a model and a corpus. Run it again to resume."""
    from staticlookup_builder.recipe import load_recipe
    from staticlookup_builder.runtime.work import Share, default_work_folder

    chosen = load_recipe(
        recipe, flags.overrides(model=model, vocab=vocab, common_words=common_words, levels=levels, layers=layers)
    )
    share = None if shard is None else Share.parse(shard)
    if dry_run + (ray is not None) + (share is not None) > 1:
        raise InputError("give only one of --dry-run, --ray and --shard")
    from staticlookup_builder.pipeline import run

    if dry_run:
        print(*run.estimate(out, chosen, device, work), sep="\n")
        return
    folder = work or default_work_folder(out)
    try:
        if share:
            run.build_share(out, chosen, device, work, share)
            print(f"Task {shard} is done in {folder}. Once all are, run the same command without --shard.")
        else:
            _print_summary(out, staticlookup_builder.build(out, chosen, device=device, work=work, ray=ray))
    except KeyboardInterrupt:
        print(f"\nStopped. Finished work is kept in {folder}; run the same command to carry on.", file=sys.stderr)
        raise typer.Exit(130) from None


def _print_summary(out: Path, table: Table) -> None:
    about = table.about
    print(f"Built {out}: {table.vector_size} dimensions, {megabytes(out)}, encoded in {about['model']['backend']}")
    print(f"{'level':<9}{'keys':>10}{'with contexts':>22}{'contexts':>12}")
    for level, found in about["coverage"].items():
        share = found["with_contexts"] / found["keys"]
        print(f"{level:<9}{found['keys']:>10,}{found['with_contexts']:>15,} ({share:>4.0%}){found['contexts']:>12,}")


def extend(
    table: options.SourceTable,
    out: Annotated[Path, typer.Argument(help="The folder for the extended table.")],
    vocab: Annotated[str, typer.Option(metavar="FILE", help="The new words and phrases, one to a line.")],
    flags: options.RecipeFlags,
    model: Annotated[
        str | None, typer.Option(metavar="ID|DIR", help="Default: the model that built the table.")
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Give new rows to words that the table has.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show each new row's neighbours; write no table.")] = False,
    device: options.Device = options.DeviceName.auto,
    work: options.WorkOption = None,
) -> None:
    """Add words and phrases to a table, in its space, and write the result as a new one."""
    written = staticlookup_builder.extend(
        table, out, vocab, replace=replace, dry_run=dry_run, device=device, work=work, **flags.overrides(model=model)
    )
    if dry_run:
        print(f"Dry run: {out} was not written.")
        return
    found = written.about["steps"][-1]["findings"]
    print(f"Wrote {out}: added {sizes(found['added']) or 'nothing'}, replaced {found['replaced']:,}")
    if "bridge_cosine" in found:
        print(f"They came through a learned map; its mean cosine on held-out words is {found['bridge_cosine']:.2f}.")


def add_senses(
    table: options.SourceTable,
    out: options.NewTable,
    senses: Annotated[Path, typer.Option(metavar="FILE", help="A lemma and a definition to a row.")],
    device: options.Device = options.DeviceName.auto,
    work: options.WorkOption = None,
) -> None:
    """Add senses that WordNet lacks to a table, in its space, and write the result as a new one."""
    found = staticlookup_builder.add_senses(table, out, senses, device=device, work=work).about["steps"][-1]["findings"]
    print(f"Wrote {out}: added {sizes(found['added'])}. Definitions that it had already: {found['left_out']:,}.")


def language(
    code: Annotated[str, typer.Argument(help="The language's ISO 639 code, such as eu.")],
    out: Annotated[Path, typer.Argument(help="The folder for the language.")],
    table: Annotated[str, typer.Option(metavar="T", help="The English table whose space it joins.")] = "bundled",
    wordnet: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A list in the Open Multilingual Wordnet's form; may be repeated."),
    ] = None,
    dictionary: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A word and its English to a row, in either order.")
    ] = None,
    corpus: options.Corpus = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="ID|DIR", help="A multilingual teacher. Default: paraphrase-multilingual-MiniLM-L12-v2."),
    ] = None,
    device: options.Device = options.DeviceName.auto,
    precision: options.Precision = None,
    work: options.WorkOption = None,
) -> None:
    """Make another language in an English table's space, from wordnet lists or a dictionary, and a teacher."""
    written = staticlookup_builder.language(
        code,
        out,
        table=table,
        wordnets=wordnet or (),
        dictionary=dictionary,
        corpus=corpus or (),
        model=model,
        precision=precision or "auto",
        device=device,
        work=work,
    )
    print(f"Wrote {out} ({megabytes(out)}): {written!r}")
    chosen = "" if table == "bundled" else f" --table {table}"
    print(f"Use it with `staticlookup similar WORD{chosen} --language {out}`.")


def contexts(
    word: str,
    table: Annotated[Path, typer.Option(metavar="DIR", help="A table built on this machine.")],
    work: options.WorkOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show the sentences behind a word's row, and the sense that each was given."""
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
    widths = _numbers("--windows", _WINDOWS if windows is None else windows, "none")
    if windows is None and chosen.context == "window":
        widths = [width for width in widths if width < chosen.window]
    if not all(0 <= width <= _WIDEST_WINDOW for width in widths):
        raise InputError(f"--windows {windows!r}: a window has 0 to {_WIDEST_WINDOW} words each side")

    from staticlookup_builder.study import run

    lines = run.study(
        out,
        chosen,
        task or _TASKS,
        by_thesis=by_thesis,
        subset=subset,
        layers=layer_numbers,
        windows=widths,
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
