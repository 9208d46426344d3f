"""Choosing how one part of a table is searched. FAISS and its index are imported only where they are used."""

import threading
from typing import TYPE_CHECKING

import numpy as np

from staticlookup._errors import InputError
from staticlookup._forking import cached_property
from staticlookup._maths.linalg import Array, Floats, unit
from staticlookup._search.exact import RowReader, Selection, as_index
from staticlookup._search.int4 import Int4Reader, can_scan_signs, is_compiled_for
from staticlookup._store.data import LEVELS
from staticlookup._store.read import StoredPart

if TYPE_CHECKING:
    from staticlookup._search.approximate import FlatSearch, IndexedSearch

Candidates = Array | slice | None

# A compact table stores no index. One is built once exact search has cost about as much as building will.
_SCANS_PER_BUILD = 150
_QUERIES_PER_SCAN = 20
_FEWEST_TO_SCAN = 2_000
_FEWEST_FOR_SIGNS = 500


class Searcher:
    """It searches one part of a table: through its index or its 4-bit codes where it has them, and otherwise exactly.

    `among` is a slice or distinct positions. Queries have unit length; a zero vector has cosine 0 with all.
    With `usual`, it is never asked for other rows than those, and what it builds in memory holds no more than it must.
    """

    def __init__(self, part: StoredPart, usual: Candidates = None) -> None:
        self._part = part
        self._usual = usual
        self._count = usual.stop if isinstance(usual, slice) else len(part)
        self._lock = threading.Lock()
        self._scans = 0.0
        self._decided = False
        self._indexed: IndexedSearch | None = None

    def nearest(
        self, queries: Floats, k: int, *, exact: bool = False, among: Candidates = None
    ) -> tuple[Array, Floats]:
        """Gives the positions and cosines of each query's `k` nearest rows: best first, ties by position."""
        queries, selection = _finite(queries), self._selection(among)
        k = min(k, len(selection))
        live = queries.any(axis=1)
        if k and len(queries) and np.count_nonzero(live) == len(queries):
            rows = self.rows
            if not exact and len(selection) >= _FEWEST_FOR_SIGNS and isinstance(rows, Int4Reader) and can_scan_signs():
                return rows.scan(queries, k, selection)
            indexed = None if exact else self._index_for(len(queries), len(selection))
            return (indexed or rows).nearest(queries, k, selection)
        first = selection[:k] if isinstance(selection, range) else np.sort(selection)[:k]
        positions = np.tile(np.asarray(first, np.int64), (len(queries), 1))
        cosines = np.zeros(positions.shape, np.float32)
        if k and live.any():
            positions[live], cosines[live] = self.nearest(queries[live], k, exact=exact, among=among)
        return positions, cosines

    def warm_up(self, among: Candidates) -> None:
        self._scans = _SCANS_PER_BUILD
        self.nearest(unit(np.ones((1, self.rows.dimensions), np.float32)), 1, among=among)

    def cosines(self, queries: Floats, among: Candidates = None) -> Floats:
        """Gives the cosine of each query with each row, in the order of `among`."""
        return self.rows.cosines(_finite(queries), self._selection(among))

    @cached_property
    def rows(self) -> RowReader:
        return _rows_of(self._part, self._count)

    def _selection(self, among: Candidates) -> Selection:
        if among is None:
            return range(self._count)
        if not isinstance(among, slice):
            return np.asarray(among, np.int64)
        span = range(self._count)[among]
        return span if span.step == 1 else np.asarray(span, np.int64)

    def _index_for(self, queries: int, candidates: int) -> "IndexedSearch | FlatSearch | None":
        # A scan reads the codes of rows that are not candidates too, so a small share is quicker to score outright.
        if candidates < len(self._selection(self._usual)) // 8:
            return None
        from staticlookup._search.approximate import faiss_has_simd

        scan = self._flat if self._part.table.manifest.dtype == "int4" else self._index_if_due(queries)
        # Without SIMD a scan is still quicker for one query, but far slower than a batch's matrix product.
        return scan if scan and (queries == 1 or faiss_has_simd()) else None

    def _index_if_due(self, queries: int) -> "IndexedSearch | None":
        from staticlookup._search.ivf import worth_indexing

        if not worth_indexing(self.rows.count, self.rows.dimensions):
            return None
        if not self._decided:
            self._scans += 1 + queries / _QUERIES_PER_SCAN
            is_due = not self._part.table.manifest.compact or self._scans >= _SCANS_PER_BUILD
            # Nobody waits for the lock: in a forked child, the thread that holds it is gone.
            if is_due and self._lock.acquire(blocking=False):
                try:
                    if not self._decided:
                        self._indexed, self._decided = self._open_index(), True
                finally:
                    self._lock.release()
        return self._indexed

    @cached_property
    def _flat(self) -> "FlatSearch | None":
        from staticlookup._search.approximate import MOST_DIMENSIONS, FlatSearch, faiss_can_load

        covered = self._selection(self._usual)
        if self.rows.dimensions > MOST_DIMENSIONS or len(covered) < _FEWEST_TO_SCAN or not faiss_can_load():
            return None
        index = as_index(covered)
        return FlatSearch(self.rows, np.arange(self._count)[index], *self._part.stored(index, "vectors"))

    def _open_index(self) -> "IndexedSearch | None":
        from staticlookup._search.approximate import IndexedSearch, faiss_can_scan
        from staticlookup._search.ivf import build_index, read_index

        table, stem = self._part.table, f"{self._part.name}.search"
        path = table.folder / f"{stem}.safetensors"
        stored = path.name in table.manifest.files
        if not (stored or table.manifest.compact) or not faiss_can_scan():
            return None
        if stored:
            index = read_index(table.tensors(stem), self.rows.count, self.rows.dimensions, path)
        else:
            others = [name for name in LEVELS.values() if name != self._part.name and table.is_at_hand(name)]
            index = build_index(self.rows, [_rows_of(part, len(part)) for part in map(table.part, others)])
        return None if index is None else IndexedSearch(self.rows, index, path)


def _rows_of(part: StoredPart, count: int) -> RowReader:
    manifest = part.table.manifest
    shape, name = (count, manifest.dimensions), str(part.path)
    if manifest.dtype == "int4" and is_compiled_for(manifest.dimensions):
        return Int4Reader(part.take_unchecked, lambda rows: part.stored(rows, "vectors", "scales"), shape, name)
    in_place = manifest.dtype == "float32" and not manifest.compact
    return RowReader(part.take_unchecked, shape, name, in_place)


def _finite(queries: Floats) -> Floats:
    if np.count_nonzero(np.isfinite(queries)) < queries.size:
        raise InputError("a query holds NaN or infinity")
    return np.ascontiguousarray(queries, np.float32)
