"""`builder translate` and `builder shift`, which set two tables against each other."""

from typing import Annotated

import typer

from staticlookup._terminal import show


def translate(
    source: Annotated[str, typer.Argument(help="The table that holds the words.")],
    target: Annotated[str, typer.Argument(help="The table to answer from, in the same space.")],
    words: Annotated[list[str], typer.Argument(help="Words of the source.")],
    topn: Annotated[int, typer.Option(help="Candidates for each word.")] = 5,
) -> None:
    """Find words' counterparts in another table by CSLS. Align the source first: refine --step align:TARGET."""
    from staticlookup_builder import refine

    for word, candidates in refine.translate(source, target, words, topn):
        show(f"{word}: " + ", ".join(f"{key} {score:.2f}" for key, score in candidates))


def shift(
    first: Annotated[str, typer.Argument(help="A table built on one corpus.")],
    second: Annotated[str, typer.Argument(help="A table built on another.")],
    topn: Annotated[int, typer.Option(help="How many words to show.")] = 20,
    min_count: Annotated[int, typer.Option(help="Leave out words with fewer contexts in either table.")] = 0,
) -> None:
    """List the words whose meaning differs most between two tables, with their neighbours in each."""
    from staticlookup_builder import refine

    for found in refine.shifted_words(first, second, topn, min_count):
        show(f"{found.word} {found.cosine:.2f}")
        show(f"  {first}: {', '.join(found.first_neighbours)}")
        show(f"  {second}: {', '.join(found.second_neighbours)}")
