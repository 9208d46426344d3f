"""Vectors in a CSV file, as R, pandas and spreadsheets save them: a key, then a number to a column."""

from pathlib import Path

import numpy as np

from staticlookup._exchange.rows import Imported, RowCollector
from staticlookup._exchange.text import is_title
from staticlookup._format.manifest import MAX_DIMENSIONS
from staticlookup._userfiles.headers import find_header
from staticlookup._userfiles.sheets import Row, read_sheet


def read_csv(path: Path, lenient: bool) -> Imported:
    sheet = find_header(read_sheet(path, min_columns=2), is_data=_holds_a_vector)
    rows = RowCollector(path, "line", None, lenient)
    width = max(len(sheet.rows[0].cells), 2)
    if width - 1 > MAX_DIMENSIONS:
        raise sheet.error(sheet.rows[0], f"{width - 1:,} dimensions; the limit is {MAX_DIMENSIONS:,}")
    sheet.check_decimal_marks(range(1, width))
    for row in sheet.rows:
        if len(row.cells) != width:
            raise sheet.error(row, f"expected a key and {width - 1:,} numbers, found {len(row.cells) - 1:,}")
        with np.errstate(over="ignore"):  # reported as a row that is not finite
            vector = np.array([[sheet.number(row, column) for column in range(1, width)]], np.float32)
        rows.add([row.line], [row.cells[0].encode()], vector)
    return rows.finish(titles=len(sheet.titles) + (sheet.header is not None))


def _holds_a_vector(row: Row) -> bool:
    return bool(row.cells[0]) and not is_title([cell.encode() for cell in row.cells], delimited=True)
