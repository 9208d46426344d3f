"""`builder refine`, `compact`, `translate`, `shift`, `card` and `publish`, which start from finished tables."""

from pathlib import Path
from typing import Annotated

import typer

import staticlookup_builder
from staticlookup import InputError
from staticlookup._cli.options import show
from staticlookup_builder.cli import options
from staticlookup_builder.cli.options import megabytes, sizes

Table = Annotated[Path, typer.Argument(help="The table's folder.")]
Licence = Annotated[str | None, typer.Option("--licence", "--license", help="The table's licence, such as cc-by-4.0.")]
Scores = Annotated[
    Path | None, typer.Option(metavar="FILE", help="For the card: the output of `staticlookup eval --json`.")
]


def refine(
    table: options.SourceTable,
    out: options.NewTable,
    steps: Annotated[
        list[str] | None,
        typer.Option("--step", metavar="NAME[:SETTINGS]", help="A step, as abtt or pca:128; repeat it for a chain."),
    ] = None,
    dtype: Annotated[
        str | None, typer.Option(help="float32, float16, int8 or int4; by default the source's, or int8 for int4.")
    ] = None,
) -> None:
    """Apply a chain of steps to a table and write the result as a new one.

    \b
    Isotropy:           abtt, standardise, whiten, spectrum, pca, raunak, clusters
    Lexical knowledge:  hypernyms, relatives, retrofit, counter-fit, attract-repel, lear, glen, inflections
    What is searched:   withhold, respell
    Human judgements:   ridge, siamese
    Senses:             prototypes, autoextend, laser, context-model
    Other tables:       align, join, static-anchors, usage, lookalikes
    Distillation:       distil, weigh, sentence-rows

    Settings are written as in retrofit:synonyms=pairs.tsv,weight=0.5.
    """
    from staticlookup_builder.refine.chain import refine_table

    manifest = refine_table(table, out, steps or [], dtype=dtype, report=show)
    show(f"wrote {out}: {sizes(manifest.parts)}; {manifest.dimensions} dimensions")


def compact(
    table: options.SourceTable,
    out: options.NewTable,
    dimensions: Annotated[int, typer.Option(min=1, metavar="N", help="The principal components to keep.")] = 136,
    dtype: Annotated[str, typer.Option(metavar="int8|int4", help="int4 fits twice the dimensions.")] = "int8",
) -> None:
    """Write a table's compact form: fewer bits, fewer dimensions, and rows shared with the synsets."""
    written = staticlookup_builder.compact(table, out, dimensions, dtype)
    levels = {f"{level}s": len(getattr(written, f"{level}s")) for level in written.levels}
    typer.echo(f"wrote {out}: {sizes(levels)}; {written.vector_size} dimensions, {megabytes(out)}")


def translate(
    source: Annotated[str, typer.Argument(help="The table that holds the words.")],
    target: Annotated[str, typer.Argument(help="The table to answer from, in the same space.")],
    words: Annotated[list[str], typer.Argument(help="Words of the source.")],
    topn: Annotated[int, typer.Option(help="Candidates for each word.")] = 5,
) -> None:
    """Find words' counterparts in another table by CSLS. Align the source first: refine --step align:TARGET."""
    from staticlookup_builder.refine import two_tables

    for word, candidates in two_tables.translate(source, target, words, topn):
        show(f"{word}: " + ", ".join(f"{key} {score:.2f}" for key, score in candidates))


def shift(
    first: Annotated[str, typer.Argument(help="A table built on one corpus.")],
    second: Annotated[str, typer.Argument(help="A table built on another.")],
    topn: Annotated[int, typer.Option(help="How many words to show.")] = 20,
    min_count: Annotated[int, typer.Option(help="Leave out words with fewer contexts in either table.")] = 0,
) -> None:
    """List the words whose meaning differs most between two tables, with their neighbours in each."""
    from staticlookup_builder.refine import two_tables

    for found in two_tables.shifted_words(first, second, topn, min_count):
        show(f"{found.word} {found.cosine:.2f}")
        show(f"  {first}: {', '.join(found.first_neighbours)}")
        show(f"  {second}: {', '.join(found.second_neighbours)}")


def card(
    table: Table,
    licence: Licence = None,
    scores: Scores = None,
    held_out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The headline: scores of the same build without the benchmarks' pairs."),
    ] = None,
    beside: Annotated[
        list[str] | None, typer.Option(metavar="LABEL=FILE", help="Scores of another table, to show beside these.")
    ] = None,
    notes: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Markdown for the card's end, in place of what is there.")
    ] = None,
    caveats: Annotated[Path | None, typer.Option(metavar="FILE", help="Markdown to stand under the scores.")] = None,
) -> None:
    """Write a licence and scores into a table's README.md, which `builder publish` then keeps."""
    from staticlookup_builder.publish import write_card

    others = {}
    for argument in beside or ():
        label, _, file = argument.partition("=")
        if not (label and file) or label in others:
            raise InputError(f"--beside {argument}: expected LABEL=FILE, with a label of its own")
        others[label] = Path(file).expanduser()
    written = write_card(
        table, licence=licence, scores=scores, held_out=held_out, beside=others, notes=notes, caveats=caveats
    )
    typer.echo(f"wrote {written}")


def publish(
    table: Table,
    repository: Annotated[str, typer.Argument(metavar="OWNER/NAME", help="Created if it does not exist.")],
    tag: Annotated[str | None, typer.Option(help="A name for this release, to load as OWNER/NAME@TAG.")] = None,
    private: Annotated[bool, typer.Option("--private", help="Publish only to a private repository.")] = False,
    with_sentences: Annotated[
        bool, typer.Option("--with-sentences", help="Make public any sentences of its corpus that the table keeps.")
    ] = False,
    licence: Licence = None,
    scores: Scores = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the card and the files; send nothing.")] = False,
) -> None:
    """Upload a table to the Hugging Face Hub as a dataset repository, in one commit."""
    from staticlookup_builder.publish import prepare, upload

    release = prepare(table, repository, tag=tag, licence=licence, scores=scores)
    if dry_run:
        typer.echo(release.card)
        for name, size in release.sizes.items():
            typer.echo(f"{size:>15,}  {name}")
        typer.echo(f"dry run: nothing was sent to {release.repository}")
    else:
        commit = upload(release, private=private, with_sentences=with_sentences)
        typer.echo(f"published {release.repository} as commit {commit}")
        typer.echo(f'load it with staticlookup.load("{release.repository}")')
