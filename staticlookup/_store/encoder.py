"""The extra that holds the sentence rows: a line of `keys` to each row of int8 `codes`, with its entry of `scales`."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from staticlookup._errors import TableError
from staticlookup._maths.linalg import Array, Floats
from staticlookup._store.read import StoredTable
from staticlookup._store.tensors import pack_rows, unpack_rows

ENCODER = "encoder"
# The first rows are arbitrary directions with no key. A few, chosen by its spelling, mark a number or a word that
# cannot be read.
MARK_ROWS = 1024
MOST_SENTENCE_ROWS = 8_000_000
_LARGEST_SCALE = 1e6
_TYPES = {"keys": "uint8", "codes": "int8", "scales": "float32"}


class SentenceRows(NamedTuple):
    keys: bytes
    codes: Array
    scales: Array

    @classmethod
    def of(cls, keys: Sequence[bytes], vectors: Floats) -> "SentenceRows":
        packed = pack_rows(vectors, "int8")
        return cls(b"".join(key + b"\n" for key in keys), packed["vectors"], packed["scales"])

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, Array]) -> "SentenceRows":
        return cls(tensors["keys"].tobytes(), tensors["codes"], tensors["scales"])

    def to_tensors(self) -> dict[str, Array]:
        return {"keys": np.frombuffer(self.keys, np.uint8), "codes": self.codes, "scales": self.scales}

    def unpack(self) -> tuple[list[bytes], Floats]:
        return self.keys.split(b"\n")[:-1], unpack_rows(self.codes, self.scales, self.codes.shape[1])


def read_sentence_rows(table: StoredTable) -> SentenceRows | None:
    if ENCODER not in table.extras:
        return None
    tensors = table.tensors(ENCODER)
    if {name: str(tensor.dtype) for name, tensor in tensors.items()} == _TYPES:
        rows = SentenceRows.from_tensors(tensors)
        count = rows.keys.count(b"\n")
        is_whole = rows.codes.shape == (count, table.manifest.dimensions) and rows.scales.shape == (count,)
        if is_whole and MARK_ROWS <= count <= MOST_SENTENCE_ROWS and (abs(rows.scales) < _LARGEST_SCALE).all():
            return rows
    raise TableError(f"{table.folder / ENCODER}.safetensors is damaged; fetch or build the table again")
