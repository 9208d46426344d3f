"""A file's rows of cells, as text: from CSV and its kin, or with the extra `sheets` from spreadsheets and Parquet."""

import csv
import io
import math
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from staticlookup._errors import InputError
from staticlookup._files.decoding import lines_of

MAX_LINE_CELLS = 2 << 20
# In order of preference: a file with decimal commas also splits at its commas, and most files split at spaces.
_SEPARATORS = ("\t", ";", ",", "|", " ")
_SAMPLE_ROWS = 200
_EXCEL_HINT = re.compile(r'"?sep=([^"\n])"?[^\S\n]*(?=\n)', re.IGNORECASE)
_FILLED_LINE = re.compile(r"[^\s,;|].*")
_QUOTED_CELL = re.compile(r'"(?<![^\n\t;,|]")(?>[^"]++|"")*+"(?![^\n\t;,|])')
MAX_CELLS = 20_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
_BATCH_ROWS = 1024
_NO_FRACTION = re.compile(r"\.0+(?!\d)")


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def text_rows(path: Path, text: str, min_columns: int, max_rows: int) -> list[Row]:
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


def workbook_rows(
    path: Path, raw: bytes, worksheet: str | None, max_rows: int, comments: bool
) -> tuple[list[Row], list[str]]:
    """Reads the worksheet with this name or number, or else the first that is shown and filled, with a note on that."""
    with _explaining_failure(path, "a spreadsheet"):
        from python_calamine import CalamineWorkbook, SheetVisibleEnum

        if raw.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(raw)) as archive:
                _check_bytes(path, sum(member.file_size for member in archive.infolist()))
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        names = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        wanted = names if worksheet is None else [_worksheet_named(path, book.sheet_names, worksheet)]
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in wanted)
        sheet = next((each for each in sheets if each.end), None)
    if sheet is None:
        return [], []
    _check_cells(path, sheet.height * sheet.width)
    rows = _filled_rows(path, _worksheet_cells(path, sheet), max_rows, 1, comments)
    if worksheet is None and (others := ", ".join(repr(name) for name in names if name != sheet.name)):
        return rows, [f"read the worksheet {sheet.name!r}, not {others:.200}; --sheet chooses another"]
    return rows, []


def _worksheet_named(path: Path, names: list[str], wanted: str) -> str:
    by_choice = {str(number): name for number, name in enumerate(names, 1)} | {name.casefold(): name for name in names}
    if wanted.casefold() not in by_choice:
        raise InputError(f"{path} has no worksheet {wanted!r}; it has {', '.join(map(repr, names)):.300}")
    return by_choice[wanted.casefold()]


def _worksheet_cells(path: Path, sheet: Any) -> Iterator[list[str]]:
    done = 0
    with _explaining_failure(path, "a spreadsheet", lambda: f"row {done + 1} has a date or duration out of range: "):
        for row in sheet.iter_rows():
            yield [*map(_cell_text, row)]
            done += 1


def parquet_rows(path: Path, raw: bytes, max_rows: int, comments: bool) -> list[Row]:
    """The columns' names are line 0."""
    return _filled_rows(path, _parquet_cells(path, raw), max_rows, 0, comments)


def _parquet_cells(path: Path, raw: bytes) -> Iterator[list[str]]:
    with opened_parquet(path, io.BytesIO(raw)) as file:
        groups = [file.metadata.row_group(i) for i in range(file.num_row_groups)]
        _check_cells(path, sum(group.column(i).num_values for group in groups for i in range(group.num_columns)))
        _check_bytes(path, sum(group.total_byte_size for group in groups))
        names = parquet_columns(file)
        yield ["" if name.startswith("__index_level_") else name for name in names]
        size = 0
        for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
            _check_bytes(path, size := size + batch.nbytes)  # a text that is repeated is stored once
            columns = [parquet_texts(batch.column(batch.schema.names.index(name))) for name in names]
            yield from map(list, zip(*columns, strict=True))


@contextmanager
def opened_parquet(path: Path, source: Any) -> Iterator[Any]:
    """`source` is a path or a stream."""
    with _explaining_failure(path, "Parquet"):
        from pyarrow import parquet

        with parquet.ParquetFile(source) as file:
            yield file


def parquet_columns(file: Any) -> list[str]:
    """Puts pandas' index first, as in its other formats; it is stored last."""
    names: list[str] = file.schema_arrow.names
    index = [name for name in (file.schema_arrow.pandas_metadata or {}).get("index_columns", []) if name in names]
    return index + [name for name in names if name not in index]


def parquet_texts(column: Any) -> list[str]:
    """Arrow writes out the times, since Python's own types hold neither nanoseconds nor years past 9999."""
    from pyarrow import types

    if types.is_duration(column.type):
        unit = column.type.unit
        return ["" if count is None else f"{count} {unit}" for count in column.cast("int64").to_pylist()]
    if types.is_temporal(column.type):
        return [_NO_FRACTION.sub("", text or "") for text in column.cast("string").to_pylist()]
    return [*map(_cell_text, column.to_pylist())]


def _cell_text(value: object) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else repr(value).removesuffix(".0")
    if isinstance(value, bool):  # a spreadsheet makes these of the words that were typed
        return str(value).lower()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")  # a column that nobody asks for may hold pictures
    return "" if value is None else str(value)


def _filled_rows(path: Path, cells: Iterable[list[str]], max_rows: int, start: int, comments: bool) -> list[Row]:
    filled = (Row(line, each) for line, each in enumerate(map(_trimmed, cells), start) if each)
    rows = list(islice(filled, max_rows + _SAMPLE_ROWS))
    if next(filled, None):
        raise InputError(f"{path} has more rows than the limit of {max_rows:,}")
    return [row for row in rows if not (comments and row.line and row.cells[0].startswith("# "))]


def _trimmed(raw: list[str]) -> list[str]:
    cells = [cell.strip() for cell in raw]
    while cells and not cells[-1]:
        cells.pop()
    return cells


@contextmanager
def _explaining_failure(path: Path, what: str, place: Callable[[], str] = str) -> Iterator[None]:
    """The libraries have no one error for a damaged file, and a panic in Rust is not even an `Exception`."""
    try:
        yield
    except ImportError:
        raise InputError(f"{path} is {what}, which needs `pip install 'staticlookup[sheets]'`; or use CSV") from None
    except BaseException as error:
        is_failure = isinstance(error, Exception) or type(error).__name__ == "PanicException"
        if isinstance(error, InputError) or not is_failure:
            raise
        raise InputError(
            f"cannot read {path} as {what}: {place()}{str(error).strip():.200}; save it again, or as CSV"
        ) from None


def _check_bytes(path: Path, size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise InputError(f"{path} unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes")


def _check_cells(path: Path, cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(f"{path} spans {cells:,} cells; the limit is {MAX_CELLS:,}")
