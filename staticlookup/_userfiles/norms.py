"""Reading a user's norms."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from staticlookup._arrays import Floats
from staticlookup._errors import InputError
from staticlookup._userfiles.headers import find_header
from staticlookup._userfiles.sheets import Row, parse_number, read_sheet

_WORD_COLUMNS = ("word", "item", "concept", "stimulus", "term")


class Norms(NamedTuple):
    words: list[str]
    values: Floats


def read_norms(path: Path) -> Norms:
    """A word and its value on each dimension to a row, under a header or not."""
    sheet = find_header(read_sheet(path, min_columns=2), is_data=_holds_values)
    width = len((sheet.header or sheet.rows[0]).cells)
    if sheet.header and width < len(sheet.rows[0].cells) and sheet.column(*_WORD_COLUMNS) is None:
        width = len(sheet.rows[0].cells)  # R heads only the values, and a title heads nothing
    for row in sheet.rows:
        if len(row.cells) > width:
            raise sheet.error(row, f"expected {width} cells, found {len(row.cells)}")
    word, columns = 0, list(range(1, width))
    if sheet.header and (named := sheet.column(*_WORD_COLUMNS)) is not None:
        # A column with no name holds row numbers, and one with no number holds remarks.
        word, columns = named, [i for i in range(width) if i != named and sheet.header.cell(i)]
        columns = [i for i in columns if any(parse_number(row.cell(i)) is not None for row in sheet.rows)]
    if len(columns) < 2:
        raise InputError(f"{path} needs a word and at least two numbers to a row, since one number has no direction")
    sheet.check_decimal_marks(columns)
    values = np.array([[sheet.number(row, column) for column in columns] for row in sheet.rows])
    if (largest := np.abs(values).max()) > 1e12:
        raise InputError(f"{path} holds the value {largest:g}; rescale it")
    return Norms([sheet.text(row, word) for row in sheet.rows], values.astype(np.float32))


def _holds_values(row: Row) -> bool:
    is_header = row.cells[0].lower() in ("", *_WORD_COLUMNS) and row.cells[1:3] in (["0", "1"], ["1", "2"])
    return not is_header and any(parse_number(cell) is not None for cell in row.cells[1:])
