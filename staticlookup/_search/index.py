"""The search index as plain tensors, laid out as docs/format.md describes, and how many lists a query needs scanned."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TypeVar

import numpy as np

from staticlookup._errors import TableError
from staticlookup._maths.linalg import Array, Floats

# Effort is calibrated for this many neighbours: ten, and the three words of an analogy that are then dropped.
CALIBRATED_K = 13
WATCHED_PER_NEIGHBOUR = 4
_GROWTH = 2.2
_STRAYS = 0.015  # for ten neighbours, a single one of the leading rows

VERSION = 1
BLOCK = 32  # rows whose codes are interleaved, for one pass of FAISS's fast scan
_LANES = np.arange(16).reshape(2, 8).T.ravel()

Whole = TypeVar("Whole", int, Array)


def stages(first: int, list_count: int) -> Iterator[tuple[int, int]]:
    """The probe ranks, from and to, of the lists that each stage scans. A query's nearest list has rank 0."""
    start, stop = 0, first
    while start < list_count:
        yield start, min(stop, list_count)
        start, stop = stop, math.ceil(stop * _GROWTH)


def still_finding(probe_ranks: Array, scanned: int) -> Array:
    """Whether the later half of the lists scanned gave enough of each query's leading rows to be worth going on."""
    going_on: Array = (probe_ranks >= scanned // 2).sum(axis=1) > _STRAYS * probe_ranks.shape[1]
    return going_on


@dataclass(frozen=True)
class Index:
    """Unit rows, grouped by nearest centroid. What the centroid leaves is rotated and kept in 2 bits a value."""

    centroids: Floats
    rotation: Floats
    levels: Floats  # the four values that 2 bits stand for
    sizes: Array
    homes: Array  # each row's list
    lists: Array  # for each centroid, its rows' codes and then their positions, padded to whole blocks
    probes: int  # lists scanned at first
    depth: int  # candidates re-ranked at first

    @property
    def code_bytes(self) -> int:
        return int(self.rotation.shape[1]) // 4

    def to_tensors(self) -> dict[str, Array]:
        tensors = {field.name: np.asarray(getattr(self, field.name)) for field in fields(self)}
        tensors["version"] = np.asarray(VERSION)
        return {name: tensors[name].astype(dtype, copy=False) for name, dtype in _DTYPES.items()}


_DTYPES = {
    "version": "u4", "centroids": "f4", "rotation": "f4", "levels": "f4", "sizes": "u4", "homes": "u2",
    "lists": "u8", "probes": "u4", "depth": "u4",
}  # fmt: skip


def read_index(tensors: dict[str, Array], count: int, dimensions: int, path: Path) -> Index | None:
    """Check all that FAISS will take on trust. An index from a later release is None: the search is then exact."""

    def checked(name: str, shape: tuple[int, ...], low: float | None = None, high: float | None = None) -> Array:
        tensor = tensors.get(name)
        if tensor is None or tensor.dtype != _DTYPES[name] or tensor.shape != shape:
            raise damaged(path, f"{name!r} should be {np.dtype(_DTYPES[name])} of shape {shape}")
        if low is not None and not (tensor.size and low <= tensor.min() and tensor.max() <= high):
            raise damaged(path, f"{name!r} should lie between {low} and {high}")
        return tensor

    if checked("version", ()) != VERSION:
        return None
    list_count, width = np.size(tensors.get("sizes", ())), padded(dimensions, 4)
    sizes = checked("sizes", (list_count,), 0, count).astype(np.int64)
    if sizes.sum() != count or list_count > count:
        raise damaged(path, f"it has {sizes.sum():,} rows in {list_count:,} lists, and the table has {count:,} rows")
    return Index(
        checked("centroids", (list_count, dimensions), -2, 2),
        checked("rotation", (dimensions, width), -2, 2),
        checked("levels", (4,), -2, 2),
        sizes,
        checked("homes", (count,), 0, list_count - 1),
        checked("lists", (int(padded(sizes, BLOCK).sum()) * (width // 4 + 8) // 8,)),
        int(checked("probes", (), 1, list_count)),
        int(checked("depth", (), WATCHED_PER_NEIGHBOUR * CALIBRATED_K, count)),
    )


def codebook(levels: Floats) -> Floats:
    """The pair of values that each 4-bit code stands for."""
    return np.stack([np.tile(levels, 4), np.repeat(levels, 4)], axis=1)


def damaged(path: Path, cause: str) -> TableError:
    return TableError(f"{path}: the search index is damaged ({cause}); fetch or build the table again")


def padded(size: Whole, multiple: int) -> Whole:
    rounded: Whole = size + -size % multiple
    return rounded


def pack_list(codes: Array, positions: Array) -> Array:
    """One entry of `Index.lists`, from a 4-bit code for each row and pair of dimensions."""
    padding = -len(codes) % BLOCK
    blocks = interleaved(np.pad(codes, ((0, padding), (0, 0))))
    return np.concatenate([blocks.view(np.uint64), np.pad(positions.astype(np.uint64), (0, padding))])


def interleaved(codes: Array) -> Array:
    """In each block, 16 bytes for each pair of dimensions: rows 0-15 in the low halves and 16-31 in the high."""
    halves = codes.reshape(-1, 2, 16, codes.shape[1])
    packed: Array = (halves[:, 0] | halves[:, 1] << 4)[:, _LANES].transpose(0, 2, 1).ravel()
    return packed
