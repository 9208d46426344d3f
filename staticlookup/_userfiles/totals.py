"""The row of totals or means that a spreadsheet's user leaves under the data."""

from dataclasses import replace

import numpy as np

from staticlookup._userfiles.sheets import Sheet, heading_key, parse_number

_LABELS = ("total", "totals", "grandtotal", "sum", "mean", "average")


def without_totals(sheet: Sheet) -> Sheet:
    """`total` and `mean` are words too, so the row's numbers must also be what it says."""
    if len(sheet.rows) < 3 or not any(heading_key(cell) in _LABELS for cell in sheet.rows[-1].cells[:2]):
        return sheet
    *rows, last = sheet.rows
    given = {column: value for column, cell in enumerate(last.cells) if (value := parse_number(cell)) is not None}
    sums = np.array([sum(parse_number(row.cell(column)) or 0 for row in rows) for column in given])
    if given and any(np.allclose(list(given.values()), each, rtol=0.005) for each in (sums, sums / len(rows))):
        note = f"line {last.line} was read as a row of totals, and left out"
        return replace(sheet, rows=rows, notes=(*sheet.notes, note))
    return sheet
