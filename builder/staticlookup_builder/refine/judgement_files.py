"""Reading a user's norms and lists of words."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from staticlookup._arrays import Floats
from staticlookup._delimited import Row, parse_number, read_sheet
from staticlookup._errors import InputError

_WORD_COLUMNS = ("word", "item", "concept", "stimulus", "term")
_HEADER_WITHIN = 10


class Norms(NamedTuple):
    words: list[str]
    values: Floats


def read_norms(path: Path) -> Norms:
    """A word and its value on each dimension to a row, under a header or not."""
    sheet = read_sheet(path, min_columns=2)
    top = sheet.rows[:_HEADER_WITHIN]
    sheet = sheet.split_at(next((i for i, row in enumerate(top) if _holds_values(row)), 0))
    width = len((sheet.header or sheet.rows[0]).cells)
    if sheet.header and width < len(sheet.rows[0].cells) and sheet.column(*_WORD_COLUMNS) != 0:
        width = len(sheet.rows[0].cells)  # R heads only the values, and a title heads nothing
    if width < 3:
        raise InputError(f"{path} needs a word and at least two numbers to a row, since one number has no direction")
    for row in sheet.rows:
        if len(row.cells) > width:
            raise sheet.error(row, f"expected {width} cells, found {len(row.cells)}")
    values = np.array([[sheet.number(row, column) for column in range(1, width)] for row in sheet.rows])
    if (largest := np.abs(values).max()) > 1e12:
        raise InputError(f"{path} holds the value {largest:g}; rescale it")
    return Norms([sheet.text(row, 0) for row in sheet.rows], values.astype(np.float32))


def _holds_values(row: Row) -> bool:
    is_header = row.cells[0].lower() in ("", *_WORD_COLUMNS) and row.cells[1:3] in (["0", "1"], ["1", "2"])
    return not is_header and any(parse_number(cell) is not None for cell in row.cells[1:])


def read_words(path: Path) -> list[str]:
    sheet = read_sheet(path)
    return [row.cells[0] for row in sheet.rows if row.cells[0]]
