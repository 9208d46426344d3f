"""`staticlookup eval`."""

import json
import sys
from typing import Annotated

import typer


def evaluate(
    tasks: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TASK|FILE]...", help="Tasks, groups of tasks, or files of word, word, score."),
    ] = None,
    table: Annotated[
        list[str] | None,
        typer.Option(metavar="T", help="The table; default, the bundled one. Repeat it to test others against it."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list of the results.")] = False,
    unknown: Annotated[
        str, typer.Option(metavar="skip|zero|lookup", help="Leave unknown words out, score them 0, or try `lookup`.")
    ] = "skip",
    match: Annotated[
        str,
        typer.Option(metavar="lower|exact|gensim", help="Fall back on lower case, do not, or match as gensim does."),
    ] = "lower",
) -> None:
    """Score tables on benchmarks, or on your own rated pairs."""
    from staticlookup.evaluate import evaluate
    from staticlookup.evaluate._summary import remarks, results_grid, skipped_lines, terminal_lines

    evaluation = evaluate(table or None, tasks or "default", unknown=unknown, match=match)
    if as_json:
        print(json.dumps(evaluation.to_list(), indent=2))
    elif evaluation.results:
        print(*terminal_lines(results_grid(evaluation.results)), "", *remarks(evaluation.results), sep="\n")
    for line in skipped_lines(evaluation):
        print(line, file=sys.stderr)
