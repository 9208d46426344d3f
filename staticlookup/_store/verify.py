"""Reading all of a table, to find what opening it does not: altered bytes, NaN, duplicate keys, a wrong index."""

import numpy as np

from staticlookup._errors import TableError
from staticlookup._search.index import read_index
from staticlookup._store.encoder import read_sentence_rows
from staticlookup._store.read import StoredPart, StoredTable
from staticlookup._store.tensors import unsound_tensor

__all__ = ["verify"]

_BLOCK_VALUES = 1 << 22


def verify(table: StoredTable) -> None:
    files = table.manifest.files
    for name in files:
        table.buffer(name)
    table.check_checksums()
    for name in table.manifest.parts:
        part = table.part(name)
        _check_keys(part)
        _check_columns(part)
        if name != "forms":
            _check_vectors(part)
        if (index := f"{name}.search.safetensors") in files:
            read_index(table.tensors(f"{name}.search"), len(part), table.manifest.dimensions, table.folder / index)
    read_sentence_rows(table)
    for name in table.extras:
        if label := unsound_tensor(table.tensors(name)):
            raise TableError(f"{table.folder}: {label!r} in {name}.safetensors holds NaN or infinity")


def _check_keys(part: StoredPart) -> None:
    keys = part.keys
    seen = set()
    for position, key in enumerate(keys):
        if key in seen:
            raise _fault(part, f"duplicate key {key!r}")
        if keys.find(key) != position:
            raise _fault(part, f"the key index does not lead to {key!r}")
        seen.add(key)


def _check_columns(part: StoredPart) -> None:
    if column := unsound_tensor(part.number_columns()):
        raise _fault(part, f"the column {column!r} holds NaN or infinity")
    for column, lines in part.text_columns().items():
        if any(lines[position] != line for position, line in enumerate(lines)):
            raise _fault(part, f"the column {column!r} does not match its offsets")


def _check_vectors(part: StoredPart) -> None:
    step = _BLOCK_VALUES // part.table.manifest.dimensions
    for start in range(0, len(part), step):
        finite = np.isfinite(part.take(slice(start, start + step))).all(axis=1)
        if not finite.all():
            raise _fault(part, f"the vector of {part.keys[start + int(finite.argmin())]!r} holds NaN or infinity")


def _fault(part: StoredPart, cause: str) -> TableError:
    return TableError(f"{part.table.folder}, {part.name}: {cause}")
