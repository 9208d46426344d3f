"""`staticlookup eval`."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer
from typer import Option

from staticlookup._cli.options import (
    EncodingOption,
    LanguageOption,
    OverwriteOption,
    SheetOption,
    TableChoice,
    note,
    show,
    show_json,
    table_places,
)
from staticlookup._errors import InputError, UnavailableError
from staticlookup._table import Table

_PROGRESS_WIDTH = 64


class _Options(NamedTuple):
    unknown: Annotated[
        str, Option(metavar="skip|zero|lookup", help="Leave unknown words out, score them 0, or try `lookup`.")
    ] = "skip"
    match: Annotated[
        str,
        Option(metavar="lower|exact|gensim", help="Fall back on lower case, do not, or ignore case as gensim does."),
    ] = "lower"
    level: Annotated[
        str | None, Option("--level", metavar="LEVEL", help="THINGS, geometry, or a file of senses: this level alone.")
    ] = None
    spectrum: Annotated[float, Option(metavar="POWER", help="THINGS: raise the singular values to this power.")] = 1.0
    german: Annotated[str | None, Option(metavar="T", help="Translation: a table of German words.")] = None
    mode: Annotated[str, Option(metavar="hybrid|vector|keyword", help="Retrieval: how the index ranks.")] = "hybrid"
    columns: Annotated[
        str | None,
        Option(metavar="A,B,SCORE", help="A file's columns, by heading or number from 1; four of them for analogies."),
    ] = None
    encoding: EncodingOption = None
    sheet: SheetOption = None


def evaluate(
    tasks: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[TASK|FILE]...",
            help="Tasks, groups of tasks, files of rated pairs or of analogies, or folders in BEIR's layout.",
        ),
    ] = None,
    table: Annotated[
        list[str] | None,
        Option(metavar="T", help="The table; default, the bundled one. Repeat it to test others against the first."),
    ] = None,
    language: LanguageOption = None,
    as_json: Annotated[bool, Option("--json", help="Print a JSON list of the results.")] = False,
    html: Annotated[Path | None, Option(metavar="FILE", help="Also write a report with plots.")] = None,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Also write the results as CSV.")] = None,
    *,
    options: _Options,
    overwrite: OverwriteOption = False,
    offline: Annotated[bool, Option("--offline", help="Download no benchmark data.")] = False,
    show_list: Annotated[bool, Option("--list", help="List the tasks, with their licences, and run none.")] = False,
) -> None:
    """Score tables on benchmarks, or on your own rated pairs, analogies or judged queries."""
    from staticlookup._files.disk import expand_wildcards
    from staticlookup._files.outputs import check_outputs
    from staticlookup._report import require_matplotlib
    from staticlookup.evaluate import _report, evaluate, save_csv, save_html
    from staticlookup.evaluate._report import is_own_csv, is_own_html

    if show_list:
        print(*_report.catalogue_lines(tasks or ["all"]), sep="\n")
        return
    tasks, table = expand_wildcards(tasks), expand_wildcards(table)
    inputs = [*filter(os.path.isfile, tasks), *table_places(*table, language, options.german)]
    check_outputs([(html, is_own_html), (csv, is_own_csv)], inputs, overwrite)
    for path in (html, csv):
        if path and not path.parent.is_dir():
            raise InputError(f"cannot write {path}: name a file in a folder that exists")
    if html:
        require_matplotlib()
    tables = (table or None) if language is None else _in_language(table, language)
    arguments: dict[str, Any] = options._asdict() | {"columns": options.columns or ()}
    try:
        evaluation = evaluate(tables, tasks or "default", offline=offline, progress=_show_progress, **arguments)
    finally:
        _show_progress("")
    if as_json:
        show_json(evaluation.to_list())
    elif evaluation.results:
        show("\n".join(_report.terminal_report(evaluation.results)))
    sys.stdout.flush()
    for line in _report.skipped_lines(evaluation):
        note(line)
    if not evaluation.results:
        raise UnavailableError("none of the tasks could run")
    if csv:
        save_csv(evaluation, csv)
    if html:
        save_html(evaluation, html)


def _in_language(tables: list[str], language: str) -> dict[str, Table]:
    named: dict[str, str | None] = {f"{name} ({language})": name for name in tables} or {language: None}
    return {label: TableChoice(name, language).load() for label, name in named.items()}


def _show_progress(task: str) -> None:
    if sys.stderr.isatty():
        # Spaces wipe the last task, since the older console of Windows shows an escape code as text.
        print((task and f"{task:.60} ...").ljust(_PROGRESS_WIDTH), end="\r", file=sys.stderr, flush=True)
