"""Reading the lists of words that participants gave: a response to a row, or a list to a row."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from staticlookup._errors import InputError
from staticlookup._userfiles.columns import (
    WORD_HEADINGS,
    choose_column,
    column_kinds,
    headings_among,
    is_index,
    reading_notes,
    variety,
    width_of,
    word_column,
)
from staticlookup._userfiles.headers import find_header, is_default_header
from staticlookup._userfiles.pair_lists import PARTICIPANT_HEADINGS
from staticlookup._userfiles.sheets import Row, Sheet, heading_key, is_missing, read_sheet

MAX_RESPONSES = 1_000_000
_RESPONSE_HEADINGS = ("response", "responses", "answer", "entry", *WORD_HEADINGS)
_LIST_HEADINGS = ("listnum", "list", "listid", "session", "category", "cue")
_NUMBERED = re.compile(rf"({'|'.join(_RESPONSE_HEADINGS)}|w|r|dat)\d+")
_WITHIN_A_CELL = re.compile(r"\s*[,;]\s*")
_FEWEST_ACROSS = 4  # columns of words, for a row to be a list


class Responses(NamedTuple):
    """Each list under its name, which is the cells that tell it from the others, joined by slashes."""

    lists: dict[str, list[str]]
    notes: list[str]


def read_responses(
    path: Path,
    words_in: str | int | None = None,
    ids_in: Sequence[str | int] = (),
    encoding: str | None = None,
    worksheet: str | None = None,
) -> Responses:
    """Responses keep the order of the file. A list may also fill one cell, with commas or semicolons."""
    sheet = read_sheet(path, max_rows=MAX_RESPONSES, encoding=encoding, worksheet=worksheet)
    sheet = _with_header(sheet, headings_among(words_in, *ids_in))
    ids = [choose_column(sheet, choice) for choice in ids_in]
    across = _columns_across(sheet, ids) if words_in is None else []
    if across:
        columns, ids = across, ids or _headed_ids(sheet) or [0][: across[0]]
    else:
        columns = [word_column(sheet, _RESPONSE_HEADINGS) if words_in is None else choose_column(sheet, words_in)]
        ids = ids or [column for column in _headed_ids(sheet) if column != columns[0]] or _runs(sheet, columns[0])
        if words_in is None and columns[0] in (*column_kinds(sheet)[0], sheet.column(*PARTICIPANT_HEADINGS)):
            raise InputError(f"{path} has no column of words; if the responses are numbers, give --word-column")
    notes = reading_notes(sheet, {"the lists' names": ids, "the responses": columns}, "--id-column or --word-column")
    splits = not across and _has_list_to_a_cell(sheet, columns[0])
    lists: dict[str, list[str]] = {}
    last, resumed = None, None
    for number, row in enumerate(sheet.rows, 1):
        name = "/".join(sheet.text(row, column, "the list's name") for column in ids) or str(number if across else 1)
        if across and name in lists:
            raise sheet.error(row, f"a second list is named {name!r}; name the columns that differ with --id-column")
        if name != last and name in lists:
            resumed = (
                resumed or f"line {row.line} goes on with the earlier list {name!r}; if it should not, give --id-column"
            )
        cells = _WITHIN_A_CELL.split(row.cell(columns[0])) if splits else map(row.cell, columns)
        lists.setdefault(last := name, []).extend(" ".join(cell.split()) for cell in cells if not is_missing(cell))
    return Responses(lists, [*notes, resumed] if resumed else notes)


def _has_list_to_a_cell(sheet: Sheet, column: int) -> bool:
    return 2 * sum(bool(_WITHIN_A_CELL.search(row.cell(column))) for row in sheet.rows) > len(sheet.rows)


def _with_header(sheet: Sheet, chosen: list[str]) -> Sheet:
    """Responses are any words at all, so a row of them is a header only if its headings are the usual ones."""
    known = {*map(heading_key, (*_RESPONSE_HEADINGS, *PARTICIPANT_HEADINGS, *_LIST_HEADINGS, *chosen))}

    def is_header(row: Row) -> bool:
        keys = [key for cell in row.cells if (key := heading_key(cell))]
        usual = sum(key in known or bool(_NUMBERED.fullmatch(key)) for key in keys)
        coded = sum(key[0].isalpha() and key[-1].isdigit() for key in keys)  # as a survey's Q1_1, Q1_2
        return (usual > 1 and 3 * usual >= len(keys)) or (coded >= _FEWEST_ACROSS and 2 * coded > len(keys))

    place = next((i for i, row in enumerate(sheet.rows[:10]) if is_header(row)), None)
    if place is not None:
        headed = find_header(sheet, sheet.rows[place].cells, matches=len(sheet.rows[place].cells))
    elif width_of(sheet) == 1:
        headed = sheet.split_at(int(heading_key(sheet.rows[0].cells[0]) in known or sheet.rows[0].cells == ["0"]))
    else:
        headed = find_header(
            sheet, chosen or (("response", "word", "item") if width_of(sheet) < _FEWEST_ACROSS else ())
        )
    if not headed.rows:
        raise InputError(f"{sheet.path} has a header but no responses")
    return headed


def _columns_across(sheet: Sheet, ids: list[int]) -> list[int]:
    """The columns of responses, if each row is a list."""
    if sheet.header and not is_default_header(sheet.header):
        numbered = [i for i, cell in enumerate(sheet.header.cells) if _NUMBERED.fullmatch(heading_key(cell))]
        if len(numbered) > 1 or sheet.column(*_RESPONSE_HEADINGS) is not None:
            return numbered if len(numbered) > 1 else []
    taken = ids + _headed_ids(sheet)
    texts = [column for column in column_kinds(sheet)[1] if column not in taken]
    if texts[:1] == [0] and not variety(sheet, 0):  # codes such as p01
        texts = texts[1:]
    return texts if len(texts) >= _FEWEST_ACROSS else []


def _headed_ids(sheet: Sheet) -> list[int]:
    """The participant, and then whatever tells one of a participant's lists from another."""
    people = [column for name in PARTICIPANT_HEADINGS if (column := sheet.column(name)) is not None]
    others = [column for name in _LIST_HEADINGS if (column := sheet.column(name)) is not None]
    if width_of(sheet) < _FEWEST_ACROSS + 1:
        people = [column for column in people if not is_index(sheet, column)] or people
    return people[:1] + sorted(others)


def _runs(sheet: Sheet, words: int) -> list[int]:
    """The columns before the responses that keep their value from row to row, as a participant's does."""
    sample = sheet.rows[:1000]
    changes = [sum(a.cell(i) != b.cell(i) for a, b in pairwise(sample)) for i in range(words)]
    steady = [column for column, count in enumerate(changes) if 2 * count < len(sample)]
    return [0] if words and _has_list_to_a_cell(sheet, words) else steady
