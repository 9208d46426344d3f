"""Vectors in a CSV file, as R, pandas and spreadsheets save them: a key, then a number to a column."""

from pathlib import Path

import numpy as np

from staticlookup._exchange.rows import Imported, RowCollector
from staticlookup._exchange.text import MAX_TITLES, is_title
from staticlookup._format.manifest import MAX_DIMENSIONS
from staticlookup._userfiles.sheets import read_sheet


def read_csv(path: Path, lenient: bool) -> Imported:
    sheet = read_sheet(path, min_columns=2)
    leading = ([cell.encode() for cell in row.cells] for row in sheet.rows[:MAX_TITLES])
    first = next((i for i, cells in enumerate(leading) if cells[0] and not is_title(cells, delimited=True)), 0)
    rows = RowCollector(path, "line", None, lenient)
    width = max(len(sheet.rows[first].cells), 2)
    if width - 1 > MAX_DIMENSIONS:
        raise sheet.error(sheet.rows[first], f"{width - 1:,} dimensions; the limit is {MAX_DIMENSIONS:,}")
    sheet.split_at(first).check_decimal_marks(range(1, width))
    for row in sheet.rows[first:]:
        if len(row.cells) != width:
            raise sheet.error(row, f"expected a key and {width - 1:,} numbers, found {len(row.cells) - 1:,}")
        with np.errstate(over="ignore"):  # reported as a row that is not finite
            vector = np.array([[sheet.number(row, column) for column in range(1, width)]], np.float32)
        rows.add([row.line], [row.cells[0].encode()], vector)
    return rows.finish(titles=len(sheet.titles) + first)
