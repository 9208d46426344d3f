"""What every analysis returns, and how that is saved with its record: as .xlsx, .npy, .mat or CSV."""

import io
import json
import math
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, is_dataclass
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar, TextIO

import numpy as np

import staticlookup
from staticlookup._errors import InputError
from staticlookup._files.arrays import STUDY_COLUMNS
from staticlookup._files.decoding import plain_suffix, writing
from staticlookup._files.outputs import Recogniser, check_outputs, first_rows, start_of
from staticlookup._files.sheets import write_csv
from staticlookup._maths.linalg import Array
from staticlookup._text.normalise import printable_lines
from staticlookup.analysis._columns import Cells, as_text_cell, headings_of, with_cells
from staticlookup.analysis._finding import Finder, Found
from staticlookup.analysis._inputs import PathLike

_XLSX_ROWS, _XLSX_COLUMNS = 1_048_576, 16_384
_MAT_BYTES, _MAT_NAME = 2**31 - 1, 50


def format_of(path: Path | None) -> str:
    """`xlsx`, `npy`, `mat` or `csv`. Call it before the work: it raises if the format's library is missing."""
    suffix = plain_suffix(path) if path else ""
    if suffix == ".xlsx" and not find_spec("openpyxl"):
        raise InputError(f"writing {path} needs `pip install 'staticlookup[sheets]'`; or end its name in .csv")
    return suffix[1:] if suffix in (".xlsx", ".npy", ".mat") else "csv"


def save_matrix(
    path: Path | None,
    values: Array,
    labels: Sequence[str],
    headings: Sequence[str] | None = None,
    *,
    name: str = "matrix",
    decimals: int | None = None,
    cells: Sequence[Cells] = (),
    **texts: Sequence[str],
) -> None:
    """A row of `values` to each label, under `headings`, which by default are the labels too.

    In a sheet, `word` heads the labels if there are headings, NaN is an empty cell, and numbers are rounded to any
    `decimals`. A .mat file has the variables `name`, `labels`, `columns` (the headings, if given) and the `texts`. A
    .npy file has the values alone. A sheet has no `texts`, so that any program takes it for a matrix.
    The study's `cells` follow the values under headings, and are the struct `study_columns` in a .mat file.
    """
    form = format_of(path)
    if path and form == "npy":
        with writing(path) as stream:
            np.save(stream, values, allow_pickle=False)
    elif path and form == "mat":
        _save_mat(path, name, values, {"labels": labels, **({"columns": headings} if headings else {}), **texts}, cells)
    else:
        rows = ([label, *plain_numbers(row, decimals)] for label, row in zip(labels, values, strict=True))
        save_rows(path, *(with_cells(["word", *headings], rows, cells) if headings else (["", *labels], rows)))


