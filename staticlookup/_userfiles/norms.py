"""Reading a user's norms."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from staticlookup._arrays import Floats
from staticlookup._errors import InputError
from staticlookup._userfiles.columns import (
    WORD_HEADINGS,
    choose_column,
    headings_among,
    is_index,
    reading_notes,
    width_of,
    word_column,
)
from staticlookup._userfiles.headers import find_header, is_index_heading
from staticlookup._userfiles.sheets import Row, Sheet, parse_number, read_sheet
from staticlookup._userfiles.totals import without_totals, without_unfilled_rows


class Norms(NamedTuple):
    words: list[str]
    values: Floats
    notes: tuple[str, ...] = ()  # on how the file was read


def read_norms(
    path: Path, *, columns: Sequence[str | int] = (), encoding: str | None = None, worksheet: str | None = None
) -> Norms:
    """A word and its value on each dimension to a row. `columns` are the words' and then the values'."""
    sheet = read_sheet(path, min_columns=2, encoding=encoding, worksheet=worksheet)
    sheet = find_header(without_unfilled_rows(sheet), headings_among(*columns), is_data=_holds_values)
    if not sheet.rows:
        raise InputError(f"{path} has a header but no words")
    sheet = _with_even_rows(without_totals(sheet))
    word, *chosen = [choose_column(sheet, choice) for choice in columns] or [word_column(sheet)]
    chosen = chosen or _value_columns(sheet, word)
    if len(chosen) < 2:
        raise InputError(
            f"{path} needs a word and at least two numbers to a row, since one number has no direction; "
            f"to predict one norm for every word, run `staticlookup predict {shlex.quote(str(path))}`"
        )
    sheet.check_decimal_marks(chosen)
    values = np.array([[sheet.number(row, column) for column in chosen] for row in sheet.rows])
    if (largest := np.abs(values).max()) > 1e12:
        raise InputError(f"{path} holds the value {largest:g}; rescale it")
    is_plain = sheet.column(*WORD_HEADINGS) is not None
    notes = reading_notes(
        sheet, {"the words": [word], "the norms": chosen}, None if columns else "--columns", plain_header=is_plain
    )
    return Norms([sheet.text(row, word) for row in sheet.rows], values.astype(np.float32), tuple(notes))


def _holds_values(row: Row) -> bool:
    is_header = row.cells[0].lower() in ("", *WORD_HEADINGS) and row.cells[1:3] in (["0", "1"], ["1", "2"])
    return not is_header and any(parse_number(cell) is not None for cell in row.cells[1:])


def _with_even_rows(sheet: Sheet) -> Sheet:
    header, width = sheet.header, len(sheet.rows[0].cells)
    if header and len(header.cells) < width and sheet.column(*WORD_HEADINGS) is None:
        if len(header.cells) == width - 1:  # R heads only the values
            sheet = replace(sheet, header=Row(header.line, ["", *header.cells]))
        else:
            sheet = replace(sheet, header=None, titles=(*sheet.titles, header))
    elif header:
        width = len(header.cells)
    for row in sheet.rows:
        if len(row.cells) > width:
            raise sheet.error(row, f"expected {width} cells, found {len(row.cells)}")
    return sheet


def _value_columns(sheet: Sheet, word: int) -> list[int]:
    """Not the row numbers, nor a column with no number, which holds remarks."""

    def numbers_rows(column: int) -> bool:
        if sheet.header and is_index_heading(sheet.header.cell(column)):
            return True
        return column == 0 and is_index(sheet, column)

    return [
        column
        for column in range(width_of(sheet))
        if column != word
        and any(parse_number(row.cell(column)) is not None for row in sheet.rows)
        and not numbers_rows(column)
    ]
