"""CSV and its kin: read as people and spreadsheets save them, and written so that text stays text."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

from staticlookup._errors import InputError

MAX_BYTES = 100_000_000
# In order of preference: a file with decimal commas also splits at its commas, and most files split at spaces.
_SEPARATORS = ("\t", ";", ",", "|", " ")
_SAMPLE_ROWS = 200
_HEADER_WITHIN = 10
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[^\S\r\n]*(?=[\r\n])', re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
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

    def split_at(self, first: int) -> "Sheet":
        """Take `rows[first]` for the first row of data, the row before for the header, and the rest for titles."""
        if first == 0:
            return self
        titles = (*self.titles, *self.rows[: first - 1])
        return replace(self, rows=self.rows[first:], header=self.rows[first - 1], titles=titles)

    def with_header(self, names: Collection[str], *, matches: int = 1) -> "Sheet":
        """Split off the header, if one of the first rows holds at least `matches` of these column names."""
        wanted = {_plain(name) for name in names}
        for position, row in enumerate(self.rows[:_HEADER_WITHIN]):
            if sum(_plain(cell) in wanted for cell in row.cells) >= matches:
                return self.split_at(position + 1)
        return self

    def column(self, *names: str) -> int | None:
        """The column of the first of these names that the header holds, whatever its case, spaces and punctuation."""
        found = [_plain(cell) for cell in self.header.cells] if self.header else []
        return next((found.index(_plain(name)) for name in names if _plain(name) in found), None)

    def text(self, row: Row, column: int, what: str = "a word") -> str:
        if not row.cell(column):
            raise self.error(row, f"expected {what} in column {column + 1}, found nothing")
        return row.cells[column]

    def number(self, row: Row, column: int, what: str = "a number") -> float:
        if (value := parse_number(self.text(row, column, what))) is None:
            raise self.error(row, f"expected {what} in column {column + 1}, found {row.cells[column]!r:.80}")
        return value

    def error(self, row: Row, message: str) -> InputError:
        return InputError(f"{self.path} line {row.line}: {message}")


def parse_number(cell: str) -> float | None:
    """A finite number with a decimal point or comma, or None."""
    cell = cell.replace("\N{MINUS SIGN}", "-")
    if not _NUMBER.fullmatch(cell):
        return None
    value = float(cell.replace(",", "."))
    return value if math.isfinite(value) else None


def read_sheet(path: Path, *, min_columns: int = 1) -> Sheet:
    """Read a file whose cells are separated by tabs, semicolons, commas or bars.

    Lines that start with `# ` are comments. With `min_columns` above 1, spaces may separate cells too, and leading
    rows that fill only one cell go to `titles`. Rows may still be short: read cells with `Sheet.text`.
    """
    text = _read_text(path)
    if hint := _EXCEL_HINT.match(text):
        separator, text = hint[1], text[hint.end() :]
    else:
        separator = _find_separator(text, min_columns)
    try:
        rows = _read_rows(text, separator)
    except csv.Error as error:
        raise InputError(f"{path} {error}; check its quotation marks") from None
    if not rows:
        raise InputError(f"{path} is empty")
    rows = _without_margin(rows)
    first = 0
    if min_columns > 1:
        first = next((i for i, row in enumerate(rows) if sum(map(bool, row.cells)) > 1), 0)
    return Sheet(path, rows[first:], titles=tuple(rows[:first]))


def write_csv(file: TextIO, rows: Iterable[Sequence[object]], *, separator: str = ",") -> None:
    """Write rows to a file opened with `newline=""`. Text that a spreadsheet would run gets an apostrophe in front."""
    csv.writer(file, delimiter=separator).writerows([_as_text(cell) for cell in row] for row in rows)


def _as_text(cell: object) -> object:
    risky = isinstance(cell, str) and (cell.startswith(_FORMULA_STARTS) or cell.lstrip().startswith(_FORMULA_STARTS))
    return f"'{cell}" if risky else cell


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            too_large = path.stat().st_size > MAX_BYTES
            raw = b"" if too_large else file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if too_large or len(raw) > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes")
    try:
        text = raw.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path} line {line}: not UTF-8 text; save the file as CSV in UTF-8") from None
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text; save it as CSV in UTF-8")
    return text


def _find_separator(text: str, min_columns: int) -> str:
    """The first separator that splits most rows; failing that, the one that splits the most."""
    shares = {}
    for separator in _SEPARATORS if min_columns > 1 else _SEPARATORS[:-1]:
        counts: Counter[bool] = Counter()
        last_splits = False
        try:
            for row in islice(_split(text, separator, quoted=separator != "\t", strict=False), _SAMPLE_ROWS):
                last_splits = len(row.cells) >= max(min_columns, 2)
                # Titles do not count against a separator, unless the file may be a single column.
                if last_splits or counts[True] or min_columns == 1:
                    counts[last_splits] += 1
        except csv.Error:
            pass  # reading the file in earnest reports it
        enough = counts[True] > 1 or last_splits
        shares[separator] = counts[True] / counts.total() if enough else counts[True] / _SAMPLE_ROWS
        if shares[separator] > 0.5:
            return separator
    if min_columns > 1:
        return max(shares, key=shares.__getitem__)
    # Optional columns may be empty in most rows, which then end in separators.
    lines = [line for line in islice(io.StringIO(text, newline=None), _SAMPLE_ROWS) if line.strip()]
    return next((s for s in _SEPARATORS[:-1] if 2 * sum(s in line for line in lines) > len(lines)), "\t")


def _read_rows(text: str, separator: str) -> list[Row]:
    try:
        return list(_split(text, separator, quoted=True, strict=True))
    except csv.Error:
        # Tab-separated files often leave quotation marks unescaped, and typed ones have spaces after them.
        if separator in "\t ":
            return list(_split(text, separator, quoted=False, strict=True))
        unpadded = re.sub(f'" +(?=[{re.escape(separator)}\r\n]|$)', '"', text)
        return list(_split(unpadded, separator, quoted=True, strict=True))


def _split(text: str, separator: str, *, quoted: bool, strict: bool) -> Iterator[Row]:
    lines: Iterable[str] = io.StringIO(text, newline=None)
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
            cells = [cell.strip() for cell in raw]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"line {line}: {error}") from None


def _without_margin(rows: list[Row]) -> list[Row]:
    """Drop the empty columns to the left of a table that does not start in a spreadsheet's first column."""
    margin = min(next(i for i, cell in enumerate(row.cells) if cell) for row in rows)
    return [Row(row.line, row.cells[margin:]) for row in rows] if margin else rows
