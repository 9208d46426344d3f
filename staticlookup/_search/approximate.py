"""Approximate search: FAISS scans short codes for candidates, which are then scored exactly.

The scan is the 4-bit fast scan (André, Kermarrec and Le Scouarnec, 2015), on Python's threads.
A query whose answer is uncertain is tried again with more candidates, and in the end by exact search.
"""

import math
import re
import sys
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from staticlookup._forking import LOCK
from staticlookup._maths.linalg import INT4_LEVELS, Array, Floats, aligned_copy, row_norms
from staticlookup._search.exact import Neighbours, RowReader, Selection, as_index, best
from staticlookup._search.ivf import (
    BLOCK,
    CALIBRATED_K,
    WATCHED_PER_NEIGHBOUR,
    Index,
    codebook,
    damaged,
    interleaved,
    padded,
    stages,
    still_finding,
)
from staticlookup._search.threads import spread

_MAX_CANDIDATES = 1 << 20
# FAISS's kernels: one takes a query's lists best first, the other reads each list once for several queries.
_BY_QUERY, _BY_LIST = 11, 13
_ALIGNMENT = 32
_BYTES_PER_THREAD = 8 << 20  # for less, waking a thread costs about what it saves

_INDEX_GROWTH = 5
_INDEX_GROUP = 64
_CLEARANCE_IN_DEVIATIONS = 3.0

# FAISS adds up a row's terms in 16 bits.
MOST_DIMENSIONS = 360
_FLAT_GROWTH = 4
_FLAT_GROUP = 48
_SPARE_CANDIDATES = 14
# An estimate is off by about 0.002, since the terms are rounded to 8 bits and the codes' lengths differ slightly.
_CLEARANCE_IN_COSINE = 0.008

Found = tuple[Array, Floats]  # positions and estimates, best first; FAISS pads with -1 and the lowest float
# Takes some queries and how many candidates to scan for, and gives each one's answer, or None if that is uncertain.
Attempt = Callable[[Floats, int], list[Neighbours | None]]

_shared_counts: list[int] = []  # on Windows, the count of threads that each scan under way has found


