"""CSV, spreadsheets and Parquet: read as people and programs save them, and written so that text stays text."""

import csv
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

from staticlookup._errors import InputError
from staticlookup._files.decoding import NO_OPTION, decoded, is_parquet, is_workbook, lines_of, read_bytes
from staticlookup._files.workbooks import Cells, parquet_cells, workbook_cells
from staticlookup._text.normalise import normalised

MAX_ROWS = 10_000_000
MAX_LINE_CELLS = 2 << 20
# In order of preference: a file with decimal commas also splits at its commas, and most files split at spaces.
_SEPARATORS = ("\t", ";", ",", "|", " ")
_SAMPLE_ROWS = 200
_EXCEL_HINT = re.compile(r'"?sep=([^"\n])"?[^\S\n]*(?=\n)', re.IGNORECASE)
_FILLED_LINE = re.compile(r"[^\s,;|].*")
_QUOTED_CELL = re.compile(r'"(?<![^\n\t;,|]")(?>[^"]++|"")*+"(?![^\n\t;,|])')
_NUMBER = re.compile(r"[+-]?(\d++[.,]?\d*+|[.,]\d++)([eE][+-]?\d++)?")
_PLAIN_SIGNS = str.maketrans("\N{MINUS SIGN}－．", "--.")
_MISSING = {"", "na", "n/a", "nan", "<na>", "none", "null", "#n/a", "#null!", "-", "."}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class Sheet:
    """The rows of a file that hold anything, with their cells stripped and no empty cells at the end."""

    path: Path
    rows: list[Row]
    header: Row | None = None
    titles: tuple[Row, ...] = ()
    notes: tuple[str, ...] = ()  # such as on a choice of worksheet

    def split_at(self, first: int) -> "Sheet":
        """Takes `rows[first]` for the first row of data, the row before for the header, and the rest for titles."""
        if first == 0 or self.header:
            return self
        titles = (*self.titles, *self.rows[: first - 1])
        return replace(self, rows=self.rows[first:], header=self.rows[first - 1], titles=titles)

    def column(self, *names: str) -> int | None:
        """Returns the column of the first of these names that the header holds."""
        found = [heading_key(cell) for cell in self.header.cells] if self.header else []
        return next((found.index(heading_key(name)) for name in names if heading_key(name) in found), None)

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


def read_sheet(
    path: Path,
    *,
    min_columns: int = 1,
    max_rows: int = MAX_ROWS,
    encoding: str | None = NO_OPTION,
    worksheet: str | None = None,
) -> Sheet:
    """Reads a spreadsheet, a Parquet file, or text whose cells are separated by tabs, semicolons, commas or bars.

    Lines that start with `# ` are comments. With `min_columns` above 1, spaces may separate cells too, and leading
    rows that fill only one cell go to `titles`. Rows may still be short: read cells with `Sheet.text`.
    Only Parquet comes with its `header` set, as line 0; pass every sheet to `find_header`.
    A file far beyond `max_rows` is refused unparsed; the exact count is the caller's, who knows which rows are data.
    """
    return parse_sheet(
        path, read_bytes(path), min_columns=min_columns, max_rows=max_rows, encoding=encoding, worksheet=worksheet
    )


def parse_sheet(
    path: Path,
    raw: bytes,
    *,
    min_columns: int = 1,
    max_rows: int = MAX_ROWS,
    encoding: str | None = NO_OPTION,
    worksheet: str | None = None,
    comment_cells: bool = True,
) -> Sheet:
    """Is `read_sheet` for a caller that has the bytes, which a pipe gives only once. Without `comment_cells`, no
    row of a spreadsheet or Parquet file is a comment."""
    if worksheet is not None and not is_workbook(raw):
        raise InputError(f"{path} is not a spreadsheet, so it has no worksheet {worksheet!r}")
    unused = ("--encoding has no effect, since this format records its own",) if encoding else ()
    if is_parquet(raw):
        rows = _filled_rows(path, Cells(parquet_cells(path, raw)), max_rows, 0, comment_cells)
        header = rows.pop(0) if rows and rows[0].line == 0 else Row(0, [""])  # pandas' index has no name
        if not rows:
            raise InputError(f"{path} is empty")
        return Sheet(path, rows, header, notes=unused)
    if is_workbook(raw):
        cells = workbook_cells(path, raw, worksheet)
        rows, notes = _filled_rows(path, cells, max_rows, 1, comment_cells), (*cells.notes, *unused)
    else:
        rows, notes = _text_rows(path, decoded(path, raw, encoding, form="CSV"), min_columns, max_rows), ()
    if not rows:
        raise InputError(f"{path} is empty")
    rows = _without_margin(rows)
    first = 0
    if min_columns > 1:
        first = next((i for i, row in enumerate(rows) if sum(map(bool, row.cells)) > 1), 0)
    return Sheet(path, rows[first:], titles=tuple(rows[:first]), notes=notes)


def write_csv(file: TextIO, rows: Iterable[Sequence[object]], *, separator: str = ",") -> None:
    """Writes rows to a file opened with `newline=""`. Text that a spreadsheet would run gets an apostrophe in front."""
    csv.writer(file, delimiter=separator).writerows([without_formula(cell) for cell in row] for row in rows)


def without_formula(cell: object) -> object:
    risky = isinstance(cell, str) and (cell.startswith(_FORMULA_STARTS) or cell.lstrip().startswith(_FORMULA_STARTS))
    return f"'{cell}" if risky else cell


