"""The stored lists of each searchable word's nearest searchable words, which spare a query for one word its search.

With them come each word's roots, by which a list leaves out variants.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from staticlookup._errors import TableError
from staticlookup._maths.linalg import Array, unit
from staticlookup._search.exact import RowReader
from staticlookup._store.data import TableData
from staticlookup._store.manifest import Manifest
from staticlookup._store.read import StoredPart, StoredTable, inflate
from staticlookup._store.text import Lines, line_offsets

# Like the search index, it is no part of the digest, and no table that is derived from this one inherits it.
_STEM = "words.search.lists"
_FILE = f"{_STEM}.safetensors"
_LONGEST = 24  # twenty neighbours, the word itself and its other spellings
_MOST_BYTES = 3_990_000  # of the lists


def read_lists(words: StoredPart) -> Array | None:
    if (tensors := _tensors(words)) is None:
        return None
    lists = tensors.get("lists")
    if lists is None or lists.ndim != 2 or lists.dtype.kind != "u" or len(lists) > len(words):
        raise damaged_lists(words)
    return lists


def read_roots(words: StoredPart) -> Lines | None:
    if (packed := (_tensors(words) or {}).get("roots")) is None:
        return None
    text = inflate(packed.tobytes(), path := words.table.folder / _FILE)
    if len(lines := Lines(text, line_offsets(text), path)) != len(words):
        raise damaged_lists(words)
    return lines


def _tensors(words: StoredPart) -> dict[str, Array] | None:
    """Gives None unless the table has lists that were made for these very rows, which no derived part has."""
    table = words.table
    if type(words) is not StoredPart or words.name != "words" or _FILE not in table.manifest.files:
        return None
    tensors = table.tensors(_STEM)
    return tensors if "source" in tensors and tensors["source"].tobytes() == _source(table.manifest) else None


def damaged_lists(words: StoredPart) -> TableError:
    return TableError(f"{words.table.folder / _FILE} is damaged; fetch or build the table again")


def write_with_lists(folder: Path, table: StoredTable, roots: Iterable[str]) -> None:
    """Copies the table, with lists made by exact search. Where they would not all fit, the commonest words get them."""
    import gzip

    from staticlookup._store.write import write_with_extra

    table.check_checksums()
    words, manifest = table.part("words"), table.manifest
    minor = words.numbers("minor")
    searchable = np.arange(len(words)) if minor is None else np.flatnonzero(minor == 0)
    dtype, length = np.min_scalar_type(searchable.max(initial=0)), min(_LONGEST, len(searchable))
    count = min(len(searchable), _MOST_BYTES // (_LONGEST * dtype.itemsize))
    rows = RowReader.of(words.take(searchable), str(words.path))
    nearest = rows.nearest(unit(words.take(slice(count))), length, range(rows.count))[0]
    packed = gzip.compress("".join(f"{line}\n" for line in roots).encode(), mtime=0)
    tensors = {
        "lists": searchable[nearest].astype(dtype),
        "roots": np.frombuffer(packed, np.uint8),
        "source": np.frombuffer(_source(manifest), np.uint8),
    }
    write_with_extra(folder, table, TableData({}, manifest.about, {_STEM: tensors}), _STEM, table.credits())


def _source(manifest: Manifest) -> bytes:
    """The checksums of the files that hold the words' rows, and which of them are hidden."""
    names = ["words.safetensors", "synsets.safetensors"]
    return " ".join(manifest.files[name]["sha256"] for name in names if name in manifest.files).encode(errors="replace")
