"""A sheet as people and programs save it: its header, data and columns, by one rule for every reader."""

import csv
import logging
import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile
from pathlib import Path
from typing import TextIO, TypeVar

from staticlookup._errors import InputError
from staticlookup._files.cells import Row as Row
from staticlookup._files.cells import parquet_rows, text_rows, workbook_rows
from staticlookup._files.decoding import NO_OPTION, decoded, is_parquet, is_workbook, read_bytes
from staticlookup._text.normalise import normalised

Choice = TypeVar("Choice")

MAX_ROWS = 10_000_000
_NUMBER = re.compile(r"[+-]?(\d++[.,]?\d*+|[.,]\d++)([eE][+-]?\d++)?")
_PLAIN_SIGNS = str.maketrans("\N{MINUS SIGN}－．", "--.")
_MISSING = {"", "na", "n/a", "nan", "<na>", "none", "null", "#n/a", "#null!", "-", "."}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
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


@dataclass(frozen=True)
class Sheet:
    """The rows of a file that hold anything, with their cells stripped and no empty cells at the end."""

    path: Path
    rows: list[Row]
    header: Row | None = None
    titles: tuple[Row, ...] = ()
    notes: tuple[str, ...] = ()  # such as on a choice of worksheet

    @property
    def width(self) -> int:
        return max(len(row.cells) for row in [*self.rows, self.header or Row(0, [])])

    @property
    def own_header(self) -> Row | None:
        """The header, unless it is one that a program made up."""
        return self.header if self.header and not is_default_header(self.header) else None

    def find_header(
        self, names: Collection[str] = (), *, matches: int = 1, is_data: Callable[[Row], bool] | None = None
    ) -> "Sheet":
        """Returns the sheet with its header and titles split off, if it has any.

        The header is the first of these: Parquet's column names; headings that a program made up, such as pandas'
        `0,1,2` or R's `V1,V2`; a row that holds `matches` of `names`; the row above the first that `is_data`. Without
        `is_data`, it is a row with text above a column of numbers, or with nothing above the row numbers.
        """
        if self.header:
            return self
        top, wanted = self.rows[:TOP_ROWS], set(map(heading_key, names))
        for position, row in enumerate(top):
            if _is_made_up(self.rows, position) or sum(heading_key(cell) in wanted for cell in row.cells) >= matches:
                return self.headed_at(position)
        if is_data:
            first = next((position for position, row in enumerate(top) if is_data(row)), 0)
            return self.headed_at(first - 1) if first else self
        unlike = _unlike_the_rest(self.rows[:_ROWS_BELOW_HEADER])
        return self if unlike is None else self.headed_at(unlike)

    def headed_at(self, position: int) -> "Sheet":
        """Takes that row for the header. R's `write.table` puts not even an empty cell above its row numbers."""
        headed = self.split_at(position + 1)
        header, rows = self.rows[position], headed.rows[:_ROWS_BELOW_HEADER]
        is_short = max((len(row.cells) for row in rows), default=0) == len(header.cells) + 1
        if is_short and not is_index_heading(header.cells[0]) and are_row_numbers([row.cells[0] for row in rows]):
            return replace(headed, header=Row(header.line, ["", *header.cells]))
        return headed

    def split_at(self, first: int) -> "Sheet":
        """Takes `rows[first]` for the first row of data, the row before for the header, and the rest for titles."""
        if first == 0 or self.header:
            return self
        titles = (*self.titles, *self.rows[: first - 1])
        return replace(self, rows=self.rows[first:], header=self.rows[first - 1], titles=titles)

    def without_totals(self) -> "Sheet":
        """`total` and `mean` are words that people rate too, so the numbers must bear it out."""
        if len(self.rows) < 3:
            return self
        *rows, last = self.rows
        given = {column: value for column, cell in enumerate(last.cells) if (value := parse_number(cell)) is not None}
        texts = [cell for column, cell in enumerate(last.cells) if cell and column not in given]
        if len(texts) != 1 or heading_key(texts[0]) not in _LABELS or not given:
            return self
        if not all(_sums_up(value, [row.cell(column) for row in rows]) for column, value in given.items()):
            return self
        note = f"line {last.line} was read as a row of totals, and left out"
        return replace(self, rows=rows, notes=(*self.notes, note))

    def without_study_columns(self) -> "Sheet":
        """In what the command `vectors` writes, a study's own columns follow `d1`, `d2` and so on."""
        if not self.header or self.header.cells[:3] != ["word", "d1", "d2"]:
            return self
        width = next((i for i, cell in enumerate(self.header.cells) if i and cell != f"d{i}"), None)
        if width is None:
            return self
        header, *rows = (Row(row.line, row.cells[:width]) for row in (self.header, *self.rows))
        return replace(self, header=header, rows=rows)

    def without_unfilled_rows(self) -> "Sheet":
        """Drops the rows that hold only their number. Where the first column has the words, `203` is one that lacks its
        values, so the other rows must start with a number and go on to a word."""

        def is_numbered(row: Row) -> bool:
            return row.cells[0].isascii() and row.cells[0].isdigit()

        rows = [row for row in self.rows if not (is_numbered(row) and set(row.cells[1:]) <= {"", "NA"})]
        if len(rows) == len(self.rows):
            return self
        numbered = [row for row in rows if is_numbered(row) and any(map(_is_text, row.cells[1:]))]
        return replace(self, rows=rows) if numbered and 2 * len(numbered) >= len(rows) else self

    def column(self, *names: str) -> int | None:
        """Returns the column of the first of these names that the header holds."""
        found = [heading_key(cell) for cell in self.header.cells] if self.header else []
        return next((found.index(heading_key(name)) for name in names if heading_key(name) in found), None)

    def choose_column(self, choice: str | int) -> int:
        """Finds the column with this heading, or with this number, counted from 1. Call `find_header` first."""
        choice, width = str(choice).strip(), self.width
        is_number = choice.isascii() and choice.isdigit() and len(choice) < 10
        headings = self.header.cells if self.header else []
        if choice and not (is_number and self.header and is_default_header(self.header)):
            found = headings.index(choice) if choice in headings else self.column(choice)
            if found is not None:
                return found
        if is_number and 1 <= int(choice) <= width:
            return int(choice) - 1
        if is_number:
            raise InputError(f"{self.path} has no column {choice}; its columns are numbered from 1 to {width}")
        first = ", ".join(map(repr, headings or self.rows[0].cells))
        raise InputError(f"{self.path} has no column headed {choice!r}; its top row has {first:.200}")

    def column_kinds(self, width: int | None = None) -> tuple[list[int], list[int]]:
        """Returns the columns that hold mostly numbers, and the others that hold anything."""
        cells = [(i, cell) for row in self.rows[:_ROWS_SAMPLED] for i, cell in enumerate(row.cells[:width]) if cell]
        numbers = Counter(i for i, cell in cells if parse_number(cell) is not None)
        texts = Counter(i for i, cell in cells if not is_missing(cell)) - numbers
        numeric = sorted(i for i in numbers if numbers[i] > texts[i])
        return numeric, sorted({i for i, _ in cells}.difference(numeric))

    def is_index(self, column: int) -> bool:
        """Tells whether a column numbers the rows: its heading says so, or it counts up from 0 or 1."""
        cells = [row.cell(column) for row in self.rows[:_ROWS_SAMPLED]]
        if self.header and is_index_heading(self.header.cell(column)):
            return are_row_numbers(cells)
        start = int(cells[:1] == ["1"])
        return len(cells) > 2 and all(cell == str(number) for number, cell in enumerate(cells, start))

    def variety(self, column: int, is_word: Callable[[str], bool] | None = None) -> int:
        """Counts a column's different words. One of conditions has few, and one of file names or codes has none."""
        cells = {row.cell(column) for row in self.rows[:_ROWS_SAMPLED]} - {""}
        return sum(map(is_word or _looks_like_a_word, cells))

    def word_column(self, names: Sequence[str] = WORD_HEADINGS, is_word: Callable[[str], bool] | None = None) -> int:
        """Returns the column under one of these headings, or else the first with about as many different words as any.

        A column of numbers is taken only if there is no text, or if it is headed for words and is no index.
        """
        numeric, texts = self.column_kinds()
        headed = [column for name in (*names, *_FURTHER_HEADINGS) if (column := self.column(name)) is not None]
        named = [column for column in headed if column in texts]
        # Under `item` or `stimulus` there may be codes or the names of pictures.
        if wordlike := [column for column in named if column == self.column("word", "key") or self.variety(column)]:
            return wordlike[0]
        if named and not any(self.variety(column) for column in texts):
            return named[0]
        if headed and (not texts or (self.column("word", "words") in numeric and not self.is_index(headed[0]))):
            return headed[0]
        if len(texts) < 2:
            return next(iter(texts or [i for i in numeric if not self.is_index(i)]), 0)
        counts = [self.variety(column, is_word) for column in texts]
        return next(column for column, count in zip(texts, counts, strict=True) if 3 * count >= 2 * max(counts))

    def text(self, row: Row, column: int, what: str = "a word") -> str:
        if not row.cell(column):
            raise self.error(row, f"expected {what} in column {column + 1}, found nothing")
        return as_entry(row.cells[column])

    def number(self, row: Row, column: int, what: str = "a number") -> float:
        if (value := parse_number(self.text(row, column, what))) is None:
            raise self.error(row, f"expected {what} in column {column + 1}, found {row.cells[column]!r:.80}")
        return value

    def check_decimal_marks(self, columns: Sequence[int]) -> None:
        """Beside 7,5 the number 1.250 may well be over a thousand, and so may 1,250 beside 7.5 or 980."""

        def first(test: Callable[[str], object]) -> tuple[Row, str] | None:
            return next(((row, cell) for row in self.rows for cell in map(row.cell, columns) if test(cell)), None)

        if not first(lambda cell: "," in cell):
            return
        is_decimal = first(lambda cell: "," in cell and not re.fullmatch(r"[+-]?[1-9]\d{0,2}(,\d{3})+", cell))
        for mark, other in ((".", ","), (",", r"\." if is_decimal else r"\.|^[+-]?\d{2,3}$")):
            ambiguous = first(re.compile(rf"[+-]?[1-9]\d{{0,2}}[{mark}]\d{{3}}").fullmatch)
            if ambiguous and (example := first(re.compile(other).search)):
                raise self.error(
                    ambiguous[0],
                    f"{ambiguous[1]!r} is ambiguous, since line {example[0].line} has {example[1]!r:.80}; "
                    "use one decimal mark and no thousands separator",
                )

    def check_widths(self, width: int) -> None:
        """Remarks may follow a row's `width` cells, but a number there is likely half of a cell."""
        for row in self.rows:
            if any(parse_number(cell) is not None for cell in row.cells[width:]):
                raise self.error(
                    row,
                    f"expected {width} cells, found {len(row.cells)}; "
                    "put quotation marks round a phrase or a number that holds the separator",
                )

    def error(self, row: Row, message: str) -> InputError:
        return InputError(f"{self.path} line {row.line}: {message}")

    def column_name(self, column: int) -> str:
        """Returns `column 2`, with its heading or, failing that, its first cell."""
        if self.own_header and (heading := self.own_header.cell(column)):
            return f"column {column + 1} ({heading!r:.40})"
        return f"column {column + 1} ({self.rows[0].cell(column)!r:.40}, ...)" if self.rows else f"column {column + 1}"

    def reading_notes(
        self, roles: Mapping[str, Sequence[int]], flag: str | None = None, *, plain_header: bool = False
    ) -> list[str]:
        """Says how the file was read: its worksheet, rows that were passed over, and the columns of each role.

        The columns go unsaid if there was no choice, and so does a header that could be nothing else. `flag`
        is the option that chooses others.
        """
        notes = [*self.notes, *passed_over(self.titles[:_TITLES_SHOWN], "a title")]
        if self.header and self.header.line and not plain_header:
            notes += passed_over([self.header], "the header")
        if [column for columns in roles.values() for column in columns] != list(range(self.width)):
            said = "; ".join(f"{role} from {self._listed(columns)}" for role, columns in roles.items() if columns)
            notes.append(f"took {said}{f'; {flag} chooses others' if flag else ''}")
        return notes

    def _listed(self, columns: Sequence[int]) -> str:
        if len(columns) > 3:
            return f"{len(columns):,} columns, {self.column_name(columns[0])} to {self.column_name(columns[-1])}"
        return " and ".join(self.column_name(column) for column in columns)


