"""The search of one part of a table: through its index or its 4-bit codes where it has them, and otherwise exact."""

import threading

import numpy as np

from staticlookup._errors import InputError
from staticlookup._forking import cached_property
from staticlookup._maths.linalg import Array, Floats
from staticlookup._search.approximate import MOST_DIMENSIONS, FlatSearch, IndexedSearch
from staticlookup._search.exact import Neighbours, RowReader, Selection, as_index
from staticlookup._search.ivf import build_index, read_index, worth_indexing
from staticlookup._search.scan import faiss_can_load, faiss_can_scan, faiss_has_simd
from staticlookup._store.data import LEVELS
from staticlookup._store.read import StoredPart

# A compact table stores no index. One is built once exact search has cost about as much as building will.
_SCANS_PER_BUILD = 150
_QUERIES_PER_SCAN = 20
_FEWEST_TO_SCAN = 2_000


class Searcher:
    """`among` is a slice or distinct positions. Queries have unit length; a zero vector has cosine 0 with all.

    With `usual`, it is never asked for other rows than those, and what it builds in memory holds no more than it must.
    """

    def __init__(self, part: StoredPart, usual: Array | slice | None = None) -> None:
        self._part = part
        self._usual = usual
        self._count = usual.stop if isinstance(usual, slice) else len(part)
        self._lock = threading.Lock()
        self._scans = 0.0
        self._decided = False
        self._indexed: IndexedSearch | None = None
        self._flat: FlatSearch | None = None

    def nearest(
        self, queries: Floats, k: int, *, exact: bool = False, among: Array | slice | None = None
    ) -> Neighbours:
        """Gives the positions and cosines of each query's `k` nearest rows: best first, ties by position."""
        queries, selection = _finite(queries), self._selection(among)
        k = min(k, len(selection))
        live = queries.any(axis=1)
        if k and len(queries) and live.all():
            indexed = None if exact else self._index_for(len(queries), len(selection))
            # Without SIMD a scan is still quicker for one query, but far slower than a batch's matrix product.
            if indexed and len(queries) > 1 and not faiss_has_simd():
                indexed = None
            return (indexed or self._rows).nearest(queries, k, selection)
        first = selection[:k] if isinstance(selection, range) else np.sort(selection)[:k]
        positions = np.tile(np.asarray(first, np.int64), (len(queries), 1))
        cosines = np.zeros(positions.shape, np.float32)
        if k and live.any():
            positions[live], cosines[live] = self.nearest(queries[live], k, exact=exact, among=among)
        return positions, cosines

    def cosines(self, queries: Floats, among: Array | slice | None = None) -> Floats:
        """Gives the cosine of each query with each row, in the order of `among`."""
        return self._rows.cosines(_finite(queries), self._selection(among))

    @cached_property
    def _rows(self) -> RowReader:
        return _rows_of(self._part, self._count)

    def _selection(self, among: Array | slice | None) -> Selection:
        if among is None:
            return range(self._count)
        if not isinstance(among, slice):
            return np.asarray(among, np.int64)
        span = range(self._count)[among]
        return span if span.step == 1 else np.asarray(span, np.int64)

    def _index_for(self, queries: int, candidates: int) -> IndexedSearch | FlatSearch | None:
        # A scan reads the codes of rows that are not candidates too, so a small share is quicker to score outright.
        if candidates < len(self._selection(self._usual)) // 8:
            return None
        if self._part.table.manifest.dtype == "int4":
            return self._flat_search()
        if not worth_indexing(self._rows.count, self._rows.dimensions):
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

    def _flat_search(self) -> FlatSearch | None:
        """Threads that race each make the same."""
        if self._flat is None and self._rows.dimensions <= MOST_DIMENSIONS:
            covered = self._selection(self._usual)
            if len(covered) >= _FEWEST_TO_SCAN and faiss_can_load():
                positions = np.arange(self._count)[as_index(covered)]
                self._flat = FlatSearch(self._rows, positions, self._part.codes(as_index(covered)))
        return self._flat

    def _open_index(self) -> IndexedSearch | None:
        table, stem = self._part.table, f"{self._part.name}.search"
        path = table.folder / f"{stem}.safetensors"
        stored = path.name in table.manifest.files
        if not (stored or table.manifest.compact) or not faiss_can_scan():
            return None
        if stored:
            index = read_index(table.tensors(stem), self._rows.count, self._rows.dimensions, path)
        else:
            others = [name for name in LEVELS.values() if name != self._part.name and table.is_at_hand(name)]
            index = build_index(self._rows, [_rows_of(part, len(part)) for part in map(table.part, others)])
        return None if index is None else IndexedSearch(self._rows, index, path)


def _rows_of(part: StoredPart, count: int) -> RowReader:
    manifest = part.table.manifest
    in_place = manifest.dtype == "float32" and not manifest.compact
    return RowReader(part.take_unchecked, (count, manifest.dimensions), str(part.path), in_place)


def _finite(queries: Floats) -> Floats:
    if not np.isfinite(queries).all():
        raise InputError("a query holds NaN or infinity")
    return np.ascontiguousarray(queries, np.float32)
