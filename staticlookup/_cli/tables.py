"""`staticlookup info`, `convert`, `verify` and `download`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from staticlookup._cli.options import (
    JsonOption,
    OverwriteOption,
    SheetChoice,
    TableChoice,
    show,
    show_columns,
    show_json,
)
from staticlookup._errors import InputError
from staticlookup._sources.names import Repository
from staticlookup._sources.opening import open_stored
from staticlookup._store.data import PARTS

_LISTED = 6


def info(
    source: Annotated[str | None, typer.Argument(metavar="[TABLE]", help="The same as --table.")] = None,
    *,
    chosen: TableChoice,
    as_json: JsonOption = False,
) -> None:
    """Say what a table holds and where it came from."""
    if source and chosen.table:
        raise InputError(f"name one table, not both {source!r} and {chosen.table!r}")
    stored = open_stored(source or chosen.table, chosen.language)
    manifest = stored.manifest
    size = sum(entry["bytes"] for entry in manifest.files.values())
    if as_json:
        fields = {name: getattr(manifest, name) for name in ("dimensions", "dtype", "compact", "parts", "about")}
        show_json({"folder": str(stored.folder), "bytes": size, "digest": manifest.digest, **fields})
        return
    show_columns(
        [
            ("folder", str(stored.folder)),
            ("digest", manifest.digest),
            ("vectors", f"{manifest.dimensions} dimensions, {manifest.dtype}{', compact' if manifest.compact else ''}"),
            ("size", f"{size / 1e6:,.1f} MB" if size >= 1e5 else f"{size:,} bytes"),
            *((name, f"{manifest.parts[name]:,}") for name in PARTS if name in manifest.parts),
            *_origin(manifest.about),
        ]
    )


def _origin(about: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for name, value in about.items():
        if name == "coverage" and isinstance(value, dict):
            yield from ((f"coverage, {level}", _brief(counts)) for level, counts in value.items())
        elif name == "recipe":
            yield name, "its settings are in --json"
        else:
            yield name.replace("_", " "), _brief(value)


def _brief(value: Any, nested: bool = False) -> str:
    if isinstance(value, list):
        more = f" and {len(value) - _LISTED:,} more" if len(value) > _LISTED else ""
        return ", ".join(_brief(item, nested=True) for item in value[:_LISTED]) + more or "none"
    if isinstance(value, dict):
        if nested:
            return str(value.get("name") or value.get("task") or value.get("word") or "...")
        return ", ".join(f"{name.replace('_', ' ')} {_brief(item, nested=True)}" for name, item in value.items())
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    return "unknown" if value is None else str(value)


def convert(
    source: Annotated[str, typer.Argument(help="A vector file, a table's folder, OWNER/NAME[@REVISION] or bundled.")],
    target: Annotated[Path, typer.Argument(help="A folder for a table, or a file; .gz, .bz2 or .xz compresses it.")],
    to: Annotated[
        str | None,
        typer.Option(
            metavar="FORMAT",
            help="table, word2vec (text), word2vec-binary, glove, fasttext, projector, parquet or model2vec. "
            "By default a table, unless TARGET ends in .txt, .bin, .vec, .tsv or .parquet.",
        ),
    ] = None,
    level: Annotated[
        list[str] | None,
        typer.Option(help="word, sense, concept or synset: the level of a vector file, or those that a table keeps."),
    ] = None,
    dtype: Annotated[str | None, typer.Option(help="A table's storage: float32, float16, int8 or int4.")] = None,
    compact: Annotated[bool, typer.Option("--compact", help="Write a smaller table that opens more slowly.")] = False,
    lenient: Annotated[
        bool,
        typer.Option("--lenient", help="Replace bad bytes in keys; leave out rows that repeat a key or hold NaN."),
    ] = False,
    strip_marks: Annotated[
        bool, typer.Option("--strip-marks", help="Make plain words of keys such as /c/en/cat and cat_NOUN.")
    ] = False,
    language: Annotated[
        str | None,
        typer.Option(metavar="CODE", help="A table's other language; of a file, only the keys marked with this one."),
    ] = None,
    *,
    reading: SheetChoice,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Convert between tables and other tools' vector files.

    It reads word2vec, GloVe and fastText's .vec, CSV, spreadsheets, Parquet, .npz and .mat.
    """
    from staticlookup._sources.convert import convert

    done = convert(
        source,
        target,
        to=to,
        levels=level or (),
        dtype=dtype,
        compact=compact,
        overwrite=overwrite,
        lenient=lenient,
        strip_marks=strip_marks,
        language=language,
        **reading._asdict(),
    )
    if as_json:
        show_json({"target": str(target), **done._asdict()})
        return
    show(f"wrote {target} ({done.format}): {_sizes(done.parts)}; {done.dimensions:,} dimensions")
    for note in done.notes:
        show(note)


def _sizes(parts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in parts.items())


def verify(
    source: Annotated[
        str | None,
        typer.Argument(metavar="[TABLE]", help="A folder or OWNER/NAME[@REVISION]; by default, the bundled table."),
    ] = None,
    *,
    chosen: TableChoice,
    as_json: JsonOption = False,
) -> None:
    """Check a table's checksums, keys and vectors."""
    if source is not None and chosen.table is not None:
        raise typer.BadParameter("name one table, either as the argument or with --table")
    stored = open_stored(chosen.table if source is None else source, chosen.language)
    stored.verify()
    files, parts = len(stored.manifest.files), stored.manifest.parts
    if as_json:
        show_json({"ok": True, "folder": str(stored.folder), "files": files, "parts": parts})
    else:
        show(f"{stored.folder} is sound: {files} files; {_sizes(parts)}")


def download(
    repository: Annotated[str, typer.Argument(metavar="OWNER/NAME[@REVISION]")],
    level: Annotated[
        list[str] | None,
        typer.Option(help="word, sense, concept or synset; repeat it for several. By default, all."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Fetch a table from the Hugging Face Hub, to use offline."""
    from staticlookup._sources.hub.fetch import download

    done = download(Repository.parse(repository), level or ())
    if as_json:
        show_json({**done._asdict(), "folder": str(done.folder)})
    else:
        show(f"checked {done.files} files, {done.bytes / 1e6:,.1f} MB: {', '.join(done.parts)}")
        show(f"{done.source} is in {done.folder}")
