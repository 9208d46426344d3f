"""The table that `--table` and `--language` name together."""

from staticlookup._table import Table, load


def open_table(table: str | None, language: str | None) -> Table:
    return load(table) if language is None else load(table).language(language)


def in_language(table: str | None, language: str | None) -> Table | str | None:
    """For a function that opens the table itself, or that finds its own where none is named."""
    return table if language is None else open_table(table, language)