class IndexedSearch:
    def __init__(self, rows: RowReader, index: Index, path: Path) -> None:
        self._rows = rows
        self._index = index
        self._path = path
        self._scanner = Scanner(index)
        # Half of an estimate's usual error. Copies of one row have no scatter, but their estimate is no surer for it.
        self._least_scatter = 0.1 * float(index.levels[-1])

    def nearest(self, queries: Floats, k: int, among: Selection) -> Neighbours:
        planned = max(k, CALIBRATED_K)
        first_depth = math.ceil(self._index.depth * planned / CALIBRATED_K)
        allowed = np.packbits(_mask(self._rows, among), bitorder="little") if len(among) < self._rows.count else None

        def attempt(group: Floats, depth: int) -> list[Neighbours | None]:
            probes = self._index.probes if depth == first_depth else len(self._index.sizes)
            scanned = self._scanner.scan(group, planned, probes, depth, allowed)
            return [self._rerank(query, candidates, k) for query, candidates in zip(group, scanned, strict=True)]

        depths = _depths(first_depth, _INDEX_GROWTH, len(among))
        return _until_certain(attempt, depths, _INDEX_GROUP, self._rows, queries, k, among)

    def _rerank(self, query: Floats, candidates: Array, k: int) -> Neighbours | None:
        """The best `k`, unless rows that the scan passed over may well be better.

        Those rows resemble the later candidates, so the answer must stand clear of the scatter of their true cosines.
        """
        if candidates[-1] == -1:
            return None
        if candidates.view(np.uint64).max() >= self._rows.count:
            raise damaged(self._path, "it names a row that does not exist")
        scores = self._rows.rescore(query, candidates)
        positions, cosines = best(candidates, scores, max(k, 10))
        if (positions[1:] == positions[:-1]).any():
            raise damaged(self._path, "it names a row twice")
        later = scores[len(scores) // 2 :]
        mean = float(later.sum()) / len(later)
        deviations = later - mean
        scatter = max(math.sqrt(deviations.dot(deviations) / len(later)), self._least_scatter)
        return (positions[:k], cosines[:k]) if cosines[-1] > mean + _CLEARANCE_IN_DEVIATIONS * scatter else None


class FlatSearch:
    """Scans the 4-bit rows of a table by their own codes, so there is no index to build or tune.

    `codes` are those of the rows at the positions `covered`, and no query may ask for another.
    """

    def __init__(self, rows: RowReader, covered: Array, codes: Array) -> None:
        import faiss

        self._rows = rows
        self._covered = covered
        width = 2 * codes.shape[1]
        # One quantiser to each dimension, all with the same levels.
        self._plain: Any = faiss.IndexPQ(width, width, 4, faiss.METRIC_INNER_PRODUCT)
        levels = np.tile(INT4_LEVELS / np.float32(np.sqrt(rows.dimensions)), width)
        faiss.copy_array_to_vector(levels, self._plain.pq.centroids)
        self._plain.is_trained = True
        self._plain.add_sa_codes(np.ascontiguousarray(codes))
        self._scanner: Any = faiss.IndexPQFastScan(self._plain)  # type: ignore[arg-type, unused-ignore]

    def nearest(self, queries: Floats, k: int, among: Selection) -> Neighbours:
        allowed = _mask(self._rows, among) if len(among) < len(self._covered) else None

        def attempt(group: Floats, depth: int) -> list[Neighbours | None]:
            with one_faiss_thread():
                scanned = self._scanner.search(np.pad(group, ((0, 0), (0, 1))) if group.shape[1] % 2 else group, depth)
            answers: list[Neighbours | None] = []
            for query, estimates, found in zip(group, *scanned, strict=True):
                found = self._covered[found[found >= 0]]
                found = found if allowed is None else found[allowed[found]]
                positions, cosines = best(found, self._rows.rescore(query, found), k)
                is_certain = len(cosines) == k and cosines[-1] > estimates[-1] + _CLEARANCE_IN_COSINE
                answers.append((positions, cosines) if is_certain else None)
            return answers

        depths = _depths((k + _SPARE_CANDIDATES) * len(self._covered) // len(among), _FLAT_GROWTH, len(self._covered))
        return _until_certain(attempt, depths, _FLAT_GROUP, self._rows, queries, k, among)


def _depths(depth: int, growth: int, count: int) -> Iterator[int]:
    while depth <= count // 8:  # re-ranking more costs as much as scoring every row
        yield depth
        depth *= growth


def _until_certain(
    attempt: Attempt, depths: Iterator[int], most: int, rows: RowReader, queries: Floats, k: int, among: Selection
) -> Neighbours:
    """Attempts at each depth, `most` queries at a time, those that are still uncertain."""
    positions, cosines = np.empty((len(queries), k), np.int64), np.empty((len(queries), k), np.float32)

    def uncertain_among(group: list[int]) -> list[int]:
        uncertain = []
        for i, answer in zip(group, attempt(queries[group], depth), strict=True):
            if answer is None:
                uncertain.append(i)
            else:
                positions[i], cosines[i] = answer
        return uncertain

    pending, threads = list(range(len(queries))), faiss_threads()
    while pending and (depth := next(depths, 0)):
        size = max(1, min(most, _MAX_CANDIDATES // depth, math.ceil(len(pending) / threads)))
        groups = [pending[start : start + size] for start in range(0, len(pending), size)]
        pending = [i for uncertain in spread(uncertain_among, groups, threads) for i in uncertain]
    if pending:
        positions[pending], cosines[pending] = rows.nearest(queries[pending], k, among)
    return positions, cosines


def _mask(rows: RowReader, among: Selection) -> Array:
    mask = np.zeros(rows.count, np.bool_)
    mask[as_index(among)] = True
    return mask


class Scanner:
    def __init__(self, index: Index) -> None:
        import faiss

        self._faiss: Any = faiss
        self._rotation = np.ascontiguousarray(index.rotation.T)
        self._centroids = index.centroids
        self._homes = index.homes
        self._lengths = np.maximum(row_norms(index.centroids), np.float32(1e-12))
        self._memory = _aligned(index.lists.view(np.uint8))
        self._kernels = {
            kernel: _empty_index(len(self._rotation), len(index.sizes)) for kernel in (_BY_QUERY, _BY_LIST)
        }
        capacities = padded(index.sizes, BLOCK)
        offsets = (capacities.cumsum() - capacities) * (index.code_bytes + 8)
        extents = list(zip(index.sizes.tolist(), capacities.tolist(), offsets.tolist(), strict=True))
        # FAISS for Windows cannot point at memory that it does not own.
        attach = self._view if hasattr(faiss, "OnDiskInvertedLists") else self._copy
        self._lists = attach(extents, index.code_bytes)
        pairs = np.tile(codebook(index.levels).ravel(), len(self._rotation) // 2)
        for kernel, searcher in self._kernels.items():
            faiss.copy_array_to_vector(pairs, searcher.pq.centroids)
            searcher.replace_invlists(self._lists, False)
            searcher.implem, searcher.by_residual, searcher.is_trained = kernel, True, True
            searcher.ntotal, searcher.nprobe = len(index.homes), len(index.sizes)

    def scan(self, queries: Floats, k: int, probes: int, depth: int, allowed: Array | None) -> Array:
        """Each query's `depth` best positions by estimate, padded with -1, from `probes` lists or more.

        `allowed` has a bit for each row.
        """
        # Unlike a matrix product, vecdot wakes no BLAS threads to compete with the scan.
        rotated = np.vecdot(self._rotation, queries[:, None])
        products = np.vecdot(self._centroids, queries[:, None])
        lists = np.argsort(products / -self._lengths)
        going = np.arange(len(queries))
        biases, probe_ranks = products[going[:, None], lists], np.empty_like(lists)
        probe_ranks[going[:, None], lists] = np.arange(lists.shape[1])
        for start, stop in stages(probes, lists.shape[1]):
            found = self._scan_stage(rotated[going], lists[going], biases[going], slice(start, stop), depth, allowed)
            if start == 0:
                positions, estimates = found
            else:
                positions[going], estimates[going] = _merged([(positions[going], estimates[going]), found])
            # Clipping keeps padding, and any position that a damaged index gives, within bounds.
            homes = self._homes.take(positions[going, : WATCHED_PER_NEIGHBOUR * k], mode="clip")
            going = going[still_finding(probe_ranks[going[:, None], homes], stop) | (positions[going, -1] == -1)]
            if not len(going):
                break
        return positions

    def _scan_stage(
        self, rotated: Floats, lists: Array, biases: Floats, probe_ranks: slice, depth: int, allowed: Array | None
    ) -> Found:
        """A batch is already shared among threads. A lone query's lists are shared here, if they are long enough."""
        scanned_bytes = (probe_ranks.stop - probe_ranks.start) * len(self._memory) // len(self._centroids)
        shares = 1 if len(lists) > 1 else max(1, min(faiss_threads(), scanned_bytes // _BYTES_PER_THREAD))
        faiss, pointer = self._faiss, self._faiss.swig_ptr

        def scan_share(i: int) -> Found:
            # FAISS 1.11 misreads a number of probes other than the index's own, so the lists to skip are blanked.
            chosen, own = np.full(lists.shape, -1, np.int64), slice(probe_ranks.start + i, probe_ranks.stop, shares)
            chosen[:, own] = lists[:, own]
            positions, estimates = np.empty((len(lists), depth), np.int64), np.empty((len(lists), depth), np.float32)
            settings = None
            if allowed is not None:
                selector = faiss.IDSelectorBitmap(len(allowed), pointer(allowed))
                settings = faiss.SearchParametersIVF(nprobe=lists.shape[1], sel=selector)
            with one_faiss_thread():
                self._kernels[_BY_QUERY if len(lists) == 1 else _BY_LIST].search_preassigned_c(
                    len(lists), pointer(rotated), depth, pointer(chosen), pointer(biases),
                    pointer(estimates), pointer(positions), False, settings,
                )  # fmt: skip
            return positions, estimates

        return scan_share(0) if shares == 1 else _merged(spread(scan_share, range(shares), faiss_threads()))

    def _view(self, extents: list[tuple[int, int, int]], code_bytes: int) -> Any:
        lists, entry = self._faiss.OnDiskInvertedLists(), self._faiss.OnDiskOneList()
        lists.nlist, lists.code_size, lists.read_only, lists.prefetch_nthread = len(extents), code_bytes, True, 0
        for entry.size, entry.capacity, entry.offset in extents:
            lists.lists.push_back(entry)
        lists.ptr = self._faiss.swig_ptr(self._memory)
        # FAISS would otherwise try to unmap the memory as its own.
        weakref.finalize(self, setattr, lists, "ptr", None)
        return lists

    def _copy(self, extents: list[tuple[int, int, int]], code_bytes: int) -> Any:
        lists, view = self._faiss.BlockInvertedLists(len(extents), BLOCK, BLOCK * code_bytes), self._faiss.rev_swig_ptr
        for number, (size, capacity, offset) in enumerate(extents):
            if size:
                codes, rest = np.split(self._memory[offset:], [capacity * code_bytes])
                lists.resize(number, size)
                view(lists.get_codes(number), len(codes))[:] = codes
                view(lists.get_ids(number), size)[:] = rest[: 8 * size].view(np.int64)
        return lists


def _merged(scans: list[Found]) -> Found:
    positions, estimates = (np.concatenate(each, axis=1) for each in zip(*scans, strict=True))
    chosen = np.arange(len(positions))[:, None], np.argsort(-estimates, kind="stable")[:, : scans[0][0].shape[1]]
    return positions[chosen], estimates[chosen]


def _empty_index(width: int, list_count: int) -> Any:
    import faiss

    # The lists are chosen in `scan`, so FAISS's own quantiser stays empty.
    return faiss.IndexIVFPQFastScan(
        faiss.IndexFlatIP(width), width, list_count, width // 2, 4, faiss.METRIC_INNER_PRODUCT, BLOCK
    )


def _aligned(memory: Array) -> Array:
    """The writer aligns the lists, so only an index built in memory or saved again by another tool is copied."""
    return aligned_copy(memory) if memory.ctypes.data % _ALIGNMENT else memory


def faiss_threads() -> int:
    """How many threads the user allows FAISS, as with OMP_NUM_THREADS."""
    if not faiss_can_load():
        return 1
    import faiss

    return int(faiss.omp_get_max_threads())


@contextmanager
def one_faiss_thread() -> Iterator[None]:
    """OpenMP keeps a count of threads for each calling thread, but on Windows one for the whole process. There, of
    calls that overlap, the last to end restores the count that the first found."""
    import faiss

    lock, counts = (LOCK, _shared_counts) if sys.platform == "win32" else (nullcontext(), [])
    with lock:
        counts.append(faiss.omp_get_max_threads())
        faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        with lock:
            faiss.omp_set_num_threads(counts.pop())


def faiss_can_load() -> bool:
    # On macOS, torch and FAISS each bring an OpenMP runtime, and the second one to start aborts the process.
    # That may be torch, long after a search, so being installed is enough.
    return not (sys.platform == "darwin" and _has_torch())


def faiss_has_simd() -> bool:
    """FAISS's wheels for Windows have none."""
    import faiss

    return bool(re.search("AVX|NEON|SVE", faiss.get_compile_options()))


def faiss_can_scan() -> bool:
    return faiss_can_load() and _layout_is_ours()


@cache
def _has_torch() -> bool:
    return "torch" in sys.modules or find_spec("torch") is not None


@cache
def _layout_is_ours() -> bool:
    """Whether this FAISS still interleaves codes as tables store them. If one does not, search is exact."""
    import faiss

    codes = (np.arange(BLOCK * 4) ** 2 % 131 % 16).astype(np.uint8).reshape(BLOCK, 4)
    ours, flat = interleaved(codes), codes[:, 0::2] | codes[:, 1::2] << 4
    index = _empty_index(8, 1)
    lists: Any = faiss.downcast_InvertedLists(index.invlists)
    packer = lists.packer
    if packer.block_size != len(ours):
        return False
    theirs = np.zeros_like(ours)
    packer.pack_all(faiss.swig_ptr(flat), faiss.swig_ptr(theirs))
    return np.array_equal(ours, theirs)
