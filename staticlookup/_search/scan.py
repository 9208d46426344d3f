"""FAISS's 4-bit fast scan (André, Kermarrec and Le Scouarnec, 2015), on Python's threads."""

import os
import re
import sys
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from typing import Any, TypeVar

import numpy as np

from staticlookup._maths.linalg import Array, Floats, row_norms
from staticlookup._search.ivf import (
    BLOCK,
    WATCHED_PER_NEIGHBOUR,
    Index,
    codebook,
    interleaved,
    padded,
    stages,
    still_finding,
)

Job = TypeVar("Job")
Result = TypeVar("Result")

Found = tuple[Array, Floats]  # positions and estimates, best first; FAISS pads with -1 and the lowest float

# FAISS's kernels: one takes a query's lists best first, the other reads each list once for several queries.
_BY_QUERY, _BY_LIST = 11, 13
_ALIGNMENT = 32
_BYTES_PER_THREAD = 8 << 20  # for less, waking a thread costs about what it saves


def spread(function: Callable[[Job], Result], jobs: Sequence[Job], threads: int) -> list[Result]:
    """The caller takes every job that no helper has started, so it never waits in a queue behind other callers."""
    if threads == 1 or len(jobs) == 1:
        return [function(job) for job in jobs]
    futures: dict[int, Future[Result]] = {}
    try:
        # Once the main thread has ended, the pool refuses new work.
        with suppress(RuntimeError):
            for i in range(1, len(jobs)):
                futures[i] = _pool(threads - 1, os.getpid()).submit(function, jobs[i])
        own = {i: function(job) for i, job in enumerate(jobs) if i not in futures or futures[i].cancel()}
        return [own[i] if i in own else futures[i].result() for i in range(len(jobs))]
    finally:
        for future in futures.values():
            future.cancel()


@cache
def _pool(helpers: int, process: int) -> ThreadPoolExecutor:
    """A forked child has none of its parent's threads, so each process has a pool of its own."""
    return ThreadPoolExecutor(helpers, "staticlookup")


def faiss_threads() -> int:
    """How many threads the user allows FAISS, as with OMP_NUM_THREADS."""
    import faiss

    return int(faiss.omp_get_max_threads())


def one_faiss_thread() -> AbstractContextManager[None]:
    """OpenMP keeps a count of threads for each calling thread, but on Windows one for the whole process."""
    return _shared_limit.held() if sys.platform == "win32" else _limit()


@contextmanager
def _limit() -> Iterator[None]:
    import faiss

    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(threads)


class _SharedLimit:
    """Of calls that overlap, the first sets the limit and the last lifts it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._calls = 0
        self._restore = ExitStack()

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if not self._calls:
                self._restore.enter_context(_limit())
            self._calls += 1
        try:
            yield
        finally:
            with self._lock:
                self._calls -= 1
                if not self._calls:
                    self._restore.close()


_shared_limit = _SharedLimit()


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
        shares = min(faiss_threads(), scanned_bytes // _BYTES_PER_THREAD)
        if len(lists) > 1 or shares < 2:
            return self._scan_lists(rotated, lists, biases, probe_ranks, depth, allowed)

        def scan_share(i: int) -> Found:
            return self._scan_lists(
                rotated, lists, biases, slice(probe_ranks.start + i, probe_ranks.stop, shares), depth, allowed
            )

        return _merged(spread(scan_share, range(shares), faiss_threads()))

    def _scan_lists(
        self, rotated: Floats, lists: Array, biases: Floats, probe_ranks: slice, depth: int, allowed: Array | None
    ) -> Found:
        faiss, pointer = self._faiss, self._faiss.swig_ptr
        # FAISS 1.11 misreads a number of probes other than the index's own, so the lists to skip are blanked instead.
        chosen = np.full(lists.shape, -1, np.int64)
        chosen[:, probe_ranks] = lists[:, probe_ranks]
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


def _aligned(memory: Array) -> Array:
    """The writer aligns the lists, so only an index built in memory or saved again by another tool is copied."""
    if memory.ctypes.data % _ALIGNMENT == 0:
        return memory
    room = np.empty(len(memory) + _ALIGNMENT, np.uint8)
    copy = room[-room.ctypes.data % _ALIGNMENT :][: len(memory)]
    copy[:] = memory
    return copy
