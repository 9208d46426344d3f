"""Converting between tables and vector files. `load` converts a vector file once, into the user's cache."""

import logging
import os
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from staticlookup._edit import keep_levels
from staticlookup._errors import InputError
from staticlookup._files import decoding
from staticlookup._sources.names import Source, locate
from staticlookup._sources.opening import open_stored
from staticlookup._sources.vector_files.model2vec import LOSSES, write_model2vec
from staticlookup._sources.vector_files.reading import import_file
from staticlookup._sources.vector_files.writing import WRITERS, Level, check_export, level_of, read_notice, write_notice
from staticlookup._store.data import LEVELS, TableData, parts_named
from staticlookup._store.manifest import MANIFEST
from staticlookup._store.provenance import Credits
from staticlookup._store.read import StoredTable, find_folder
from staticlookup._store.tensors import check_dtype
from staticlookup._store.write import check_outside, check_target, write_table

FORMATS = ("table", *WRITERS, "model2vec")
_BY_SUFFIX = {
    ".txt": "word2vec",
    ".bin": "word2vec-binary",
    ".vec": "fasttext",
    ".tsv": "projector",
    ".parquet": "parquet",
}

_NOTICEABLE_BYTES = 10_000_000
_log = logging.getLogger("staticlookup")


def _target_format(target: Path, to: str | None) -> str:
    if to is not None:
        if to.lower() not in FORMATS:
            raise InputError(f"unknown format {to!r}; the formats are {', '.join(FORMATS)}")
        return to.lower()
    if target.is_dir():
        return "table"
    implied = _BY_SUFFIX.get(decoding.plain_suffix(target))
    if implied is None and (decoding.is_compressed(target) or target.suffix.lower() == ".csv"):
        raise InputError(f"{target} does not tell its format; give --to with one of {', '.join(FORMATS)}")
    return implied or "table"


class Conversion(NamedTuple):
    format: str
    parts: dict[str, int]  # the number of keys in each
    dimensions: int
    notes: list[str]


def convert(
    source: Source,
    target: Path,
    *,
    to: str | None = None,
    levels: Sequence[str] = (),
    dtype: str | None = None,
    compact: bool = False,
    overwrite: bool = False,
    **reading: Any,
) -> Conversion:
    """The arguments are the options of `staticlookup convert`. All are checked before anything is read.

    `reading` is for `import_file`.
    """
    to, is_named = _target_format(target, to), to is not None
    check_dtype(dtype)
    if to != "table" and (compact or dtype not in (None, "float32")):
        raise InputError(f"--dtype and --compact apply to tables; a {to} file holds float32 values")
    place = locate(source)
    is_file = isinstance(place, Path) and not find_folder(place)
    table = None if is_file and to != "model2vec" else open_stored(source, reading.pop("language", None))
    inputs = [*([place] if isinstance(place, Path) else []), *(table.folders if table else ())]
    for each in inputs:
        check_outside(target, each)
    if to == "table":
        check_target(target)
    elif to in WRITERS:
        check_export(target, to, inputs, is_named=is_named, overwrite=overwrite)
    if table is None:
        assert isinstance(place, Path)
        name = _one_part(levels or ["word"], list(LEVELS.values()), place)
        part, notes = import_file(place, **reading)
        notice = read_notice(place)
        if to != "table":
            level = Level(part.keys, part.matrix.shape[1], part.matrix.__getitem__, {}, notice)
            return _export(target, to, name, level, notes)
        origin = {"imported": {"name": place.name, "bytes": place.stat().st_size}}
        data, credits = TableData({name: part}, origin), Credits.stated_in(notice)
    else:
        table.check_checksums()
        if to == "model2vec":
            tokens = write_model2vec(table, target)
            return Conversion(to, {"tokens": tokens}, table.manifest.dimensions, [LOSSES])
        notes = ["the options for reading a vector file have no effect on a table"] if any(reading.values()) else []
        if to != "table":
            name = _one_part(levels, list(table.manifest.parts), place)
            return _export(target, to, name, level_of(table.part(name)), [*notes, *_minor_notes(table, name)])
        data, credits = keep_levels(table, parts_named(levels, table.manifest.parts, place)), table.credits()
        dtype = dtype or table.storage[0]
    manifest = write_table(target, data, dtype=dtype or "float32", compact=compact, credits=credits)
    return Conversion(to, manifest.parts, manifest.dimensions, notes)


def _one_part(levels: Sequence[str], held: Sequence[str], holder: object) -> str:
    parts = parts_named(levels, held, holder)
    if not parts or (levels and len(parts) > 1):
        raise InputError(f"a vector file holds one level, and --level names {len(parts)}")
    return parts[0]


def _minor_notes(table: StoredTable, name: str) -> list[str]:
    minor = table.part(name).numbers("minor")
    if minor is None or not minor.any():
        return []
    return [
        f"other tools will offer the {(minor != 0).sum():,} minor words as neighbours; "
        f"the first {(minor != 0).argmax():,} rows hold none (in gensim, restrict_vocab or limit)"
    ]


def _export(target: Path, to: str, name: str, level: Level, notes: list[str]) -> Conversion:
    if not level.keys:
        raise InputError(f"the table has no {name} to write")
    notes = [*notes, *WRITERS[to](target, level), *write_notice(target, level.notice)]
    return Conversion(to, {name: len(level.keys)}, level.dimensions, notes)


def cache_table(path: Path, folder: Path) -> None:
    """Converts a vector file into `folder`, and removes the copies of its earlier versions from beside that."""
    if path.stat().st_size > _NOTICEABLE_BYTES:
        _log.warning("Converting %s once, into %s; later loads open that copy.", path, folder)
    try:
        for note in convert(path, folder, to="table").notes:
            _log.warning("%s: %s", path, note)
    except OSError as error:
        if not (folder / MANIFEST).is_file():  # if it is, another process got there first
            cause = os.strerror(error.errno) if error.errno else error
            raise InputError(
                f"cannot keep a converted copy of {path} in {folder.parents[1]} ({cause}); "
                f"run `staticlookup convert {shlex.quote(str(path))} FOLDER` and load that folder"
            ) from None
    for older in folder.parent.glob("[0-9]*"):
        if older != folder:
            shutil.rmtree(older, ignore_errors=True)
