"""Converting between tables and vector files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from staticlookup._editing.card import render_notice
from staticlookup._editing.credits import credits_in, credits_of
from staticlookup._editing.cutting import keep_levels
from staticlookup._editing.exports import level_of
from staticlookup._editing.target import check_outside, check_target
from staticlookup._editing.write import write_table
from staticlookup._errors import InputError
from staticlookup._exchange.convert import WRITERS, check_export, imported_from, target_format
from staticlookup._exchange.notice import read_notice, write_notice
from staticlookup._exchange.reading import import_file
from staticlookup._exchange.writing import Level
from staticlookup._format.data import LEVELS, TableData
from staticlookup._format.levels import parts_named
from staticlookup._format.read import StoredTable, find_folder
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
    overwrite: bool = False,
    **reading: Any,
) -> Conversion:
    """The arguments are the options of `staticlookup convert`. All are checked before anything is read.

    `reading` is for `import_file`.
    """
    to, is_named = target_format(target, to), to is not None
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
        data, credits = TableData({name: part}, imported_from(place)), credits_in(notice)
    else:
        table.check_checksums()
        if to == "model2vec":
            return _export_sentence_rows(table, target)
        notes = ["the options for reading a vector file have no effect on a table"] if any(reading.values()) else []
        if to != "table":
            name = _one_part(levels, list(table.manifest.parts), place)
            return _export(target, to, name, level_of(table.part(name)), [*notes, *_minor_notes(table, name)])
        data, credits = keep_levels(table, parts_named(levels, table.manifest.parts, place)), credits_of(table)
        dtype = dtype or table.storage[0]
    manifest = write_table(target, data, dtype=dtype or "float32", compact=compact, credits=credits)
    return Conversion(to, manifest.parts, manifest.dimensions, notes)


def _export_sentence_rows(table: StoredTable, target: Path) -> Conversion:
    from staticlookup._sentences.model2vec import LOSSES, write_model2vec

    tokens = write_model2vec(table, target, _model_card(table))
    return Conversion("model2vec", {"tokens": tokens}, table.manifest.dimensions, [LOSSES])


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


def _model_card(table: StoredTable) -> str:
    credits = credits_of(table)
    licence = f'license: "{credits.licence}"\n' if credits.licence else ""
    return (
        f'---\nlibrary_name: "model2vec"\n{licence}---\n\n# Static sentence vectors\n\n'
        f"The sentence rows of a `staticlookup` table, in model2vec's form.\n\n{render_notice(table.manifest, credits)}"
    )
