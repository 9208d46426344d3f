"""The table that `--table` and `--language` name together."""

from pathlib import Path

from staticlookup._sources.languages import installed_languages
from staticlookup._sources.names import BUNDLED
from staticlookup._table import Table, load


def open_table(table: str | None, language: str | None) -> Table:
    return load(table) if language is None else load(table).language(language)


def in_language(table: str | None, language: str | None) -> Table | str | None:
    """For a function that opens the table itself, or that finds its own where none is named."""
    return table if language is None else open_table(table, language)


def table_places(*names: str | None) -> list[str | Path | None]:
    """The inputs that `--table`, `--language` and the like stand for, with the tables that are installed."""
    return [*names, BUNDLED, *installed_languages().values()]
