"""The files of a table's dataset repository: the table's own, and a Parquet file for each level."""

from pathlib import Path

from staticlookup._sources.vector_files.writing import level_of, write_parquet
from staticlookup._store.card import parquet_files
from staticlookup._store.manifest import CARD, MANIFEST, Manifest
from staticlookup._store.provenance import NOTICES, notices_file
from staticlookup._store.read import StoredTable


def dataset_files(table: StoredTable, card: str, folder: Path) -> dict[str, Path | bytes]:
    """Writes the Parquet files in `folder`."""
    manifest = Manifest.read(table.folder).without_paths()  # as written, whichever table a language is open beside
    files: dict[str, Path | bytes] = {name: table.folder / name for name in manifest.files}
    for part, name in parquet_files(manifest).items():
        write_parquet(folder / name, level_of(table.part(part)))
        files[name] = folder / name
    texts = {MANIFEST: manifest.to_json(), CARD: card, NOTICES: notices_file(manifest.about)}
    return files | {name: text.encode() for name, text in texts.items() if text}
