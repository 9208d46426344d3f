"""Reading a user's similarities or distances, from an array file or from a sheet that is a grid of them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from staticlookup._arrays import Array
from staticlookup._errors import InputError
from staticlookup._userfiles.array_files import choose_variable, is_array_file, read_variables
from staticlookup._userfiles.columns import column_kinds, column_name, is_index, reading_notes, width_of
from staticlookup._userfiles.headers import find_header, is_default_header, is_index_heading, passed_over
from staticlookup._userfiles.matrix_shapes import Stored, check_objects
from staticlookup._userfiles.measurements import numbers_in, read_values
from staticlookup._userfiles.pair_lists import pair_list_columns, read_pair_list
from staticlookup._userfiles.sheets import Row, Sheet, as_entry, heading_key, is_missing, parse_number
from staticlookup._userfiles.totals import without_unfilled_rows

_CASE_NUMBER = re.compile(r"\A\d+: ?")  # as in SPSS's proximities, `3:cat`


def read_matrix(
    path: Path,
    part: str | None = None,
    encoding: str | None = None,
    value_columns: Sequence[str | int] = (),
    id_columns: Sequence[str | int] = (),
) -> Stored:
    """`part` names a variable or a worksheet. The columns are those of a list of pairs."""
    if is_array_file(path):
        return _from_variables(path, part)
    sheet = read_values(path, encoding, part)
    if words := pair_list_columns(sheet):
        return read_pair_list(without_unfilled_rows(sheet), words, value_columns, id_columns)
    if value_columns or id_columns:
        raise InputError(f"{path} is not a list of pairs, so it has no columns to choose")
    return _from_grid(sheet)


def _from_variables(path: Path, wanted: str | None) -> Stored:
    numbers, texts = read_variables(path)
    name = choose_variable(path, list(numbers), wanted, "array of numbers")
    array = numbers[name]
    fitting = {
        list_name: words
        for list_name, words in texts.items()
        if array.shape.count(len(words)) >= 2 or len(words) * (len(words) - 1) // 2 == max(array.shape)
    }
    if len(fitting) != 1:
        return Stored(str(path), array)
    [(list_name, labels)] = fitting.items()
    return Stored(
        str(path), array, labels, notes=(f"took the values from {name!r} and the stimuli from {list_name!r}",)
    )


def _from_grid(sheet: Sheet) -> Stored:
    sheet, footers = _without_footers(_with_header(sheet))
    if not sheet.rows:
        raise InputError(f"{sheet.path} has a header but no values")
    start, named = _first_value_column(sheet)
    columns = range(start, width_of(sheet))
    if not columns:
        raise InputError(f"{sheet.path} holds no numbers; for the table's own matrix of stimuli, use `matrix`")
    if len(columns) == 2 and not sheet.header and all(cell.isdigit() for row in sheet.rows for cell in row.cells):
        raise InputError(f"{sheet.path} may be two participants, or one with decimal commas; put a heading above each")
    values = numbers_in(sheet, columns)
    notes = (*reading_notes(sheet, {"": range(width_of(sheet))}), *passed_over(footers, "a footer"))
    across = None
    if sheet.header and not is_default_header(sheet.header) and all(map(sheet.header.cell, columns)):
        across = [_label(sheet.header.cell(column)) for column in columns]
    if named is None:
        return Stored(str(sheet.path), values, across if len(values) == len(columns) else None, notes=notes)
    down = [_label(sheet.text(row, named, "a stimulus")) for row in sheet.rows]
    if named:
        notes = (*notes, f"took the stimuli from {column_name(sheet, named)}")
    labels, values = _labelled(sheet, values, down, across)
    return Stored(str(sheet.path), values, labels, notes=notes)


def _with_header(sheet: Sheet) -> Sheet:
    lengths = [len(row.cells) for row in sheet.rows]
    if sheet.titles and lengths == list(range(2, len(lengths) + 2)):  # the tip of a triangle is no title
        sheet = replace(sheet, rows=[sheet.titles[-1], *sheet.rows], titles=sheet.titles[:-1])
    if max(lengths) == 1 and parse_number(sheet.rows[0].cells[0]) is None and not is_missing(sheet.rows[0].cells[0]):
        return sheet.split_at(1)
    sheet = find_header(sheet, is_data=lambda row: not _is_heading(row))
    if sheet.header is None or not sheet.rows:
        return sheet
    # R's `write.table` puts nothing above the rows' names.
    is_short = max(len(row.cells) for row in sheet.rows) == len(sheet.header.cells) + 1
    if is_short and sheet.header.cells[0]:
        return replace(sheet, header=Row(sheet.header.line, ["", *sheet.header.cells]))
    return sheet


def _is_heading(row: Row) -> bool:
    return not all(map(is_missing, row.cells[1:])) and all(parse_number(cell) is None for cell in row.cells[1:])


def _without_footers(sheet: Sheet) -> tuple[Sheet, list[Row]]:
    """A last row with only a name may be the tip of a triangle; if so, the header has that name too."""
    headings = {heading_key(cell) for cell in sheet.header.cells} if sheet.header else set()

    def is_footer(row: Row) -> bool:
        is_text = len(row.cells) == 1 and parse_number(row.cells[0]) is None and not is_missing(row.cells[0])
        return is_text and heading_key(row.cells[0]) not in headings

    end = len(sheet.rows)
    while sheet.header and end and is_footer(sheet.rows[end - 1]):
        end -= 1
    return replace(sheet, rows=sheet.rows[:end]), sheet.rows[end:]


def _first_value_column(sheet: Sheet) -> tuple[int, int | None]:
    """And the column that names the rows, if one does. Row numbers and participants may stand before it."""
    texts = [i for i in column_kinds(sheet, 3)[1] if not all(is_missing(row.cell(i)) for row in sheet.rows)]
    if texts:
        return texts[-1] + 1, texts[-1]
    is_headed_so = sheet.header is not None and is_index_heading(sheet.header.cell(0))
    is_square = width_of(sheet) == len(sheet.rows)  # distances along a line count up too
    return int(is_index(sheet, 0) and (is_headed_so or not is_square)), None


def _label(cell: str) -> str:
    return _CASE_NUMBER.sub("", as_entry(cell))


def _labelled(sheet: Sheet, values: Array, down: list[str], across: list[str] | None) -> tuple[list[str] | None, Array]:
    """The stimuli and their matrices, with the columns in the order of the rows. No stimuli, if it is not square."""
    width = values.shape[1]
    if len(down) > width and len(down) % width == 0 and down == down[:width] * (len(down) // width):
        blocks = [_labelled(sheet, block, down[:width], across) for block in np.split(values, len(down) // width)]
        return blocks[0][0], np.array([block for _, block in blocks])
    if across is None and len(down) == width + 1:  # a lower triangle with no diagonal
        return down, np.pad(values, ((0, 0), (0, 1)), constant_values=np.nan)
    rows, columns = list(map(heading_key, down)), list(map(heading_key, across or down))
    if len(down) != width:
        if across and len(set(rows) & set(columns)) > 1:
            lone = next((label for label in [*down, *across] if (label in down) != (label in across)), down[-1])
            raise InputError(f"{sheet.path} has {len(down):,} rows but {width:,} columns of values; look at {lone!r}")
        return None, values
    check_objects(str(sheet.path), width)
    if across is None or rows == columns:
        return down, values
    if sorted(rows) == sorted(columns) and len(set(rows)) == len(rows):
        return down, values[:, [columns.index(row) for row in rows]]
    if rows[:-1] == columns[1:]:  # a lower triangle, less its empty row and column
        return [across[0], *down], np.pad(values, ((1, 0), (0, 1)), constant_values=np.nan)
    if rows[1:] == columns[:-1]:
        return [*down, across[-1]], np.pad(values, ((0, 1), (1, 0)), constant_values=np.nan)
    # R and pandas number the headings that repeat, and SPSS may number all.
    for row, column, heading, place in zip(rows, columns, across, sheet.rows, strict=False):
        if not (column.isdigit() or re.fullmatch(rf"x?{re.escape(row)}\d*", column)):
            raise sheet.error(place, f"this row's stimulus is not its column's, {heading!r}; name them alike")
    return down, values