def read_sheet(
    path: Path,
    *,
    raw: bytes | None = None,
    min_columns: int = 1,
    max_rows: int = MAX_ROWS,
    encoding: str | None = NO_OPTION,
    worksheet: str | None = None,
    comment_cells: bool = True,
) -> Sheet:
    """Reads a spreadsheet, a Parquet file, or text whose cells are separated by tabs, semicolons, commas or bars.

    Lines that start with `# ` are comments. With `min_columns` above 1, spaces may separate cells too, and leading
    rows that fill only one cell go to `titles`. Rows may still be short: read cells with `Sheet.text`.
    Only Parquet comes with its `header` set, as line 0; call `find_header` on every sheet.
    A file far beyond `max_rows` is refused unparsed; the exact count is the caller's, who knows which rows are data.
    `raw` is for a caller that has the bytes, which a pipe gives only once. Without `comment_cells`, no row of a
    spreadsheet or Parquet file is a comment.
    """
    raw = read_bytes(path) if raw is None else raw
    if worksheet is not None and not is_workbook(raw):
        raise InputError(f"{path} is not a spreadsheet, so it has no worksheet {worksheet!r}")
    header = None
    notes: tuple[str, ...] = ("--encoding has no effect, since this format records its own",) if encoding else ()
    if is_parquet(raw):
        rows = parquet_rows(path, raw, max_rows, comment_cells)
        header = rows.pop(0) if rows and rows[0].line == 0 else Row(0, [""])  # pandas' index has no name
    elif is_workbook(raw):
        rows, choice = workbook_rows(path, raw, worksheet, max_rows, comment_cells)
        notes = (*choice, *notes)
    else:
        rows, notes = text_rows(path, decoded(path, raw, encoding, form="CSV"), min_columns, max_rows), ()
    if not rows:
        raise InputError(f"{path} is empty")
    if header:
        return Sheet(path, rows, header, notes=notes)
    # A table need not start in a spreadsheet's first column.
    if margin := min(next(i for i, cell in enumerate(row.cells) if cell) for row in rows):
        rows = [Row(row.line, row.cells[margin:]) for row in rows]
    first = next((i for i, row in enumerate(rows) if min_columns == 1 or sum(map(bool, row.cells)) > 1), 0)
    return Sheet(path, rows[first:], titles=tuple(rows[:first]), notes=notes)


