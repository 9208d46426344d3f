"""The inverted-file index: its tensors, as docs/format.md describes them, and how it is built and calibrated.

It is built in NumPy, since FAISS may clash with a loaded torch.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from staticlookup._errors import TableError
from staticlookup._maths.linalg import Array, Floats, blocks, unit
from staticlookup._search.exact import RowReader
from staticlookup._search.kmeans import KMeans

VERSION = 1
BLOCK = 32  # rows whose codes are interleaved, for one pass of FAISS's fast scan
_LANES = np.arange(16).reshape(2, 8).T.ravel()

# Effort is calibrated for this many neighbours: ten, and the three words of an analogy that are then dropped.
CALIBRATED_K = 13
WATCHED_PER_NEIGHBOUR = 4
_GROWTH = 2.2
_STRAYS = 0.015  # for ten neighbours, a single one of the leading rows

_MIN_ROWS = 10_000
_MIN_VALUES = 1 << 22
_MAX_DIMENSIONS = 4_096
_BLOCK_VALUES = 1 << 20
_SAMPLE_PER_LIST = 32
_KMEANS_ROUNDS = 6
_THRESHOLD = 0.9816  # of the best four-level quantiser for a standard normal value (Max, 1960)

_QUERIES_PER_KIND = 256
# The share of true neighbours that any kind of trial query may lose. The rest of 1% is left for sampling error.
_LOST = 0.005
_FIRST_STAGE_FINDS = 0.96
_DEPTH_MARGIN = 1.5
_DEPTH_STRIDE = 8
_HARDEST = slice(CALIBRATED_K - 10, CALIBRATED_K)

Whole = TypeVar("Whole", int, Array)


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
        tensors = vars(self) | {"version": VERSION}
        return {name: np.asarray(tensors[name], dtype) for name, dtype in _DTYPES.items()}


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


def _pack_list(codes: Array, positions: Array) -> Array:
    """One entry of `Index.lists`, from a 4-bit code for each row and pair of dimensions."""
    padding = -len(codes) % BLOCK
    packed = interleaved(np.pad(codes, ((0, padding), (0, 0))))
    return np.concatenate([packed.view(np.uint64), np.pad(positions.astype(np.uint64), (0, padding))])


def interleaved(codes: Array) -> Array:
    """In each block, 16 bytes for each pair of dimensions: rows 0-15 in the low halves and 16-31 in the high."""
    halves = codes.reshape(-1, 2, 16, codes.shape[1])
    packed: Array = (halves[:, 0] | halves[:, 1] << 4)[:, _LANES].transpose(0, 2, 1).ravel()
    return packed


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


def worth_indexing(count: int, dimensions: int) -> bool:
    return count >= _MIN_ROWS and count * dimensions >= _MIN_VALUES and dimensions <= _MAX_DIMENSIONS


def build_indexes(levels: Mapping[str, Array]) -> Iterator[tuple[str, Index]]:
    """An index for each level that gains by one, fit for queries from all of them."""
    rows = {name: RowReader.of(matrix, name) for name, matrix in levels.items()}
    for name, own in rows.items():
        if index := build_index(own, [other for other in rows.values() if other is not own]):
            yield name, index


def build_index(rows: RowReader, other_levels: Sequence[RowReader] = ()) -> Index | None:
    """None where no index would be both faster than exact search and as good as it should be."""
    if not worth_indexing(rows.count, rows.dimensions):
        return None
    random = np.random.default_rng(0)
    coded = _encode(rows, random)
    if coded is None:
        return None
    probes, depth = _calibrate(rows, coded, _trial_queries(rows, other_levels, random))
    if depth > rows.count // 16:
        return None
    sizes = np.bincount(coded.homes, minlength=len(coded.centroids))
    members = np.split(np.argsort(coded.homes, kind="stable"), sizes.cumsum()[:-1])
    lists = np.concatenate([_pack_list(coded.codes[positions], positions) for positions in members])
    return Index(coded.centroids, coded.rotation, coded.levels, sizes, coded.homes, lists, probes, depth)


@dataclass(frozen=True)
class _Coded:
    centroids: Floats
    rotation: Floats
    levels: Floats
    homes: Array  # each row's list
    codes: Array

    def estimates(self, queries: Floats, positions: Array) -> Floats:
        """The cosines that a scan of the codes will find."""
        residuals = codebook(self.levels).take(self.codes[positions], axis=0).reshape(len(positions), -1)
        estimates: Floats = queries @ self.rotation @ residuals.T
        estimates += (queries @ self.centroids.T)[:, self.homes[positions]]
        return estimates


# The annotations are quoted since evaluating them would import numpy.random at every start.
def _encode(rows: RowReader, random: "np.random.Generator") -> _Coded | None:
    list_count = math.isqrt(rows.count)
    sample = _sample(rows, list_count * _SAMPLE_PER_LIST, random)
    clusters = KMeans.from_centres(sample, sample[:list_count], _KMEANS_ROUNDS)
    centroids = clusters.centres
    # A random rotation gives every dimension the same bell-shaped spread, so one quantiser serves them all.
    width = padded(rows.dimensions, 4)
    rotation = np.linalg.qr(random.standard_normal((width, width)))[0][: rows.dimensions].astype(np.float32)

    def split(vectors: Floats) -> tuple[Array, Floats]:
        homes = clusters.assign(vectors)
        return homes, (vectors - centroids[homes]) @ rotation

    sizes = np.abs(split(_sample(rows, 4_096, random))[1])
    threshold = _THRESHOLD * np.sqrt(np.square(sizes).mean())
    if threshold < 1e-6:  # a few rows, repeated
        return None
    inner, outer = sizes[sizes <= threshold].mean(), sizes[sizes > threshold].mean()

    homes, codes = np.empty(rows.count, np.int64), np.empty((rows.count, width // 2), np.uint8)
    for block in blocks(rows.count, _BLOCK_VALUES // rows.dimensions):
        homes[block], residuals = split(rows.units(block))
        bits = (residuals > -threshold).view(np.uint8) + (residuals > 0) + (residuals > threshold)
        codes[block] = bits[:, 0::2] + 4 * bits[:, 1::2]
    return _Coded(centroids, rotation, np.array([-outer, -inner, inner, outer], np.float32), homes, codes)


def _sample(rows: RowReader, size: int, random: "np.random.Generator") -> Floats:
    return rows.units(random.choice(rows.count, size, replace=size > rows.count))


def _trial_queries(
    rows: RowReader, other_levels: Sequence[RowReader], random: "np.random.Generator"
) -> Iterator[Floats]:
    """Each kind of query: a row, an analogy, the mean of a sentence, a row of another level."""

    def some(source: RowReader = rows) -> Floats:
        return _sample(source, _QUERIES_PER_KIND, random)

    yield some()
    yield unit(some() - some() + some())
    yield unit(np.sum([some() for _ in range(8)], axis=0))
    yield from (some(level) for level in other_levels if level.count)


def _calibrate(rows: RowReader, coded: _Coded, kinds: Iterable[Floats]) -> tuple[int, int]:
    """How many lists to probe and how many candidates to re-rank, so that trial queries find their exact neighbours."""
    directions = unit(coded.centroids)
    watched = WATCHED_PER_NEIGHBOUR * CALIBRATED_K
    probes, depth = math.ceil(len(directions) / 32), 0.0
    for queries in (kind[kind.any(axis=1)] for kind in kinds if kind.any()):
        nearest = rows.nearest(queries, 2 * watched, range(rows.count))[0]
        probe_ranks = np.take_along_axis(np.argsort(-queries @ directions.T).argsort(), coded.homes[nearest], axis=1)
        probes = max(probes, math.ceil(np.quantile(probe_ranks[:, _HARDEST], _FIRST_STAGE_FINDS)))
        while _lost_by_probing(probe_ranks, probes, len(directions)) > _LOST:
            probes = math.ceil(1.1 * probes)
        # A query that needs more depth gets it in a second scan, so the first need only suit the first, plainest kind.
        depth = depth or watched + _DEPTH_MARGIN * np.quantile(
            _estimated_ranks(coded, queries, nearest[:, _HARDEST]), 1 - _LOST
        )
    return min(probes, len(directions)), math.ceil(depth or rows.count)


def _lost_by_probing(probe_ranks: Array, first: int, list_count: int) -> float:
    """`probe_ranks` says when the list of each query's nearest rows, best first, would be scanned."""
    scanned, going = np.zeros(len(probe_ranks), np.int64), np.ones(len(probe_ranks), np.bool_)
    for _, stop in stages(first, list_count):
        scanned[going] = stop
        leaders = np.argsort(probe_ranks >= stop, axis=1, kind="stable")[:, : WATCHED_PER_NEIGHBOUR * CALIBRATED_K]
        going &= still_finding(np.take_along_axis(probe_ranks, leaders, axis=1), stop)
    return float((probe_ranks[:, _HARDEST] >= scanned[:, None]).mean())


def _estimated_ranks(coded: _Coded, queries: Floats, neighbours: Array) -> Array:
    """About how many rows a scan would put before each of each query's neighbours."""
    own = np.arange(len(queries))
    bars = coded.estimates(queries, neighbours.ravel()).reshape(len(queries), *neighbours.shape)[own, own]
    sample = np.arange(0, len(coded.codes), _DEPTH_STRIDE)
    ranks = np.zeros(neighbours.shape, np.int64)
    for block in np.array_split(sample, len(sample) // 2_048 + 1):
        ranks += (coded.estimates(queries, block)[:, None, :] > bars[:, :, None]).sum(axis=2)
    return ranks * _DEPTH_STRIDE
