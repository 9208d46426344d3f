"""Finding a sheet's header, data and columns, by one rule for every reader."""

import logging
import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from staticlookup._errors import InputError
from staticlookup._files.sheets import Row, Sheet, heading_key, is_missing, parse_number

Choice = TypeVar("Choice")

_LABELS = ("total", "totals", "grandtotal", "sum", "mean", "average")

TOP_ROWS = 10  # a header stands within these
_ROWS_BELOW_HEADER = 200
# What pandas, R and spreadsheets put above row numbers.
_INDEX_HEADING = re.compile(r"|unnamed\d+|index|level0|id|row|rowid|rowname|rownames|no|nr")
_NAMED_INDEX = ("word", "key", "token", "term", "item", "stimulus")  # above the words, in `word,0,1,2`
# The columns that nobody named, in R, MATLAB, SPSS, polars and Excel.
_DEFAULT_HEADING = re.compile(r"(v|x|var|column)\d+")

WORD_HEADINGS = ("word", "words", "stimulus", "stimuli", "item", "items", "term", "concept", "lemma", "name")
# At the top of a plain list these are likelier words than headings, so they choose a column but make no header.
_FURTHER_HEADINGS = ("object", "label", "key", "token", "phrase")
_ROWS_SAMPLED = 1000
_TITLES_SHOWN = 3


def without_totals(sheet: Sheet) -> Sheet:
    """`total` and `mean` are words that people rate too, so the numbers must bear it out."""
    if len(sheet.rows) < 3:
        return sheet
    *rows, last = sheet.rows
    given = {column: value for column, cell in enumerate(last.cells) if (value := parse_number(cell)) is not None}
    texts = [cell for column, cell in enumerate(last.cells) if cell and column not in given]
    if len(texts) != 1 or heading_key(texts[0]) not in _LABELS or not given:
        return sheet
    if not all(_sums_up(value, [row.cell(column) for row in rows]) for column, value in given.items()):
        return sheet
    note = f"line {last.line} was read as a row of totals, and left out"
    return replace(sheet, rows=rows, notes=(*sheet.notes, note))


def without_unfilled_rows(sheet: Sheet) -> Sheet:
    """Drops the rows that hold only their number. Where the first column has the words, `203` is one that lacks its
    values, so the other rows must start with a number and go on to a word."""

    def is_numbered(row: Row) -> bool:
        return row.cells[0].isascii() and row.cells[0].isdigit()

    rows = [row for row in sheet.rows if not (is_numbered(row) and set(row.cells[1:]) <= {"", "NA"})]
    if len(rows) == len(sheet.rows):
        return sheet
    numbered = [row for row in rows if is_numbered(row) and any(map(_is_text, row.cells[1:]))]
    return replace(sheet, rows=rows) if numbered and 2 * len(numbered) >= len(rows) else sheet


def _is_text(cell: str) -> bool:
    return parse_number(cell) is None and not is_missing(cell)


def _sums_up(value: float, cells: list[str]) -> bool:
    numbers = [number for cell in cells if (number := parse_number(cell)) is not None]
    total = sum(numbers)
    return any(math.isclose(value, each, abs_tol=0.0051) for each in (total, total / max(len(numbers), 1)))


def find_header(
    sheet: Sheet, names: Collection[str] = (), *, matches: int = 1, is_data: Callable[[Row], bool] | None = None
) -> Sheet:
    """Returns the sheet with its header and titles split off, if it has any.

    The header is the first of these: Parquet's column names; a row of headings that a program made up, such as pandas'
    `0,1,2` or R's `V1,V2`; a row that holds `matches` of `names`; the row above the first that `is_data`. Without
    `is_data`, it is a row with text above a column of numbers, or with nothing above the row numbers.
    """
    if sheet.header:
        return sheet
    top, wanted = sheet.rows[:TOP_ROWS], set(map(heading_key, names))
    for position, row in enumerate(top):
        if _is_made_up(sheet.rows, position):
            return headed_at(sheet, position)
        if sum(heading_key(cell) in wanted for cell in row.cells) >= matches:
            return headed_at(sheet, position)
    if is_data:
        first = next((position for position, row in enumerate(top) if is_data(row)), 0)
        return headed_at(sheet, first - 1) if first else sheet
    unlike = _unlike_the_rest(sheet.rows[:_ROWS_BELOW_HEADER])
    return sheet if unlike is None else headed_at(sheet, unlike)


