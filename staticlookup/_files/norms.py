"""Reading what was measured of words: norms in columns, with gaps, or a list of each word's features."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from staticlookup._errors import InputError
from staticlookup._files.sheets import (
    MAX_ROWS,
    WORD_HEADINGS,
    Row,
    Sheet,
    heading_key,
    headings_among,
    is_index_heading,
    is_missing,
    parse_number,
    read_sheet,
    split_choices,
)
from staticlookup._maths.linalg import Array

MAX_VALUES = 100_000_000
_MAX_RATED = 1_000_000  # rows
PARTICIPANT_HEADINGS = ("participant", "participantid", "subject", "subjectid", "subj", "sub", "sid", "rater", "id")
_COUNTER_HEADINGS = (*PARTICIPANT_HEADINGS, "trial", "block", "list", "synset", "wordnetid")
_FEATURE_HEADINGS = ("feature", "features", "property", "attribute")
_SENSE_HEADINGS = ("sense", "sense key", "synset", "wordnet id", "offset")


class Norms(NamedTuple):
    """`values` has a row for each word and sense, a column for each of `names`, and NaN in its gaps."""

    words: list[str]
    senses: list[str | None]
    names: list[str]
    values: Array
    notes: list[str]  # on how the file was read

    @staticmethod
    def read(
        path: Path,
        *,
        columns: str | Sequence[str | int | None] = (),
        sense_column: str | int | None = None,
        encoding: str | None = None,
        worksheet: str | None = None,
        as_vectors: bool = False,
    ) -> "Norms":
        """`columns` are the words' and then the values'. By default every column of numbers is a norm.

        A column of text, chosen or alone beside the words, lists features: each becomes a norm that is 1 for the words
        that have it, and 0 for the others. With `as_vectors`, every word must have two or more numbers and no gap.
        """
        word_choice, *chosen = split_choices(columns) or [None]
        sheet = read_values(path, encoding, worksheet, MAX_ROWS if as_vectors else _MAX_RATED).without_unfilled_rows()
        sheet = _with_header(sheet, headings_among(word_choice, sense_column, *chosen), as_vectors).without_totals()
        sheet = sheet.without_study_columns() if as_vectors and not chosen else sheet
        if sheet.header and sheet.column(*WORD_HEADINGS) is not None:  # any other may be a title
            sheet.check_widths(len(sheet.header.cells))
        words = sheet.word_column() if word_choice is None else sheet.choose_column(word_choice)
        senses = sheet.column(*_SENSE_HEADINGS) if sense_column is None else sheet.choose_column(sense_column)
        senses = None if senses == words or as_vectors else senses
        numeric, texts = ([i for i in kind if i not in (words, senses)] for kind in sheet.column_kinds())
        norms = [sheet.choose_column(choice) for choice in chosen if choice is not None] or (
            _dimensions(sheet, numeric, words) if as_vectors else _default_columns(sheet, numeric, texts)
        )
        listed = [sheet.text(row, words) for row in sheet.rows]
        meant = [None if senses is None or is_missing(row.cell(senses)) else row.cell(senses) for row in sheet.rows]
        is_features = len(norms) == 1 and norms[0] in texts and not as_vectors
        roles = {"the words": [words], "the senses": [] if senses is None else [senses]}
        roles["features" if is_features else "the norms"] = norms
        flag = (None if columns else "--columns") if as_vectors else "--value-column"
        notes = sheet.reading_notes(roles, flag, plain_header=as_vectors and sheet.column(*WORD_HEADINGS) is not None)
        if is_features:
            return _features(sheet, list(zip(listed, meant, strict=True)), norms[0], notes)
        header = sheet.own_header
        names = [(header and header.cell(i)) or f"column {i + 1}" for i in norms]
        return Norms(listed, meant, names, _vectors_in(sheet, norms) if as_vectors else numbers_in(sheet, norms), notes)


def read_values(path: Path, encoding: str | None, worksheet: str | None, max_rows: int = _MAX_RATED) -> Sheet:
    """Above one column and its index, pandas and R fill a single cell, which is no title."""
    sheet = read_sheet(path, min_columns=2, max_rows=max_rows, encoding=encoding, worksheet=worksheet)
    if sheet.titles and len(sheet.titles[-1].cells) == len(sheet.rows[0].cells) == 2:
        return replace(sheet, header=sheet.titles[-1], titles=sheet.titles[:-1])
    return sheet


def numbers_in(sheet: Sheet, columns: Sequence[int]) -> Array:
    """Gives NaN where a cell is empty or says that it has no value."""
    if len(sheet.rows) * len(columns) > MAX_VALUES:
        raise InputError(f"{sheet.path} spans more than the limit of {MAX_VALUES:,} values")
    sheet.check_decimal_marks(columns)
    values = np.empty((len(sheet.rows), len(columns)))
    for numbers, row in zip(values, sheet.rows, strict=True):
        numbers[:] = [np.nan if is_missing(row.cell(column)) else sheet.number(row, column) for column in columns]
    return values


def _vectors_in(sheet: Sheet, columns: list[int]) -> Array:
    if len(columns) < 2:
        raise InputError(
            f"{sheet.path} needs a word and at least two numbers to a row, since one number has no direction; "
            f"to predict one norm for every word, run `staticlookup predict {shlex.quote(str(sheet.path))}`"
        )
    if not sheet.header:
        sheet.check_widths(len(sheet.rows[0].cells))
    values = numbers_in(sheet, columns)
    for row, column in np.argwhere(np.isnan(values)):
        sheet.number(sheet.rows[row], columns[column])  # it raises, naming the gap
    if (largest := np.abs(values).max()) > 1e12:
        raise InputError(f"{sheet.path} holds the value {largest:g}; rescale it")
    return values.astype(np.float32)


def _with_header(sheet: Sheet, chosen: list[str], as_vectors: bool) -> Sheet:
    """`word` and `feature` are words too, so one heading alone counts only above numbers."""
    numeric = sheet.column_kinds()[0]
    if chosen or not numeric:
        headed = sheet.find_header(chosen or (*WORD_HEADINGS, *_FEATURE_HEADINGS), matches=1 if chosen else 2)
    else:
        headed = sheet.find_header(is_data=partial(_holds_values, has_gaps=not as_vectors))
        # Under a header, a row with no number is a word whose value is mistyped, and no second header.
        named = [
            row for row in headed.titles[len(sheet.titles) :] if set(map(heading_key, row.cells)) & {*WORD_HEADINGS}
        ]
        if named and headed.column(*WORD_HEADINGS) is None and len(named[-1].cells) == headed.width:
            headed = sheet.split_at(sheet.rows.index(named[-1]) + 1)
    if not headed.rows:
        raise InputError(f"{sheet.path} has a header but no words")
    if (header := headed.header) is None or not numeric or headed.column("", *WORD_HEADINGS) is not None:
        return headed
    unheaded = (len(headed.rows[0].cells) if as_vectors else headed.width) - len(header.cells)
    # R's `write.table` puts nothing above the words, and people put nothing above their remarks.
    if unheaded == 1 and (as_vectors or not chosen or numeric[-1] == len(header.cells)):
        return replace(headed, header=Row(header.line, ["", *header.cells]))
    return replace(headed, header=None, titles=(*headed.titles, header)) if as_vectors and unheaded > 1 else headed


def _holds_values(row: Row, has_gaps: bool) -> bool:
    numbers = [number for number in map(parse_number, row.cells[1:]) if number is not None]
    is_numbering = row.cells[1:3] in (["0", "1"], ["1", "2"]) and numbers == sorted(set(numbers))
    if is_numbering and row.cells[0].lower() in ("", *WORD_HEADINGS):  # the headings number the columns
        return False
    return bool(numbers) or (
        has_gaps and (parse_number(row.cells[0]) is not None or all(map(is_missing, row.cells[1:])))
    )


def _is_counter(sheet: Sheet, column: int) -> bool:
    """`block` and `subject` may be norms too, but a counter has only whole numbers."""
    is_headed_so = sheet.header is not None and heading_key(sheet.header.cell(column)) in _COUNTER_HEADINGS
    return is_headed_so and all((parse_number(row.cell(column)) or 0.0).is_integer() for row in sheet.rows)


def _dimensions(sheet: Sheet, numeric: list[int], words: int) -> list[int]:
    """After the words, a column that counts up is a norm, such as a rank, unless it is headed as an index."""
    return [
        column
        for column in numeric
        if not (sheet.header and is_index_heading(sheet.header.cell(column)))
        and not (_is_counter(sheet, column) or (column < words and sheet.is_index(column)))
    ]


def _default_columns(sheet: Sheet, numeric: list[int], texts: list[int]) -> list[int]:
    if (features := sheet.column(*_FEATURE_HEADINGS)) in texts and features is not None:
        return [features]
    measured = [column for column in numeric if not (_is_counter(sheet, column) or sheet.is_index(column))]
    if columns := measured or texts[:1] or [column for column in numeric if column]:
        return columns
    raise InputError(f"{sheet.path} needs a word and a number to a row, or a word and one of its features")


def _features(sheet: Sheet, listed: list[tuple[str, str | None]], column: int, notes: list[str]) -> Norms:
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
    return Norms([word for word, _ in words], [sense for _, sense in words], list(names), values, notes)
