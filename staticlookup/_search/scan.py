"""FAISS's 4-bit fast scan (André, Kermarrec and Le Scouarnec, 2015) over an index's own memory."""

import sys
import weakref
from functools import cache
from typing import Any

import numpy as np

from staticlookup._arrays import Array, Floats, row_norms
from staticlookup._search.index import BLOCK, Index, codebook, interleaved, padded

# FAISS's kernels: one takes a query's lists best first, the other reads each list once for several queries.
_BY_QUERY, _BY_LIST = 11, 13
_ALIGNMENT = 32


def faiss_can_scan() -> bool:
    # On macOS, torch and FAISS each bring an OpenMP runtime, and the second one to start aborts the process.
    return not (sys.platform == "darwin" and "torch" in sys.modules) and _layout_is_ours()


class Scanner:
    def __init__(self, index: Index) -> None:
        import faiss

        self._faiss: Any = faiss
        self._rotation = np.ascontiguousarray(index.rotation.T)
        self._centroids = index.centroids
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
            searcher.ntotal = int(index.sizes.sum())

    @property
    def threads(self) -> int:
        return int(self._faiss.omp_get_max_threads())

    def scan(self, queries: Floats, probes: int, depth: int, allowed: Array | None) -> Array:
        """Each query's `depth` best positions by estimate, padded with -1. `allowed` has a bit for each row."""
        faiss, pointer = self._faiss, self._faiss.swig_ptr
        # Unlike a matrix product, vecdot wakes no BLAS threads to compete with the scan.
        rotated = np.vecdot(self._rotation, queries[:, None])
        products = np.vecdot(self._centroids, queries[:, None])
        lists = np.argsort(products / -self._lengths, axis=1)[:, :probes].astype(np.int64, order="C")
        biases = products[np.arange(len(queries))[:, None], lists]
        positions, estimates = np.empty((len(queries), depth), np.int64), np.empty((len(queries), depth), np.float32)
        settings = faiss.SearchParametersIVF()
        settings.nprobe = lists.shape[1]
        if allowed is not None:
            selector = faiss.IDSelectorBitmap(len(allowed), pointer(allowed))
            settings.sel = selector
        # OpenMP's threads do not survive a fork, and a child that then asks for them hangs. So none are started.
        threads = self.threads
        faiss.omp_set_num_threads(1)
        try:
            self._kernels[_BY_QUERY if len(queries) == 1 else _BY_LIST].search_preassigned_c(
                len(queries), pointer(rotated), depth, pointer(lists), pointer(biases),
                pointer(estimates), pointer(positions), False, settings,
            )  # fmt: skip
        finally:
            faiss.omp_set_num_threads(threads)
        return positions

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


def _empty_index(width: int, list_count: int) -> Any:
    import faiss

    # The lists are chosen in `scan`, so FAISS's own quantiser stays empty.
    return faiss.IndexIVFPQFastScan(
        faiss.IndexFlatIP(width), width, list_count, width // 2, 4, faiss.METRIC_INNER_PRODUCT, BLOCK
    )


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
