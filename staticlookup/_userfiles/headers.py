"""Telling a sheet's header and titles from its data."""

from collections.abc import Callable, Collection, Iterable

from staticlookup._userfiles.sheets import Row, Sheet, heading_key

TOP_ROWS = 10  # a header stands within these


def find_header(
    sheet: Sheet, names: Collection[str] = (), *, matches: int = 1, is_data: Callable[[Row], bool] | None = None
) -> Sheet:
    """The sheet with its header and titles split off, if it has any.

    The header is the first row that holds `matches` of these column names, or else the row above the first that
    `is_data`.
    """
    top, wanted = sheet.rows[:TOP_ROWS], set(map(heading_key, names))
    for position, row in enumerate(top):
        if sum(heading_key(cell) in wanted for cell in row.cells) >= matches:
            return sheet.split_at(position + 1)
    return sheet.split_at(next((position for position, row in enumerate(top) if is_data and is_data(row)), 0))


def passed_over(rows: Iterable[Row], what: str) -> list[str]:
    """Notes on rows that were not read as data, since a damaged first row can look like a title or a header."""
    return [f"line {row.line} was read as {what}: {' '.join(row.cells)!r:.60}" for row in rows]
