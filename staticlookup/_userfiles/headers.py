"""Telling a sheet's header and titles from its data, by one rule for every reader."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

from staticlookup._userfiles.sheets import Row, Sheet, heading_key, is_missing, parse_number

TOP_ROWS = 10  # a header stands within these
_ROWS_SAMPLED = 200
# What pandas, R and spreadsheets put above row numbers.
_INDEX_HEADING = re.compile(r"|unnamed\d+|index|level0|id|row|rowid|rowname|rownames|no|nr")
_NAMED_INDEX = ("word", "key", "token", "term", "item", "stimulus")  # above the words, in `word,0,1,2`
# The columns that nobody named, in R, MATLAB, SPSS, polars and Excel.
_DEFAULT_HEADING = re.compile(r"(v|x|var|column)\d+")


def find_header(
    sheet: Sheet, names: Collection[str] = (), *, matches: int = 1, is_data: Callable[[Row], bool] | None = None
) -> Sheet:
    """The sheet with its header and titles split off, if it has any.

    The header is the first of these: Parquet's column names; a row of headings that a program made up, such as pandas'
    `0,1,2` or R's `V1,V2`; a row that holds `matches` of `names`; the row above the first that `is_data`. Without
    `is_data`, it is a row with text above a column of numbers, or with nothing above the row numbers.
    """
    if sheet.header:
        return sheet
    top, wanted = sheet.rows[:TOP_ROWS], set(map(heading_key, names))
    for position, row in enumerate(top):
        if _is_made_up(sheet.rows, position):
            return headed_at(sheet, position)
        if sum(heading_key(cell) in wanted for cell in row.cells) >= matches:
            return headed_at(sheet, position)
    if is_data:
        first = next((position for position, row in enumerate(top) if is_data(row)), 0)
        return headed_at(sheet, first - 1) if first else sheet
    unlike = _unlike_the_rest(sheet.rows[:_ROWS_SAMPLED])
    return sheet if unlike is None else headed_at(sheet, unlike)


def headed_at(sheet: Sheet, position: int) -> Sheet:
    """Takes that row for the header. R's `write.table` puts nothing above its row numbers, not even an empty cell."""
    headed = sheet.split_at(position + 1)
    header, rows = sheet.rows[position], headed.rows[:_ROWS_SAMPLED]
    is_short = max((len(row.cells) for row in rows), default=0) == len(header.cells) + 1
    if is_short and not is_index_heading(header.cells[0]) and are_row_numbers([row.cells[0] for row in rows]):
        return replace(headed, header=Row(header.line, ["", *header.cells]))
    return headed


def is_index_heading(cell: str) -> bool:
    return cell == "#" or (bool(_INDEX_HEADING.fullmatch(heading_key(cell))) and (not cell or cell[0].isalpha()))


def is_default_header(row: Row) -> bool:
    """Whether these are headings that a program made up, so that they tell nothing of their columns."""
    cells = _less_index(row.cells)
    if cells == ["x"]:  # R's, for a vector
        return len(row.cells) > 1
    if cells and all(_DEFAULT_HEADING.fullmatch(heading_key(cell)) for cell in cells):
        return int(re.sub(r"\D", "", cells[0])[:9]) <= 1
    start = 1 if len(row.cells) > 1 and cells[:1] == ["1"] else 0
    return bool(cells) and all(cell == str(number) for number, cell in enumerate(cells, start))


def are_row_numbers(cells: Sequence[str]) -> bool:
    """Whole numbers, each once: rows keep their numbers when they are sorted or filtered."""
    return all(cell.isascii() and cell.isdigit() for cell in cells) and len(set(cells)) == len(cells)


def passed_over(rows: Iterable[Row], what: str) -> list[str]:
    """Notes on rows that were not read as data, since a damaged first row can look like a title or a header."""
    return [f"line {row.line} was read as {what}: {' '.join(row.cells)!r:.60}" for row in rows]


def _less_index(cells: list[str]) -> list[str]:
    if cells[1:3] == ["0", "1"] and heading_key(cells[0]) in _NAMED_INDEX:
        return cells[1:]
    return cells[next((i for i, cell in enumerate(cells) if not is_index_heading(cell)), len(cells)) :]


def _is_made_up(rows: list[Row], position: int) -> bool:
    row, below = rows[position], rows[position + 1 : position + _ROWS_SAMPLED]
    if row.cells == ["x"] and position == 0:  # R's heading of a list, unless it is a list of letters
        return 2 * sum(len(each.cells) == 1 and len(each.cells[0]) > 1 for each in below) > len(below)
    if not below or not is_default_header(row) or any(len(title.cells) >= len(row.cells) for title in rows[:position]):
        return False
    if not all(cell.isdigit() for cell in row.cells):
        return True
    # Among numerals, or atop a square matrix, `0,1,2` is a row like any other.
    if all(parse_number(cell) is not None for each in below for cell in each.cells if not is_missing(cell)):
        return row.cells[0] == "0" and len(row.cells) not in (1, len(rows) - position)
    return True


def _unlike_the_rest(rows: list[Row]) -> int | None:
    """The position of a top row with text above a column of numbers, or with nothing above the row numbers."""
    last = rows[len(rows) // 2 :]
    width = max(len(row.cells) for row in last)
    numeric = [i for i in range(width) if all(parse_number(row.cell(i)) is not None for row in last)]
    for position, row in enumerate(rows[: min(TOP_ROWS, len(rows) - 1)]):
        if not numeric or width == 1 or any(parse_number(row.cell(i)) is not None for i in numeric if row.cells[0]):
            break
        is_wide = len(row.cells) >= width or (len(row.cells) == width - 1 and numeric[0] == 0)
        if is_wide and (not row.cells[0] or not all(is_missing(row.cell(i)) for i in numeric)):
            rest = _unlike_the_rest(rows[position + 1 :]) if len(row.cells) < width else None
            return position if rest is None else position + 1 + rest
    return None