def headed_at(sheet: Sheet, position: int) -> Sheet:
    """Takes that row for the header. R's `write.table` puts nothing above its row numbers, not even an empty cell."""
    headed = sheet.split_at(position + 1)
    header, rows = sheet.rows[position], headed.rows[:_ROWS_BELOW_HEADER]
    is_short = max((len(row.cells) for row in rows), default=0) == len(header.cells) + 1
    if is_short and not is_index_heading(header.cells[0]) and are_row_numbers([row.cells[0] for row in rows]):
        return replace(headed, header=Row(header.line, ["", *header.cells]))
    return headed


def is_index_heading(cell: str) -> bool:
    return cell == "#" or (bool(_INDEX_HEADING.fullmatch(heading_key(cell))) and (not cell or cell[0].isalpha()))


def is_default_header(row: Row) -> bool:
    """Tells whether these are headings that a program made up, so that they tell nothing of their columns."""
    cells = _less_index(row.cells)
    if cells == ["x"]:  # R's, for a vector
        return len(row.cells) > 1
    if cells and all(_DEFAULT_HEADING.fullmatch(heading_key(cell)) for cell in cells):
        return int(re.sub(r"\D", "", cells[0])[:9]) <= 1
    start = 1 if len(row.cells) > 1 and cells[:1] == ["1"] else 0
    return bool(cells) and all(cell == str(number) for number, cell in enumerate(cells, start))


def are_row_numbers(cells: Sequence[str]) -> bool:
    """They are whole numbers, each once: rows keep their numbers when they are sorted or filtered."""
    return all(cell.isascii() and cell.isdigit() for cell in cells) and len(set(cells)) == len(cells)


def passed_over(rows: Iterable[Row], what: str) -> list[str]:
    """Names the rows that were not read as data, since a damaged first row can look like a title or a header."""
    return [f"line {row.line} was read as {what}: {' '.join(row.cells)!r:.60}" for row in rows]


def _less_index(cells: list[str]) -> list[str]:
    if cells[1:3] == ["0", "1"] and heading_key(cells[0]) in _NAMED_INDEX:
        return cells[1:]
    return cells[next((i for i, cell in enumerate(cells) if not is_index_heading(cell)), len(cells)) :]


def _is_made_up(rows: list[Row], position: int) -> bool:
    row, below = rows[position], rows[position + 1 : position + _ROWS_BELOW_HEADER]
    if row.cells == ["x"] and position == 0:  # R's heading of a list, unless it is a list of letters
        return 2 * sum(len(each.cells) == 1 and len(each.cells[0]) > 1 for each in below) > len(below)
    if not below or not is_default_header(row) or any(len(title.cells) >= len(row.cells) for title in rows[:position]):
        return False
    if not all(cell.isdigit() for cell in row.cells):
        return True
    # Among numerals, or atop a square matrix, `0,1,2` is a row like any other.
    if all(parse_number(cell) is not None for each in below for cell in each.cells if not is_missing(cell)):
        return row.cells[0] == "0" and len(row.cells) not in (1, len(rows) - position)
    return True


