"""Reading what was measured of words: norms in columns, with gaps, or a list of each word's features."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from staticlookup._errors import InputError
from staticlookup._files.columns import (
    WORD_HEADINGS,
    choose_column,
    column_kinds,
    find_header,
    headings_among,
    is_default_header,
    is_index,
    is_index_heading,
    reading_notes,
    width_of,
    without_totals,
    without_unfilled_rows,
    word_column,
)
from staticlookup._files.sheets import Row, Sheet, heading_key, is_missing, parse_number, read_sheet
from staticlookup._maths.linalg import Array, Floats

MAX_ROWS = 1_000_000
MAX_VALUES = 100_000_000
PARTICIPANT_HEADINGS = ("participant", "participantid", "subject", "subjectid", "subj", "sub", "sid", "rater", "id")
_FEATURE_HEADINGS = ("feature", "features", "property", "attribute")
_SENSE_HEADINGS = ("sense", "sense key", "synset", "wordnet id", "offset")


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


class Measurements(NamedTuple):
    """`values` has a row to each word and sense, a column to each of `names`, and NaN in its gaps."""

    words: list[tuple[str, str | None]]
    names: list[str]
    values: Array
    notes: list[str]


def read_values(path: Path, encoding: str | None, worksheet: str | None) -> Sheet:
    """Above one column and its index, pandas and R fill a single cell, which is no title."""
    sheet = read_sheet(path, min_columns=2, max_rows=MAX_ROWS, encoding=encoding, worksheet=worksheet)
    if sheet.titles and len(sheet.titles[-1].cells) == len(sheet.rows[0].cells) == 2:
        return replace(sheet, header=sheet.titles[-1], titles=sheet.titles[:-1])
    return sheet


def numbers_in(sheet: Sheet, columns: Sequence[int]) -> Array:
    """With NaN where a cell is empty or says that it has no value."""
    if len(sheet.rows) * len(columns) > MAX_VALUES:
        raise InputError(f"{sheet.path} spans more than the limit of {MAX_VALUES:,} values")
    sheet.check_decimal_marks(columns)
    values = np.empty((len(sheet.rows), len(columns)))
    for numbers, row in zip(values, sheet.rows, strict=True):
        numbers[:] = [np.nan if is_missing(row.cell(column)) else sheet.number(row, column) for column in columns]
    return values


def read_measurements(
    path: Path,
    words_in: str | int | None = None,
    senses_in: str | int | None = None,
    values_in: Sequence[str | int] = (),
    encoding: str | None = None,
    worksheet: str | None = None,
) -> Measurements:
    """By default every column of numbers is a norm. A column of text, chosen or alone beside the words, lists
    features: each becomes a norm that is 1 for the words that have it, and 0 for the others."""
    sheet = without_unfilled_rows(read_values(path, encoding, worksheet))
    sheet = without_totals(_with_header(sheet, headings_among(words_in, senses_in, *values_in)))
    words = word_column(sheet) if words_in is None else choose_column(sheet, words_in)
    senses = sheet.column(*_SENSE_HEADINGS) if senses_in is None else choose_column(sheet, senses_in)
    senses = None if senses == words else senses
    numeric, texts = ([i for i in kind if i not in (words, senses)] for kind in column_kinds(sheet))
    columns = [choose_column(sheet, choice) for choice in values_in] or _default_columns(sheet, numeric, texts)
    listed = [
        (sheet.text(row, words), None if senses is None or is_missing(row.cell(senses)) else row.cell(senses))
        for row in sheet.rows
    ]
    is_features = len(columns) == 1 and columns[0] in texts
    roles = {"the words": [words], "the senses": [] if senses is None else [senses]}
    notes = reading_notes(sheet, roles | {"features" if is_features else "the norms": columns}, "--value-column")
    if is_features:
        return _features(sheet, listed, columns[0], notes)
    is_named = sheet.header and not is_default_header(sheet.header)
    names = [(is_named and sheet.header and sheet.header.cell(i)) or f"column {i + 1}" for i in columns]
    return Measurements(listed, names, numbers_in(sheet, columns), notes)


def _with_header(sheet: Sheet, chosen: list[str]) -> Sheet:
    """`word` and `feature` are words too, so one heading alone counts only above numbers."""
    if chosen or not column_kinds(sheet)[0]:
        headed = find_header(sheet, chosen or (*WORD_HEADINGS, *_FEATURE_HEADINGS), matches=1 if chosen else 2)
    else:
        headed = find_header(sheet, is_data=_holds_measurements)
        # Under a header, a row with no number is a word whose value is mistyped, and no second header.
        named = [
            row for row in headed.titles[len(sheet.titles) :] if set(map(heading_key, row.cells)) & {*WORD_HEADINGS}
        ]
        if named and headed.column(*WORD_HEADINGS) is None and len(named[-1].cells) == width_of(headed):
            headed = sheet.split_at(sheet.rows.index(named[-1]) + 1)
        # R's `write.table` puts nothing above the words.
        if (
            headed.header
            and len(headed.header.cells) + 1 == width_of(headed)
            and headed.column("", *WORD_HEADINGS) is None
        ):
            headed = replace(headed, header=Row(headed.header.line, ["", *headed.header.cells]))
    if not headed.rows:
        raise InputError(f"{sheet.path} has a header but no words")
    return headed


def _holds_measurements(row: Row) -> bool:
    return any(parse_number(cell) is not None for cell in row.cells) or all(map(is_missing, row.cells[1:]))


def _default_columns(sheet: Sheet, numeric: list[int], texts: list[int]) -> list[int]:
    if (features := sheet.column(*_FEATURE_HEADINGS)) in texts and features is not None:
        return [features]
    counters = {sheet.column(name) for name in (*PARTICIPANT_HEADINGS, "trial", "block", "list")}
    if (
        columns := [column for column in numeric if column not in counters and not is_index(sheet, column)]
        or texts[:1]
        or [i for i in numeric if i]
    ):
        return columns
    raise InputError(f"{sheet.path} needs a word and a number to a row, or a word and one of its features")


def _features(sheet: Sheet, listed: list[tuple[str, str | None]], column: int, notes: list[str]) -> Measurements:
    words: dict[tuple[str, str | None], int] = {}
    names: dict[str, int] = {}
    rows = [words.setdefault(word, len(words)) for word in listed]
    columns = [names.setdefault(sheet.text(row, column, "a feature"), len(names)) for row in sheet.rows]
    if len(words) * len(names) > MAX_VALUES:
        raise InputError(
            f"{sheet.path} has {len(words):,} words by {len(names):,} features; the limit is {MAX_VALUES:,}"
        )
    values = np.zeros((len(words), len(names)))
    values[rows, columns] = 1
    return Measurements(list(words), list(names), values, notes)
