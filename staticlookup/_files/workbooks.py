"""The cells of spreadsheets and Parquet files as text, through the libraries of the extra `sheets`."""

import io
import math
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from staticlookup._errors import InputError

MAX_CELLS = 20_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
_BATCH_ROWS = 1024
_NO_FRACTION = re.compile(r"\.0+(?!\d)")


class Cells(NamedTuple):
    rows: Iterable[list[str]]  # from the first, empty ones included
    notes: tuple[str, ...] = ()


def missing_extra(path: Path, what: str) -> InputError:
    return InputError(f"{path} is {what}, which needs `pip install 'staticlookup[sheets]'`; or use CSV")


def workbook_cells(path: Path, raw: bytes, worksheet: str | None) -> Cells:
    """Reads the worksheet with this name or number, or else of the first that is shown and holds anything."""
    try:
        from python_calamine import CalamineWorkbook, SheetVisibleEnum
    except ImportError:
        raise missing_extra(path, "a spreadsheet") from None
    with _explaining_damage(path, "a spreadsheet"):
        _check_unpacked_size(path, raw)
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        names = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        wanted = names if worksheet is None else [_worksheet_named(path, book.sheet_names, worksheet)]
        sheet = next((each for each in map(book.get_sheet_by_name, wanted) if each.end), None)
    if sheet is None:
        return Cells([])
    _check_cells(path, sheet.height * sheet.width)
    notes: tuple[str, ...] = ()
    if worksheet is None and len(names) > 1:
        others = ", ".join(repr(name) for name in names if name != sheet.name)
        notes = (f"read the worksheet {sheet.name!r}, not {others:.200}; --sheet chooses another",)
    return Cells(_worksheet_rows(path, sheet), notes)


def _worksheet_rows(path: Path, sheet: Any) -> Iterator[list[str]]:
    done = 0
    with _explaining_damage(path, "a spreadsheet", lambda: f"row {done + 1} has a date or duration out of range: "):
        for row in sheet.iter_rows():
            yield [*map(_cell_text, row)]
            done += 1


@contextmanager
def _explaining_damage(path: Path, what: str, place: Callable[[], str] = str) -> Iterator[None]:
    """The libraries have no one error for a damaged file, and a panic in Rust is not even an `Exception`."""
    try:
        yield
    except BaseException as error:
        if isinstance(error, InputError) or not (
            isinstance(error, Exception) or type(error).__name__ == "PanicException"
        ):
            raise
        raise InputError(
            f"cannot read {path} as {what}: {place()}{str(error).strip():.200}; save it again, or as CSV"
        ) from None


@contextmanager
def opened_parquet(path: Path, source: Any) -> Iterator[Any]:
    """`source` is a path or a stream."""
    try:
        from pyarrow import parquet
    except ImportError:
        raise missing_extra(path, "Parquet") from None
    with _explaining_damage(path, "Parquet"), parquet.ParquetFile(source) as file:
        yield file


def parquet_columns(file: Any) -> list[str]:
    """Puts pandas' index first, as in its other formats; it is stored last."""
    names: list[str] = file.schema_arrow.names
    index = [name for name in (file.schema_arrow.pandas_metadata or {}).get("index_columns", []) if name in names]
    return index + [name for name in names if name not in index]


def parquet_cells(path: Path, raw: bytes) -> Iterator[list[str]]:
    """The columns' names are the first row."""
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


def _worksheet_named(path: Path, names: list[str], wanted: str) -> str:
    by_choice = {str(number): name for number, name in enumerate(names, 1)} | {name.casefold(): name for name in names}
    if wanted.casefold() not in by_choice:
        raise InputError(f"{path} has no worksheet {wanted!r}; it has {', '.join(map(repr, names)):.300}")
    return by_choice[wanted.casefold()]


def _check_unpacked_size(path: Path, raw: bytes) -> None:
    if raw.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(raw)) as archive:
            _check_bytes(path, sum(member.file_size for member in archive.infolist()))


def _check_bytes(path: Path, size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise InputError(f"{path} unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes")


def _check_cells(path: Path, cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(f"{path} spans {cells:,} cells; the limit is {MAX_CELLS:,}")
