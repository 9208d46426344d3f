"""What every analysis returns, and how that is saved with its record."""

import json
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, is_dataclass
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

import staticlookup
from staticlookup._errors import InputError
from staticlookup._userfiles.outputs import Recogniser, check_outputs, first_rows, start_of
from staticlookup._userfiles.saving import format_of, plain_numbers, save_rows, text_output
from staticlookup.analysis._finding import Finder, Found
from staticlookup.analysis._inputs import PathLike


@dataclass(frozen=True, kw_only=True, eq=False)
class Result:
    """The base of every result: staticlookup's `version`, the table's `digest` and the `settings`, which together
    repeat it; how each of the `stimuli` was found; and `notes` on all that was guessed, changed or left out."""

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
        if path.suffix.lower() == ".json":
            _write_json(path, self.to_dict())
        else:
            self._write(path)
            _write_json(record_path(path), self.to_dict(arrays=False))

    @classmethod
    def _files(cls, path: Path | None) -> list[tuple[Path | None, Recogniser]]:
        """What `save` writes."""

        def is_record(file: Path) -> bool:
            return re.match(rb'\{\s*"analysis": "%b"' % cls._analysis.encode(), start_of(file)) is not None

        def is_data(file: Path) -> bool:
            """Predictions look like the norms behind them, so only a record that was written after them tells."""
            beside = record_path(file)
            is_recorded = beside.is_file() and is_record(beside) and file.stat().st_mtime <= beside.stat().st_mtime
            return is_recorded and (format_of(file) in ("npy", "mat") or cls._is_headed(file))

        if path is None or path.suffix.lower() == ".json":
            return [(path, is_record)]
        return [(path, is_data), (record_path(path), is_record)]

    @classmethod
    def _is_headed(cls, file: Path) -> bool:
        return tuple(first_rows(file, 1)[0][: len(cls._headings)]) == cls._headings

    def _write(self, path: Path | None) -> None:
        """None is standard output."""
        raise InputError(f"cannot write {path}: this result is saved as .json")


def record_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.json")


def record(finder: Finder, **settings: Any) -> dict[str, Any]:
    """The fields of `Result` that say how it was made."""
    settings = {"level": finder.level, "compose": finder.compose, **settings}
    return {"version": staticlookup.__version__, "digest": finder.table.digest, "settings": settings}


def one_line(result: Result) -> str:
    """The record, for a figure's metadata."""
    return f"staticlookup {result.version}, table {result.digest}, {result._analysis} {json.dumps(result.settings)}"


def save_records(path: Path | None, kind: type, records: Iterable[Any]) -> None:
    """Dataclasses as the rows of a sheet."""
    rows = ([_cell(value) for value in _plain(each).values()] for each in records)
    save_rows(path, chain([[each.name for each in fields(kind)]], rows))


def _cell(value: object) -> object:
    if isinstance(value, list):
        return "; ".join(value)
    return int(value) if isinstance(value, bool) else value


def _write_json(path: Path, value: Any) -> None:
    with text_output(path) as file:
        json.dump(value, file, indent=2, ensure_ascii=False)
        file.write("\n")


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
