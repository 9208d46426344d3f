"""`staticlookup methods`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from staticlookup._cli.opening import in_language
from staticlookup._terminal import JsonOption, LanguageOption, TableOption, show_columns, show_json


def methods(
    result: Annotated[Path | None, Argument(help="An analysis's JSON, to describe that too.")] = None,
    table: TableOption = None,
    language: LanguageOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print a paragraph for a methods section, and the sources to credit."""
    from staticlookup import analysis

    described = analysis.methods(result, table=in_language(table, language))
    if as_json:
        show_json(vars(described))
    else:
        show_columns([[described.text], [""], ["Sources to credit:"]])
        show_columns([["-", source] for source in described.sources])
