"""Building and calibrating an index in NumPy, since FAISS may clash with a loaded torch, and searching through it."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from staticlookup._maths.linalg import Array, Floats, unit
from staticlookup._search.exact import Neighbours, RowReader, Selection, as_index, best
from staticlookup._search.index import (
    CALIBRATED_K,
    WATCHED_PER_NEIGHBOUR,
    Index,
    codebook,
    damaged,
    pack_list,
    padded,
    stages,
    still_finding,
)
from staticlookup._search.kmeans import KMeans
from staticlookup._search.scan import Scanner, spread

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

_MAX_GROUP = 64
_MAX_CANDIDATES = 1 << 20
_DEEPER = 5
_CLEARANCE = 3.0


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
    lists = np.concatenate([pack_list(coded.codes[positions], positions) for positions in members])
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
    step = _BLOCK_VALUES // rows.dimensions
    for block in (slice(start, min(start + step, rows.count)) for start in range(0, rows.count, step)):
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


class IndexedSearch:
    def __init__(self, rows: RowReader, index: Index, path: Path) -> None:
        self._rows = rows
        self._index = index
        self._path = path
        self._scanner = Scanner(index)
        # Half of an estimate's usual error. Copies of one row have no scatter, but their estimate is no surer for it.
        self._least_scatter = 0.1 * float(index.levels[-1])

    def nearest(self, queries: Floats, k: int, among: Selection) -> Neighbours:
        positions, cosines = np.empty((len(queries), k), np.int64), np.empty((len(queries), k), np.float32)
        planned = max(k, CALIBRATED_K)
        probes, depth = self._index.probes, math.ceil(self._index.depth * planned / CALIBRATED_K)
        allowed = None
        if len(among) < self._rows.count:
            mask = np.zeros(self._rows.count, np.bool_)
            mask[as_index(among)] = True
            allowed = np.packbits(mask, bitorder="little")

        def attempt(group: list[int]) -> list[int]:
            """Answer these queries, and return those in doubt."""
            doubtful = []
            scanned = self._scanner.scan(queries[group], planned, probes, depth, allowed)
            for i, candidates in zip(group, scanned, strict=True):
                if answer := self._rerank(queries[i], candidates, k):
                    positions[i], cosines[i] = answer
                else:
                    doubtful.append(i)
            return doubtful

        pending, threads = list(range(len(queries))), self._scanner.threads
        # Re-ranking more than this costs as much as scoring every row.
        while pending and depth <= len(among) // 8:
            size = max(1, min(_MAX_GROUP, _MAX_CANDIDATES // depth, math.ceil(len(pending) / threads)))
            groups = [pending[start : start + size] for start in range(0, len(pending), size)]
            pending = [i for doubtful in spread(attempt, groups, threads) for i in doubtful]
            probes, depth = len(self._index.sizes), depth * _DEEPER
        if pending:
            positions[pending], cosines[pending] = self._rows.nearest(queries[pending], k, among)
        return positions, cosines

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
        return (positions[:k], cosines[:k]) if cosines[-1] > mean + _CLEARANCE * scatter else None
