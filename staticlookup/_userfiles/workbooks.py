"""The cells of spreadsheets and Parquet files as text, through the libraries of the extra `sheets`."""

import io
import math
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from staticlookup._errors import InputError

MAX_CELLS = 20_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
_BATCH_ROWS = 1024


class Cells(NamedTuple):
    rows: Iterable[list[str]]  # from the first, empty ones included
    notes: tuple[str, ...] = ()


def missing_extra(path: Path, what: str) -> InputError:
    return InputError(f"{path} is {what}, which needs `pip install 'staticlookup[sheets]'`; or use CSV")


def workbook_cells(path: Path, raw: bytes, worksheet: str | None) -> Cells:
    """Of the worksheet with this name or number, or else of the first that is shown and holds anything."""
    try:
        from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum
    except ImportError:
        raise missing_extra(path, "a spreadsheet") from None
    try:
        _check_unpacked_size(path, raw)
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        names = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        wanted = names if worksheet is None else [_worksheet_named(path, book.sheet_names, worksheet)]
        sheet = next((each for each in map(book.get_sheet_by_name, wanted) if each.end), None)
    except (CalamineError, zipfile.BadZipFile, OSError) as error:
        raise InputError(f"cannot read {path} as a spreadsheet: {error}; save it again, or as CSV") from None
    if sheet is None:
        return Cells([])
    _check_cells(path, sheet.height * sheet.width)
    notes: tuple[str, ...] = ()
    if worksheet is None and len(names) > 1:
        others = ", ".join(repr(name) for name in names if name != sheet.name)
        notes = (f"read the worksheet {sheet.name!r}, not {others:.200}; --sheet chooses another",)
    return Cells(([*map(_cell_text, row)] for row in sheet.iter_rows()), notes)


@contextmanager
def opened_parquet(path: Path, source: Any) -> Iterator[Any]:
    """`source` is a path or a stream."""
    try:
        import pyarrow
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise missing_extra(path, "Parquet") from None
    try:
        with ParquetFile(source) as file:
            yield file
    except (pyarrow.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"cannot read {path} as Parquet: {str(error).strip()}") from None


def parquet_columns(file: Any) -> list[str]:
    """With pandas' index first, as in its other formats; it is stored last."""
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
            columns = [map(_cell_text, batch.column(batch.schema.names.index(name)).to_pylist()) for name in names]
            yield from map(list, zip(*columns, strict=True))


def _cell_text(value: object) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else repr(value).removesuffix(".0")
    if isinstance(value, bool):  # a spreadsheet makes these of the words that were typed
        return str(value).lower()
    if isinstance(value, bytes):
        return value.decode(errors="replace")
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
