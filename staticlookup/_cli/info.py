"""`staticlookup info`."""

from collections.abc import Iterator
from typing import Annotated, Any

import typer

from staticlookup._errors import InputError
from staticlookup._format.data import PARTS
from staticlookup._format.provenance import table_digest
from staticlookup._sources.opening import open_stored
from staticlookup._terminal import JsonOption, LanguageOption, TableOption, show_columns, show_json

_LISTED = 6


def info(
    source: Annotated[str | None, typer.Argument(metavar="[TABLE]", help="The same as --table.")] = None,
    table: TableOption = None,
    language: LanguageOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say what a table holds and where it came from."""
    if source and table:
        raise InputError(f"name one table, not both {source!r} and {table!r}")
    stored = open_stored(source or table, language)
    manifest = stored.manifest
    size = sum(entry["bytes"] for entry in manifest.files.values())
    if as_json:
        fields = {name: getattr(manifest, name) for name in ("dimensions", "dtype", "compact", "parts", "about")}
        show_json({"folder": str(stored.folder), "bytes": size, "digest": table_digest(manifest), **fields})
        return
    show_columns(
        [
            ("folder", str(stored.folder)),
            ("digest", table_digest(manifest)),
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
            return str(value.get("name") or value.get("task") or "...")
        return ", ".join(f"{name.replace('_', ' ')} {_brief(item, nested=True)}" for name, item in value.items())
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    return "unknown" if value is None else str(value)