def save_rows(path: Path | None, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Rows of text, numbers and None, as .xlsx or CSV. Text stays text, and the file appears whole or not at all."""
    form, rows = format_of(path), chain([header], rows)
    if path and form == "xlsx":
        _save_xlsx(path, rows)
    elif form == "csv":
        if path is None:
            rows = ([printable_lines(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
        with text_output(path) as file:
            write_csv(file, rows)
    else:
        raise InputError(f"cannot write {path}: rows of text go in a .csv or .xlsx file")


@contextmanager
def text_output(path: Path | None) -> Iterator[TextIO]:
    """UTF-8, with line ends as they are written."""
    if path is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        yield sys.stdout
    else:
        with writing(path) as stream, io.TextIOWrapper(stream, encoding="utf-8", newline="") as file:
            yield file


def plain_numbers(row: Array, decimals: int | None = None) -> list[float | None]:
    """None stands for NaN. Unrounded, each has the fewest digits that give the same value back."""
    numbers = row.astype(str).astype(float) if decimals is None else row.astype(float).round(decimals)
    return [None if math.isnan(value) else value for value in numbers.tolist()]


def _save_mat(path: Path, name: str, values: Array, texts: Mapping[str, Sequence[str]], cells: Sequence[Cells]) -> None:
    from scipy.io import savemat

    if values.size * 8 > _MAT_BYTES:
        raise InputError(f"cannot write {path}: a .mat file holds at most 2 GB in one variable; use .npy")
    variables: dict[str, Any] = {key: np.array(list(column), dtype=object) for key, column in texts.items()}
    if study := _mat_fields(cells):
        variables[STUDY_COLUMNS] = study
    content = io.BytesIO()  # savemat seeks, which a compressed stream cannot
    savemat(content, {name: values.astype(np.float64), **variables}, oned_as="column", long_field_names=True)
    with writing(path) as stream:
        stream.write(content.getbuffer())


def _mat_fields(cells: Sequence[Cells]) -> dict[str, Array]:
    """MATLAB takes a field's name only in ASCII, and starting with a letter."""
    columns: dict[str, Array] = {}
    for number, heading in enumerate(headings_of(cells), 1):
        name, values = re.sub(r"\W", "_", heading, flags=re.ASCII)[:_MAT_NAME], [row.get(heading) for row in cells]
        name = name if name[0].isalpha() and name not in columns else f"x{number}_{name}"
        is_text = any(isinstance(value, str) for value in values)
        columns[name] = np.array(list(map(as_text_cell, values)), object) if is_text else np.array(values, float)
    return columns


def _save_xlsx(path: Path, rows: Iterable[Sequence[object]]) -> None:
    from openpyxl import Workbook  # type: ignore[import-untyped]
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell  # type: ignore[import-untyped]

    def as_cell(value: object) -> object:
        if not isinstance(value, str) or not value:
            return None if value == "" else value
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\N{REPLACEMENT CHARACTER}", value))
        cell.data_type = "s"  # openpyxl takes `=1+1` for a formula, and `#N/A` for an error
        return cell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Sheet1")
    try:
        for number, row in enumerate(rows, 1):
            if number > _XLSX_ROWS or len(row) > _XLSX_COLUMNS:
                raise InputError(
                    f"cannot write {path}: a worksheet holds {_XLSX_ROWS:,} rows of {_XLSX_COLUMNS:,} cells; use .csv"
                )
            sheet.append([as_cell(value) for value in row])
    finally:
        sheet.close()
    content = io.BytesIO()
    book.save(content)
    with writing(path) as stream:
        stream.write(content.getbuffer())


@dataclass(frozen=True, kw_only=True, eq=False)
class Result:
    """The base of every result: staticlookup's `version`, the table's `digest` and the `settings`, which together
    repeat it; how each of the `stimuli` was found; and `notes` on all that was assumed, changed or left out."""

    _analysis: ClassVar[str]
    _headings: ClassVar[tuple[str, ...]] = ("word",)  # with which its sheet starts

    version: str
    digest: str
    settings: dict[str, Any]
    stimuli: list[Found] = field(repr=False)
    notes: list[str]

    def to_dict(self, *, arrays: bool = True) -> dict[str, Any]:
        """Returns what `--json` prints, with None for NaN. `arrays=False` leaves out the fields that are arrays."""
        own, shared = fields(self)[len(fields(Result)) :], fields(Result)
        values = {each.name: getattr(self, each.name) for each in (*own, *shared) if not each.name.startswith("_")}
        kept = {name: value for name, value in values.items() if arrays or not isinstance(value, np.ndarray)}
        return {"analysis": self._analysis, **_plain(kept)}

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the result in the format that the name asks for, and its record beside it, as `NAME.json`. A name that
        ends in .json gets both. Raises `InputError` for a format that cannot hold it or, without `overwrite`, for an
        existing file that is no unedited result of this analysis; and `OSError`."""
        path = Path(path).expanduser()
        check_outputs(self._files(path), (), overwrite)
        is_whole = path.suffix.lower() == ".json"
        if not is_whole:
            self._write(path)
        with text_output(path if is_whole else Path(f"{path}.json")) as file:
            json.dump(self.to_dict(arrays=is_whole), file, indent=2, ensure_ascii=False)
            file.write("\n")

    @classmethod
    def _files(cls, path: Path | None) -> list[tuple[Path | None, Recogniser]]:
        """What `save` writes."""

        def is_record(file: Path) -> bool:
            return re.match(rb'\{\s*"analysis": "%b"' % cls._analysis.encode(), start_of(file)) is not None

        def is_data(file: Path) -> bool:
            """Predictions look like the norms behind them, so only a record that was written after them tells."""
            beside = Path(f"{file}.json")
            if not (beside.is_file() and is_record(beside) and file.stat().st_mtime <= beside.stat().st_mtime):
                return False
            return format_of(file) in ("npy", "mat") or first_rows(file, 1)[0][: len(cls._headings)] == [*cls._headings]

        if path is None or path.suffix.lower() == ".json":
            return [(path, is_record)]
        return [(path, is_data), (Path(f"{path}.json"), is_record)]

    def _write(self, path: Path | None) -> None:
        """None is standard output."""
        raise InputError(f"cannot write {path}: this result is saved as .json")


def record(finder: Finder, **settings: Any) -> dict[str, Any]:
    """The fields of `Result` that say how it was made."""
    settings = {"level": finder.level, "compose": finder.compose, **settings}
    return {"version": staticlookup.__version__, "digest": finder.table.digest, "settings": settings}


def one_line(result: Result) -> str:
    """The record, for a figure's metadata."""
    return f"staticlookup {result.version}, table {result.digest}, {result._analysis} {json.dumps(result.settings)}"


def save_records(path: Path | None, records: Sequence[Any], first: Sequence[str] = ()) -> None:
    save_rows(path, *records_as_rows(records, first))


def records_as_rows(records: Sequence[Any], first: Sequence[str] = ()) -> tuple[list[str], Iterator[list[object]]]:
    """Gives the header and rows of one or more dataclasses, with the study's own cells from any field `columns`."""
    names = [*first, *(each.name for each in fields(records[0]) if each.name not in ("columns", *first))]
    rows = ([_cell(_plain(getattr(each, name))) for name in names] for each in records)
    return with_cells(names, rows, [getattr(each, "columns", {}) for each in records])


def _cell(value: object) -> object:
    if isinstance(value, list):
        return "; ".join(value)
    return int(value) if isinstance(value, bool) else value


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, np.ndarray) and value.dtype == object:
        return value.tolist()
    if isinstance(value, np.ndarray):
        return plain_numbers(value) if value.ndim == 1 else [_plain(row) for row in value]
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and math.isnan(value) else value