def write_csv(file: TextIO, rows: Iterable[Sequence[object]], *, separator: str = ",") -> None:
    """Writes rows to a file opened with `newline=""`. Text that a spreadsheet would run gets an apostrophe in front."""
    csv.writer(file, delimiter=separator).writerows([without_formula(cell) for cell in row] for row in rows)


def without_formula(cell: object) -> object:
    risky = isinstance(cell, str) and (cell.startswith(_FORMULA_STARTS) or cell.lstrip().startswith(_FORMULA_STARTS))
    return f"'{cell}" if risky else cell


def as_entry(text: str) -> str:
    """Text pasted from a page may hold no-break spaces, and text from a Mac its accents apart from their letters."""
    return normalised("NFC", " ".join(text.split()))


def parse_number(cell: str) -> float | None:
    """Returns a finite number with a decimal point or comma, or None."""
    if not cell.isascii():
        cell = cell.translate(_PLAIN_SIGNS)
    if not _NUMBER.fullmatch(cell):
        return None
    value = float(cell.replace(",", "."))
    return value if math.isfinite(value) else None


def is_missing(cell: str) -> bool:
    """Tells whether this is what pandas, R, Excel or SPSS write for no value."""
    return cell.lower() in _MISSING


def heading_key(name: str) -> str:
    """Folds a column's name, whatever its case, spaces and punctuation."""
    return "".join(filter(str.isalnum, normalised("NFC", name).casefold()))


