"""Choosing a sheet's columns, by the user's word or by what they hold, and saying which were chosen."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from staticlookup._errors import InputError
from staticlookup._userfiles.headers import are_row_numbers, is_default_header, is_index_heading, passed_over
from staticlookup._userfiles.sheets import Row, Sheet, is_missing, parse_number

WORD_HEADINGS = ("word", "words", "stimulus", "stimuli", "item", "items", "term", "concept", "lemma", "name")
# At the top of a plain list these are likelier words than headings, so they choose a column but make no header.
_FURTHER_HEADINGS = ("object", "label", "key", "token", "phrase")
_ROWS_SAMPLED = 1000
_TITLES_SHOWN = 3


def choose_column(sheet: Sheet, choice: str | int) -> int:
    """The position of the column with this heading, or with this number, counted from 1. Call `find_header` first."""
    choice, width = str(choice).strip(), width_of(sheet)
    is_number = choice.isascii() and choice.isdigit() and len(choice) < 10
    headings = sheet.header.cells if sheet.header else []
    if choice and not (is_number and sheet.header and is_default_header(sheet.header)):
        found = headings.index(choice) if choice in headings else sheet.column(choice)
        if found is not None:
            return found
    if is_number and 1 <= int(choice) <= width:
        return int(choice) - 1
    if is_number:
        raise InputError(f"{sheet.path} has no column {choice}; its columns are numbered from 1 to {width}")
    first = ", ".join(map(repr, headings or sheet.rows[0].cells))
    raise InputError(f"{sheet.path} has no column headed {choice!r}; its top row has {first:.200}")


def split_choices(choices: str | Sequence[str | int]) -> list[str | int]:
    """Several columns, as a list or as one text with commas between them."""
    if isinstance(choices, str):
        return [choice.strip() for choice in choices.split(",")] if choices else []
    return list(choices)


def headings_among(*choices: str | int | None) -> list[str]:
    """Those of the user's choices that `find_header` can look for."""
    return [choice for choice in choices if isinstance(choice, str) and not choice.strip().isdigit()]


def width_of(sheet: Sheet) -> int:
    return max(len(row.cells) for row in [*sheet.rows, sheet.header or Row(0, [])])


def column_kinds(sheet: Sheet, width: int | None = None) -> tuple[list[int], list[int]]:
    """The columns that hold mostly numbers, and the others that hold anything."""
    cells = [(i, cell) for row in sheet.rows[:_ROWS_SAMPLED] for i, cell in enumerate(row.cells[:width]) if cell]
    numbers = Counter(i for i, cell in cells if parse_number(cell) is not None)
    texts = Counter(i for i, cell in cells if not is_missing(cell)) - numbers
    numeric = sorted(i for i in numbers if numbers[i] > texts[i])
    return numeric, sorted({i for i, _ in cells}.difference(numeric))


def is_index(sheet: Sheet, column: int) -> bool:
    """Whether a column numbers the rows: its heading says so, or it counts up from 0 or 1."""
    cells = [row.cell(column) for row in sheet.rows[:_ROWS_SAMPLED]]
    if sheet.header and is_index_heading(sheet.header.cell(column)):
        return are_row_numbers(cells)
    start = int(cells[:1] == ["1"])
    return len(cells) > 2 and all(cell == str(number) for number, cell in enumerate(cells, start))


def variety(sheet: Sheet, column: int, is_word: Callable[[str], bool] | None = None) -> int:
    """How many different words a column has. One of conditions has few, and one of file names or codes has none."""
    cells = {row.cell(column) for row in sheet.rows[:_ROWS_SAMPLED]} - {""}
    return sum(map(is_word or _looks_like_a_word, cells))


def word_column(
    sheet: Sheet, names: Sequence[str] = WORD_HEADINGS, is_word: Callable[[str], bool] | None = None
) -> int:
    """The column under one of these headings, or else the first with about as many different words as any.

    A column of numbers is taken only if there is no text, or if it is headed for words and does not number the rows.
    """
    numeric, texts = column_kinds(sheet)
    headed = [column for name in (*names, *_FURTHER_HEADINGS) if (column := sheet.column(name)) is not None]
    named = [column for column in headed if column in texts]
    # Under `item` or `stimulus` there may be codes or the names of pictures.
    if wordlike := [column for column in named if column == sheet.column("word", "key") or variety(sheet, column)]:
        return wordlike[0]
    if named and not any(variety(sheet, column) for column in texts):
        return named[0]
    if headed and (not texts or (sheet.column("word", "words") in numeric and not is_index(sheet, headed[0]))):
        return headed[0]
    if len(texts) < 2:
        return next(iter(texts or [i for i in numeric if not is_index(sheet, i)]), 0)
    counts = [variety(sheet, column, is_word) for column in texts]
    return next(column for column, count in zip(texts, counts, strict=True) if 3 * count >= 2 * max(counts))


def column_name(sheet: Sheet, column: int) -> str:
    """`column 2`, with its heading or, failing that, its first cell."""
    if sheet.header and not is_default_header(sheet.header) and (heading := sheet.header.cell(column)):
        return f"column {column + 1} ({heading!r:.40})"
    return f"column {column + 1} ({sheet.rows[0].cell(column)!r:.40}, ...)" if sheet.rows else f"column {column + 1}"


def reading_notes(
    sheet: Sheet, roles: Mapping[str, Sequence[int]], flag: str | None = None, *, plain_header: bool = False
) -> list[str]:
    """How the file was read: its worksheet, rows that were passed over, and the columns of each role.

    The columns go unsaid if there was no choice, and so does a header that could be nothing else. `flag`
    is the option that chooses others.
    """
    notes = [*sheet.notes, *passed_over(sheet.titles[:_TITLES_SHOWN], "a title")]
    if sheet.header and sheet.header.line and not plain_header:
        notes += passed_over([sheet.header], "the header")
    if [column for columns in roles.values() for column in columns] != list(range(width_of(sheet))):
        said = "; ".join(f"{role} from {_listed(sheet, columns)}" for role, columns in roles.items() if columns)
        notes.append(f"took {said}{f'; {flag} chooses others' if flag else ''}")
    return notes


def log_notes(path: Path, notes: Iterable[str]) -> None:
    """For a reader whose result has no place for them. Unless a program says otherwise, they go to standard error."""
    for note in notes:
        logging.getLogger("staticlookup").warning("%s: %s", path, note)


def _listed(sheet: Sheet, columns: Sequence[int]) -> str:
    if len(columns) > 3:
        return f"{len(columns):,} columns, {column_name(sheet, columns[0])} to {column_name(sheet, columns[-1])}"
    return " and ".join(column_name(sheet, column) for column in columns)


def _looks_like_a_word(cell: str) -> bool:
    return not any(map(str.isdigit, cell)) and "." not in cell[:-1] and "/" not in cell and cell.count(" ") < 4
