"""The rows of a vector file as they are read, with the checks that every format shares."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from staticlookup._errors import InputError
from staticlookup._maths.linalg import Array
from staticlookup._store.data import Part
from staticlookup._store.manifest import MAX_KEY_BYTES, MAX_KEYS

BLOCK_BYTES = 1 << 20
LONG_KEY = f"the key is longer than the limit of {MAX_KEY_BYTES:,} bytes"
_VALUE = re.compile(r"-?(\d++[.,]?\d*+|[.,]\d++)(e[-+]?\d++)?", re.IGNORECASE)


class Header(NamedTuple):
    rows: int
    dimensions: int


class Options(NamedTuple):
    """Those of `staticlookup convert` that say how to read a file."""

    lenient: bool = False  # replaces bad bytes in keys, and leaves out rows that repeat a key or are not finite
    encoding: str | None = None
    sheet: str | None = None
    word_column: str | None = None
    strip_marks: bool = False
    language: str | None = None


class Imported(NamedTuple):
    part: Part
    notes: list[str]  # what was left out


class RowCollector:
    """`unit` is what a place in the file is called. Memory grows with what is read, never on a header's word."""

    def __init__(
        self, path: Path, unit: str, lenient: bool, header: Header | None = None, encoding: str = "utf-8"
    ) -> None:
        self.header = header
        self.seen = 0
        self._path = path
        self._unit = unit
        self._lenient = lenient
        self._encoding = encoding
        self._places: dict[str, int] = {}
        self._values = bytearray()
        self._first_left_out = ""

    def fault(self, place: int, cause: str) -> InputError:
        return InputError(f"{self._path} {self._unit} {place}: {cause}")

    def add(self, keys: Sequence[bytes], vectors: Array, places: Sequence[int] = ()) -> None:
        """Without `places`, the rows are counted."""
        places = places or range(self.seen + 1, self.seen + 1 + len(keys))
        limit = self.header.rows if self.header else MAX_KEYS
        if self.seen + len(keys) > limit:
            cause = "the header promises" if self.header else "the limit is"
            raise self.fault(places[limit - self.seen], f"{cause} {limit:,} rows, and there are more")
        self.seen += len(keys)
        with np.errstate(over="ignore"):  # reported as a row that is not finite
            vectors = vectors.astype(np.float32, copy=False)
        kept = np.asarray(np.isfinite(vectors).all(axis=1))
        for row, (place, raw, finite) in enumerate(zip(places, keys, kept.tolist(), strict=True)):
            key = self._decode(place, raw)
            if not (cause := self._objection(key, finite)):
                self._places[key] = place
            elif self._lenient:
                kept[row] = False
                self._first_left_out = self._first_left_out or f"{self._unit} {place}: {cause}"
            else:
                raise self.fault(place, f"{cause}; `staticlookup convert --lenient` leaves out such rows")
        self._values += vectors[kept].tobytes()

    def finish(self, notes: Sequence[str] = ()) -> Imported:
        if self.header and self.seen < self.header.rows:
            raise InputError(
                f"{self._path}: the header promises {self.header.rows:,} rows, found {self.seen:,}; "
                "the file may be cut short"
            )
        if not self._places:
            raise InputError(f"{self._path} holds no vectors")
        notes = list(notes)
        if left_out := self.seen - len(self._places):
            notes.append(f"left out {left_out:,} row(s), the first at {self._first_left_out}")
        keys = list(self._places)
        if not self.header and len(keys) > 1:
            # Whole numbers alone may be ids, as of a graph's nodes.
            if all(map(_VALUE.fullmatch, keys)) and 2 * sum(not key.isdigit() for key in keys) >= len(keys):
                raise InputError(f"{self._path} holds numbers but no keys; start each row with its word")
            if all(len(key) > 2 and key[0] == key[-1] == '"' for key in keys):  # as R's write.table leaves them
                keys = [key[1:-1] for key in keys]
        return Imported(Part(keys, np.frombuffer(self._values, np.float32).reshape(len(keys), -1)), notes)

    def _decode(self, place: int, raw: bytes) -> str:
        if len(raw) > MAX_KEY_BYTES:
            raise self.fault(place, LONG_KEY)
        try:
            return raw.decode(self._encoding, errors="replace" if self._lenient else "strict")
        except UnicodeDecodeError:
            raise self.fault(
                place,
                f"the key {raw[:80]!r} is not {self._encoding.upper()}; `staticlookup convert --encoding` names "
                "another encoding, and `--lenient` replaces the bad bytes",
            ) from None

    def _objection(self, key: str, finite: bool) -> str:
        if key in self._places:
            return f"duplicate key {key!r}, first seen in {self._unit} {self._places[key]}"
        if not key or "\n" in key or "\r" in key:
            return f"the key {key[:80]!r} is empty or spans lines"
        if not finite:
            return f"the vector of {key!r} holds NaN, infinity or a value too large for float32"
        return ""