def is_index_heading(cell: str) -> bool:
    return cell == "#" or (bool(_INDEX_HEADING.fullmatch(heading_key(cell))) and (not cell or cell[0].isalpha()))


def is_default_header(row: Row) -> bool:
    """Tells whether these are headings that a program made up, so that they tell nothing of their columns."""
    cells = list(dropwhile(is_index_heading, row.cells))
    if row.cells[1:3] == ["0", "1"] and heading_key(row.cells[0]) in _NAMED_INDEX:
        cells = row.cells[1:]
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


def split_choices(choices: str | Sequence[Choice]) -> list[str | Choice]:
    """Several columns may be chosen as a list or as one text with commas between them."""
    if isinstance(choices, str):
        return [choice.strip() for choice in choices.split(",")] if choices else []
    return list(choices)


def headings_among(*choices: str | int | None) -> list[str]:
    """Returns those of the user's choices that `find_header` can look for."""
    return [choice for choice in choices if isinstance(choice, str) and not choice.strip().isdigit()]


def log_notes(path: Path, notes: Iterable[str]) -> None:
    """Logs the notes of a reader whose result has no place for them. By default they go to standard error."""
    for note in notes:
        logging.getLogger("staticlookup").warning("%s: %s", path, note)


def _is_text(cell: str) -> bool:
    return parse_number(cell) is None and not is_missing(cell)


def _sums_up(value: float, cells: list[str]) -> bool:
    numbers = [number for cell in cells if (number := parse_number(cell)) is not None]
    total = sum(numbers)
    return any(math.isclose(value, each, abs_tol=0.0051) for each in (total, total / max(len(numbers), 1)))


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


def _looks_like_a_word(cell: str) -> bool:
    return not any(map(str.isdigit, cell)) and "." not in cell[:-1] and "/" not in cell and cell.count(" ") < 4