def _unlike_the_rest(rows: list[Row]) -> int | None:
    """Returns the position of a top row with text above a column of numbers, or with nothing above the row numbers."""
    last = rows[len(rows) // 2 :]
    width = max(len(row.cells) for row in last)
    numeric = [i for i in range(width) if all(parse_number(row.cell(i)) is not None for row in last)]
    for position, row in enumerate(rows[: min(TOP_ROWS, len(rows) - 1)]):
        if not numeric or width == 1 or any(parse_number(row.cell(i)) is not None for i in numeric if row.cells[0]):
            break
        is_wide = len(row.cells) >= width or (len(row.cells) == width - 1 and numeric[0] == 0)
        if is_wide and (not row.cells[0] or not all(is_missing(row.cell(i)) for i in numeric)):
            rest = _unlike_the_rest(rows[position + 1 :]) if len(row.cells) < width else None
            return position if rest is None else position + 1 + rest
    return None


def choose_column(sheet: Sheet, choice: str | int) -> int:
    """Finds the column with this heading, or with this number, counted from 1. Call `find_header` first."""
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


def split_choices(choices: str | Sequence[Choice]) -> list[str | Choice]:
    """Several columns may be chosen as a list or as one text with commas between them."""
    if isinstance(choices, str):
        return [choice.strip() for choice in choices.split(",")] if choices else []
    return list(choices)


def headings_among(*choices: str | int | None) -> list[str]:
    """Returns those of the user's choices that `find_header` can look for."""
    return [choice for choice in choices if isinstance(choice, str) and not choice.strip().isdigit()]


def width_of(sheet: Sheet) -> int:
    return max(len(row.cells) for row in [*sheet.rows, sheet.header or Row(0, [])])


def column_kinds(sheet: Sheet, width: int | None = None) -> tuple[list[int], list[int]]:
    """Returns the columns that hold mostly numbers, and the others that hold anything."""
    cells = [(i, cell) for row in sheet.rows[:_ROWS_SAMPLED] for i, cell in enumerate(row.cells[:width]) if cell]
    numbers = Counter(i for i, cell in cells if parse_number(cell) is not None)
    texts = Counter(i for i, cell in cells if not is_missing(cell)) - numbers
    numeric = sorted(i for i in numbers if numbers[i] > texts[i])
    return numeric, sorted({i for i, _ in cells}.difference(numeric))


def is_index(sheet: Sheet, column: int) -> bool:
    """Tells whether a column numbers the rows: its heading says so, or it counts up from 0 or 1."""
    cells = [row.cell(column) for row in sheet.rows[:_ROWS_SAMPLED]]
    if sheet.header and is_index_heading(sheet.header.cell(column)):
        return are_row_numbers(cells)
    start = int(cells[:1] == ["1"])
    return len(cells) > 2 and all(cell == str(number) for number, cell in enumerate(cells, start))


def variety(sheet: Sheet, column: int, is_word: Callable[[str], bool] | None = None) -> int:
    """Counts a column's different words. One of conditions has few, and one of file names or codes has none."""
    cells = {row.cell(column) for row in sheet.rows[:_ROWS_SAMPLED]} - {""}
    return sum(map(is_word or _looks_like_a_word, cells))


def word_column(
    sheet: Sheet, names: Sequence[str] = WORD_HEADINGS, is_word: Callable[[str], bool] | None = None
) -> int:
    """Returns the column under one of these headings, or else the first with about as many different words as any.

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
    """Returns `column 2`, with its heading or, failing that, its first cell."""
    if sheet.header and not is_default_header(sheet.header) and (heading := sheet.header.cell(column)):
        return f"column {column + 1} ({heading!r:.40})"
    return f"column {column + 1} ({sheet.rows[0].cell(column)!r:.40}, ...)" if sheet.rows else f"column {column + 1}"


def reading_notes(
    sheet: Sheet, roles: Mapping[str, Sequence[int]], flag: str | None = None, *, plain_header: bool = False
) -> list[str]:
    """Says how the file was read: its worksheet, rows that were passed over, and the columns of each role.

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
    """Logs the notes of a reader whose result has no place for them. By default they go to standard error."""
    for note in notes:
        logging.getLogger("staticlookup").warning("%s: %s", path, note)


def _listed(sheet: Sheet, columns: Sequence[int]) -> str:
    if len(columns) > 3:
        return f"{len(columns):,} columns, {column_name(sheet, columns[0])} to {column_name(sheet, columns[-1])}"
    return " and ".join(column_name(sheet, column) for column in columns)


def _looks_like_a_word(cell: str) -> bool:
    return not any(map(str.isdigit, cell)) and "." not in cell[:-1] and "/" not in cell and cell.count(" ") < 4
