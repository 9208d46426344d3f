"""Converting between tables and vector files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from staticlookup._editing.cutting import keep_levels
from staticlookup._editing.target import check_outside, check_target
from staticlookup._editing.write import write_table
from staticlookup._errors import InputError
from staticlookup._exchange.convert import WRITERS, imported_from, target_format
from staticlookup._exchange.reading import import_file
from staticlookup._exchange.writing import Level
from staticlookup._format.data import LEVELS, TableData
from staticlookup._format.levels import parts_named
from staticlookup._format.read import StoredTable
from staticlookup._format.storage import check_dtype
from staticlookup._sources.names import Source, locate
from staticlookup._sources.opening import open_stored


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
    **reading: Any,
) -> Conversion:
    """The arguments are the options of `staticlookup convert`. All are checked before anything is read.

    `reading` is for `import_file`.
    """
    to = target_format(target, to)
    check_dtype(dtype)
    if to != "table" and (compact or dtype not in (None, "float32")):
        raise InputError(f"--dtype and --compact apply to tables; a {to} file holds float32 values")
    place = locate(source)
    if isinstance(place, Path):
        check_outside(target, place)
    if to == "table":
        check_target(target)
    if to == "model2vec":
        return _export_sentence_rows(open_stored(source, reading.get("language")), target)
    if isinstance(place, Path) and not place.is_dir():
        name = _one_part(levels or ["word"], list(LEVELS.values()), place)
        part, notes = import_file(place, **reading)
        if to != "table":
            return _export(target, to, name, Level(part.keys, part.matrix.shape[1], part.matrix.__getitem__, {}), notes)
        data = TableData({name: part}, imported_from(place))
    else:
        table = open_stored(source, reading.pop("language", None))
        check_outside(target, table.folder)
        notes = ["the options for reading a vector file have no effect on a table"] if any(reading.values()) else []
        if to != "table":
            name = _one_part(levels, list(table.manifest.parts), place)
            return _export(target, to, name, _level(table, name), [*notes, *_minor_notes(table, name)])
        data = keep_levels(table, parts_named(levels, table.manifest.parts, place))
        dtype = dtype or table.storage[0]
    manifest = write_table(target, data, dtype=dtype or "float32", compact=compact)
    return Conversion(to, manifest.parts, manifest.dimensions, notes)


def _export_sentence_rows(table: StoredTable, target: Path) -> Conversion:
    from staticlookup._sentences.model2vec import LOSSES, write_model2vec

    return Conversion("model2vec", {"tokens": write_model2vec(table, target)}, table.manifest.dimensions, [LOSSES])


def _one_part(levels: Sequence[str], held: Sequence[str], holder: object) -> str:
    parts = parts_named(levels, held, holder)
    if not parts or (levels and len(parts) > 1):
        raise InputError(f"a vector file holds one level, and --level names {len(parts)}")
    return parts[0]


def _level(table: StoredTable, name: str) -> Level:
    part = table.part(name)
    labels = {column: list(lines) for column in ("synset", "lemmas", "gloss") if (lines := part.texts(column))}
    return Level(list(part.keys), table.manifest.dimensions, part.take, labels)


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
    return Conversion(to, {name: len(level.keys)}, level.dimensions, notes + WRITERS[to](target, level))
