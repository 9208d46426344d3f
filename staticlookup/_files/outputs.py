"""Which files a command may write: never an input, and an existing file only if it is an earlier output of the kind."""

import csv
import io
import os
import re
import zipfile
from collections.abc import Callable, Iterable, Sequence
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

from staticlookup._errors import InputError
from staticlookup._files.decoding import reading
from staticlookup._files.disk import is_same_place, lies_within

# Whether an existing file is one that the command wrote: a function, or a regular expression for the file's start.
Recogniser = Callable[[Path], bool] | bytes

_START_BYTES = 1 << 22


def check_outputs(
    outputs: Iterable[tuple[Path | None, Recogniser]],
    inputs: Iterable[str | os.PathLike[str] | None],
    overwrite: bool = False,
) -> None:
    """Call it before the work. An input may be a folder; a recogniser may raise `InputError` or `ValueError` for no."""
    read = [Path(each) for each in inputs if each and os.path.exists(each)]  # noqa: PTH110 (takes any text)
    written: list[Path] = []
    for path, is_own in outputs:
        if path is None:
            continue
        if path.is_dir():
            raise InputError(f"cannot write {path}: it is a folder; name a file")
        for each in read:
            if lies_within(path, each):
                raise InputError(f"cannot write {path}: it is {f'inside {each}, ' * each.is_dir()}an input")
        if any(is_same_place(path, each) for each in written):
            raise InputError(f"cannot write {path}: it is another output too")
        if not overwrite and path.is_file() and path.stat().st_size and not _recognises(is_own, path):
            raise InputError(
                f"{path} exists and is not an earlier output of this command, so it is kept; name another file, or "
                "give --overwrite to replace it"
            )
        written.append(path)


def start_of(path: Path) -> bytes:
    """Reads the first few megabytes, decompressed and without a byte-order mark."""
    with reading(path) as stream:
        return stream.read(_START_BYTES).removeprefix(b"\xef\xbb\xbf")


def first_rows(path: Path, count: int, separator: str = ",") -> list[list[str]]:
    """Reads a sheet as the commands write it: the only worksheet of an .xlsx file, or else CSV in UTF-8."""
    if not (start := start_of(path)).startswith(b"PK\3\4"):
        lines = io.StringIO(start.decode(errors="replace"), newline="")
        return list(islice(csv.reader(lines, delimiter=separator), count))
    if not find_spec("openpyxl"):
        return []
    from openpyxl import load_workbook  # type: ignore[import-untyped]

    with reading(path) as stream:
        sheets = load_workbook(stream, read_only=True).worksheets
        rows = islice(sheets[0].values, count) if len(sheets) == 1 else ()
        return [["" if cell is None else str(cell) for cell in row] for row in rows]


def headed(headings: Sequence[str], separator: str = ",") -> Recogniser:
    """Recognises sheets with just these columns. One that a user has added a column to holds their work."""
    return lambda path: first_rows(path, 1, separator) == [list(headings)]


def _recognises(is_own: Recogniser, path: Path) -> bool:
    try:
        return bool(re.match(is_own, start_of(path))) if isinstance(is_own, bytes) else is_own(path)
    except (InputError, ValueError, LookupError, SyntaxError, csv.Error, zipfile.BadZipFile):
        return False
