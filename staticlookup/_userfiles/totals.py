"""The row of totals or means that a spreadsheet's user leaves under the data."""

import math
from dataclasses import replace

from staticlookup._userfiles.sheets import Sheet, heading_key, parse_number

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


def _sums_up(value: float, cells: list[str]) -> bool:
    numbers = [number for cell in cells if (number := parse_number(cell)) is not None]
    total = sum(numbers)
    return any(math.isclose(value, each, abs_tol=0.0051) for each in (total, total / max(len(numbers), 1)))