def heading_key(name: str) -> str:
    """Folds a column's name, whatever its case, spaces and punctuation."""
    return "".join(filter(str.isalnum, normalised("NFC", name).casefold()))


def _filled_rows(path: Path, cells: Cells, max_rows: int, start: int, comments: bool) -> list[Row]:
    filled = (Row(line, each) for line, each in enumerate(map(_trimmed, cells.rows), start) if each)
    rows = list(islice(filled, max_rows + _SAMPLE_ROWS))
    if next(filled, None):
        raise InputError(f"{path} has more rows than the limit of {max_rows:,}")
    return [row for row in rows if not (comments and row.line and row.cells[0].startswith("# "))]


def _trimmed(raw: list[str]) -> list[str]:
    cells = [cell.strip() for cell in raw]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _text_rows(path: Path, text: str, min_columns: int, max_rows: int) -> list[Row]:
    _check_size(path, text, max_rows, _SEPARATORS if min_columns > 1 else _SEPARATORS[:-1])
    # A cell may hold a whole document. The limit is the process's, so lowering it again could fail another thread.
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    if hint := _EXCEL_HINT.match(text):
        separator, text = hint[1], text[hint.end() :]
    else:
        separator = _find_separator(text, min_columns)
    try:
        return _read_rows(text, separator)
    except csv.Error as error:
        raise InputError(f"{path} {error}; check its quotation marks") from None


def _check_size(path: Path, text: str, max_rows: int, separators: Sequence[str]) -> None:
    """Parsed rows take up to a hundred times the room of their text."""
    # Spreadsheets may save a million empty rows, which do not count.
    if text.count("\n") > max_rows and any(islice(_FILLED_LINE.finditer(text), max_rows + _SAMPLE_ROWS, None)):
        raise InputError(f"{path} has more rows than the limit of {max_rows:,}")
    start = 0
    while len(text) - start > MAX_LINE_CELLS:
        if (end := text.rfind("\n", start, start + MAX_LINE_CELLS + 1)) < 0:
            end = text.find("\n", start) % (len(text) + 1)  # the text's end, if this is the last line
            if any(text.count(separator, start, end) >= MAX_LINE_CELLS for separator in separators):
                line = text.count("\n", 0, start) + 1
                raise InputError(f"{path} line {line}: more separators than the limit of {MAX_LINE_CELLS:,} cells")
        start = end + 1


def _find_separator(text: str, min_columns: int) -> str:
    """Returns the first separator that splits most rows; failing that, the one that splits the most."""
    # The lines of a quoted cell are not rows, though they look it to any separator but the right one.
    text = _QUOTED_CELL.sub(lambda cell: "text" if "\n" in cell[0] else cell[0], text, count=100 * _SAMPLE_ROWS)
    shares = {}
    for separator in _SEPARATORS if min_columns > 1 else _SEPARATORS[:-1]:
        counts: Counter[bool] = Counter()
        last_splits, numbered_titles = False, 0
        try:
            for row in islice(_split(text, separator, quoted=separator != "\t", strict=False), _SAMPLE_ROWS):
                last_splits = len(row.cells) >= max(min_columns, 2)
                # Titles do not count against a separator, unless the file may be a single column.
                if last_splits or counts[True] or min_columns == 1:
                    counts[last_splits] += 1
                else:
                    numbered_titles += row.cells[-1][-1].isdigit()
        except csv.Error:
            pass  # reading the file in earnest reports it
        # A lone row may stand under titles, but not under what looks like rows with another separator.
        enough = counts[True] > 1 or (last_splits and numbered_titles < 2)
        shares[separator] = counts[True] / counts.total() if enough else counts[True] / _SAMPLE_ROWS
        if shares[separator] > 0.5:
            return separator
    if min_columns > 1:
        return max(shares, key=shares.__getitem__)
    # Optional columns may be empty in most rows, which then end in separators.
    lines = [line for line in islice(lines_of(text), _SAMPLE_ROWS) if line.strip()]
    return next((s for s in _SEPARATORS[:-1] if 2 * sum(s in line for line in lines) > len(lines)), "\t")


def _read_rows(text: str, separator: str) -> list[Row]:
    try:
        return list(_split(text, separator, quoted=True, strict=True))
    except csv.Error:
        # Tab-separated files often leave quotation marks unescaped, and typed ones have spaces after them.
        if separator in "\t ":
            return list(_split(text, separator, quoted=False, strict=True))
        unpadded = re.sub(f'" +(?=[{re.escape(separator)}\n]|$)', '"', text)
        return list(_split(unpadded, separator, quoted=True, strict=True))


def _split(text: str, separator: str, *, quoted: bool, strict: bool) -> Iterator[Row]:
    lines = lines_of(text)
    if separator == " ":
        lines = (" ".join(line.split()) for line in lines)
    reader = csv.reader(
        ("" if line.startswith("# ") else line for line in lines),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=separator != " ",
        strict=strict,
    )
    line = 1
    try:
        for raw in reader:
            if cells := _trimmed(raw):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"line {line}: {error}") from None


def _without_margin(rows: list[Row]) -> list[Row]:
    """Drops the empty columns to the left of a table that does not start in a spreadsheet's first column."""
    margin = min(next(i for i, cell in enumerate(row.cells) if cell) for row in rows)
    return [Row(row.line, row.cells[margin:]) for row in rows] if margin else rows
