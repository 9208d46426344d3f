"""The stored lists of each searchable word's nearest searchable words, which spare a query for one word its search."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from staticlookup._errors import TableError
from staticlookup._maths.linalg import Array, unit
from staticlookup._search.exact import RowReader
from staticlookup._store.manifest import MANIFEST, Manifest
from staticlookup._store.read import StoredPart, StoredTable
from staticlookup._store.tensors import save_tensors

# Like the search index, it is no part of the digest, and no table that is derived from this one inherits it.
_STEM = "words.search.lists"
_FILE = f"{_STEM}.safetensors"
_LONGEST = 24  # twenty neighbours, the word itself and its other spellings
_MOST_BYTES = 3_990_000


def read_lists(words: StoredPart) -> Array | None:
    """Gives None unless the table has lists that were made for these very rows, which no derived part has."""
    table = words.table
    if type(words) is not StoredPart or words.name != "words" or _FILE not in table.manifest.files:
        return None
    tensors = table.tensors(_STEM)
    if "source" not in tensors or tensors["source"].tobytes() != _source(table.manifest):
        return None
    lists = tensors.get("lists")
    if lists is None or lists.ndim != 2 or lists.dtype.kind != "u" or len(lists) > len(words):
        raise damaged_lists(words)
    return lists


def damaged_lists(words: StoredPart) -> TableError:
    return TableError(f"{words.table.folder / _FILE} is damaged; fetch or build the table again")


def add_lists(folder: Path) -> None:
    """Adds them to a table that is not in use yet, by exact search. Where they would not all fit, the commonest words
    get them."""
    import shutil

    from staticlookup._files.disk import sha256

    table = StoredTable(folder)
    table.check_checksums()
    words, manifest = table.part("words"), table.manifest
    minor = words.numbers("minor")
    searchable = np.arange(len(words)) if minor is None else np.flatnonzero(minor == 0)
    dtype, length = np.min_scalar_type(searchable.max(initial=0)), min(_LONGEST, len(searchable))
    count = min(len(searchable), _MOST_BYTES // (_LONGEST * dtype.itemsize))
    rows = RowReader.of(words.take(searchable), str(words.path))
    nearest = rows.nearest(unit(words.take(slice(count))), length, range(rows.count))[0]
    source = np.frombuffer(_source(manifest), np.uint8)
    save_tensors(path := folder / _FILE, {"lists": searchable[nearest].astype(dtype), "source": source})
    shutil.copymode(folder / MANIFEST, path)
    files = dict(sorted((manifest.files | {_FILE: {"bytes": path.stat().st_size, "sha256": sha256(path)}}).items()))
    (folder / MANIFEST).write_text(replace(manifest, files=files).to_json(), encoding="utf-8", newline="\n")


def _source(manifest: Manifest) -> bytes:
    """The checksums of the files that hold the words' rows, and which of them are hidden."""
    names = ["words.safetensors", "synsets.safetensors"]
    return " ".join(manifest.files[name]["sha256"] for name in names if name in manifest.files).encode(errors="replace")
