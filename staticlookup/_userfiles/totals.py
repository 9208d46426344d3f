"""The rows that a spreadsheet's user leaves under the data: totals or means, and numbered rows never filled in."""

import math
from dataclasses import replace

from staticlookup._userfiles.sheets import Row, Sheet, heading_key, is_missing, parse_number

_LABELS = ("total", "totals", "grandtotal", "sum", "mean", "average")


def without_totals(sheet: Sheet) -> Sheet:
    """`total` and `mean` are words that people rate too, so the numbers must bear it out."""
    if len(sheet.rows) < 3:
        return sheet
    *rows, last = sheet.rows
    given = {column: value for column, cell in enumerate(last.cells) if (value := parse_number(cell)) is not None}
    texts = [cell for column, cell in enumerate(last.cells) if cell and column not in given]
    if len(texts) != 1 or heading_key(texts[0]) not in _LABELS or not given:
        return sheet
    if not all(_sums_up(value, [row.cell(column) for row in rows]) for column, value in given.items()):
        return sheet
    note = f"line {last.line} was read as a row of totals, and left out"
    return replace(sheet, rows=rows, notes=(*sheet.notes, note))


def without_unfilled_rows(sheet: Sheet) -> Sheet:
    """Less the rows that hold only their number. Where the first column has the words, `203` is one that lacks its
    values, so the other rows must start with a number and go on to a word."""

    def is_numbered(row: Row) -> bool:
        return row.cells[0].isascii() and row.cells[0].isdigit()

    rows = [row for row in sheet.rows if not (is_numbered(row) and set(row.cells[1:]) <= {"", "NA"})]
    if len(rows) == len(sheet.rows):
        return sheet
    numbered = [row for row in rows if is_numbered(row) and any(map(_is_text, row.cells[1:]))]
    return replace(sheet, rows=rows) if numbered and 2 * len(numbered) >= len(rows) else sheet


def _is_text(cell: str) -> bool:
    return parse_number(cell) is None and not is_missing(cell)


def _sums_up(value: float, cells: list[str]) -> bool:
    numbers = [number for cell in cells if (number := parse_number(cell)) is not None]
    total = sum(numbers)
    return any(math.isclose(value, each, abs_tol=0.0051) for each in (total, total / max(len(numbers), 1)))
